package io.tableferry.worker.support.jdbc;

import static java.util.stream.Collectors.joining;

import io.tableferry.contract.Failure;
import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How one engine is reached, spells SQL, and words its errors. */
public interface Dialect {

  /** Opens a connection in autocommit mode, whose login and writes may be silent for so long. */
  Connection connect(String url, Login login, Duration stall) throws SQLException;

  /**
   * The reason for an error, and its text. Servers quote row values in some errors; the text must
   * not.
   *
   * @param statement what was sent; null for a login, a commit and other calls that run no SQL on
   *     rows
   */
  Failure diagnose(SQLException error, @Nullable String statement);

  /** The start of the host name in the audience of its Entra tokens; empty if it takes none. */
  default Optional<String> entraService() {
    return Optional.empty();
  }

  /** Callers ask {@link Session#lockWaits}, which keeps one. */
  default LockWaits lockWaits(Session session) {
    return new LockWaits(session);
  }

  /** Quotes a text as a standard SQL string literal. */
  static String string(String text) {
    return "'" + text.replace("'", "''") + "'";
  }

  default String quote(String identifier) {
    return '"' + identifier.replace("\"", "\"\"") + '"';
  }

  default String quote(TableName table) {
    return quote(table.schema()) + "." + quote(table.name());
  }

  default String columnList(List<Column> columns) {
    return columns.stream().map(column -> quote(column.name())).collect(joining(", "));
  }

  /** A literal for a partition bound; the text is from {@link KeyAxis#format}. */
  String literal(KeyAxis axis, String text);

  /** The aggregate that counts rows beyond 2^31. */
  String countAll();
}
