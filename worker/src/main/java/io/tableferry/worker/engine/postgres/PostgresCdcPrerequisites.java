package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.support.jdbc.Session;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Checks what CDC needs of the server and of each table. Each problem names the SQL that fixes it.
 */
record PostgresCdcPrerequisites(Session session, PostgresPublication publication) {
  /**
   * Earlier minor versions can permanently lose the changes of a table that is added to a
   * publication while it is being written. Waiting for the writers does not help: a stream that
   * later decodes one of their transactions caches the table as unpublished, and nothing
   * invalidates that cache. The releases of 2025-05-08 fix this.
   */
  private static final List<Integer> MIN_VERSIONS = List.of(140018, 150013, 160009, 170005);

  List<String> ofDatabase() {
    long version = PostgresCatalog.version(session);
    if (version < MIN_VERSIONS.get(0)
        || MIN_VERSIONS.stream().anyMatch(min -> version / 10000 == min / 10000 && version < min)) {
      return List.of(
          "CDC needs PostgreSQL 14.18, 15.13, 16.9, 17.5 or later, since earlier versions can lose changes. Update the server.");
    }
    List<String> problems =
        new ArrayList<>(
            session.strings(
                """
                WITH ours AS (SELECT * FROM pg_replication_slots WHERE slot_name = ?)
                SELECT problem FROM (VALUES
                  (pg_is_in_recovery(), 'the server is a standby. Connect to the primary.'),
                  (current_setting('wal_level') <> 'logical',
                    'wal_level is not logical. Run ALTER SYSTEM SET wal_level = logical; and restart the server.'),
                  (NOT EXISTS (SELECT FROM pg_roles WHERE rolname = current_user AND (rolsuper OR rolreplication)
                      OR rolname = 'rds_replication' AND pg_has_role(oid, 'USAGE')),
                    format('role %1$I may not replicate. Run ALTER ROLE %1$I REPLICATION;', current_user)),
                  (NOT EXISTS (SELECT FROM ours)
                      AND (SELECT count(*) FROM pg_replication_slots) >= current_setting('max_replication_slots')::int,
                    format('no replication slot is free. Drop one, or run ALTER SYSTEM SET max_replication_slots = %s; and restart the server.',
                      current_setting('max_replication_slots')::int + 4)),
                  (NOT EXISTS (SELECT FROM ours WHERE active)
                      AND (SELECT count(*) FROM pg_stat_replication) >= current_setting('max_wal_senders')::int,
                    format('no WAL sender is free. Run ALTER SYSTEM SET max_wal_senders = %s; and restart the server.',
                      current_setting('max_wal_senders')::int + 4)),
                  (EXISTS (SELECT FROM ours WHERE database IS DISTINCT FROM current_database()),
                    format('the migration has a replication slot in another database. Run SELECT pg_drop_replication_slot(%L); there.',
                      (SELECT slot_name FROM ours)))
                ) checks (found, problem) WHERE found
                UNION ALL
                SELECT format('role %1$I may not call %2$s. Run GRANT EXECUTE ON FUNCTION %2$s TO %1$I;', current_user, oid::regprocedure)
                FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace AND NOT has_function_privilege(oid, 'EXECUTE')
                  AND (proname = 'pg_control_system' OR proname = 'pg_logical_emit_message' AND proargtypes[2] = 'text'::regtype)""",
                publication.name()));
    if (problems.isEmpty()) {
      ofPublication().ifPresent(problems::add);
    }
    return problems;
  }

  private Optional<String> ofPublication() {
    Optional<PostgresPublication.State> state = publication.state();
    if (state.isEmpty()) {
      return session.number("SELECT has_database_privilege(current_database(), 'CREATE')::int") == 1
          ? Optional.empty()
          : Optional.of(
              "this login may not create a publication. Have a superuser run %s;"
                  .formatted(publication.createSql()));
    } else if (state.get().allTables()) {
      return Optional.of(
          "publication %s is for all tables. Have its owner run %s; %s;"
              .formatted(publication.name(), publication.dropSql(), publication.createSql()));
    }
    return state.get().complete() || state.get().owned()
        ? Optional.empty()
        : Optional.of(
            "publication %s does not send every change. Have its owner run %s;"
                .formatted(publication.name(), publication.completeSql()));
  }

