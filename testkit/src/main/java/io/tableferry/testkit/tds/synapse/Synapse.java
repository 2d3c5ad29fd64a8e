package io.tableferry.testkit.tds.synapse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.io.Resources;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.tds.tsql.Account;
import io.tableferry.testkit.tds.tsql.Catalog;
import io.tableferry.testkit.tds.tsql.CreateAs;
import io.tableferry.testkit.tds.tsql.Grants;
import io.tableferry.testkit.tds.tsql.Handler;
import io.tableferry.testkit.tds.tsql.ObjectName;
import io.tableferry.testkit.tds.tsql.ObjectStatements;
import io.tableferry.testkit.tds.tsql.Personality;
import io.tableferry.testkit.tds.tsql.Query;
import io.tableferry.testkit.tds.tsql.Session;
import io.tableferry.testkit.tds.tsql.Statements;
import io.tableferry.testkit.tds.tsql.Table;
import io.tableferry.testkit.tds.tsql.Throw;
import io.tableferry.testkit.tds.tsql.Tokens;
import io.tableferry.testkit.tds.tsql.TypeNames;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.SqlError;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * A dedicated SQL pool. Unlike a real one, it never shows uncommitted rows, and has no
 * distributions, concurrency slots or cap on a transaction's size.
 */
public final class Synapse implements Personality {
  private static final Set<String> IN_TRANSACTIONS =
      Set.of(
          "SELECT", "INSERT", "INSERT BULK", "UPDATE", "DELETE", "SET", "COPY INTO", "IF EXISTS");
  private static final Set<String> UNSUPPORTED =
      Set.of("CREATE TRIGGER", "CREATE UNIQUE", "EXEC SP_RENAME");

  private static final int MAX_LABEL_LENGTH = 255;

  private final boolean readCommittedSnapshot;
  private final Supplier<String> identity;

  public Synapse() {
    this(false);
  }

  /** {@code readCommittedSnapshot} shows in the catalog, but changes no behaviour. */
  public Synapse(boolean readCommittedSnapshot) {
    this(readCommittedSnapshot, () -> Azurite.shared().sasToken("rl"));
  }

  /**
   * {@code identity} supplies a SAS with the storage permissions of the pool's managed identity.
   */
  public Synapse(boolean readCommittedSnapshot, Supplier<String> identity) {
    this.readCommittedSnapshot = readCommittedSnapshot;
    this.identity = identity;
  }

  @Override
  public String serviceObjective() {
    return "DW500c";
  }

  /** The stand-in has no permissions on schemas, so it asks for CREATE TABLE in their place. */
  @Override
  public String permissionFor(String statement) {
    return statement.equals("COPY INTO")
        ? "ADMINISTER DATABASE BULK OPERATIONS"
        : PolyBase.handlers().containsKey(statement) || statement.equals("KILL")
            ? Account.CONTROL
            : "CREATE TABLE";
  }

  @Override
  public String connectionType() {
    return "Synapse";
  }

  @Override
  public int engineEdition() {
    return 6;
  }

