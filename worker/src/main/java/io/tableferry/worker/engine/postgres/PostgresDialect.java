package io.tableferry.worker.engine.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.worker.engine.jdbc.Dialect;
import io.tableferry.worker.engine.jdbc.Login;
import io.tableferry.worker.engine.jdbc.WatchedSockets;
import io.tableferry.worker.plan.KeyAxis;
import java.net.UnknownHostException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import org.postgresql.Driver;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** How PostgreSQL is reached, spells SQL, and words its errors. */
public record PostgresDialect(boolean readOnly) implements Dialect {

  /** Errors of these classes speak of names, syntax and the server, never of a row's values. */
  private static final Set<String> QUOTABLE_CLASSES =
      Set.of("08", "0A", "25", "28", "2B", "3D", "3F", "40", "42", "53", "54", "55", "57", "58");

  @Override
  public Connection connect(String url, Login login, Duration stall) throws SQLException {
    Properties properties = PostgresLogin.properties(url, login);
    properties.setProperty("ApplicationName", "tableferry");
    properties.setProperty("tcpKeepAlive", "true");
    properties.setProperty("loginTimeout", "30");
    properties.setProperty("socketTimeout", String.valueOf(stall.toSeconds()));
    if (!url.contains("socketFactory=")) {
      properties.setProperty("socketFactory", WatchedSockets.class.getName());
      properties.setProperty("socketFactoryArg", String.valueOf(stall.toSeconds()));
    }
    Connection connection;
    try {
      connection = requireNonNull(new Driver().connect(PostgresSettings.addTo(url), properties));
    } catch (SQLException e) {
      throw PostgresSettings.explain(e);
    }
    try {
      PostgresSettings.complete(connection, readOnly);
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
    return connection;
  }

  @Override
  public Failure diagnose(SQLException error) {
    String state = requireNonNullElse(error.getSQLState(), "XX000");
    ServerErrorMessage server =
        error instanceof PSQLException psql ? psql.getServerErrorMessage() : null;
    if (server == null) {
      Optional<String> complaint = PostgresLogin.complaint(error);
      if (complaint.isPresent()) {
        return new Failure(Reason.InvalidSpec, complaint.get());
      }
      return new Failure(
          state.equals("08004") ? Reason.AuthenticationFailed : reason(state), driverText(error));
    }
    return new Failure(reason(state), serverText(state, server));
  }

  private static Reason reason(String state) {
    return switch (state) {
      case "42501" -> Reason.PermissionDenied;
      case "42P01" -> Reason.TableNotFound;
      case "3D000" -> Reason.InvalidSpec;
      case "55P03", "53300", "53200", "57014" -> Reason.ServerBusy;
      case "57P03" -> Reason.ServerUnavailable;
      case "25P03" -> Reason.ConnectionFailed;
      default ->
          switch (state.substring(0, 2)) {
            case "28" -> Reason.AuthenticationFailed;
            case "08", "57" -> Reason.ConnectionFailed;
            case "40" -> Reason.ServerBusy;
            case "23" -> Reason.ValueDoesNotFit;
            default -> Reason.StatementFailed;
          };
    };
  }

  private static String driverText(SQLException error) {
    if (error.getCause() instanceof UnknownHostException unknown) {
      return "host " + unknown.getMessage() + " is unknown";
    }
    return String.valueOf(error.getMessage()).replaceFirst(" Check that the hostname .*", "");
  }

  private static String serverText(String state, ServerErrorMessage server) {
    if (QUOTABLE_CLASSES.contains(state.substring(0, 2))) {
      return String.valueOf(server.getMessage());
    }
    if (state.startsWith("23")) {
      String rule =
          server.getConstraint() == null ? "a rule" : "constraint " + server.getConstraint();
      return "a row breaks %s of the target table (SQLSTATE %s). Mend the rows or the table"
          .formatted(rule, state);
    }
    return "the server refused a value (SQLSTATE %s). Its message may quote a row, so it is only in the server's log"
        .formatted(state);
  }

  @Override
  public String literal(KeyAxis axis, String text) {
    return switch (axis) {
      case WHOLE_NUMBER, NUMBER -> text;
      case DATE -> "DATE '" + text + "'";
      case TIMESTAMP -> "TIMESTAMP '" + text + "'";
      case INSTANT -> "TIMESTAMPTZ '" + text + "+00'";
    };
  }

  @Override
  public String countAll() {
    return "count(*)";
  }
}
