package io.tableferry.worker.engine.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableMap;
import io.tableferry.worker.support.jdbc.Session;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.regex.Pattern;
import org.postgresql.Driver;

/**
 * Gives a session our settings, whatever the role, the database and the server have set.
 *
 * <p>Behind a pooler, a SET stays on a server process that other clients use next, and may be gone
 * before our own next statement. So the settings go in the startup packet, which only a process
 * that was started for this connection can have seen. Nothing is set until the process has shown
 * that it saw them.
 */
final class PostgresSettings {
  private static final Map<String, String> AT_STARTUP =
      ImmutableMap.<String, String>builder()
          // A policy would hide rows from the copy and from its count alike. With this, the server
          // refuses instead.
          .put("row_security", "off")
          // Above 0, a GIN index returns only some of the rows that match.
          .put("gin_fuzzy_search_limit", "0")
          .put("default_transaction_isolation", "read committed")
          .put("lock_timeout", "60s")
          // A role's own timeouts are meant for other work than a copy of hours.
          .put("statement_timeout", "0")
          .put("idle_in_transaction_session_timeout", "0")
          .put("tcp_user_timeout", "0")
          .put("exit_on_error", "off")
          // Queries of the catalog and of many partitions only look costly. Compiling them takes
          // seconds and hundreds of megabytes.
          .put("jit", "off")
          // These decide how SQL is read, and the text of names and of values that travel as text.
          .put("standard_conforming_strings", "on")
          .put("quote_all_identifiers", "off")
          .put("IntervalStyle", "postgres")
          .put("extra_float_digits", "3")
          .put("bytea_output", "hex")
          .put("xmloption", "content")
          .put("array_nulls", "on")
          .buildOrThrow();

  /**
   * The startup packet cannot carry these. The driver sends its own time zone there, and a server
   * refuses the connection for a setting that its version lacks. An asynchronous commit could be
   * lost in a crash after we have reported it.
   */
  private static final String AFTER_STARTUP =
      """
      ('TimeZone', 'UTC'), ('idle_session_timeout', '0'), ('transaction_timeout', '0'),
      ('synchronous_commit', regexp_replace(current_setting('synchronous_commit'), '^off$', 'local'))""";

  /** Otherwise a stopped worker's statement would run to its end, and hold a connection. */
  private static final String NOTICE_LOST_CLIENT = ", ('client_connection_check_interval', '2s')";

  private static final String INVALID_PARAMETER_VALUE = "22023";

  /** What PgBouncer and RDS Proxy answer to a startup packet with settings. */
  private static final Pattern REFUSAL =
      Pattern.compile("unsupported (options )?startup parameter|command-line options");

  private PostgresSettings() {}

  /** The url with our startup settings after its own, so that ours win. */
  static String addTo(String url) {
    String options =
        requireNonNull(Driver.parseURL(url, null)).getProperty("options", "")
            + AT_STARTUP.entrySet().stream()
                .map(each -> " -c " + each.getKey() + "=" + each.getValue().replace(" ", "\\ "))
                .collect(joining());
    // With other values of the first two, the driver would send a SET of its own as it connects.
    return url
        + (url.contains("?") ? "&" : "?")
        + "assumeMinServerVersion=12&readOnlyMode=transaction&options="
        + URLEncoder.encode(options.strip(), UTF_8);
  }

  /** Checks that the server process is ours alone, and only then sets the rest. */
  static void complete(Connection connection, boolean readOnly) throws SQLException {
    // Not at startup, where it would make the driver take a primary for a standby.
    String rest = AFTER_STARTUP + (readOnly ? ", ('default_transaction_read_only', 'on')" : "");
    try {
      setIfOurs(connection, rest + NOTICE_LOST_CLIENT);
    } catch (SQLException e) {
      // A server on Windows has that setting, but takes no value for it.
      if (!INVALID_PARAMETER_VALUE.equals(e.getSQLState())) {
        throw e;
      }
      setIfOurs(connection, rest);
    }
    PostgresWatchdog.mark(connection);
  }

  private static void setIfOurs(Connection connection, String namesAndValues) throws SQLException {
    String sql =
        """
        WITH known AS MATERIALIZED (SELECT name, source FROM pg_settings)
        SELECT set_config(name, value, false) FROM (VALUES %s) wanted (name, value) JOIN known USING (name)
        WHERE (SELECT count(name) FROM known WHERE source = 'client' AND name IN ('%s')) = %d"""
            .formatted(namesAndValues, String.join("', '", AT_STARTUP.keySet()), AT_STARTUP.size());
    try (Statement statement = connection.createStatement()) {
      if (Session.all(statement.executeQuery(sql), row -> true).isEmpty()) {
        throw behindPooler();
      }
    }
  }

  /** The error of a failed login, or the true cause if it is a pooler's. */
  static SQLException explain(SQLException loginError) {
    return REFUSAL.matcher(String.valueOf(loginError.getMessage())).find()
        ? behindPooler()
        : loginError;
  }

  private static SQLException behindPooler() {
    return new SQLException(
        "the url leads to a connection pooler, such as PgBouncer, where Tableferry's session settings could reach other clients or be lost. Nothing was changed. In the url, give the host and port of the server itself, usually port 5432",
        PostgresLogin.BAD_SETTING);
  }
}
