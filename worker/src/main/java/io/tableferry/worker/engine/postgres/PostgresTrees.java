package io.tableferry.worker.engine.postgres;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePartition;
import io.tableferry.worker.spi.TableTrees;
import io.tableferry.worker.support.jdbc.LockWaits.Mode;
import io.tableferry.worker.support.jdbc.Session;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Changes the partitions and the inheritance of published tables. */
record PostgresTrees(Session session) implements TableTrees {
  /** ATTACH reads the whole DEFAULT partition, while the queries that need that partition wait. */
  private static final long MAX_DEFAULT_BYTES = 32 << 20;

  @Override
  public String collation() {
    return session.string("SELECT " + PostgresLayouts.COLLATION);
  }

  @Override
  public Optional<TablePartition> tree(TableName table) {
    return new PostgresLayouts(session).tree(table);
  }

  /** ATTACH lets the parent's readers and writers go on, which PARTITION OF would not. */
  @Override
  public TableName add(TablePartition parent, TablePartition partition, Runnable record) {
    Map<TableName, Mode> locks = new HashMap<>(Map.of(parent.name(), Mode.SHARE_UPDATE_EXCLUSIVE));
    TablePartition rest = parent.withBound(TablePartition.DEFAULT).orElse(null);
    if (rest != null) {
      if (bytes(rest.name()) > MAX_DEFAULT_BYTES) {
        throw new MigrationException(
            Reason.TargetIncompatible,
            "The DEFAULT partition %s is so large that queries would wait while the server checks it. Add the partition yourself."
                .formatted(rest.name()));
      }
      locks.put(rest.name(), Mode.ACCESS_EXCLUSIVE);
    }
    session
        .lockWaits()
        .withLocks(
            locks,
            session::runInTransaction,
            () -> {
              if (withBound(parent.name(), partition.bound()).isPresent()) {
                return;
              }
              PartitionNames renames = new PartitionNames(session);
              TableName name = renames.claim(partition.name());
              renames.add(
                  "CREATE TABLE %1$s (LIKE %2$s INCLUDING DEFAULTS INCLUDING CONSTRAINTS INCLUDING GENERATED INCLUDING STORAGE)%3$s; ALTER TABLE %2$s ATTACH PARTITION %1$s %4$s"
                      .formatted(
                          quote(name),
                          quote(parent.name()),
                          PostgresPartitionDdl.partitionBy(partition),
                          partition.bound()));
              renames.run();
              renames = new PartitionNames(session);
              for (Map.Entry<String, String> index : indexesOf(name).entrySet()) {
                String wanted = partition.indexes().getOrDefault(index.getKey(), index.getValue());
                if (!wanted.equals(index.getValue())) {
                  renames.index(name.schema(), index.getValue(), wanted);
                }
              }
              renames.run();
              record.run();
            });
    return withBound(parent.name(), partition.bound()).orElse(partition.name());
  }

  private Optional<TableName> withBound(TableName parent, String bound) {
    return session.first(
        """
        SELECT nspname, relname FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid JOIN pg_namespace n ON n.oid = relnamespace
        WHERE inhparent = ?::regclass AND pg_get_expr(relpartbound, 0) = ?""",
        row -> new TableName(row.getString(1), row.getString(2)),
        quote(parent),
        bound);
  }

  /** A partition's indexes, by the name of the whole table's index. */
  private Map<String, String> indexesOf(TableName partition) {
    return session.pairs(
        """
        SELECT whole.relname, x.relname FROM pg_index JOIN pg_class x ON x.oid = indexrelid
        JOIN pg_class whole ON whole.oid = pg_partition_root(indexrelid) WHERE indrelid = ?::regclass""",
        quote(partition));
  }

