package io.tableferry.worker.engine.sqlserver;

import static com.google.common.base.Strings.nullToEmpty;

import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.SourceDefinitions.Definition;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.PartDdl;
import io.tableferry.worker.support.tsql.TSqlAlterer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Reads and creates SQL Server's defaults, checks and computed columns. */
final class SqlServerRules {
  /** A default that sp_bindefault has bound is not a constraint, and so stays left behind. */
  private static final String DEFAULTS =
      """
      SELECT c.name, d.definition, d.name FROM sys.default_constraints d
      JOIN sys.columns c ON c.object_id = d.parent_object_id AND c.column_id = d.parent_column_id
      WHERE d.parent_object_id = ? ORDER BY c.column_id""";

  private static final String CHECKS =
      """
      SELECT name, definition, is_not_trusted, is_disabled, is_not_for_replication
      FROM sys.check_constraints WHERE parent_object_id = ? ORDER BY name""";

  private static final String FORMULAS =
      "SELECT name, definition, is_persisted FROM sys.computed_columns WHERE object_id = ? ORDER BY name";

  private SqlServerRules() {}

  /** Reads only the kinds that the definition lists. */
  static List<TablePart> read(Session session, int table, Definition listed) {
    List<TablePart> parts = new ArrayList<>();
    if (listed.lists(Rules.DEFAULTS)) {
      parts.addAll(
          session.query(
              DEFAULTS,
              row -> part(Rules.DEFAULTS, row).with(Rules.CONSTRAINT, row.getString(3)),
              table));
    }
    if (listed.lists(Rules.CHECKS)) {
      parts.addAll(
          session.query(
              CHECKS,
              row ->
                  part(Rules.CHECKS, row)
                      .withIf(row.getBoolean(3), Rules.UNVALIDATED)
                      .withIf(row.getBoolean(4), Rules.DISABLED)
                      .withIf(row.getBoolean(5), Rules.NOT_FOR_REPLICATION),
              table));
    }
    if (listed.lists(Rules.FORMULAS)) {
      parts.addAll(
          session.query(
              FORMULAS,
              row -> part(Rules.FORMULAS, row).withIf(!row.getBoolean(3), Rules.VIRTUAL),
              table));
    }
    return parts;
  }

  /** Without VIEW DEFINITION, the definition is NULL. */
  private static TablePart part(String kind, ResultSet row) throws SQLException {
    return new TablePart(kind, row.getString(1), nullToEmpty(row.getString(2)));
  }

  static Map<String, PartDdl> kinds(Dialect dialect) {
    return Map.of(
        Rules.DEFAULTS, new Defaults(dialect),
        Rules.CHECKS, new Checks(dialect),
        Rules.FORMULAS, new Formulas());
  }

  private record Defaults(Dialect dialect) implements PartDdl {
    @Override
    public List<String> afterLoad(TableName table, TablePart part, TablePlan plan) {
      return List.of(
          "ALTER TABLE " + dialect.quote(table) + " " + TSqlAlterer.addDefault(dialect, part));
    }

    @Override
    public boolean isQuick() {
      return true;
    }
  }

  private record Checks(Dialect dialect) implements PartDdl {
    @Override
    public List<String> afterLoad(TableName table, TablePart part, TablePlan plan) {
      String alter = "ALTER TABLE " + dialect.quote(table);
      String name = dialect.quote(part.name());
      boolean disabled = part.has(Rules.DISABLED);
      String add =
          "%s%s ADD CONSTRAINT %s CHECK %s(%s)"
              .formatted(
                  alter,
                  disabled || part.has(Rules.UNVALIDATED) ? " WITH NOCHECK" : "",
                  name,
                  part.has(Rules.NOT_FOR_REPLICATION) ? "NOT FOR REPLICATION " : "",
                  part.text());
      return disabled ? List.of(add, alter + " NOCHECK CONSTRAINT " + name) : List.of(add);
    }
  }

  /** A computed column has no declared type. Only a persisted one can be declared NOT NULL. */
  private record Formulas() implements PartDdl {
    @Override
    public String inColumn(TablePart part, Column column, String definition) {
      if (!column.name().equals(part.name())) {
        return definition;
      }
      String persisted = column.nullable() ? " PERSISTED" : " PERSISTED NOT NULL";
      return "AS (" + part.text() + ")" + (part.has(Rules.VIRTUAL) ? "" : persisted);
    }
  }
}
