package io.tableferry.e2e.chaos;

import static java.util.Objects.requireNonNull;

import com.google.common.io.Closer;
import io.tableferry.e2e.RuntimeManifest;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.FaultProxy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One migration's databases and container, each behind a proxy. */
final class ProxiedServers implements AutoCloseable {
  final Route route;
  final Database target;
  final RuntimeManifest runtime = new RuntimeManifest();
  final Map<Trigger.Server, FaultProxy> proxies = new EnumMap<>(Trigger.Server.class);

  private final Servers servers;
  private final Database source;
  private final Closer open = Closer.create();
  private final @Nullable String container;

  ProxiedServers(Route route, Servers servers) throws IOException {
    this.route = route;
    this.servers = servers;
    source = servers.sourceOf(route);
    target = servers.newTarget(route);
    runtime.with("source", source.withUrl(proxied(Trigger.Server.Source, source.url())));
    if (route == Route.SqlServerToAzureSql) {
      runtime.allowDatabaseSnapshots("source");
    }
    runtime.with("target", target.withUrl(proxied(Trigger.Server.Target, target.url())));
    container = route == Route.PostgresToSynapse ? servers.azurite().newContainer() : null;
    if (container != null) {
      runtime.with(
          "lake",
          "AzureBlob",
          proxied(Trigger.Server.Azurite, container),
          Map.of("accountKey", servers.azurite().accountKey()));
    }
  }

  private String proxied(Trigger.Server server, String url) {
    FaultProxy proxy = new FaultProxy(url);
    open.register(proxy::close);
    proxies.put(server, proxy);
    return proxy.url();
  }

  boolean staged() {
    return container != null;
  }

  int connections() {
    return proxies.values().stream().mapToInt(FaultProxy::connections).sum();
  }

  /** Returns once the server is back, and throws unless it was really gone. */
  void restart(Trigger.Server server) throws IOException {
    // A crashing PostgreSQL closes its own connections. For a stand-in or Azurite, the proxy must
    // refuse connections until the server is back.
    boolean closesOwnConnections =
        server == Trigger.Server.Source
            || (server == Trigger.Server.Target && route == Route.PostgresToPostgres);
    Runnable admit = closesOwnConnections ? () -> {} : requireNonNull(proxies.get(server)).refuse();
    switch (server) {
      case Source -> servers.source.crash();
      case Target -> servers.target.crash();
      case Azurite -> servers.azurite().restart();
    }
    admit.run();
  }

  /** The staged files and database snapshots that still exist. */
  List<String> leftovers() throws IOException {
    List<String> left = new ArrayList<>();
    if (container != null) {
      left.addAll(servers.azurite().blobs(container));
    }
    if (source.type().equals("SqlServer")) {
      source
          .column("SELECT name FROM sys.databases WHERE source_database_id = DB_ID()")
          .forEach(name -> left.add("snapshot " + name));
    }
    return left;
  }

  @Override
  public void close() throws IOException {
    open.close();
  }
}
