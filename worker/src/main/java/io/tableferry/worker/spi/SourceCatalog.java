package io.tableferry.worker.spi;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Optional;

/** Reads a source's schemas, tables and columns. */
public interface SourceCatalog {

  /** Present if the source's rows may come from this target's own tables. */
  default Optional<Lineage> lineage(TargetInventory target) {
    return Optional.empty();
  }

  /** The engine's built-in types. Empty for a source without SQL types, such as files. */
  TypeTable types();

  /** Whether a text column's type or declared collation takes 'a' and 'A' as equal. */
  default boolean ignoresCase(Column column) {
    return false;
  }

  List<String> schemas();

  /** Whether the server or its CDC keeps its own tables in this schema. Wildcards skip it. */
  default boolean isSystemSchema(String schema) {
    return false;
  }

  /** A schema's tables and views. */
  List<Entry> entries(String schema);

  /**
   * A table or view in a schema.
   *
   * @param matchesWildcards whether a name pattern in the spec selects it; false for a view
   * @param partOf if it is a partition: its parent tables
   */
  record Entry(String name, boolean matchesWildcards, List<TableName> partOf) {}

  SourceTable describe(SourceRelation relation);

  /** Present if the source's tables can have keys, indexes or sequences. */
  default Optional<SourceDefinitions> definitions() {
    return Optional.empty();
  }

  /** Throws if the user may not read the columns, or the SQL is invalid. It reads no rows. */
  void check(RowSelection rows, List<Column> columns);
}
