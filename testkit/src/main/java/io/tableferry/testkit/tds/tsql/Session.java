package io.tableferry.testkit.tds.tsql;

import static java.util.Objects.requireNonNull;

import io.tableferry.testkit.tds.tsql.Column.Trait;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import io.tableferry.testkit.tds.wire.Request;
import io.tableferry.testkit.tds.wire.Response;
import io.tableferry.testkit.tds.wire.WireType;
import java.io.IOException;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One login's state. It runs batches, and keeps SQL Server's rules for transactions: most errors
 * undo only their own statement.
 */
public final class Session implements AutoCloseable {
  /**
   * The command codes of the DONE token. The driver ignores a row count whose code it does not
   * know.
   */
  private static final Map<String, Integer> COMMANDS =
      Map.of(
          "SELECT",
          0xC1,
          "WITH",
          0xC1,
          "EXEC SP_DESCRIBE_FIRST_RESULT_SET",
          0xC1,
          "DELETE",
          0xC4,
          "UPDATE",
          0xC5);

  private static final Set<String> READING =
      Set.of("USE", "SELECT", "WITH", "SET", "EXEC SP_DESCRIBE_FIRST_RESULT_SET");

  private static final int INSERT_COMMAND = 0xC3;

  private final int id;
  private final Account account;
  private final HostedDatabase database;
  private final Response out;
  private final Backend backend;
  private final Catalog catalog;
  private final Settings settings = new Settings();

  private final Map<String, Handler> handlers = new HashMap<>(Statements.COMMON);

  /** In reverse order, so that a longer phrase such as INSERT BULK is tried before INSERT. */
  private final String[] phrases;

  private Map<String, Expr> variables = Map.of();
  private int transactions;

  // Other sessions read {@code open} and {@code idleSince}.
  private volatile boolean open;
  private volatile @Nullable OffsetDateTime idleSince;

  private volatile @Nullable String inUse;
  private boolean doomed;
  private @Nullable Loader bulk;
  private volatile boolean interrupted;

  public Session(int id, Account account, HostedDatabase database, Response out) {
    this.id = id;
    this.account = account;
    this.database = database;
    this.out = out;
    this.backend = new Backend(database.postgres());
    this.catalog = new Catalog(this, backend);
    handlers.putAll(database.personality().handlers());
    phrases = handlers.keySet().stream().sorted(Comparator.reverseOrder()).toArray(String[]::new);
  }

  public int id() {
    return id;
  }

  public Backend backend() {
    return backend;
  }

  public Catalog catalog() {
    return catalog;
  }

  public boolean inTransaction() {
    return open;
  }

  /** From now on the open transaction can only be rolled back. */
  public void doomTransaction() {
    doomed = inTransaction();
  }

  public Account account() {
    return account;
  }

  /** When its last statement ended; null while one runs. */
  @Nullable OffsetDateTime idleSince() {
    return idleSince;
  }

  Personality personality() {
    return database.personality();
  }

  String databaseName() {
    return inUse == null ? database.name() : inUse;
  }

  /** Switches to another database, as USE does. */
  void use(String name) {
    inUse = name;
  }

  HostedDatabase database() {
    return database;
  }

  public Peers peers() {
    return database.peers();
  }

  Settings settings() {
    return settings;
  }

  Expr variable(String name) {
    Expr value =
        switch (name.toUpperCase(Locale.ROOT)) {
          case "@@SPID" -> Expr.constant((long) id, SqlType.INT);
          case "@@TRANCOUNT" -> Expr.constant((long) transactions, SqlType.INT);
          default -> variables.get(name.toUpperCase(Locale.ROOT));
        };
    if (value == null) {
      throw new SqlError(137, "Must declare the scalar variable \"" + name + "\".");
    }
    return value;
  }

  /** Evaluates an expression that has no columns, and returns it as a constant. */
  public Expr evaluate(Expr value) {
    if (value.isConstant()) {
      return value;
    }
    List<Expr> result = new ArrayList<>();
    new Query("SELECT " + value.fetchSql(), List.of(new Query.Output("", value, Set.of())))
        .read(this, row -> result.add(Expr.constant(row[0], value.type())));
    return result.get(0);
  }

