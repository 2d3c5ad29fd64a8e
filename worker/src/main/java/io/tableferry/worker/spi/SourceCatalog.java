package io.tableferry.worker.spi;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Optional;

/** Reads a source's schemas, tables and columns. */
public interface SourceCatalog {

  /** Present if the source's rows may come from this target's own tables. */
  default Optional<Lineage> lineage(TargetInventory target) {
    return Optional.empty();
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

  /** Present if its tables can have keys, indexes or sequences. */
  default Optional<SourceDefinitions> definitions() {
    return Optional.empty();
  }

  /** Reads no row, but fails if the columns may not be read, or the selection is not valid SQL. */
  void check(RowSelection rows, List<Column> columns);
}
