package io.tableferry.worker.spi;

import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** An engine's rules for keys, indexes and identities. Only the last method changes anything. */
public interface KeyBuilder {
  /**
   * The index as this engine can make it; empty if its columns' types or sizes allow none.
   *
   * @param columns those of its order
   * @param proven whether the source has it on just these types, in this same engine
   */
  Optional<Index> fit(Index index, List<Column> columns, boolean proven);

  /** Whether a foreign key may point at an index that {@link #fit} returned. */
  boolean canBeReferenced(Index index);

  /** The columns of each key of an existing table that a foreign key may point at. */
  List<List<String>> keysOf(TableName table);

  /** Whether this user may point a foreign key at these columns of an existing table. */
  boolean mayReference(TableName table, List<String> columns);

  /** Whether a foreign key may join columns of these types. */
  boolean canJoin(Column child, Column parent);

  boolean canDefer();

  /** Present if cascading foreign keys may form no cycle, and only one path between two tables. */
  default Optional<CascadeLimit> cascadeLimit() {
    return Optional.empty();
  }

  /** Lists the cascading foreign keys that a database has, which count towards its limit. */
  interface CascadeLimit {
    List<Cascade> existing();
  }

  /** A foreign key by which a change of the parent changes the child. */
  record Cascade(TableName parent, TableName child) {}

  /** Whether a column can be an identity, in a table that has so many already. */
  boolean canCount(Column column, int earlier);

  /** What the engine keeps names of. */
  enum Named {
    Key,
    PlainIndex,
    Reference,
    Sequence
  }

  /** Whether such a name must be unique in its schema, and not only in its table. */
  boolean sharesSchemaNames(Named what);

  /**
   * The names that are taken throughout a schema, each with the table that it belongs to, if any.
   */
  Map<String, String> namesIn(String schema);

  boolean allowsName(String name);

  /**
   * Adds and validates it, unless the table has a foreign key of its name.
   *
   * @param inTransaction runs the last step in a transaction, which also records that it is done
   */
  void addForeignKey(TableName table, ForeignKey key, Consumer<Runnable> inTransaction);
}
