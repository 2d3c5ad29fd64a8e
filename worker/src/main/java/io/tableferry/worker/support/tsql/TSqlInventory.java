package io.tableferry.worker.support.tsql;

import com.google.common.base.Ascii;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.JdbcTarget;
import io.tableferry.worker.support.jdbc.write.SqlInventory;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Lists the schemas, tables and column defaults that exist in a T-SQL target. */
public final class TSqlInventory extends SqlInventory {
  /** PostgreSQL's default schema. In SQL Server it is a role, so no schema can have this name. */
  private static final String PUBLIC = "public";

  private static final Set<String> RESERVED =
      Set.of(
          PUBLIC,
          "sys",
          "guest",
          "information_schema",
          "db_owner",
          "db_accessadmin",
          "db_securityadmin",
          "db_ddladmin",
          "db_backupoperator",
          "db_datareader",
          "db_datawriter",
          "db_denydatareader",
          "db_denydatawriter");

  private static final Pattern CONSTANT =
      Pattern.compile("[( ]*+(?:N?(?:'[^']*+')++|0x\\p{XDigit}*+|-?[\\d.]++|NULL)[) ]*+");

  private static final Queries QUERIES =
      new Queries(
          "SELECT name FROM sys.schemas",
          "SELECT o.name FROM sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id WHERE s.name = ? AND o.type = 'U'",
          // Finds ledger schemas. The catalog shows only tables on which the user has a permission.
          """
        SELECT s.name FROM sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id
        JOIN sys.columns c ON c.object_id = o.object_id
        WHERE o.name = 'copies' AND o.type = 'U' AND c.name = 'table_plan'""",
          "SELECT TOP (1) 1 FROM %s");

  /** Values of these types cannot be compared with = or &lt;&gt;. */
  private static final Set<String> WITHOUT_EQUALITY = Set.of("text", "ntext", "xml", "json");

  private final TSqlCatalog catalog;
  private final boolean mayBeASource;

  public TSqlInventory(JdbcTarget target, TSqlCatalog catalog, boolean mayBeASource) {
    super(target, QUERIES);
    this.catalog = catalog;
    this.mayBeASource = mayBeASource;
  }

  /** False for Synapse and Fabric, which can only be targets. */
  public boolean mayBeASource() {
    return mayBeASource;
  }

  public Session session() {
    return session;
  }

  @Override
  public String schemaFor(String sourceSchema) {
    return Ascii.equalsIgnoreCase(sourceSchema, PUBLIC) ? "dbo" : sourceSchema;
  }

  @Override
  public boolean reserves(String schema) {
    return RESERVED.contains(Ascii.toLowerCase(schema.stripTrailing()));
  }

  @Override
  protected Map<String, Optional<String>> defaults(TableName table) {
    Map<String, Optional<String>> defaults = new HashMap<>();
    int id = catalog.find(table).map(TSqlCatalog.Found::id).orElse(0);
    Map<String, String> types = new HashMap<>();
    for (TSqlCatalog.Attribute attribute : catalog.attributes(id)) {
      types.put(attribute.name(), attribute.declared());
      if (attribute.identity()) {
        defaults.put(attribute.name(), Optional.empty());
      }
    }
    for (Map.Entry<String, String> found :
        session
            .pairs(
                """
            SELECT c.name, d.definition FROM sys.default_constraints d
            JOIN sys.columns c ON c.object_id = d.parent_object_id AND c.column_id = d.parent_column_id
            WHERE d.parent_object_id = ? AND d.definition IS NOT NULL""",
                id)
            .entrySet()) {
      String column = dialect.quote(found.getKey());
      String value =
          WITHOUT_EQUALITY.contains(types.getOrDefault(found.getKey(), ""))
              ? "CAST(" + column + " AS nvarchar(max))"
              : column;
      String constant = found.getValue();
      String differs =
          constant.matches("[( ]*NULL[) ]*") ? column + " IS NOT NULL" : value + " <> " + constant;
      defaults.put(
          found.getKey(),
          CONSTANT.matcher(constant).matches() ? Optional.of(differs) : Optional.empty());
    }
    return defaults;
  }
}