  /** Sends a query's result to the client, and returns how many rows it had. */
  public long send(Query query) throws IOException {
    List<WireType> types =
        query.outputs().stream().map(output -> WireType.of(output.value().type())).toList();
    List<Integer> flags =
        query.outputs().stream()
            .map(Query.Output::traits)
            .map(
                traits ->
                    (traits.contains(Trait.NOT_NULL) ? 0 : 1)
                        | (traits.contains(Trait.IDENTITY) ? 0x10 : 0)
                        | (traits.contains(Trait.COMPUTED) ? 0x20 : 0))
            .toList();
    out.columns(query.outputs().stream().map(Query.Output::name).toList(), types, flags);
    long[] rows = {0};
    if (!settings.formatOnly) {
      query.read(
          this,
          row -> {
            out.row(types, row);
            rows[0]++;
          });
    }
    return rows[0];
  }

  /**
   * Runs the statements of a batch, up to the first that fails.
   *
   * @param parameters by name in upper case
   * @param done the token that ends each statement's answer
   */
  public void run(String batch, Map<String, Expr> parameters, int done) throws IOException {
    variables = parameters;
    Tokens tokens = new Tokens(batch);
    while (!tokens.atEnd()) {
      if (tokens.accept(";")) {
        continue;
      } else if (tokens.acceptAny("EXEC SP_EXECUTESQL", "SP_EXECUTESQL") != null) {
        int lockTimeout = settings.lockTimeoutMillis;
        ExecuteSql call = ExecuteSql.parse(tokens, this);
        try {
          run(call.batch(), call.parameters(), Response.DONE_IN_PROCEDURE);
        } finally {
          variables = parameters;
          settings.formatOnly = false;
          settings.lockTimeoutMillis = lockTimeout;
        }
      } else if (!tokens.at("IF @@TRANCOUNT") && !tokens.at("IF EXISTS") && tokens.accept("IF")) {
        skipStatementUnlessTrue(tokens);
      } else if (tokens.accept("BEGIN TRY")) {
        tryAndRethrow(tokens, done);
      } else if (!controlsTransaction(tokens)) {
        String words = tokens.expect(phrases);
        long rows = statement(words, requireNonNull(handlers.get(words)), tokens);
        if (rows != Handler.NO_COUNT) {
          out.done(done, Response.COUNTED, COMMANDS.getOrDefault(words, INSERT_COMMAND), rows);
          continue;
        }
      }
      out.done(done, 0, 0, 0);
    }
  }

  /**
   * Supports only an IF without ELSE. Its one statement must end at a semicolon or at the batch's
   * end.
   */
  private void skipStatementUnlessTrue(Tokens tokens) throws IOException {
    Handler test =
        (own, session) -> {
          String condition = new Expressions(own, this, new Scope()).condition();
          return backend.first("SELECT 1 WHERE " + condition).isPresent() ? 1 : 0;
        };
    if (statement("SELECT", test, tokens) == 0) {
      while (!tokens.atEnd() && !tokens.at(";")) {
        tokens.skip();
      }
    }
  }

  /** Supports only a CATCH block that ends in THROW. */
  private void tryAndRethrow(Tokens tokens, int done) throws IOException {
    String body = tokens.textUpTo("END TRY BEGIN CATCH");
    String rescue = tokens.textUpTo("; THROW ; END CATCH");
    try {
      run(body, variables, done);
    } catch (SqlError e) {
      run(rescue, variables, done);
      throw e;
    }
  }

