package io.tableferry.worker.spi;

import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** A target's rules for keys, indexes and identities. Only {@link #addForeignKey} runs DDL. */
public interface KeyBuilder {
  /**
   * Adapts a source's index to this engine. Empty if the columns' types or sizes cannot be indexed.
   *
   * @param columns the index's key columns
   * @param proven whether the source is the same engine, and has this index on the same types
   */
  Optional<Index> fit(Index index, List<Column> columns, boolean proven);

  /** Whether a foreign key may reference an index that {@link #fit} returned. */
  boolean canBeReferenced(Index index);

  /** The keys of an existing table that a foreign key may reference, as lists of columns. */
  List<List<String>> keysOf(TableName table);

  /** Whether this user has the privilege to reference these columns in a foreign key. */
  boolean mayReference(TableName table, List<String> columns);

  /** Whether a foreign key may join columns of these types. */
  boolean canJoin(Column child, Column parent);

  boolean canDefer();

  /** Present if the engine forbids cycles and multiple paths of cascading foreign keys. */
  default Optional<CascadeLimit> cascadeLimit() {
    return Optional.empty();
  }

  /** Lists the database's cascading foreign keys, which new ones must not conflict with. */
  interface CascadeLimit {
    List<Cascade> existing();
  }

  /** A foreign key with an ON DELETE or ON UPDATE action that changes the child table. */
  record Cascade(TableName parent, TableName child) {}

  /** Whether a column can be an identity, in a table that has {@code earlier} identities. */
  boolean canBeIdentity(Column column, int earlier);

  /** The kinds of named objects that a created table can have. */
  enum Named {
    Key,
    PlainIndex,
    Reference,
    Sequence
  }

  /** Whether names of this kind must be unique in the schema, and not only in the table. */
  boolean sharesSchemaNames(Named what);

  /** The object names in use in a schema, each mapped to the table that owns it, if any. */
  Map<String, String> namesIn(String schema);

  boolean allowsName(String name);

  /**
   * Adds and validates a foreign key, unless the table already has one of that name.
   *
   * @param inTransaction runs the last step in a transaction that also records it in the ledger
   */
  void addForeignKey(TableName table, ForeignKey key, Consumer<Runnable> inTransaction);
}
