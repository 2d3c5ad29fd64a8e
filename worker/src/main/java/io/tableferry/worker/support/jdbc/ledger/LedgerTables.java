package io.tableferry.worker.support.jdbc.ledger;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Kind;
import java.util.List;
import java.util.stream.Stream;

/** Creates the ledger's tables, in format 1. See docs/internals/ledger.md. */
record LedgerTables(LedgerDdl tables, String schema) {

  void createIfMissing(LedgerDialect dialect) {
    Column tableKey = text("table_key", 16);
    Column epoch = number("epoch");
    if (dialect.recordsPublishes()) {
      create("publishes", 0, tableKey, epoch, text("work_table", 128));
    }
    create(
        "copies",
        2,
        tableKey,
        epoch,
        text("copy_state", 16),
        text("owner_name", 400),
        text("run_id", 256),
        text("copy_id", 32),
        json("table_plan", false),
        json("proof", true),
        json("failure", true));
    create(
        "receipts",
        3,
        tableKey,
        epoch,
        number("partition_no"),
        number("row_count"),
        text("digest", 32),
        json("receipt", false));
    create(
        "rejects",
        3,
        tableKey,
        epoch,
        number("reject_no"),
        text("target_table", 300),
        text("column_name", 256),
        json("reason", false),
        json("row_values", false));
    create(
        "units",
        2,
        text("plan_id", 32),
        number("unit_no"),
        json("members", false),
        json("hold_state", true));
    create(
        "chores",
        2,
        text("scope_id", 32),
        text("chore_id", 32),
        text("chore_state", 16),
        text("attempt_id", 36),
        json("description", false));
    create("finishes", 2, text("plan_id", 32), number("place_no"), number("unit_no"));
    // This table comes last, because its row means that all other tables exist.
    create("ledger", 1, number("format_version"));
  }

  private void create(String name, int keyColumns, Column... columns) {
    tables.createIfMissing(
        new TableName(schema, name),
        List.of(columns),
        Stream.of(columns).limit(keyColumns).map(Column::name).toList());
  }

  private Column number(String name) {
    return tables.ledgerColumn(name, ColumnType.of(Kind.BIGINT), false);
  }

  private Column text(String name, int length) {
    return tables.ledgerColumn(name, ColumnType.sized(Kind.VARCHAR, length), false);
  }

  private Column json(String name, boolean nullable) {
    return tables.ledgerColumn(name, ColumnType.of(Kind.VARCHAR), nullable);
  }
}
