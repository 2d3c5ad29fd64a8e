package io.tableferry.worker.spi;

import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Map;

/** What a source's catalog says of its tables beyond their columns. */
public interface SourceDefinitions {
  Definition of(TableName table);

  /**
   * The formulas of a table's computed columns, by column; none if there is no such table. A
   * formula that the user may not see is empty.
   */
  default Map<String, String> formulas(TableName table) {
    return Map.of();
  }

  /** The tables that inherit from it, at any depth. Partitions are not among them. */
  default List<Descendant> descendants(TableName table) {
    return List.of();
  }

  /**
   * A table that inherits, once for each way in which it does.
   *
   * @param path the tables in between, and then itself
   */
  record Descendant(TableName name, boolean matchesWildcards, List<TableName> path) {}

  /** For a table that is read together with its descendants, whose rows its keys do not cover. */
  default Definition withDescendants(TableName table) {
    return of(table);
  }

  SequenceReader sequences();

  /**
   * Whether some row matches its parent only because the source ignores a difference in text, such
   * as letter case or trailing spaces. It may read both tables.
   *
   * @param texts the pairs of the key's columns that hold text
   */
  boolean matchesLoosely(TableName table, ForeignKey key, List<Match> texts);

  /** A column of a foreign key, and the parent's column that it points at. */
  record Match(Column child, Column parent) {}

  /**
   * One table's, in the source's names.
   *
   * @param foreignKeys those that the source vouches for
   * @param rest what no created table gets
   */
  record Definition(List<Index> indexes, List<ForeignKey> foreignKeys, List<Omission> rest) {
    public static final Definition NONE = new Definition(List.of(), List.of(), List.of());
  }

  /**
   * Something that is not carried over.
   *
   * @param kind in the plural, such as "triggers"
   * @param name empty if the kind says it all
   */
  record Omission(String kind, String name) {
    /** The kind whose names are columns with a default. */
    public static final String DEFAULTS = "defaults";
  }
}
