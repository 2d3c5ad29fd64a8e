package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.engine.postgres.PostgresDependencies.Reached;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.Lineage;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.SqlSyntax;
import io.tableferry.worker.support.jdbc.SqlText;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Finds out which tables of a PostgreSQL target supply the rows of a PostgreSQL source. */
final class PostgresLineage implements Lineage {
  private final Session source;
  private final Session target;
  private final SqlSyntax syntax;
  private final BiFunction<RowSelection, List<Column>, String> query;

  /** Whether the source is the target's own database, or a physical standby of it. */
  private final boolean sameTables;

  private final Set<TableName> subscribed;

  /** The OIDs of the source's foreign tables that may point to the target database. */
  private final Set<String> foreignTables;

  /**
   * @param query builds the query that reads a selection's rows, with all its expressions
   */
  PostgresLineage(
      Session source,
      Session target,
      SqlSyntax syntax,
      BiFunction<RowSelection, List<Column>, String> query) {
    this.source = source;
    this.target = target;
    this.syntax = syntax;
    this.query = query;
    sameTables =
        PostgresCatalog.instance(source).equals(PostgresCatalog.instance(target))
            || PostgresReplication.isStandbyOf(source, target)
            || PostgresReplication.isStandbyOf(target, source);
    subscribed = PostgresReplication.subscribedTables(source, target);
    foreignTables =
        Set.copyOf(
            source.strings(
                """
                SELECT t.ftrelid FROM pg_foreign_table t JOIN pg_foreign_server s ON s.oid = t.ftserver
                WHERE 'dbname=' || ? = ANY (s.srvoptions) OR coalesce(s.srvoptions::text, '') !~ 'dbname='""",
                target.string("SELECT current_database()")));
  }

  @Override
  public Set<TableName> targetTablesBehind(RowSelection rows, List<Column> columns) {
    if (!sameTables && subscribed.isEmpty() && foreignTables.isEmpty()) {
      return Set.of();
    }
    List<String> own = new ArrayList<>();
    List<String> remote = new ArrayList<>();
    for (Reached relation : reachedBy(rows, columns)) {
      if (relation.isForeignTable() && foreignTables.contains(relation.oid())) {
        remote.addAll(lockedInTargetBy(relation.name()));
      } else if (sameTables && !relation.isFunction()) {
        own.add(relation.oid());
      } else if (subscribed.contains(relation.name())) {
        PostgresCatalog.oid(target, relation.name()).ifPresent(remote::add);
      }
    }
    // These OIDs are looked up in the source, because a lagging standby may have other OIDs than
    // its primary for the same names.
    Set<TableName> tables = new HashSet<>(PostgresDependencies.withParents(source, own));
    if (!remote.isEmpty()) {
      List<String> oids =
          PostgresDependencies.reachedFrom(target, remote, List.of()).stream()
              .filter(reached -> !reached.isFunction())
              .map(Reached::oid)
              .toList();
      tables.addAll(PostgresDependencies.withParents(target, oids));
    }
    return tables;
  }

  private List<Reached> reachedBy(RowSelection rows, List<Column> columns) {
    List<String> texts =
        Stream.concat(
                Stream.of(rows.relation().query(), rows.where()),
                rows.relation().expressions().values().stream())
            .filter(Objects::nonNull)
            .toList();
    List<String> relations =
        new ArrayList<>(
            texts.isEmpty()
                ? PostgresCatalog.oid(source, rows.table()).stream().toList()
                : lockedBy(rows, columns, 0));
    List<String> functions =
        texts.stream()
            .flatMap(text -> SideEffects.calledNames(new SqlText("it", text, syntax)).stream())
            .toList();
    List<Reached> reached = PostgresDependencies.reachedFrom(source, relations, functions);
    if (reached.stream().noneMatch(Reached::isFunction)) {
      return reached;
    }
    // A function may build its SQL at run time, so read one row and see what gets locked.
    relations.addAll(lockedBy(rows, columns, 1));
    return PostgresDependencies.reachedFrom(source, relations, functions);
  }

  /** Runs the query, and returns the OIDs of the relations that it locked, and so has read. */
  private List<String> lockedBy(RowSelection rows, List<Column> columns, int limit) {
    String sql = query.apply(rows, columns);
    return source.inTransaction(
        () -> {
          source.strings("SELECT pg_column_size(r.*) FROM (" + sql + " LIMIT " + limit + ") r");
          return source.strings(
              "SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation'");
        });
  }

  /**
   * Returns the target's relations that a foreign table reads. A host name cannot show whether the
   * foreign server is the target. But postgres_fdw keeps its remote transaction open as long as
   * ours, so we look in the target for locks that appear and disappear with our transaction.
   */
  private List<String> lockedInTargetBy(TableName foreignTable) {
    Set<Map.Entry<String, String>> before = foreignLocks();
    Supplier<Set<Map.Entry<String, String>>> read =
        () -> {
          source.strings("SELECT 1 FROM " + source.dialect().quote(foreignTable) + " LIMIT 1");
          return foreignLocks();
        };
    Set<Map.Entry<String, String>> during =
        Session.ifAvailable(() -> source.inTransaction(read)).orElse(null);
    if (during == null) {
      return List.of(); // this user may read the foreign table only through a view
    }
    during.removeAll(before);
    during.removeAll(foreignLocks());
    return during.stream().map(Map.Entry::getValue).toList();
  }

  /** The locks that postgres_fdw holds in the target, as pairs of transaction and relation OID. */
  private Set<Map.Entry<String, String>> foreignLocks() {
    return new HashSet<>(
        target.query(
            """
            SELECT l.virtualtransaction, l.relation FROM pg_locks l JOIN pg_stat_activity a USING (pid)
            WHERE l.locktype = 'relation' AND a.datname = current_database() AND a.application_name = 'postgres_fdw'""",
            row -> Map.entry(row.getString(1), row.getString(2))));
  }
}
