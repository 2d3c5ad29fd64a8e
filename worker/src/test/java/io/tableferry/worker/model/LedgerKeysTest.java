package io.tableferry.worker.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.api.ColumnSpec;
import io.tableferry.api.ConnectionRef;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.ConnectionType;
import io.tableferry.api.Loss;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.TargetSpec;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.Migration;
import io.tableferry.worker.contract.ConnectionSpecs;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LedgerKeysTest {
  private static final TableName TABLE = new TableName("HR", "Employee");
  private static final RowSelection ALL = new RowSelection(SourceRelation.of(TABLE), null, null);

  private static Migration migration(String runId, WriteMode mode, int parallelism) {
    ConnectionSpec connection =
        ConnectionSpecs.withSecret(
            "db", ConnectionType.valueOf("PostgreSQL"), "jdbc:postgresql://db/erp", "db");
    TableMigrationSpec spec =
        new TableMigrationSpec(
            null,
            new ConnectionRef("db"),
            null,
            new TargetSpec("db", null, mode, null, null, null, null, null, null, null, null, null),
            List.of(),
            null,
            null,
            parallelism,
            null,
            null,
            false,
            null,
            runId,
            null,
            null,
            null,
            null);
    return new Migration("default", "erp", spec, connection, connection, null);
  }

  private static String identity(String runId, String database, RowSelection rows) {
    return LedgerKeys.ofCopy(
        migration(runId, null, 4), database, LedgerKeys.ofTable(TABLE), rows, Map.of(), null);
  }

  /** Ledgers hold these. If they change, every published table looks new to the next release. */
  @Test
  void isPinned() {
    assertThat(LedgerKeys.ofTable(TABLE)).isEqualTo("a02ff4a9bbd12ed9");
    assertThat(identity("", "db:5432/erp", ALL)).isEqualTo("2e28e146d95c31556dcfd0bcc4e5cda8");
    assertThat(
            identity(
                "again",
                "db:5432/erp",
                new RowSelection(SourceRelation.of(TABLE), "n > 1", range("1", "10.50"))))
        .isEqualTo("322fa77f21c9bae77ef29d588c437588");
  }

  @Test
  void ignoresTuning() {
    assertThat(
            LedgerKeys.ofCopy(
                migration(null, WriteMode.Replace, 64),
                "db",
                LedgerKeys.ofTable(TABLE),
                ALL,
                Map.of("n", new ColumnSpec("n", null, false, null, null, List.of(Loss.Round))),
                null))
        .isEqualTo(identity("", "db", ALL));
  }

  @Test
  void followsWhatDefinesTheData() {
    assertThat(
            List.of(
                identity("", "db", ALL),
                identity("2", "db", ALL),
                identity(
                    "",
                    "db",
                    new RowSelection(new SourceRelation(TABLE, "SELECT 1", Map.of()), null, null)),
                LedgerKeys.ofCopy(
                    migration("", null, 4),
                    "db",
                    LedgerKeys.ofTable(TABLE),
                    ALL,
                    Map.of("n", new ColumnSpec("n", null, true, null, null, null)),
                    null),
                identity("", "other", ALL),
                identity(
                    "",
                    "db",
                    new RowSelection(
                        SourceRelation.of(new TableName("H", "REmployee")), null, null)),
                identity("", "db", new RowSelection(SourceRelation.of(TABLE), "n > 1", null)),
                identity(
                    "", "db", new RowSelection(SourceRelation.of(TABLE), null, range("1", "10"))),
                identity(
                    "", "db", new RowSelection(SourceRelation.of(TABLE), null, range("1", "11")))))
        .doesNotHaveDuplicates();
  }

  private static KeyRange range(String from, String to) {
    return new KeyRange(
        new Column("n", ColumnType.of(ColumnType.Kind.INTEGER), true, "int"),
        new BigDecimal(from),
        new BigDecimal(to),
        true,
        false);
  }
}
