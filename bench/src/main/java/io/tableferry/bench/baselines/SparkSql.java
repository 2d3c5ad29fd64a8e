package io.tableferry.bench.baselines;

import java.sql.SQLException;

/**
 * Runs its arguments as Spark SQL. It calls Spark by reflection, so that the ordinary build does
 * not need Spark.
 */
public final class SparkSql {
  /**
   * The prefix of an argument that has a JDBC URL and, on a second line, a statement for that
   * server.
   */
  public static final String JDBC = "JDBC ";

  private SparkSql() {}

  public static void main(String[] statements) throws ReflectiveOperationException, SQLException {
    Class<?> sessions = Class.forName("org.apache.spark.sql.SparkSession");
    Object builder = sessions.getMethod("builder").invoke(null);
    Object session = builder.getClass().getMethod("getOrCreate").invoke(builder);
    for (String statement : statements) {
      if (statement.startsWith(JDBC)) {
        int end = statement.indexOf('\n');
        BareJdbc.execute(statement.substring(JDBC.length(), end), statement.substring(end + 1));
      } else {
        sessions.getMethod("sql", String.class).invoke(session, statement);
      }
    }
    System.exit(0);
  }
}
