package io.tableferry.worker.engine.sqlserver;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Maps;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds and kills Tableferry's sessions in one database by the tag in their CONTEXT_INFO. */
final class TaggedSessions {
  /**
   * Appended to the tag during a bulk load, so that {@link #endStalled} does not kill the session.
   * A load may wait long for the source, and it locks no ledger row.
   */
  static final String LOADING = " loading";

  // Limited to this database, because sessions in other databases can have the same tags.
  private static final String OTHERS =
      """
      SELECT s.session_id, s.context_info FROM sys.dm_exec_sessions s
      JOIN sys.dm_exec_sessions me ON me.database_id = s.database_id AND me.login_name = s.login_name
      WHERE me.session_id = @@SPID AND s.session_id <> @@SPID AND s.program_name = 'tableferry'""";

  /** Errors of KILL that are ignored: no permission, not a user process, or already ended. */
  private static final Set<Integer> CANNOT_END = Set.of(6101, 6102, 6106, 6107);

  private TaggedSessions() {}

  static String tagging(String tag) {
    return "SET CONTEXT_INFO 0x" + HexFormat.of().formatHex(tag.getBytes(UTF_8));
  }

  /** The other sessions' tags by session ID. Empty if this user may not see other sessions. */
  static Map<String, String> others(Statement statement) throws SQLException {
    return Maps.transformValues(others(statement, ""), tag -> tag.replace(LOADING, ""));
  }

  private static Map<String, String> others(Statement statement, String condition)
      throws SQLException {
    return Session.all(
            statement.executeQuery(OTHERS + condition),
            row -> Map.entry(row.getString(1), tag(row.getBytes(2))))
        .stream()
        .filter(session -> session.getValue().startsWith(SessionTag.PREFIX))
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  private static String tag(byte @Nullable [] contextInfo) {
    return contextInfo == null ? "" : new String(contextInfo, UTF_8).replace("\0", "");
  }

  /** Checks the tag again just before KILL, because the server reuses session IDs. */
  static void end(Statement statement, String id, String itsTag) throws SQLException {
    int number = Integer.parseInt(id);
    String current = others(statement, " AND s.session_id = " + number).get(id);
    if (!itsTag.equals(current) && !(itsTag + LOADING).equals(current)) {
      return;
    }
    try {
      statement.execute("KILL " + number);
    } catch (SQLException e) {
      if (!CANNOT_END.contains(e.getErrorCode())) {
        throw e;
      }
    }
  }

  /**
   * Kills our sessions that are idle in an open transaction, except during a bulk load. They belong
   * to frozen workers. Without row versioning, such a session would block the next worker's first
   * read of the ledger, before that worker can fence it.
   */
  static void endStalled(Statement statement, Duration idle) throws SQLException {
    String stalled =
        " AND s.status = 'sleeping' AND s.open_transaction_count > 0 AND s.last_request_end_time <= DATEADD(SECOND, -%s, GETDATE())"
            .formatted(idle.toSeconds());
    for (Map.Entry<String, String> session : others(statement, stalled).entrySet()) {
      if (!session.getValue().endsWith(LOADING)) {
        end(statement, session.getKey(), session.getValue());
      }
    }
  }
}
