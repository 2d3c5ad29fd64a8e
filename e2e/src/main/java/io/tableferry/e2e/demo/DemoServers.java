package io.tableferry.e2e.demo;

import com.google.common.io.Closer;
import io.tableferry.e2e.RuntimeManifest;
import io.tableferry.e2e.Sandbox;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.testkit.tds.synapse.Synapse;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The demo's databases, with made-up rows in the source, and the examples that move them. */
public final class DemoServers implements AutoCloseable {
  /**
   * One file of examples/, and how to check it from outside.
   *
   * @param tables each table of the target, with the FROM clause of the same rows in the source
   */
  public record Example(
      String file, String migration, String server, Database target, Map<String, String> tables) {
    public Path path() {
      return Sandbox.ROOT.resolve("examples").resolve(file);
    }
  }

  private final Closer running = Closer.create();
  private final Database source;
  private final List<Example> examples = new ArrayList<>();
  private final RuntimeManifest runtime = new RuntimeManifest();

  public DemoServers() {
    PostgresServer postgres = PostgresServer.start();
    running.register(postgres::close);
    source = postgres.newDatabase("erp");
    Database copy = postgres.newDatabase("erp_copy");
    runtime.with("erp", source).with("postgres", copy);
    examples.add(
        new Example(
            "postgres-to-postgres.yaml",
            "to-postgres",
            "PostgreSQL",
            copy,
            new TreeMap<>(
                Map.of("sales.orders", "sales.orders", "sales.customers", "sales.customers"))));

    TdsServer standIn = TdsServer.start(postgres);
    running.register(standIn::close);
    Database azureSql = standIn.newDatabase();
    runtime.with("azure-sql", azureSql);
    examples.add(
        new Example(
            "postgres-to-azure-sql.yaml",
            "to-azure-sql",
            "Azure SQL (stand-in)",
            azureSql,
            Map.of("dbo.customers", "sales.customers")));

    Azurite blobs = Azurite.start();
    running.register(blobs::close);
    Database synapse = standIn.newDatabase(new Synapse());
    runtime.with("synapse", synapse).withNewContainer("lake", blobs);
    examples.add(
        new Example(
            "postgres-to-synapse.yaml",
            "to-synapse",
            "Synapse (stand-in)",
            synapse,
            Map.of("sales.orders_2024", "sales.orders WHERE ordered_on >= '2024-01-01'")));
  }

  /** Generates this many orders over ten years, and a customer for every twenty. */
  public void generate(int orders) {
    int customers = orders / 20;
    source.execute(
        "CREATE SCHEMA sales",
        "CREATE TABLE sales.tmp_import (line text)",
        "CREATE TABLE sales.customers (id int NOT NULL, name varchar(60) NOT NULL, city varchar(40), joined_at timestamp)",
        "CREATE TABLE sales.orders (id bigint NOT NULL, customer_id int NOT NULL, ordered_on date NOT NULL, total numeric(10, 2) NOT NULL, note varchar(60))",
        """
        INSERT INTO sales.customers
        SELECT n, 'Customer ' || n, (ARRAY['Zürich', 'São Paulo', '東京', 'Lagos', NULL])[1 + n %% 5],
               timestamp '2014-01-01' + n * interval '97 seconds'
        FROM generate_series(1, %d) n"""
            .formatted(customers),
        """
        INSERT INTO sales.orders
        SELECT n, 1 + n %% %d, date '2015-01-01' + n %% 3653, n %% 100000 * 0.01,
               CASE WHEN n %% 3 > 0 THEN 'Leave at door ' || n %% 977 END
        FROM generate_series(1, %d) n"""
            .formatted(customers, orders),
        "ALTER TABLE sales.customers ADD PRIMARY KEY (id)",
        "ALTER TABLE sales.orders ADD PRIMARY KEY (id)",
        "ANALYZE sales.customers, sales.orders");
  }

  public Database source() {
    return source;
  }

  public List<Example> examples() {
    return examples;
  }

  /** Replaces examples/runtime.yaml, whose hosts are made up. */
  public RuntimeManifest runtime() {
    return runtime;
  }

  @Override
  public void close() throws IOException {
    running.close();
  }
}
