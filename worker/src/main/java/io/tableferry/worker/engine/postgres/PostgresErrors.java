package io.tableferry.worker.engine.postgres;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.worker.support.jdbc.ErrorTexts;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/**
 * Turns PostgreSQL's errors into failures whose messages contain no row values.
 *
 * <p>The SQLSTATE alone does not show that a message is safe: a cast to regclass quotes its value
 * as a missing table, and a function may raise any code. So we also check which file of the
 * server's source code raised the error. The server sends that file's name with every error.
 */
final class PostgresErrors {
  /** SQLSTATEs about connections, transactions, locks and resources. Their messages are shown. */
  private static final Pattern ABOUT_THE_SERVER =
      Pattern.compile("(08|25|28|2B|40|53|57)...|55P03|55006");

  /**
   * SQLSTATE classes about names and syntax. A name in the message may be a row's value, so the
   * message is shown only if {@link #isFreeOfRowValues} rules that out.
   */
  private static final Set<String> CLASSES_ABOUT_NAMES =
      Set.of("0A", "3D", "3F", "42", "54", "55", "58");

  /** The server's C files for procedural languages and remote servers. We hide their messages. */
  private static final Pattern RELAYS =
      Pattern.compile("(pl(_|py|perl|tcl|v8|java)\\w*|dblink|connection)\\.cc?");

  /** The server's C files for privileges and storage. Their messages quote no row, and are safe. */
  private static final Pattern NAMES_OBJECTS =
      Pattern.compile("(aclchk|rls|md|hio|indextuple|nbt\\w+|execReplication|execUtils)\\.c");

  /**
   * The server's C files for DDL, the parser and replication. Their messages are shown unless a
   * function called them, since they have then seen only our own statement.
   */
  private static final Pattern SEES_NO_ROWS =
      Pattern.compile(
          "(\\w+cmds|heap|index|dependency|trigger|analyze|parse_(?!type)\\w+|rewriteHandler|execMain"
              + "|plancat|snapmgr|pg_publication|slot\\w*|logical\\w*|walsender|xlog\\w*)\\.c");

  /**
   * Finds the column in a COPY error's context. It stops at the colon, which a value may follow.
   */
  private static final Pattern COPY_COLUMN =
      Pattern.compile("COPY \\w+, line \\d+, column ([^:\\n]+)");

  private final String state;
  private final ServerErrorMessage server;
  private final String file;
  private final String context;

  private PostgresErrors(String state, ServerErrorMessage server) {
    this.state = state;
    this.server = server;
    this.file = requireNonNullElse(server.getFile(), "");
    this.context = requireNonNullElse(server.getWhere(), "");
  }

  static Failure diagnose(SQLException error, @Nullable String statement, boolean readOnly) {
    String state = requireNonNullElse(error.getSQLState(), "XX000");
    ServerErrorMessage server =
        error instanceof PSQLException psql ? psql.getServerErrorMessage() : null;
    if (server != null) {
      return new PostgresErrors(state, server).fromServer(statement, readOnly);
    }
    return PostgresLogin.settingsProblem(error)
        .map(problem -> new Failure(Reason.InvalidSpec, problem))
        .orElseGet(() -> fromDriver(state, error));
  }

  private static Failure fromDriver(String state, SQLException error) {
    String text = String.valueOf(error.getMessage());
    if (error.getCause() instanceof UnknownHostException unknown) {
      text = "host " + unknown.getMessage() + " is unknown";
    } else if (state.startsWith("22")) {
      text = ErrorTexts.withheld(state, "SQLSTATE " + state);
    }
    return new Failure(
        state.equals("08004") ? Reason.AuthenticationFailed : reason(state),
        text.replaceFirst(" Check that the hostname .*", ""));
  }

