package io.tableferry.worker.spi;

import io.tableferry.worker.expression.SqlLanguage;
import io.tableferry.worker.model.Compression;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads the keys, indexes, sequences and inheritance of a source's tables. */
public interface SourceDefinitions {
  Definition of(TableName table);

  /** The formulas of computed columns, by column name. A formula hidden from the user is "". */
  default Map<String, String> formulas(TableName table) {
    return Map.of();
  }

  /** The tables that inherit from this table, at any depth. Partitions are not included. */
  default List<Descendant> descendants(TableName table) {
    return List.of();
  }

  /**
   * A table that inherits from another. It is listed once for each path of inheritance.
   *
   * @param path the tables in between, followed by this table
   */
  record Descendant(TableName name, boolean matchesWildcards, List<TableName> path) {}

  /** Like {@link #of}, for a table copied with inheriting tables. Its keys do not cover them. */
  default Definition withDescendants(TableName table) {
    return of(table);
  }

  /** The language of the parts' texts. Empty if the tables have no parts. */
  default Optional<SqlLanguage> language() {
    return Optional.empty();
  }

  /** The enums and domains of a table's columns. */
  default UserTypes userTypes(TableName table) {
    return UserTypes.NONE;
  }

  SequenceReader sequences();

  default LayoutReader layouts() {
    return LayoutReader.NONE;
  }

  /** The views, routines, types and other objects of these schemas that belong to no table. */
  default List<SchemaObject> schemaObjects(List<String> schemas) {
    return List.of();
  }

  /**
   * Whether some row matches its parent only because the source ignores a difference in text, such
   * as letter case or trailing spaces. It may read both tables.
   *
   * @param texts the foreign key's text columns, each with its parent column
   */
  boolean matchesLoosely(TableName table, ForeignKey key, List<Match> texts);

  /** A column of a foreign key, and the parent column that it references. */
  record Match(Column child, Column parent) {}

  /**
   * One table's indexes and keys, with the source's names.
   *
   * @param foreignKeys only the keys that the source guarantees to hold
   * @param rest the objects that Tableferry never creates in the target
   * @param parts the objects that planning either creates in the target or lists as left behind
   */
  record Definition(
      List<Index> indexes,
      List<ForeignKey> foreignKeys,
      List<Omission> rest,
      Compression compression,
      List<TablePart> parts) {
    public static final Definition NONE = new Definition(List.of(), List.of(), List.of());

    public Definition(List<Index> indexes, List<ForeignKey> foreignKeys, List<Omission> rest) {
      this(indexes, foreignKeys, rest, Compression.NONE);
    }

    public Definition(
        List<Index> indexes,
        List<ForeignKey> foreignKeys,
        List<Omission> rest,
        Compression compression) {
      this(indexes, foreignKeys, rest, compression, List.of());
    }

    /**
     * Adds parts. An entry of {@code rest} with the kind and name of a part stands for that part.
     */
    public Definition with(List<TablePart> more) {
      return new Definition(
          indexes,
          foreignKeys,
          rest,
          compression,
          Stream.concat(parts.stream(), more.stream()).toList());
    }

    /** Whether {@code rest} has this kind. If it does not, the details need not be read. */
    public boolean lists(String kind) {
      return rest.stream().anyMatch(omission -> omission.kind().equals(kind));
    }

    public List<TablePart> partsOf(String kind) {
      return parts.stream().filter(part -> part.kind().equals(kind)).toList();
    }
  }
}
