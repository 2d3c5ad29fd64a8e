package io.tableferry.testkit.tds;

import com.google.common.base.Suppliers;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.testkit.entra.AccessTokens;
import io.tableferry.testkit.entra.Issuer;
import io.tableferry.testkit.tds.tsql.Account;
import io.tableferry.testkit.tds.tsql.Catalog;
import io.tableferry.testkit.tds.tsql.HostedDatabase;
import io.tableferry.testkit.tds.tsql.Peers;
import io.tableferry.testkit.tds.tsql.Personality;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.wire.Login;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/**
 * The TDS stand-in: a server on loopback that speaks SQL Server's protocol to the real mssql-jdbc.
 */
public final class TdsServer implements AutoCloseable {
  private static final String OWNER = "ferry";
  private static final String PASSWORD = "tds-local-4711";
  private static final AtomicInteger DATABASES = new AtomicInteger();
  private static final Supplier<TdsServer> SHARED =
      Suppliers.memoize(() -> start(PostgresServer.shared()));

  private final PostgresServer postgres;
  private final ServerSocket listener;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(
          new ThreadFactoryBuilder().setDaemon(true).setNameFormat("tds-%d").build());
  private final Map<String, HostedDatabase> databases = new ConcurrentHashMap<>();
  private final Map<String, SqlError> outages = new ConcurrentHashMap<>();
  private final Map<String, Account> accounts =
      new ConcurrentHashMap<>(
          Map.of(
              OWNER,
              new Account(Set.of(Account.CONTROL)),
              Issuer.CLIENT_ID,
              new Account(Set.of(Account.CONTROL))));
  private final Set<Client> clients = ConcurrentHashMap.newKeySet();

  private TdsServer(PostgresServer postgres, ServerSocket listener) {
    this.postgres = postgres;
    this.listener = listener;
  }

  /** One server for all tests of this JVM; it stops when the JVM does. */
  public static TdsServer shared() {
    return SHARED.get();
  }

  public static TdsServer start(PostgresServer postgres) {
    try {
      TdsServer server =
          new TdsServer(postgres, new ServerSocket(0, 200, InetAddress.getLoopbackAddress()));
      server.threads.execute(server::accept);
      return server;
    } catch (IOException e) {
      throw new UncheckedIOException("The TDS stand-in did not start", e);
    }
  }

  /** A new, empty database that behaves as Azure SQL, with its owner's login. */
  public Database newDatabase() {
    return newDatabase(new AzureSql());
  }

  public Database newDatabase(Personality personality) {
    return newDatabase("sql" + DATABASES.incrementAndGet(), personality);
  }

  public Database newDatabase(String name, Personality personality) {
    String storedName = "tds" + DATABASES.incrementAndGet();
    postgres.newDatabase(storedName);
    Database stored = postgres.superuser(storedName);
    stored.execute(Catalog.script(name) + personality.catalogScript());
    databases.put(name, new HostedDatabase(name, personality, stored, new Peers()));
    Database database = new Database(personality.connectionType(), url(name), OWNER, PASSWORD);
    return takesPasswords(personality) ? database : database.asServicePrincipal(Issuer.CLIENT_ID);
  }

  private static boolean takesPasswords(Personality personality) {
    return !personality.connectionType().equals("Fabric");
  }

  private String url(String database) {
    return "jdbc:sqlserver://127.0.0.1:" + port() + ";databaseName=" + database + ";encrypt=false";
  }

  /**
   * The database with a new user's login. The user may read, and has the given permissions, such as
   * UNMASK.
   */
  public Database newReader(Database database, String... permissions) {
    String user =
        database.entra()
            ? Issuer.shared().newApplication()
            : "reader" + DATABASES.incrementAndGet();
    accounts.put(user, new Account(Set.of(permissions)));
    return database.withLogin(user, database.password());
  }

  /**
   * Logins fail with this error until the returned Runnable is run, as when Azure moves a database.
   */
  public Runnable failLogins(Database database, int error) {
    outages.put(database.url(), new SqlError(error, "The database is not currently available."));
    return () -> outages.remove(database.url());
  }

  /**
   * The PostgreSQL database that stores a stand-in database, for setup that T-SQL cannot do. Do not
   * change names or column types there, since the stand-in caches those.
   */
  public Database storageOf(Database database) {
    return databases.values().stream()
        .filter(hosted -> url(hosted.name()).equals(database.url()))
        .findFirst()
        .orElseThrow()
        .postgres();
  }

  public int port() {
    return listener.getLocalPort();
  }

  private void accept() {
    // SQL Server reserves session IDs up to 50, and every ID must fit a smallint.
    for (int count = 0; ; count++) {
      Client client;
      try {
        client = new Client(listener.accept(), 51 + count % 32_000, this::authenticate);
      } catch (IOException e) {
        if (listener.isClosed()) {
          return;
        }
        throw new UncheckedIOException(e);
      }
      clients.add(client);

      threads.execute(
          () -> {
            client.serve(threads);
            clients.remove(client);
          });
    }
  }

  private Client.Admission authenticate(Login login) {
    String token = login.token();
    Account account =
        accounts.get(
            token == null ? login.user() : AccessTokens.bearer(token, AccessTokens.SQL).orElse(""));
    HostedDatabase database = databases.get(login.database());
    SqlError outage = outages.get(url(login.database()));
    if (token != null && account == null) {
      // The error quotes the token, because a real server does not promise to leave it out.
      throw new SqlError(
          18456, "Login failed for user '<token-identified principal>'. Token: " + token);
    } else if (account == null
        || (token == null
            && (!login.password().equals(PASSWORD)
                || (database != null && !takesPasswords(database.personality()))))) {
      throw new SqlError(18456, "Login failed for user '" + login.user() + "'.");
    } else if (database == null) {
      throw new SqlError(
          4060,
          "Cannot open database \""
              + login.database()
              + "\" requested by the login. The login failed.");
    } else if (outage != null) {
      throw outage;
    }
    return new Client.Admission(account, database);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    clients.forEach(Client::disconnect);
    threads.shutdown();
  }
}
