package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Scenario;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Triggers stand for the disk: while a work table has rows, no row of the ledger can be written.
 */
@Tag("slow")
class PostgresFullTargetTest {
  @TempDir Path folder;

  @Test
  void aCopyThatFillsTheTargetGivesTheSpaceBack() {
    Scenario it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    it.sourceTable("t", "id int PRIMARY KEY", Scenario.numbers(1, 100));
    it.run("name: t, targetName: first").assertSucceeded();
    String full = it.ledgerSchema + ".refuse";
    it.target
        .database()
        .execute(
            """
            CREATE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
              IF EXISTS (SELECT FROM pg_class WHERE relnamespace = '%s'::regnamespace AND relkind = 'r'
                AND starts_with(relname, '_tableferry_') AND pg_relation_size(oid) > 0) THEN RAISE disk_full; END IF;
              RETURN NEW;
            END$$"""
                .formatted(full, it.targetSchema),
            "CREATE TRIGGER disk BEFORE INSERT ON %s.receipts FOR EACH ROW EXECUTE FUNCTION %s()"
                .formatted(it.ledgerSchema, full),
            "CREATE TRIGGER disk BEFORE UPDATE ON %s.copies FOR EACH ROW EXECUTE FUNCTION %s()"
                .formatted(it.ledgerSchema, full));

    it.run("name: t").assertFailed(Reason.TargetFull, "were removed", "clean --abandon");
    assertThat(it.workTables()).isEmpty();

    it.target.database().execute("DROP FUNCTION " + full + " CASCADE");
    it.run("name: t").assertSucceeded();
    assertThat(it.targetRows("t")).hasSize(100);
  }
}
