package io.tableferry.worker.engine.postgres;

import static io.tableferry.worker.engine.postgres.PostgresCatalog.MAX_NAME_BYTES;

import com.google.common.base.Utf8;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePartition;
import io.tableferry.worker.support.jdbc.Session;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Gives partitions and their indexes free names. It sends all statements as one request. */
final class PartitionNames {
  private final Session session;
  private final List<String> statements = new ArrayList<>();
  private final Map<String, Set<String>> usedBySchema = new HashMap<>();

  PartitionNames(Session session) {
    this.session = session;
  }

  void add(String statement) {
    statements.add(statement);
  }

  /** IF NOT EXISTS would need the right to create a schema, even for one that exists. */
  Optional<String> createSchema(String schema) {
    return session.exists("SELECT nspname FROM pg_namespace WHERE nspname = ?::text", schema)
        ? Optional.empty()
        : Optional.of("CREATE SCHEMA " + session.dialect().quote(schema));
  }

  /** A table also needs its name among the types. The server itself renames an array type. */
  private Set<String> used(String schema) {
    return usedBySchema.computeIfAbsent(
        schema,
        first -> {
          createSchema(schema).ifPresent(statements::add);
          return new HashSet<>(
              session.strings(
                  """
                    SELECT name FROM (SELECT relname, relnamespace FROM pg_class
                      UNION ALL SELECT typname, typnamespace FROM pg_type WHERE typrelid = 0 AND typcategory <> 'A') o (name, namespace)
                    JOIN pg_namespace n ON n.oid = namespace WHERE nspname = ?::text""",
                  schema));
        });
  }

  /** The name if it is free and valid, or else its start followed by a hash. */
  TableName claim(TableName wanted) {
    String name = wanted.name();
    for (int attempt = 0;
        Utf8.encodedLength(name) > MAX_NAME_BYTES || !used(wanted.schema()).add(name);
        attempt++) {
      String suffix =
          "_" + LedgerKeys.hash(List.of(wanted.name(), String.valueOf(attempt))).substring(0, 8);
      String start = wanted.name();
      while (Utf8.encodedLength(start + suffix) > MAX_NAME_BYTES) {
        start = start.substring(0, start.offsetByCodePoints(start.length(), -1));
      }
      name = start + suffix;
    }
    return new TableName(wanted.schema(), name);
  }

  void table(TablePartition made, TablePartition wanted) {
    TableName name = claim(wanted.name());
    String old = made.name().name();
    if (!name.schema().equals(made.name().schema())) {
      statements.add(
          "ALTER TABLE %s SET SCHEMA %s"
              .formatted(quote(made.name()), session.dialect().quote(name.schema())));
    }
    rename("TABLE", new TableName(name.schema(), old), name);
    made.indexes()
        .forEach(
            (whole, index) -> {
              String ending = index.startsWith(old) ? index.substring(old.length()) : "_idx";
              index(
                  name.schema(), index, wanted.indexes().getOrDefault(whole, name.name() + ending));
            });
  }

  /** Renaming an index also renames its constraint. */
  void index(String schema, String name, String wanted) {
    rename("INDEX", new TableName(schema, name), claim(new TableName(schema, wanted)));
  }

  private void rename(String kind, TableName from, TableName to) {
    statements.add(
        "ALTER %s %s RENAME TO %s"
            .formatted(kind, quote(from), session.dialect().quote(to.name())));
  }

  private String quote(TableName table) {
    return session.dialect().quote(table);
  }

  Optional<String> request() {
    return statements.isEmpty() ? Optional.empty() : Optional.of(String.join("; ", statements));
  }

  void run() {
    request().ifPresent(session::execute);
  }
}
