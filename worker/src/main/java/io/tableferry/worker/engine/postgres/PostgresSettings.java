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
 * <p>Behind a connection pooler, a SET stays on a server process that other clients use next, and
 * may be gone before our own next statement. So the settings are sent in the startup packet, which
 * reaches only a process that was started for this connection. We run no SET until the process
 * shows that it has received them.
 */
final class PostgresSettings {
  private static final Map<String, String> AT_STARTUP =
      ImmutableMap.<String, String>builder()
          // A row security policy would hide the same rows from the copy and from its count. With
          // this setting, the server raises an error instead.
          .put("row_security", "off")
          // Above 0, a GIN index returns only some of the rows that match.
          .put("gin_fuzzy_search_limit", "0")
          .put("default_transaction_isolation", "read committed")
          .put("lock_timeout", "60s")
          // The timeouts that a role has set are not meant for a copy that takes hours.
          .put("statement_timeout", "0")
          .put("idle_in_transaction_session_timeout", "0")
          .put("tcp_user_timeout", "0")
          .put("exit_on_error", "off")
          // The planner overestimates catalog queries and queries of many partitions. Compiling
          // them would take seconds and hundreds of megabytes.
          .put("jit", "off")
          // These decide how SQL is parsed, and how names and values are printed as text.
          .put("standard_conforming_strings", "on")
          .put("quote_all_identifiers", "off")
          .put("IntervalStyle", "postgres")
          .put("extra_float_digits", "3")
          .put("bytea_output", "hex")
          .put("xmloption", "content")
          .put("array_nulls", "on")
          .buildOrThrow();

  /**
   * Settings that cannot go in the startup packet. The driver puts its own time zone there, and a
   * server refuses the connection if its version lacks a setting. synchronous_commit must not be
   * off, or a crash could lose a commit that we have already reported.
   */
  private static final String AFTER_STARTUP =
      """
      ('TimeZone', 'UTC'), ('idle_session_timeout', '0'), ('transaction_timeout', '0'),
      ('synchronous_commit', regexp_replace(current_setting('synchronous_commit'), '^off$', 'local'))""";

  /**
   * Without this setting, a dead worker's statement would run to its end, and hold a connection.
   */
  private static final String NOTICE_LOST_CLIENT = ", ('client_connection_check_interval', '2s')";

  private static final String SET_IF_OURS =
      """
      WITH known AS MATERIALIZED (SELECT name, source FROM pg_settings)
      SELECT set_config(name, value, false) FROM (VALUES %%s) wanted (name, value) JOIN known USING (name)
      WHERE (SELECT count(name) FROM known WHERE source = 'client' AND name IN ('%s')) = %d"""
          .formatted(String.join("', '", AT_STARTUP.keySet()), AT_STARTUP.size());

  /** Before the fix of CVE-2024-10978, DISCARD ALL also left the role that the login starts in. */
  private static final String SET_AGAIN =
      """
      SELECT set_config(name, value, false) FROM (VALUES ('role', NULL), %s) wanted (name, value)
      WHERE current_setting(name, true) IS NOT NULL""";

  private static final String INVALID_PARAMETER_VALUE = "22023";

  /** Matches the errors with which PgBouncer and RDS Proxy refuse settings in a startup packet. */
  private static final Pattern REFUSAL =
      Pattern.compile("unsupported (options )?startup parameter|command-line options");

  private PostgresSettings() {}

  /**
   * Adds our startup settings to the URL. They follow the URL's own options, and so override them.
   */
  static String addTo(String url) {
    String options =
        requireNonNull(Driver.parseURL(url, null)).getProperty("options", "")
            + AT_STARTUP.entrySet().stream()
                .map(each -> " -c " + each.getKey() + "=" + each.getValue().replace(" ", "\\ "))
                .collect(joining());
    // assumeMinServerVersion and readOnlyMode keep the driver from sending its own SET at login.
    return url
        + (url.contains("?") ? "&" : "?")
        + "assumeMinServerVersion=12&readOnlyMode=transaction&options="
        + URLEncoder.encode(options.strip(), UTF_8);
  }

  /** Checks that no pooler shares the server process, and only then applies the other settings. */
  static void complete(Connection connection, boolean readOnly) throws SQLException {
    apply(connection, readOnly, SET_IF_OURS);
  }

  /** Applies the settings again after DISCARD ALL, which keeps only those of the startup packet. */
  static void restore(Connection connection, boolean readOnly) throws SQLException {
    apply(connection, readOnly, SET_AGAIN);
  }

  private static void apply(Connection connection, boolean readOnly, String template)
      throws SQLException {
    // Read-only is not set at startup, where it would make the driver take a primary for a standby.
    String rest = AFTER_STARTUP + (readOnly ? ", ('default_transaction_read_only', 'on')" : "");
    try {
      set(connection, template.formatted(rest + NOTICE_LOST_CLIENT));
    } catch (SQLException e) {
      // A server on Windows has client_connection_check_interval, but refuses any value above 0.
      if (!INVALID_PARAMETER_VALUE.equals(e.getSQLState())) {
        throw e;
      }
      set(connection, template.formatted(rest));
    }
    PostgresWatchdog.mark(connection);
  }

  private static void set(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      if (Session.all(statement.executeQuery(sql), row -> true).isEmpty()) {
        throw behindPooler();
      }
    }
  }

  /** Replaces a login error with a clearer one, if a connection pooler has caused it. */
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
