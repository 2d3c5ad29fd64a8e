package io.tableferry.worker.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.CliProcess;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.support.jdbc.read.LargeValues;
import java.io.StringReader;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A value of a quarter of the worker's heap gets through, and so is not held four times. */
@Tag("slow")
class LargeValueTest {
  private static final int MEGABYTES = Integer.getInteger("tableferry.megabytes", 20);
  private static final List<String> SMALL_HEAP =
      List.of("-Xmx" + Integer.getInteger("tableferry.heap", 80) + "m", "-Xmn8m");

  @TempDir Path folder;

  @Test
  void goesToSqlServerAndBack() throws Exception {
    Scenario there = new Scenario(Postgres.SERVER, SqlServer.SERVER, folder);
    int bytes = MEGABYTES * 1_000_000;
    // The NaN sends its row the slow way, value by value.
    there.sourceTable(
        "t",
        "n int, f float8, t text, b bytea",
        "1, 1, 'short', ''",
        "2, 'NaN', repeat('x', %d) || '語🙂\ufffd', NULL".formatted(bytes),
        "3, 1, NULL, (repeat('y', %d) || '!')::bytea".formatted(bytes));
    run(there, "name: t, columns: [{name: f, allow: [ToNull]}]").assertSucceeded();

    Scenario back = new Scenario(SqlServer.SERVER, Postgres.SERVER, folder);
    back.source
        .database()
        .execute(
            "CREATE VIEW " + back.inSource("t") + " AS SELECT n, t, b FROM " + there.inTarget("t"));
    run(back, "name: t").assertSucceeded();

    String hashes = "SELECT n, sha256(convert_to(t, 'UTF8')), sha256(b) FROM %s ORDER BY n";
    assertThat(back.targetQuery(hashes.formatted(back.inTarget("t"))))
        .hasSize(3)
        .isEqualTo(back.targetQuery(hashes.formatted(there.inSource("t"))));
  }

  @Test
  void aRowPastTheLimitIsRefusedWithIt() throws Exception {
    Scenario it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    it.sourceTable("t", "t text", "repeat('x', %d)".formatted(MEGABYTES * 5_000_000));

    run(it, "name: t").assertFailed(Reason.OutOfMemory, ".t", "MB of text and bytes", "five times");

    assertThat(it.targetTables()).doesNotContain("t");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "more"})
  void halfASurrogatePairInAStreamIsUnreadableRatherThanReplaced(String rest) throws SQLException {
    Batch batch = new Batch(1);

    LargeValues.setText(
        new StringReader("x".repeat(20_000) + (char) 0xD83D + rest), batch.column(0));

    assertThat(batch.column(0).isUnreadable(0)).isTrue();
  }

  private static Outcome run(Scenario it, String table) throws Exception {
    try (CliProcess worker =
        new CliProcess(SMALL_HEAP, "run", "-f", it.manifest(table).toString())) {
      return worker.finish();
    }
  }
}