  @Override
  public String catalogScript() {
    try {
      return Resources.toString(Resources.getResource(Synapse.class, "catalog.sql"), UTF_8)
          + "UPDATE sys.databases SET is_read_committed_snapshot_on = "
          + (readCommittedSnapshot ? 1 : 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Map<String, Handler> handlers() {
    Map<String, Handler> handlers = new HashMap<>(PolyBase.handlers());
    handlers.put(
        "COPY INTO", labelled((tokens, session) -> CopyInto.run(tokens, session, identity)));
    handlers.put("CREATE TABLE", labelled(Synapse::createTable));
    handlers.put("INSERT", labelled(Synapse::insert));
    handlers.put("UPDATE", labelled((tokens, session) -> common("UPDATE", tokens, session)));
    handlers.put("DELETE", labelled((tokens, session) -> common("DELETE", tokens, session)));
    handlers.put("SELECT", labelled(Synapse::select));
    handlers.put("INSERT BULK", Synapse::insertBulk);
    handlers.put("ALTER TABLE", AlterTable::run);
    handlers.put("RENAME OBJECT", Synapse::rename);
    handlers.put("CREATE MATERIALIZED VIEW", Synapse::createMaterializedView);
    handlers.put("DROP TABLE", Synapse::drop);
    handlers.put("SET", Synapse::set);
    handlers.put("IF EXISTS", this::ifExists);
    handlers.put("CREATE STATISTICS", Synapse::createStatistics);
    handlers.put("UPDATE STATISTICS", Synapse::updateStatistics);
    handlers.putAll(Grants.handlers("sys.object_permissions"));
    handlers.put("KILL", Synapse::kill);
    handlers.put("EXEC SYS . SP_SET_SESSION_CONTEXT", Synapse::setContext);
    return handlers;
  }

  @Override
  public void admit(String statement, Session session) {
    if (UNSUPPORTED.stream().anyMatch(statement::startsWith)) {
      throw unsupported(statement);
    } else if (session.inTransaction() && !IN_TRANSACTIONS.contains(statement)) {
      throw new SqlError(111212, "Operation cannot be performed within a transaction.");
    } else if (statement.equals("INSERT BULK")) {
      show(session, "");
    } else if (!session.account().may(Account.CONTROL)) {
      setLocally(session, "tds.given", String.join(",", session.account().permissions()));
    }
  }

  @Override
  public void tableCreated(Table table, Tokens options, Session session) {
    TableOptions.apply(table, options, session);
  }

  @Override
  public void failed(SqlError error, Session session) {
    session.doomTransaction();
  }

  static SqlError unsupported(String what) {
    return new SqlError(103010, "A dedicated SQL pool does not support " + what + ".");
  }

  /**
   * Wraps a handler. Shows the statement's OPTION (LABEL) to other sessions, and loads the external
   * tables that the statement reads.
   */
  private Handler labelled(Handler handler) {
    return (tokens, session) -> {
      int start = tokens.position();
      while (!tokens.atEnd() && !tokens.at(";")) {
        if (tokens.accept("OPTION ( LABEL =")) {
          show(session, tokens.string());
        } else if (tokens.accept("FROM")) {
          if (tokens.atName() && !tokens.at("sys")) {
            PolyBase.read(tokens.objectName(), session, identity);
          }
        } else {
          tokens.next();
        }
      }
      tokens.moveTo(start);
      long rows = handler.run(tokens, session);
      if (tokens.accept("OPTION")) {
        tokens.expect("( LABEL =");
        tokens.string();
        tokens.expect(")");
      }
      return rows;
    };
  }

  private static void show(Session session, String label) {
    if (label.length() > MAX_LABEL_LENGTH) {
      throw unsupported("a label this long");
    }
    setLocally(session, "application_name", "SID" + session.id() + " " + label);
  }

  private static void setLocally(Session session, String setting, String value) {
    session
        .backend()
        .execute("SELECT set_config('" + setting + "', " + Catalog.literal(value) + ", true)");
  }

  private static long createTable(Tokens tokens, Session session) {
    int start = tokens.position();
    tokens.objectName();
    if (!tokens.at("(")) {
      tokens.accept("WITH (");
      while (!tokens.at("DISTRIBUTION")) {
        if (tokens.at(")") || tokens.at("AS")) {
          throw unsupported("CREATE TABLE AS without a distribution");
        }
        tokens.skip();
      }
    }
    tokens.moveTo(start);
    return CreateAs.orPlain(tokens, session);
  }

  /** Synapse converts no types in a bulk load, so each type sent must be the column's type. */
  private static long insertBulk(Tokens tokens, Session session) throws IOException {
    int start = tokens.position();
    Table table = session.catalog().table(tokens.objectName());
    tokens.listInParentheses(
        () -> {
          Kind own = table.column(tokens.name()).type().kind();
          Kind sent = TypeNames.parse(tokens).kind();
          if (own != sent
              && !EnumSet.of(Kind.DECIMAL, Kind.NUMERIC).containsAll(List.of(own, sent))) {
            throw new SqlError(4816, "Invalid column type from bcp client.");
          }
          return tokens.accept("COLLATE") ? tokens.name() : "";
        });
    tokens.moveTo(start);
    return common("INSERT BULK", tokens, session);
  }

  private static long common(String statement, Tokens tokens, Session session) throws IOException {
    return requireNonNull(Statements.COMMON.get(statement)).run(tokens, session);
  }

  private static long select(Tokens tokens, Session session) throws IOException {
    tokens.moveTo(tokens.position() - 1);
    Query query = Query.parse(tokens, session);
    if (!tokens.at("OPTION")) {
      tokens.expectStatementEnd();
    }
    return session.send(query);
  }

  private static long insert(Tokens tokens, Session session) throws IOException {
    int start = tokens.position();
    while (!tokens.atStatementEnd()) {
      if (tokens.accept("VALUES")) {
        tokens.skip();
        if (tokens.at(",")) {
          throw unsupported("several rows in VALUES");
        }
      } else {
        tokens.skip();
      }
    }
    tokens.moveTo(start);
    PolyBase.requireOrdinary(tokens, session);
    return common("INSERT", tokens, session);
  }

  private static long createStatistics(Tokens tokens, Session session) {
    tokens.name();
    tokens.expect("ON");
    Table table = session.catalog().table(tokens.objectName());
    String column = tokens.inParentheses(() -> table.column(tokens.name())).stored().substring(1);
    session
        .backend()
        .execute(
            "INSERT INTO sys.stats_columns (object_id, column_id) VALUES (%d, %s)"
                .formatted(table.id(), column));
    return Handler.NO_COUNT;
  }

  private static long updateStatistics(Tokens tokens, Session session) {
    session.catalog().table(tokens.objectName());
    return Handler.NO_COUNT;
  }

  /** IF EXISTS (query), followed by THROW or RENAME OBJECT. */
  private long ifExists(Tokens tokens, Session session) {
    int start = tokens.position();
    Query condition = tokens.inParentheses(() -> Query.parse(tokens, session));
    if (tokens.accept("RENAME OBJECT")) {
      admit("RENAME OBJECT", session);
      if (session.backend().first(condition.sql()).isPresent()) {
        return rename(tokens, session);
      }
      tokens.objectName();
      tokens.expect("TO");
      tokens.name();
      return Handler.NO_COUNT;
    }
    tokens.moveTo(start);

    return Throw.ifExists(tokens, session, number -> number < 100_000 || number > 150_000);
  }

  private static long drop(Tokens tokens, Session session) throws IOException {
    if (tokens.at("IF")) {
      throw unsupported("DROP TABLE IF EXISTS");
    }
    PolyBase.requireOrdinary(tokens, session);
    return common("DROP TABLE", tokens, session);
  }

  private static long set(Tokens tokens, Session session) throws IOException {
    if (tokens.acceptAny("TRANSACTION ISOLATION LEVEL READ UNCOMMITTED", "RESULT_SET_CACHING OFF")
        != null) {
      return Handler.NO_COUNT;
    } else if (tokens.at("TRANSACTION") || tokens.at("CONTEXT_INFO")) {
      throw unsupported("this SET statement");
    }
    return common("SET", tokens, session);
  }

  private static long rename(Tokens tokens, Session session) {
    ObjectName name = tokens.objectName();
    tokens.expect("TO");
    ObjectStatements.rename(session, name, tokens.name());
    return Handler.NO_COUNT;
  }

  /** The context has no effect, since the stand-in has no workload groups. */
  private static long setContext(Tokens tokens, Session session) {
    tokens.next(Tokens.Type.VARIABLE);
    tokens.expect("=");
    tokens.string();
    tokens.expect(",");
    tokens.next(Tokens.Type.VARIABLE);
    tokens.expect("=");
    if (!tokens.accept("NULL")) {
      tokens.string();
    }
    return Handler.NO_COUNT;
  }

  private static long kill(Tokens tokens, Session session) {
    session.peers().kill(Integer.parseInt(tokens.string().substring("SID".length())));
    return Handler.NO_COUNT;
  }

  /** Only records the view in the catalog, as an indexed view of the first table that it reads. */
  private static long createMaterializedView(Tokens tokens, Session session) {
    int id = session.catalog().add(tokens.objectName(), "V", 0);
    while (!tokens.accept("FROM")) {
      tokens.skip();
    }
    session
        .backend()
        .execute(
            ("INSERT INTO sys.sql_expression_dependencies (referencing_id, referenced_id) VALUES (%1$d, %2$d);"
                    + " INSERT INTO sys.indexes (object_id, index_id, type) VALUES (%1$d, 1, 5)")
                .formatted(id, session.catalog().table(tokens.objectName()).id()));
    tokens.skipToEnd();
    return Handler.NO_COUNT;
  }
}
