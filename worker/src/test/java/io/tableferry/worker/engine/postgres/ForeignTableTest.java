package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.api.ConnectionType;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.ConnectionSpecs;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.spi.Source;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ForeignTableTest {
  private static RowSelection all(String table) {
    return new RowSelection(SourceRelation.of(new TableName("public", table)), null, null);
  }

  @Test
  void askingWhetherASnapshotReachesATableLeavesAnOpenOneStanding() {
    Database database = PostgresServer.shared().newDatabase();
    Database admin =
        PostgresServer.shared().superuser(database.column("SELECT current_database()").get(0));
    admin.execute(
        "CREATE EXTENSION file_fdw",
        "CREATE SERVER files FOREIGN DATA WRAPPER file_fdw",
        "CREATE FOREIGN TABLE far (id int) SERVER files OPTIONS (filename '/dev/null')",
        "CREATE VIEW hiding AS SELECT * FROM far",
        "CREATE TABLE near (id int)",
        "CREATE TABLE other (id int)",
        "GRANT SELECT ON far, hiding, near, other TO PUBLIC");

    try (Source source =
        new PostgresSource(
            ConnectionSpecs.withSecret(
                "db", ConnectionType.valueOf("PostgreSQL"), database.url(), "db"),
            (secret, key) -> Optional.ofNullable(database.secret().get(key)))) {
      Snapshots snapshots = source.snapshots();
      assertThat(snapshots.isolates(all("far"))).isFalse();
      assertThat(snapshots.isolates(all("near"))).isTrue();

      try (Snapshots.Open open =
          snapshots.transactions().orElseThrow().begin(List.of(all("near")))) {
        admin.execute("INSERT INTO near VALUES (1)");
        assertThat(snapshots.isolates(all("hiding"))).isFalse();
        assertThat(snapshots.isolates(all("other"))).isTrue();
        assertThat(open.stands()).isTrue();
        assertThat(source.count(all("near"))).isZero();
      }
    }
  }
}
