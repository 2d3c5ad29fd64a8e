package io.tableferry.testkit.tds;

import io.tableferry.testkit.tds.tsql.Expr;
import io.tableferry.testkit.tds.tsql.Session;
import io.tableferry.testkit.tds.tsql.Tokens;
import io.tableferry.testkit.tds.tsql.TypeNames;
import io.tableferry.testkit.tds.values.Conversions;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.wire.Request;
import io.tableferry.testkit.tds.wire.Response;
import io.tableferry.testkit.tds.wire.ValueReader;
import io.tableferry.testkit.tds.wire.WireType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The system procedures by which the driver runs prepared statements, for one connection. */
final class Procedures {
  private static final int EXECUTE_SQL = 10;
  private static final int EXECUTE = 12;
  private static final int PREPARE_AND_EXECUTE = 13;
  private static final int UNPREPARE = 15;
  private static final int NEXT_CALL = 0xFF;
  private static final Pattern UNPREPARE_CALL = Pattern.compile("\\G\\s*EXEC sp_unprepare (\\d+);");

  private record Prepared(String declarations, String sql) {}

  private final Session session;
  private final Response out;
  private final Map<Long, Prepared> prepared = new HashMap<>();
  private long handles;

  Procedures(Session session, Response out) {
    this.session = session;
    this.out = out;
  }

  /** Answers each call of an RPC message. */
  void answer(Request in) throws IOException {
    do {
      if (in.u16() != 0xFFFF) {
        throw SqlError.unknown("procedures called by name");
      }
      int procedure = in.u16();
      in.u16();
      List<Expr> arguments = new ArrayList<>();
      while (in.hasMore() && in.peek() != NEXT_CALL) {
        in.text(in.u8());
        in.u8();
        WireType wire = WireType.read(in);
        arguments.add(Expr.constant(ValueReader.read(in, wire), wire.type()));
      }
      int status = 0;
      try {
        call(procedure, arguments);
      } catch (SqlError e) {
        out.error(e);
        status = Response.FAILED;
      }
      out.done(Response.DONE_PROCEDURE, status, 0xE0, 0);
    } while (in.hasMore() && in.u8() == NEXT_CALL);
  }

  private void call(int procedure, List<Expr> arguments) throws IOException {
    if (arguments.size() > 2100) {
      throw new SqlError(
          8003,
          "The incoming request has too many parameters. The server supports a maximum of 2100 parameters.");
    }
    switch (procedure) {
      case EXECUTE_SQL -> run(new Prepared(text(arguments, 1), text(arguments, 0)), arguments, 2);
      case PREPARE_AND_EXECUTE -> {
        Prepared statement = new Prepared(text(arguments, 1), text(arguments, 2));
        run(statement, arguments, 3);
        prepared.put(++handles, statement);
        out.returnHandle(handles);
      }
      case EXECUTE -> {
        Prepared statement = prepared.get(Long.valueOf(text(arguments, 0)));
        if (statement == null) {
          throw new SqlError(8179, "Could not find prepared statement with that handle.");
        }
        run(statement, arguments, 1);
      }
      case UNPREPARE -> prepared.remove(Long.valueOf(text(arguments, 0)));
      default -> throw SqlError.unknown("system procedure " + procedure);
    }
  }

  /** Frees the handles in a batch of sp_unprepare calls. Returns false for any other batch. */
  boolean unprepares(String batch) {
    Matcher call = UNPREPARE_CALL.matcher(batch);
    boolean found = false;
    while (call.find()) {
      prepared.remove(Long.valueOf(call.group(1)));
      found = true;
    }
    return found;
  }

  private static String text(List<Expr> arguments, int index) {
    return index < arguments.size() && arguments.get(index).value() != null
        ? arguments.get(index).text()
        : "";
  }

  private void run(Prepared statement, List<Expr> arguments, int first) throws IOException {
    Map<String, Expr> parameters = new HashMap<>();
    Tokens declarations = new Tokens(statement.declarations());
    for (int i = first; !declarations.atEnd(); i++) {
      String name = declarations.next().upper();
      parameters.put(
          name, arguments.get(i).cast(TypeNames.parse(declarations), Conversions.NO_STYLE));
      declarations.accept(",");
    }
    session.run(statement.sql(), parameters, Response.DONE_IN_PROCEDURE);
    out.returnStatus();
  }
}