  List<String> of(CapturedTable wanted, @Nullable CatalogTable table) {
    if (table == null) {
      return List.of("the table does not exist. Create it, or leave it out.");
    }
    String quoted = session.dialect().quote(wanted.table());
    List<String> problems = new ArrayList<>();
    if (table.rowSecurity()) {
      problems.add(
          "row security hides some of the table's rows from this login. Run ALTER ROLE %s BYPASSRLS;"
              .formatted(session.string("SELECT quote_ident(current_user)")));
    }
    List<String> generated =
        table.attributes().stream()
            .filter(CatalogTable.Attribute::generated)
            .map(CatalogTable.Attribute::name)
            .toList();
    for (Column column : wanted.columns()) {
      if (generated.contains(column.name())) {
        problems.add(
            "column %s is generated, so PostgreSQL does not send its changes. Leave it out, or run ALTER TABLE %s ALTER COLUMN %s DROP EXPRESSION;"
                .formatted(column.name(), quoted, session.dialect().quote(column.name())));
      }
    }
    String key = wanted.key().stream().map(session.dialect()::quote).collect(joining(", "));
    List<Boolean> enforced = uniqueIndexesOnKey(wanted);
    if (enforced.isEmpty()) {
      problems.add(
          "the table's key has been dropped. Run ALTER TABLE %s ADD PRIMARY KEY (%s);"
              .formatted(quoted, key));
    } else if (!enforced.contains(true)) {
      problems.add(
          "the table's key is deferrable or not enforced, so two rows can share it for a moment. Run CREATE UNIQUE INDEX ON %s (%s);"
              .formatted(quoted, key));
    }
    for (CatalogTable.Heap heap : table.heaps()) {
      String name = session.dialect().quote(heap.name());
      if (!heap.logged()) {
        problems.add(
            "%s is not an ordinary, logged table. If it is unlogged, run ALTER TABLE %s SET LOGGED;"
                .formatted(heap.name(), name));
      } else if (wanted.key().isEmpty()
          || (!enforced.isEmpty() && !heap.identity().containsAll(wanted.key()))) {
        problems.add(
            "the replica identity of %s does not cover the key. Run ALTER TABLE %s REPLICA IDENTITY FULL; or name the key's index with USING INDEX."
                .formatted(heap.name(), name));
      } else if (!Collections.disjoint(heap.identity(), generated)
          && PostgresCatalog.version(session) >= 180000) {
        // PostgreSQL 18 would refuse to update the table once it is in the publication.
        problems.add(
            "the replica identity of %s has a generated column. Run ALTER TABLE %s REPLICA IDENTITY DEFAULT; or name an index without one."
                .formatted(heap.name(), name));
      }
    }
    blockedWriters(table).ifPresent(problems::add);
    // Suggested only when there is no other problem: in a publication, a table without a replica
    // identity cannot be updated.
    if (problems.isEmpty() && !table.published()) {
      Optional<PostgresPublication.State> state = publication.state();
      if (!state.map(PostgresPublication.State::owned).orElse(true)
          || table.heaps().stream().anyMatch(heap -> !heap.published() && !heap.owned())) {
        problems.add(
            "this login may not add the table to a publication. Have a superuser run %s%s;"
                .formatted(
                    state.isPresent() ? "" : publication.createSql() + "; once, and then ",
                    String.join("; ", publication.addSql(table.publishable()))));
      }
    }
    return problems;
  }

  /**
   * Asks the publication's owner to remove a keyless table, if the owner is another role. {@link
   * KeylessTables} cannot remove it then.
   */
  private Optional<String> blockedWriters(CatalogTable table) {
    if (table.heaps().stream().noneMatch(heap -> heap.published() && heap.identity().isEmpty())
        || publication.state().map(PostgresPublication.State::owned).orElse(true)) {
      return Optional.empty();
    }
    List<TableName> members =
        table.tree().stream()
            .map(CatalogTable.Node::heap)
            .filter(heap -> heap.membership() != 0)
            .map(CatalogTable.Heap::name)
            .toList();
    return Optional.of(
        "While the table has no replica identity, the application cannot update or delete its rows, unless the publication's owner runs %s;"
            .formatted(publication.removeSql(members)));
  }

  /** For each unique index that has only key columns, whether it is valid and not deferrable. */
  private List<Boolean> uniqueIndexesOnKey(CapturedTable wanted) {
    return session.query(
        """
            SELECT indimmediate AND indisvalid FROM pg_index JOIN pg_class c ON c.oid = indrelid JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE n.nspname = ? AND c.relname = ? AND indisunique AND indpred IS NULL AND indexprs IS NULL
              AND (indkey::int2[])[0:indnkeyatts - 1] <@ ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = c.oid AND attname = ANY (?::text[]))""",
        row -> row.getBoolean(1),
        wanted.table().schema(),
        wanted.table().name(),
        wanted.key().toArray(String[]::new));
  }

  List<String> warnings() {
    String limit = session.string("SELECT current_setting('max_slot_wal_keep_size')");
    return List.of(
        limit.equals("-1")
            ? "While the sync is loading, stopped or behind, the source keeps its log for replication slot %s. Past sync.maxRetainedLog (default: 10Gi), the operator or the running command drops the slot, and the tables must be loaded again. Set max_slot_wal_keep_size too, for times when neither runs."
                .formatted(publication.name())
            : "The source keeps at most %s of log for the sync (max_slot_wal_keep_size). If the first load or a pause takes more, the tables must be loaded again."
                .formatted(limit));
  }
}
