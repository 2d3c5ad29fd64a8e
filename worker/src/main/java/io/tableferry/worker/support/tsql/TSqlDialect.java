package io.tableferry.worker.support.tsql;

import com.google.common.base.Ascii;
import com.microsoft.sqlserver.jdbc.SQLServerDriver;
import io.tableferry.contract.Failure;
import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.support.jdbc.Batching;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.LockWaits;
import io.tableferry.worker.support.jdbc.Login;
import io.tableferry.worker.support.jdbc.Reuse;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.WatchedSockets;
import io.tableferry.worker.support.tls.TlsErrors;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Connects through mssql-jdbc, writes T-SQL names and literals, and classifies server errors. */
public class TSqlDialect implements Dialect, Reuse, Batching {
  static final String USUAL_LOCK_TIMEOUT = "SET LOCK_TIMEOUT 60000";

  private static final int DEDICATED_POOL = 6;
  private static final int SERVERLESS_OR_FABRIC = 11;

  /**
   * Twice the driver's default packet size, and within SQL Server's limit for an encrypted
   * connection. Microsoft documents no such limit for the gateways of Synapse and Fabric.
   */
  private static final String PACKET_BYTES = "16000";

  /** Driver settings that override the URL, because correct results or low memory use need them. */
  private static final Map<String, String> PROPERTIES =
      Map.of(
          "applicationName", "tableferry",
          "sendStringParametersAsUnicode", "true",
          "responseBuffering", "adaptive",
          "selectMethod", "direct",
          // The driver must not reconnect a killed session. The whole step is retried instead.
          "connectRetryCount", "0");

  /**
   * Switched off, or the driver would repeat failures on standard error. It is a field because
   * java.util.logging forgets the level of a logger that nothing refers to.
   */
  private static final Logger DRIVER_LOG = Logger.getLogger("com.microsoft.sqlserver.jdbc");

  static {
    DRIVER_LOG.setLevel(Level.OFF);
  }

  @Override
  public Connection connect(String url, Login login, Duration stall) throws SQLException {
    Connection connection = open(url, login, stall);
    try {
      resume(connection);
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
    return connection;
  }

  /**
   * T-SQL has no statement that resets a session. A step undoes its own settings, or closes the
   * connection, as it does after a user's script. So only the tag is left, and a warehouse has its
   * tags on statements.
   */
  @Override
  public boolean reset(Connection connection) throws SQLException {
    String untag = edition() == Edition.SQL_SERVER ? "SET CONTEXT_INFO 0x00; " : "";
    try (Statement statement = connection.createStatement()) {
      return Session.all(statement.executeQuery(untag + "SELECT @@TRANCOUNT"), row -> row.getInt(1))
          .contains(0);
    }
  }

  @Override
  public void resume(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      requireEdition(statement);
      setUp(statement);
    }
  }

  /** Only SQL Server gets batches. No real warehouse has been tried with one. */
  @Override
  public int maxCharacters(Connection connection) {
    return edition() == Edition.SQL_SERVER ? TSqlBatch.MAX_CHARACTERS : 0;
  }

  @Override
  public Statement send(Connection connection, List<Query> queries) throws SQLException {
    return TSqlBatch.send(connection, queries);
  }

  /** The kinds of server that speak T-SQL. */
  protected enum Edition {
    SQL_SERVER,
    SYNAPSE,
    FABRIC
  }

  protected Edition edition() {
    return Edition.SQL_SERVER;
  }

  /**
   * Checks that the server matches the connection's type. The wrong kind of server accepts the
   * login too, and would fail later with an obscure error.
   */
  private void requireEdition(Statement statement) throws SQLException {
    int edition =
        Session.all(
                statement.executeQuery("SELECT CAST(SERVERPROPERTY('EngineEdition') AS int)"),
                row -> row.getInt(1))
            .get(0);
    if ((edition == SERVERLESS_OR_FABRIC) != (edition() == Edition.FABRIC)) {
      throw new SQLException(
          edition == SERVERLESS_OR_FABRIC
              ? "it is a Fabric warehouse or a serverless SQL pool. A warehouse can only be a target: change its type to Fabric, and set spec.staging"
              : "it is not a Fabric warehouse. Check the url, or change its type to SqlServer or Synapse",
          TSqlErrors.WRONG_SERVER);
    } else if ((edition == DEDICATED_POOL) != (edition() == Edition.SYNAPSE)) {
      throw new SQLException(
          edition == DEDICATED_POOL
              ? "it is a Synapse dedicated SQL pool, which can only be a target. Change its type to Synapse, and set spec.staging"
              : "it is SQL Server or Azure SQL, not a dedicated SQL pool. Check the url's databaseName, or change its type to SqlServer and remove spec.staging",
          TSqlErrors.WRONG_SERVER);
    }
  }