  private Failure fromServer(@Nullable String statement, boolean readOnly) {
    String code = "SQLSTATE " + state;
    String message = String.valueOf(server.getMessage());
    boolean relayed = RELAYS.matcher(file).matches();
    // The server has no SQLSTATE for an exceeded disk quota, so the message is checked.
    if (!readOnly
        && (state.equals("53100") || (file.equals("md.c") && message.contains("quota exceeded")))) {
      return new Failure(
          Reason.TargetFull, "the server is out of disk space: " + (relayed ? code : message));
    } else if (relayed) {
      // A function can raise any SQLSTATE. Codes for constraints and transient errors keep their
      // meaning, but a function's code says nothing about our own login, grants or connection.
      boolean keepsItsMeaning =
          state.matches("(23|40|53|55|57)...")
              || (state.startsWith("08") && !file.startsWith("pl"));
      return new Failure(
          keepsItsMeaning ? reason(state) : Reason.StatementFailed,
          file.startsWith("pl")
              ? ErrorTexts.raised(code) + ". The server's log has the message"
              : "the server behind a foreign table or dblink reported an error (%s). Its message may quote a row, and is only in the server's log"
                  .formatted(code));
    } else if (state.equals("25006") && !readOnly) {
      return new Failure(
          Reason.StatementFailed,
          message
              + ". The server is a standby, or default_transaction_read_only is on for this user or database. Connect to the primary, or turn that setting off");
    } else if (isFreeOfRowValues(message, statement)) {
      return new Failure(reason(state), message);
    } else if (state.equals("23505") && "pg_catalog".equals(server.getSchema())) {
      return new Failure(
          Reason.ServerBusy,
          "another session created the same object at the same moment, as a second run of this migration would");
    } else if (state.startsWith("23") && server.getDatatype() != null) {
      return new Failure(
          Reason.ValueDoesNotFit,
          "a row breaks %s of domain %s in the target (%s). Fix the rows, or loosen the domain with ALTER DOMAIN"
              .formatted(
                  server.getConstraint() == null ? "NOT NULL" : brokenRule(),
                  server.getDatatype(),
                  code));
    } else if (state.startsWith("23")) {
      return new Failure(
          Reason.ValueDoesNotFit,
          "a row breaks %s of the target table (%s). Fix the rows or the table"
              .formatted(brokenRule(), code));
    }
    Matcher column = COPY_COLUMN.matcher(context);
    String subject = column.lookingAt() ? "column " + column.group(1) + ": " : "";
    if (state.equals("22021") || state.equals("22P05")) {
      return new Failure(
          Reason.ValueDoesNotFit,
          subject
              + "a text cannot be converted between the database's encoding and UTF-8 (%s). Fix the value, which the server's log shows, or omit its column. A target database with the encoding UTF8 takes every character"
                  .formatted(code));
    }
    if (state.equals("22P02") && file.equals("enum.c") && !readOnly) {
      return new Failure(
          Reason.StatementFailed,
          subject
              + "a value is not a label of the target's enum (%s). Add the missing label with ALTER TYPE ... ADD VALUE. The server's log shows it"
                  .formatted(code));
    }
    return new Failure(
        Reason.StatementFailed,
        subject + ErrorTexts.withheld(state, code) + ". The server's log has the message");
  }

  private boolean isFreeOfRowValues(String message, @Nullable String statement) {
    if (ABOUT_THE_SERVER.matcher(state).matches()) {
      return true;
    } else if (!CLASSES_ABOUT_NAMES.contains(state.substring(0, 2))) {
      return false;
    }
    // Only the parser reports a position in the statement, and it runs before any row is read.
    boolean aboutOurStatement =
        context.isEmpty()
            && (statement == null
                || server.getPosition() > 0
                || SEES_NO_ROWS.matcher(file).matches());
    return aboutOurStatement
        || context.startsWith("slot \"")
        || NAMES_OBJECTS.matcher(file).matches()
        || (statement != null && ErrorTexts.quotesOnlyFrom(message, statement));
  }

  private String brokenRule() {
    if (server.getConstraint() != null) {
      return "constraint " + server.getConstraint();
    }
    return server.getColumn() == null ? "a rule" : "NOT NULL on column " + server.getColumn();
  }

  private static Reason reason(String state) {
    return switch (state) {
      case "42501" -> Reason.PermissionDenied;
      case "42P01" -> Reason.TableNotFound;
      case "3D000" -> Reason.InvalidSpec;
      case "55P03", "53300", "53200", "57014" -> Reason.ServerBusy;
      case "57P03" -> Reason.ServerUnavailable;
      case "25P03", "25P04" -> Reason.ConnectionFailed;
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
}
