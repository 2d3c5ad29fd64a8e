package io.tableferry.e2e.chaos;

import com.google.common.io.Closer;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.testkit.tds.synapse.Synapse;
import io.tableferry.testkit.tds.tsql.IdleConnections;
import io.tableferry.testkit.tds.tsql.OnPremises;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Servers that no other test uses, because faults restart them. Each side's stand-in keeps its rows
 * in that side's PostgreSQL.
 */
final class Servers implements AutoCloseable {
  private static final Map<String, String> DURABLE = Map.of("synchronous_commit", "on");

  final PostgresServer source;
  final PostgresServer target;

  private final Closer running = Closer.create();
  private final TdsServer sourceStandIn;
  private final TdsServer targetStandIn;
  private final Path folder;
  private final Map<Route, Database> sources = new HashMap<>();
  private @Nullable Azurite azurite;

  Servers(Path folder) {
    this.folder = folder;
    source = PostgresServer.start(DURABLE);
    running.register(source::close);
    target = PostgresServer.start(DURABLE);
    running.register(target::close);
    sourceStandIn = TdsServer.start(source);
    running.register(sourceStandIn::close);
    targetStandIn = TdsServer.start(target);
    running.register(targetStandIn::close);
  }

  /** The route's source database. Migrations share it, because none changes its tables. */
  Database sourceOf(Route route) {
    return sources.computeIfAbsent(
        route,
        first -> {
          Database database =
              route == Route.SqlServerToAzureSql
                  ? sourceStandIn.newDatabase(new OnPremises())
                  : source.newDatabase();
          ShopTables.fillSource(database);
          return database;
        });
  }

  Database newTarget(Route route) {
    return switch (route) {
      case PostgresToPostgres -> target.newDatabase();
      case SqlServerToAzureSql -> targetStandIn.newDatabase();
      case PostgresToSynapse -> targetStandIn.newDatabase(new Synapse(true));
    };
  }

  Azurite azurite() throws IOException {
    if (azurite == null) {
      azurite = Azurite.startIn(folder.resolve("azurite"));
      running.register(azurite::close);
    }
    return azurite;
  }

  /**
   * The last statement of each session that is open on either side. An exported snapshot of the
   * source shows as a session too.
   */
  List<String> sessions() throws SQLException {
    IdleConnections.closeAll();
    return Stream.of(source, target)
        .flatMap(
            server ->
                server
                    .superuser("postgres")
                    .column(
                        "SELECT query FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()")
                    .stream())
        .map(String::valueOf)
        .toList();
  }

  @Override
  public void close() throws IOException {
    running.close();
  }
}