  @Override
  public boolean addMissingDefault(TableName table, BooleanSupplier allowed) {
    ServerErrorMessage error =
        session.latestError().orElse(null) instanceof PSQLException failed
            ? failed.getServerErrorMessage()
            : null;
    if (error == null
        || !"23514".equals(error.getSQLState())
        || !"execPartition.c".equals(error.getFile())
        || !allowed.getAsBoolean()) {
      return false;
    }
    // Before version 13, the error does not name the level that lacks a partition.
    List<TablePartition> levels =
        tree(table).stream()
            .flatMap(TablePartition::all)
            .filter(
                each ->
                    error.getTable() == null
                        ? each.lacksDefault()
                        : each.name().equals(new TableName(error.getSchema(), error.getTable())))
            .filter(each -> each.key() != null && each.key().method() != TablePartition.Method.HASH)
            .toList();
    // If the level has a DEFAULT partition by now, another worker has just added it.
    levels.stream()
        .filter(TablePartition::lacksDefault)
        .forEach(level -> add(level, level.newDefault(), () -> {}));
    return !levels.isEmpty();
  }

  /**
   * An older snapshot still sees deleted rows, and the drop would hide them from it. VACUUM leaves
   * no page only if there is no such snapshot. Then nothing has to be read under the lock, either.
   *
   * <p>The partition is detached first, because a foreign key to the table depends on it. The
   * timeout ends a long check of such a key.
   */
  @Override
  public boolean dropIfEmpty(TableName parent, TableName partition) {
    if (hasRows(partition)) {
      return false;
    }
    session.execute("VACUUM (SKIP_LOCKED) " + quote(partition));
    if (bytes(partition) == 0) {
      session
          .lockWaits()
          .withLocks(
              Map.of(parent, Mode.ACCESS_EXCLUSIVE),
              session::runInTransaction,
              () -> {
                if (bytes(partition) == 0) {
                  session.execute(
                      "SET LOCAL statement_timeout = '1s'; ALTER TABLE %s DETACH PARTITION %2$s; DROP TABLE %2$s"
                          .formatted(quote(parent), quote(partition)));
                }
              });
    }
    return PostgresCatalog.oid(session, partition).isEmpty();
  }

  @Override
  public void renameAway(TableName partition) {
    session
        .lockWaits()
        .withLocks(
            Map.of(partition, Mode.ACCESS_EXCLUSIVE),
            session::runInTransaction,
            () -> {
              // Another run may have renamed it, and published the table of that name.
              if (session.exists(
                  "SELECT 1 FROM pg_class WHERE oid = (%s) AND relispartition"
                      .formatted(PostgresCatalog.RELATION),
                  partition.schema(),
                  partition.name())) {
                TablePartition made =
                    new TablePartition(partition, "", null, indexesOf(partition), List.of());
                PartitionNames renames = new PartitionNames(session);
                renames.table(made, made); // its names are used, so each gets a hash
                renames.run();
              }
            });
  }

  @Override
  public List<TableName> children(TableName table) {
    return new PostgresLayouts(session).children(table);
  }

  @Override
  public void inherit(TableName child, TableName parent, Consumer<Runnable> inTransaction) {
    setInheritance(child, parent, /* inherits= */ true, inTransaction);
  }

  @Override
  public void stopInheriting(TableName child, TableName parent) {
    setInheritance(child, parent, /* inherits= */ false, session::runInTransaction);
  }

  private void setInheritance(
      TableName child, TableName parent, boolean inherits, Consumer<Runnable> inTransaction) {
    session
        .lockWaits()
        .withLocks(
            Map.of(child, Mode.ACCESS_EXCLUSIVE, parent, Mode.SHARE_UPDATE_EXCLUSIVE),
            inTransaction,
            () -> {
              if (new PostgresLayouts(session).parents(child).contains(parent) != inherits) {
                session.execute(
                    "ALTER TABLE %s %s %s"
                        .formatted(
                            quote(child), inherits ? "INHERIT" : "NO INHERIT", quote(parent)));
              }
            });
  }

  /** The size of the rows of a table and its partitions, with the deleted ones. */
  private long bytes(TableName table) {
    return session.number(
        "SELECT sum(pg_relation_size(id)) FROM (%s) t (id)"
            .formatted(PostgresCatalog.WITH_PARTITIONS),
        quote(table));
  }

  private boolean hasRows(TableName table) {
    return session.exists("SELECT 1 FROM " + quote(table) + " LIMIT 1");
  }

  private String quote(TableName table) {
    return session.dialect().quote(table);
  }
}