  private boolean controlsTransaction(Tokens tokens) throws IOException {
    boolean ifOpen = tokens.accept("IF @@TRANCOUNT > 0");
    String verb =
        ifOpen
            ? tokens.expect("COMMIT", "ROLLBACK")
            : tokens.acceptAny("BEGIN TRAN", "BEGIN TRANSACTION", "COMMIT", "ROLLBACK");
    if (verb == null) {
      return false;
    }
    tokens.acceptAny("TRAN", "TRANSACTION");
    tokens.expectStatementEnd();
    if (verb.startsWith("BEGIN")) {
      personality().admit("BEGIN TRANSACTION", this);
      begin();
    } else if (!inTransaction()) {
      if (!ifOpen) {
        throw new SqlError(
            verb.equals("COMMIT") ? 3902 : 3903,
            "The " + verb + " TRANSACTION request has no corresponding BEGIN TRANSACTION.");
      }
    } else if (verb.equals("ROLLBACK")) {
      end(false);
    } else if (doomed) {
      throw doomedError();
    } else if (transactions == 1) {
      end(true);
    } else {
      transactions--;
    }
    return true;
  }

  private static SqlError doomedError() {
    return new SqlError(
        111233, "The current transaction has aborted, and can only be rolled back.");
  }

  private void begin() throws IOException {
    if (transactions++ == 0) {
      open = true;
      out.transactionBegan();
      if (settings.snapshot) {
        backend.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
      }
      personality().transactionBegins(this);
    }
  }

  private void end(boolean commit) throws IOException {
    if (commit) {
      try {
        personality().committing(this);
      } catch (SqlError e) {
        end(false);
        throw e;
      }
    }
    backend.end(commit);
    if (inTransaction()) {
      out.transactionEnded(commit);
    }
    transactions = 0;
    open = false;
    doomed = false;
  }

  private long statement(String words, Handler handler, Tokens tokens) throws IOException {
    if (settings.implicitTransactions
        && !inTransaction()
        && !words.equals("SET")
        && !words.equals("KILL")) {
      begin();
    }
    // A lock timeout of 0 means "wait forever" in PostgreSQL, but "do not wait" in SQL Server.
    int timeout = settings.lockTimeoutMillis == 0 ? 1 : Math.max(0, settings.lockTimeoutMillis);
    if (inTransaction()) {
      backend.startSavepoint(timeout);
    } else {
      backend.setLockTimeout(timeout);
      backend.cache().open();
      personality().transactionBegins(this);
    }
    long rows;
    try {
      rows = interruptibly(words, handler, tokens);
    } catch (SqlError e) {
      if (!inTransaction() || settings.abortOnError || e.endsTransaction()) {
        end(false);
      } else {
        backend.execute("ROLLBACK TO statement");
      }
      personality().failed(e, this);
      throw e;
    }
    if (!inTransaction()) {
      end(true);
    }
    return rows;
  }

  private long interruptibly(String words, Handler handler, Tokens tokens) throws IOException {
    backend.interruptible(true);
    idleSince = null;
    try {
      if (!READING.contains(words) && !account.may(personality().permissionFor(words))) {
        throw new SqlError(
            words.equals("KILL") ? 6102 : 262,
            words + " permission denied in database '" + databaseName() + "'.");
      }
      if (doomed && !words.equals("SET")) {
        throw doomedError();
      }
      personality().admit(words, this);
      long rows = handler.run(tokens, this);
      tokens.expectStatementEnd();
      return rows;
    } finally {
      backend.interruptible(false);
      idleSince = OffsetDateTime.now(ZoneOffset.UTC);
    }
  }

  void expectBulk(Loader loader) {
    bulk = loader;
  }

  /** Loads the rows that INSERT BULK announced. */
  public void bulkLoad(Request rows) throws IOException {
    Loader loader = bulk;
    bulk = null;
    if (loader == null) {
      throw new SqlError(4022, "Bulk load data was not expected.");
    }
    long count =
        statement("INSERT BULK", (tokens, session) -> BulkRows.load(rows, loader), new Tokens(""));
    out.done(Response.DONE, Response.COUNTED, 0xF0, count);
  }

  /** Stops the running statement, or lets statements run again. Another thread may call this. */
  public void interrupt(boolean stop) {
    interrupted = stop;
    if (stop) {
      backend.interrupt();
    }
  }

  void stopIfInterrupted() {
    if (interrupted) {
      throw new SqlError(3621, "The statement has been terminated.");
    }
  }

  @Override
  public void close() {
    try (backend) {
      catalog.dropTemporaryTables();
    }
  }
}
