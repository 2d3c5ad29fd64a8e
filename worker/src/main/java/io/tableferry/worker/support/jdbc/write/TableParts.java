package io.tableferry.worker.support.jdbc.write;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/** The DDL for all parts of one plan, in the plan's order. */
record TableParts(Map<String, PartDdl> kinds, TablePlan plan) {

  List<TablePart> all() {
    return requireNonNullElse(plan.creation(), CreateSpec.BARE).allParts();
  }

  PartDdl ddl(TablePart part) {
    PartDdl ddl = kinds.get(part.kind());
    if (ddl == null) {
      throw new MigrationException(
          Reason.LedgerIncompatible,
          "The plan has %s, which this release cannot create. Upgrade Tableferry."
              .formatted(part.kind()));
    }
    return ddl;
  }

  List<PartDdl.Prerequisite> beforeTable() {
    return each((ddl, part) -> ddl.beforeTable(part, plan));
  }

  /** What follows a column's name in CREATE TABLE. */
  String define(Column column) {
    String definition = column.declaration() + (column.nullable() ? " NULL" : " NOT NULL");
    for (TablePart part : all()) {
      definition = ddl(part).inColumn(part, column, definition);
    }
    return definition;
  }

  String afterColumns() {
    return all().stream().map(part -> ddl(part).afterColumns(part)).collect(joining());
  }

  List<String> withTable(TableName table) {
    return each((ddl, part) -> ddl.withTable(table, part, plan));
  }

  List<String> afterLoad(TableName table) {
    return each((ddl, part) -> ddl.afterLoad(table, part, plan));
  }

  List<String> atPublish(TableName workTable) {
    return each((ddl, part) -> ddl.atPublish(workTable, part, plan));
  }

  private <T> List<T> each(BiFunction<PartDdl, TablePart, List<T>> stage) {
    return all().stream().flatMap(part -> stage.apply(ddl(part), part).stream()).toList();
  }
}
