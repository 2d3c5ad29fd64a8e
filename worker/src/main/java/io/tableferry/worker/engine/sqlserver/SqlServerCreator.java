package io.tableferry.worker.engine.sqlserver;

import io.tableferry.worker.expression.SqlLanguage;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.PartitionScheme;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.spi.TargetSequences;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.CodePages;
import io.tableferry.worker.support.tsql.KeyColumns;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Provides the permission checks, keys and sequences for creating tables on SQL Server. */
final class SqlServerCreator implements TableCreator {
  private final Session session;
  private final TSqlCatalog catalog;
  private final CodePages codePages;
  private final Map<String, Boolean> permitted = new HashMap<>();

  SqlServerCreator(Session session, TSqlCatalog catalog, CodePages codePages) {
    this.codePages = codePages;
    this.session = session;
    this.catalog = catalog;
  }

  @Override
  public List<String> missingRights(String schema) {
    List<String> missing = new ArrayList<>();
    // Creating needs no VIEW DEFINITION, but every later run describes the created table.
    for (String permission : List.of("CREATE TABLE", "VIEW DEFINITION")) {
      if (!may(permission)) {
        missing.add(permission + " on database " + catalog.database());
      }
    }
    if (!catalog.schemaExists(schema)) {
      if (!may("CREATE SCHEMA")) {
        missing.add("CREATE SCHEMA on database " + catalog.database());
      } else if (!may("CONTROL") && isOnlyInEntraGroup()) {
        missing.add(
            "ALTER on schema %s, which the database's owner must create first (%s), since a member of an Entra group cannot"
                .formatted(schema, createForDbo(schema)));
      }
    } else if (!mayAlter(schema)) {
      missing.add("ALTER on schema " + schema);
    }
    return missing;
  }

  /**
   * A schema's owner must be a user. The server adds one for a member of a Windows group, whose
   * name has a backslash, but cannot for a member of an Entra group.
   */
  private boolean isOnlyInEntraGroup() {
    return session.one(
        "SELECT DATABASE_PRINCIPAL_ID(USER_NAME()), USER_NAME()",
        row -> row.getInt(1) == 0 && !row.getString(2).contains("\\"));
  }

  @Override
  public Optional<String> warning(String schema) {
    return may("CONTROL") || catalog.schemaExists(schema)
        ? Optional.empty()
        : Optional.of(
            "the target's user will own this schema. That user then cannot be dropped, and users of dbo's views and procedures need their own grants on its tables. To avoid that, have the database's owner run this first: "
                + createForDbo(schema));
  }

  private boolean may(String permission) {
    return permitted.computeIfAbsent(permission, catalog::may);
  }

  private String createForDbo(String schema) {
    return "CREATE SCHEMA " + session.dialect().quote(schema) + " AUTHORIZATION dbo";
  }

  private boolean mayAlter(String schema) {
    String name = session.dialect().quote(schema);
    return may("CONTROL")
        || session.number("SELECT HAS_PERMS_BY_NAME(?, ?, ?)", name, "SCHEMA", "ALTER") == 1;
  }

  @Override
  public Column keyColumn(ColumnMapping.Pair column, boolean mayNarrow) {
    Column collated =
        KeyColumns.collated(
            column.target(), KeyColumns.collation(column.source()).filter(codePages::exists));
    return mayNarrow ? KeyColumns.narrowed(collated) : collated;
  }

  @Override
  public Optional<TargetSequences> sequences() {
    return Optional.of(new SqlServerSequences(session, catalog, /* onTarget= */ true));
  }

  @Override
  public Optional<SqlLanguage> language() {
    return Optional.of(SqlLanguage.TSQL);
  }

  @Override
  public Optional<TablePart> fit(TablePart part) {
    return Optional.ofNullable(SqlServerParts.of(session).get(part.kind()))
        .flatMap(ddl -> ddl.fit(part));
  }

  @Override
  public Optional<String> collation(String name, String rules) {
    return Optional.of(name).filter(word -> word.matches("\\w+")).filter(codePages::exists);
  }

  @Override
  public void commentOnForeignKey(TableName table, TablePart comment) {
    session.execute(new SqlServerComments().comment(table, comment));
  }

  @Override
  public Optional<String> problemWith(PartitionScheme scheme) {
    return new SqlServerLayouts(session, catalog).problem(scheme);
  }

  @Override
  public Optional<KeyBuilder> keys() {
    return Optional.of(new SqlServerKeys(session, catalog));
  }
}
