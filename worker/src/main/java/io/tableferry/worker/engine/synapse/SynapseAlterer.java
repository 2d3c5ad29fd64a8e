package io.tableferry.worker.engine.synapse;

import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.ColumnUses;
import io.tableferry.worker.support.warehouse.WarehouseAlterer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A pool allows no DDL in a transaction, so a table is altered in place only if its existing rows
 * keep their values. Any other change swaps in a new table.
 */
final class SynapseAlterer extends WarehouseAlterer {
  SynapseAlterer(Session session) {
    super(session);
  }

  @Override
  public Alteration arranged(TableName table, Alteration wanted) {
    List<ColumnUses.Use> used = usesOf(idOf(table));
    Alteration arranged =
        super.arranged(table, wanted)
            .retyping(
                change ->
                    used.stream().anyMatch(use -> use.forbids(change))
                        ? new Alteration.Retyped(change.from(), change.to(), false)
                        : change);
    return arranged.rebuilt().isEmpty() ? arranged : swapping(table, arranged);
  }

  @Override
  protected List<ColumnUses.Use> usesOf(int table) {
    return Stream.of(
            layout(table),
            uses.defaults(table),
            uses.in(
                table,
                "stats_columns",
                "a statistics object",
                ColumnUses.Allows.GROWTH,
                "EXISTS (SELECT 1 FROM sys.stats s WHERE s.object_id = k.object_id AND s.stats_id = k.stats_id AND s.user_created = 1)"))
        .flatMap(List::stream)
        .toList();
  }

  /** The columns in the table's indexes and distribution, which a replacement table must keep. */
  private List<ColumnUses.Use> layout(int table) {
    return Stream.of(
            uses.indexes(table),
            uses.in(
                table,
                "index_columns",
                "its columnstore's order",
                ColumnUses.Allows.NOTHING,
                "k.column_store_order_ordinal > 0"),
            uses.in(
                table,
                "pdw_column_distribution_properties",
                "its distribution",
                ColumnUses.Allows.NOTHING,
                "k.distribution_ordinal > 0"))
        .flatMap(List::stream)
        .toList();
  }

  @Override
  public List<String> problems(TableName table, Alteration alteration) {
    List<String> problems = new ArrayList<>(super.problems(table, alteration));
    if (alteration.replaces() != null) {
      if (LoadUser.of(session).lacks("VIEW DEFINITION")) {
        problems.add(
            "The target table may have views and grants that this user cannot see. Grant it VIEW DEFINITION on the database.");
      }
      List<Column> unfit =
          Stream.concat(
                  alteration.dropped().stream(),
                  alteration.retyped().stream()
                      .map(Alteration.Retyped::to)
                      .filter(TableShape::isUnbounded))
              .toList();
      for (ColumnUses.Use use : layout(idOf(table))) {
        if (unfit.stream().anyMatch(use::isOf)) {
          problems.add(
              "The target table has column %s in %s, which a new table could not keep. Choose another distribution or index in the spec, and drop the table so that the next run creates it."
                  .formatted(use.column(), use.by()));
        }
      }
    }
    boolean unbounded =
        Stream.concat(
                alteration.added().stream(),
                alteration.retyped().stream().map(Alteration.Retyped::to))
            .anyMatch(TableShape::isUnbounded);
    if (unbounded
        && session.exists(
            "SELECT 1 FROM sys.indexes WHERE object_id = ? AND type = 5", idOf(table))) {
      problems.add(
          "The target table is a columnstore, which holds no (max) column. Under columns, give the column a targetType with a length, or omit it.");
    }
    return problems;
  }

  /**
   * Returns no statements if a column is dropped. That would leave a gap in the table's column IDs,
   * and a later SWITCH might then fail.
   */
  @Override
  public List<String> statements(TableName table, Alteration alteration) {
    return alteration.dropped().isEmpty() ? super.statements(table, alteration) : List.of();
  }
}
