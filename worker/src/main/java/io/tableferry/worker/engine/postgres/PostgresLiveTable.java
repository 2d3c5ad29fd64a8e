package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.support.jdbc.Session;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Looks an existing table over for whatever would make a publish do more, or less, than write its
 * rows.
 */
final class PostgresLiveTable {
  private static final String PROBLEMS =
      PostgresRules.TREE
          + """
      SELECT 'the target table is a view or some other object, not a table. Choose another name with targetName.'
        FROM pg_class JOIN root USING (oid) WHERE relkind NOT IN ('r', 'p')
      UNION ALL SELECT 'the target table has row security, which hides rows from this user. Write it as its owner, or as a role with BYPASSRLS.'
        FROM root WHERE row_security_active(oid)
      UNION ALL SELECT 'the target table does not give this user the SELECT privilege. Grant it.'
          FROM root WHERE NOT has_table_privilege(oid, 'SELECT')
          UNION ALL SELECT 'the target table can be locked against writers only by a user with UPDATE or DELETE on it. Grant one.'
          FROM root WHERE NOT has_table_privilege(oid, 'UPDATE, DELETE, TRUNCATE')
          """;

  private PostgresLiveTable() {}

  static Optional<LiveTable> describe(Session session, TableName table) {
    return session
        .query(PostgresCatalog.RELATION, row -> row.getLong(1), table.schema(), table.name())
        .stream()
        .findFirst()
        .map(oid -> describe(session, table, oid));
  }

  private static LiveTable describe(Session session, TableName table, long oid) {
    List<Column> columns = new ArrayList<>();
    Map<String, String> unwritable = new LinkedHashMap<>();
    Set<String> generated = new LinkedHashSet<>();
    Set<String> required = new LinkedHashSet<>();
    for (PostgresCatalog.Attribute attribute : PostgresCatalog.attributes(session, table)) {
      if (attribute.generated()) {
        unwritable.put(
            attribute.name(),
            "the target table cannot take column %s, which is generated there."
                .formatted(attribute.name()));
        generated.add(attribute.name());
      } else {
        attribute
            .column()
            .ifPresentOrElse(
                columns::add,
                () ->
                    unwritable.put(
                        attribute.name(),
                        "the target table cannot take column %s, which has the unsupported type %s there."
                            .formatted(attribute.name(), attribute.declared())));
      }
      if (attribute.required()) {
        required.add(attribute.name());
      }
    }
    return new LiveTable(
        columns,
        unwritable,
        generated,
        required,
        session.strings(PROBLEMS, oid),
        PostgresRules.of(session, table, oid));
  }
}
