package io.tableferry.worker.engine.db2;

import static com.google.common.base.Strings.nullToEmpty;

import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads the texts of a Db2 table's defaults and checks. Each catalog table needs its own grant. If
 * one is missing, its objects stay left behind.
 */
final class Db2Rules {
  private static final String ZOS_DEFAULTS =
      """
      SELECT NAME, "DEFAULT", DEFAULTVALUE, COLTYPE, NULLS FROM SYSIBM.SYSCOLUMNS
      WHERE TBCREATOR = ? AND TBNAME = ? ORDER BY COLNO""";

  private Db2Rules() {}

  /** Checks that Db2 does not enforce are skipped. Their kind of omission is another. */
  static List<TablePart> checks(Session session, TableName table, List<String> enforced) {
    if (enforced.isEmpty()) {
      return List.of();
    }
    String sql =
        switch (Db2Platform.of(session)) {
          case LUW ->
              "SELECT CONSTNAME, TEXT FROM SYSCAT.CHECKS WHERE TABSCHEMA = ? AND TABNAME = ? AND TYPE = 'C'";
          case ZOS ->
              "SELECT CHECKNAME, CHECKCONDITION FROM SYSIBM.SYSCHECKS WHERE TBOWNER = ? AND TBNAME = ?";
          case IBM_I ->
              """
              SELECT k.CONSTRAINT_NAME, k.CHECK_CLAUSE FROM QSYS2.SYSCHKCST k JOIN QSYS2.SYSCST c
                ON c.CONSTRAINT_SCHEMA = k.CONSTRAINT_SCHEMA AND c.CONSTRAINT_NAME = k.CONSTRAINT_NAME
              WHERE c.TABLE_SCHEMA = ? AND c.TABLE_NAME = ?""";
        };
    Map<String, String> texts =
        Session.ifAvailable(() -> session.pairs(sql, table.schema(), table.name()))
            .orElse(Map.of());
    return enforced.stream()
        .sorted()
        .map(name -> new TablePart(Rules.CHECKS, name, texts.getOrDefault(name, "")))
        .toList();
  }

  /**
   * The defaults, from their texts in JDBC's metadata. Only z/OS does not keep them as SQL: there,
   * a code says what kind of default it is, and a string has no quotes.
   */
  static List<TablePart> defaults(Session session, TableName table, Map<String, String> byColumn) {
    Map<String, String> texts = new LinkedHashMap<>(byColumn);
    if (!byColumn.isEmpty() && Db2Platform.of(session) == Db2Platform.ZOS) {
      texts.replaceAll((column, text) -> "");
      Session.ifAvailable(
              () ->
                  session.query(
                      ZOS_DEFAULTS,
                      row ->
                          Map.entry(
                              row.getString(1),
                              zosDefault(
                                  row.getString(2),
                                  nullToEmpty(row.getString(3)),
                                  row.getString(4).strip(),
                                  row.getString(5).equals("Y"))),
                      table.schema(),
                      table.name()))
          .orElse(List.of())
          .stream()
          .filter(column -> !column.getValue().isEmpty())
          .forEach(column -> texts.put(column.getKey(), column.getValue()));
    }
    return texts.entrySet().stream()
        .map(column -> new TablePart(Rules.DEFAULTS, column.getKey(), column.getValue()))
        .toList();
  }

  /** The SQL for a default of SYSIBM.SYSCOLUMNS. Empty if there is none, or it is not certain. */
  static String zosDefault(String code, String value, String type, boolean nullable) {
    return switch (code) {
      case "1", "7", "8" -> Dialect.string(value);
      case "2", "3", "4" -> value.strip();
      case "S" -> "CURRENT SQLID";
      case "U" -> "SESSION_USER";
      case "B" -> ofType(type);
      case "Y" -> nullable ? "" : ofType(type);
      default -> "";
    };
  }

  /** What WITH DEFAULT means, if no value follows it. */
  private static String ofType(String type) {
    return switch (type) {
      case "SMALLINT", "INTEGER", "BIGINT", "DECIMAL", "FLOAT", "DECFLOAT" -> "0";
      case "CHAR", "GRAPHIC" -> "' '";
      case "VARCHAR", "LONGVAR", "VARG", "LONGVARG", "CLOB", "DBCLOB" -> "''";
      case "DATE" -> "CURRENT DATE";
      case "TIME" -> "CURRENT TIME";
      case "TIMESTMP" -> "CURRENT TIMESTAMP";
      default -> "";
    };
  }
}
