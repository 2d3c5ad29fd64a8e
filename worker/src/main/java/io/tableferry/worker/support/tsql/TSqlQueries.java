package io.tableferry.worker.support.tsql;

import com.google.common.base.Strings;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.SqlSyntax;
import io.tableferry.worker.support.jdbc.read.ResultColumn;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A user's query in T-SQL: what it may not contain, and which columns it returns. */
public final class TSqlQueries {
  /** T-SQL has no read-only session, so every way for a SELECT to change data is refused here. */
  public static final SqlSyntax SYNTAX =
      new SqlSyntax(
          Set.of(SqlSyntax.Feature.BRACKETED_NAMES),
          Map.ofEntries(
              Map.entry("INSERT", SqlSyntax.WRITES),
              Map.entry("UPDATE", SqlSyntax.WRITES),
              Map.entry("DELETE", SqlSyntax.WRITES),
              Map.entry("INTO", SqlSyntax.WRITES),
              Map.entry("EXEC", SqlSyntax.WRITES),
              Map.entry("EXECUTE", SqlSyntax.WRITES),
              Map.entry("NEXT VALUE FOR", SqlSyntax.WRITES),
              Map.entry("OPENQUERY", SqlSyntax.WRITES),
              Map.entry("OPENROWSET", SqlSyntax.WRITES),
              Map.entry("OPENDATASOURCE", SqlSyntax.WRITES),
              Map.entry("NOLOCK", SqlSyntax.UNSOUND),
              Map.entry("READUNCOMMITTED", SqlSyntax.UNSOUND),
              Map.entry("READPAST", SqlSyntax.UNSOUND),
              Map.entry("UPDLOCK", SqlSyntax.LOCKS),
              Map.entry("XLOCK", SqlSyntax.LOCKS),
              Map.entry("TABLOCKX", SqlSyntax.LOCKS),
              Map.entry("OPTION (", SqlSyntax.NOT_NESTED)));

  private TSqlQueries() {}

  /** Asks the server to describe the query, because JDBC's metadata lacks collations. */
  public static List<ResultColumn> describeResult(Session session, String query) {
    return session.query("EXEC sp_describe_first_result_set ?", TSqlQueries::resultColumn, query);
  }

  private static ResultColumn resultColumn(ResultSet row) throws SQLException {
    String name = Strings.nullToEmpty(row.getString("name"));
    String system = row.getString("system_type_name"); // NULL for a CLR type
    String declared =
        system != null ? system : Strings.nullToEmpty(row.getString("user_type_name"));
    String type = declared.replaceFirst("\\(.*", "");
    return new ResultColumn(
        name,
        declared,
        TSqlTypes.read(
            name,
            true,
            type.equals("timestamp") ? "binary" : type,
            row.getInt("max_length"),
            row.getInt("precision"),
            row.getInt("scale"),
            row.getString("collation_name")));
  }
}
