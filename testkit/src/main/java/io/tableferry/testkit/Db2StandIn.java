package io.tableferry.testkit;

import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * A stand-in for Db2: H2 in its Db2 mode, as a JDBC driver that answers to {@code jdbc:db2:} URLs
 * on port 0 in this JVM. It has few of Db2's catalog tables, and none of its code pages or wire
 * protocol.
 */
public final class Db2StandIn implements Driver {
  // Port 0 reaches nothing, so no real server can be mistaken for this one.
  private static final String URL = "jdbc:db2://127.0.0.1:0/STANDIN";
  private static final String LUW = "SQL11050";
  private static final String H2_URL =
      "jdbc:h2:mem:db2;MODE=DB2;NON_KEYWORDS=VALUE;DEFAULT_NULL_ORDERING=HIGH;DB_CLOSE_DELAY=-1";
  private static final String OWN_URL = URL + "_OWN";
  private static final AtomicInteger OWN_DATABASES = new AtomicInteger();
  private static final Database DATABASE = register();

  private final Driver h2 = new org.h2.Driver();

  private Db2StandIn() {}

  public static Database database() {
    return DATABASE;
  }

  /** A database that no other test has, for a test that reads all schemas. */
  public static Database newDatabase() {
    return create(OWN_URL + OWN_DATABASES.incrementAndGet());
  }

  /**
   * The same tables on a server with another product version, such as DSN13015 for z/OS or QSQ07050
   * for IBM i. It has {@link Db2BadValues}.
   */
  public static Database withVersion(String version) {
    return DATABASE.withUrl(URL + version);
  }

  /**
   * Registers this driver before IBM's. DriverManager asks drivers in order, and IBM's would accept
   * the URL.
   */
  private static Database register() {
    try {
      List<Driver> others =
          DriverManager.drivers()
              .filter(driver -> driver.getClass().getName().startsWith("com.ibm."))
              .toList();
      for (Driver other : others) {
        DriverManager.deregisterDriver(other);
      }
      DriverManager.registerDriver(new Db2StandIn());
      for (Driver other : others) {
        DriverManager.registerDriver(other);
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    return create(URL);
  }

  private static Database create(String url) {
    Database database = new Database("Db2", url, "db2inst1", "db2-local-4711");
    // The first login sets H2's password. H2's times are in this JVM's zone. H2 parses Db2's
    // CURRENT TIMEZONE as the constant CURRENT with the alias TIMEZONE.
    database.execute(
        "CREATE CONSTANT \"CURRENT\" VALUE INTERVAL '%s' SECOND"
            .formatted(OffsetDateTime.now(ZoneId.systemDefault()).getOffset().getTotalSeconds()));
    Db2Catalog.create(database);
    return database;
  }

  @Override
  public @Nullable Connection connect(String url, Properties login) throws SQLException {
    if (!acceptsURL(url)) {
      return null;
    }
    boolean own = url.startsWith(OWN_URL);
    String name = own ? url.substring(URL.length()) : "";
    Connection connection = h2.connect(H2_URL.replace("mem:db2", "mem:db2" + name), login);
    return own || url.equals(URL)
        ? Db2Locks.addTo(Db2RangeSeeks.addTo(Db2Catalog.addTo(connection, LUW)))
        : Db2BadValues.addTo(Db2Catalog.addTo(connection, url.substring(URL.length())));
  }

  @Override
  public boolean acceptsURL(String url) {
    return url.startsWith(URL);
  }

  @Override
  public DriverPropertyInfo[] getPropertyInfo(String url, Properties login) {
    return new DriverPropertyInfo[0];
  }

  @Override
  public int getMajorVersion() {
    return 1;
  }

  @Override
  public int getMinorVersion() {
    return 0;
  }

  @Override
  public boolean jdbcCompliant() {
    return false;
  }

  @Override
  public Logger getParentLogger() {
    return Logger.getGlobal();
  }
}
