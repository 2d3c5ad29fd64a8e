package io.tableferry.worker.spi;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.rows.Column;
import java.util.List;

/** Reads a source's schemas, tables and columns. */
public interface SourceCatalog {

  /** How its rows come from a target's own tables, if any may. */
  default Lineage lineage(TargetInventory target) {
    return Lineage.UNRELATED;
  }

  /** The engine's built-in types. The table is empty if columns have no SQL declarations. */
  TypeTable types();

  List<String> schemas();

  /** A schema's tables and views. */
  List<Entry> entries(String schema);

  /**
   * A name in a schema.
   *
   * @param matchesWildcards false for a view
   * @param partOf the tables of this schema that have its rows as one of their partitions
   */
  record Entry(String name, boolean matchesWildcards, List<String> partOf) {}

  SourceTable describe(SourceRelation relation);

  SourceDefinitions definitions();

  /** Reads no row, but fails if the columns may not be read, or the selection is not valid SQL. */
  void check(RowSelection rows, List<Column> columns);
}