  /** Sets the session options that we rely on, whatever the server's defaults are. */
  protected void setUp(Statement statement) throws SQLException {
    // The ledger relies on row counts.
    statement.execute("SET NOCOUNT OFF; SET XACT_ABORT ON; " + USUAL_LOCK_TIMEOUT);
  }

  /** Synapse and Fabric have neither a lock timeout nor a deadlock priority. */
  @Override
  public LockWaits lockWaits(Session session) {
    return edition() == Edition.SQL_SERVER ? new TSqlLockWaits(session) : new LockWaits(session);
  }

  private Connection open(String url, Login login, Duration stall) throws SQLException {
    Connection connection;
    try {
      Properties properties = TSqlLogin.properties(url, login);
      properties.putAll(PROPERTIES);
      if (edition() == Edition.SQL_SERVER && !Ascii.toLowerCase(url).contains("packetsize")) {
        properties.setProperty("packetSize", PACKET_BYTES);
      }
      Map<String, String> given = TSqlLogin.settings(url);
      if ("0".equals(given.get("socketTimeout"))) {
        properties.setProperty("socketTimeout", String.valueOf(stall.toMillis()));
      }
      if (given.getOrDefault("socketFactoryClass", "").isEmpty()) {
        properties.setProperty("socketFactoryClass", WatchedSockets.class.getName());
        properties.setProperty("socketFactoryConstructorArg", String.valueOf(stall.toSeconds()));
      }
      connection = new SQLServerDriver().connect(url, properties);
    } catch (SQLException e) {
      throw failedLogin(e);
    }
    if (connection == null) {
      throw new SQLException("it must start with jdbc:sqlserver://", TSqlErrors.BAD_URL);
    }
    return connection;
  }

  private SQLException failedLogin(SQLException error) {
    if (TSqlErrors.fromServer(error).isPresent()) {
      return new SQLException(error.getMessage(), TSqlErrors.AT_LOGIN, error.getErrorCode(), error);
    } else if (edition() == Edition.SQL_SERVER && TlsErrors.isUntrusted(error)) {
      return new SQLException(
          "the server's TLS certificate is not signed by a trusted authority. If your organisation's authority signed it, put that authority's certificate into the connection's Secret as ca.crt. A default installation of SQL Server has only a self-signed certificate: install a signed one, or add ;trustServerCertificate=true to the url, which encrypts without checking the server's identity",
          TSqlErrors.WRONG_SERVER);
    }
    boolean aboutTheUrl = error.getSQLState() == null && error.getCause() == null;
    return aboutTheUrl ? new SQLException(error.getMessage(), TSqlErrors.BAD_URL) : error;
  }

  @Override
  public Optional<String> entraService() {
    return Optional.of("database");
  }

  @Override
  public Failure diagnose(SQLException error, @Nullable String statement) {
    return TSqlErrors.diagnose(error, statement, unlistedErrors());
  }

  protected UnlistedErrors unlistedErrors() {
    return UnlistedErrors.SQL_SERVER;
  }

  @Override
  public String quote(String identifier) {
    return "[" + identifier.replace("]", "]]") + "]";
  }

  /** Casts to types that parse ISO text the same way under every language and DATEFORMAT. */
  @Override
  public String literal(KeyAxis axis, String text) {
    return switch (axis) {
      case WHOLE_NUMBER, NUMBER -> text;
      case DATE -> "CAST('" + text + "' AS date)";
      case TIMESTAMP -> "CAST('" + text + "' AS datetime2(7))";
      case INSTANT -> "CAST('" + text + " +00:00' AS datetimeoffset(7))";
    };
  }

  /** A Unicode string literal. */
  public static String unicode(String text) {
    return "N" + Dialect.string(text);
  }

  @Override
  public String countAll() {
    return "COUNT_BIG(*)";
  }
}
