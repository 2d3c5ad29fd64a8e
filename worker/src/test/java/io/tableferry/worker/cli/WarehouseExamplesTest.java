package io.tableferry.worker.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Migration;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.testkit.tds.synapse.Synapse;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.fabric.Warehouse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the warehouse and lake examples as they are, with local servers in place of runtime.yaml's.
 */
@Tag("slow")
class WarehouseExamplesTest {
  private static final Path EXAMPLES = Path.of(System.getProperty("tableferry.root"), "examples");
  private static final String ORDERS =
      "SELECT id, customer_id, ordered_on, total, note FROM %s ORDER BY id";

  private final Database erp = PostgresServer.shared().newDatabase();
  private final List<String> connections = new ArrayList<>();
  private final List<String> secrets = new ArrayList<>();
  @TempDir Path folder;

  @BeforeEach
  void fillTheSource() {
    erp.execute(
        "CREATE SCHEMA sales",
        "CREATE TABLE sales.customers (id int PRIMARY KEY, name varchar(60) NOT NULL)",
        "CREATE TABLE sales.orders (id bigint PRIMARY KEY, customer_id int NOT NULL, ordered_on date NOT NULL, total numeric(10, 2) NOT NULL, note varchar(60))",
        "INSERT INTO sales.customers SELECT n, 'Zoë ' || n FROM generate_series(1, 7) n",
        "INSERT INTO sales.orders SELECT n, 1 + n % 7, date '2024-01-01' + n, n * 1.01, (ARRAY['', E'two\\nlines', NULL])[1 + n % 3] FROM generate_series(1, 200) n",
        "ANALYZE sales.customers, sales.orders");
    connect("erp", erp);
    connectToNewContainer("lake");
    connectToNewContainer("archive");
  }

  @Test
  void everyExampleFitsTheExampleRuntime() {
    assertThat(Manifests.read(List.of(EXAMPLES), "default").migrations(null))
        .extracting(Migration::name)
        .contains("to-fabric", "to-lake", "stage-orders")
        .doesNotHaveDuplicates();
  }

  @Test
  void intoAPool() throws IOException {
    Database pool = TdsServer.shared().newDatabase(new Synapse());
    pool.execute("CREATE MASTER KEY");
    connect("synapse", pool);

    run("load-synapse-with-ctas.yaml");
    assertHasTheOrders(pool, "facts.orders");

    run("transform-in-synapse.yaml");
    assertThat(
            pool.query(
                "SELECT customer_id, orders, total FROM marts.customer_totals ORDER BY customer_id"))
        .hasSize(7)
        .isEqualTo(
            erp.query(
                "SELECT customer_id, count(*), sum(total) FROM sales.orders GROUP BY 1 ORDER BY 1"));

    run("postgres-to-lake.yaml");
    run("parquet-to-synapse.yaml");
    assertHasTheOrders(pool, "stage.orders");
  }

  @Test
  void intoFabric() throws IOException {
    Database warehouse = Warehouse.STAND_IN.database();
    connect("fabric", warehouse);
    run("postgres-to-fabric.yaml");
    assertHasTheOrders(warehouse, "sales.orders");
    assertThat(warehouse.column("SELECT name FROM sales.customers")).hasSize(7).contains("Zoë 7");
  }

  private void assertHasTheOrders(Database target, String table) {
    assertThat(target.query(ORDERS.formatted(table)))
        .hasSize(200)
        .isEqualTo(erp.query(ORDERS.formatted("sales.orders")));
  }

  private void run(String example) throws IOException {
    String runtime =
        "{apiVersion: tableferry.io/v1alpha1, kind: IntegrationRuntime, metadata: {name: default}, spec: {connections: "
            + connections
            + "}}";
    Path local =
        Files.writeString(
            folder.resolve("runtime.yaml"),
            secrets.stream().collect(joining("\n---\n", runtime + "\n---\n", "")));
    Outcome.ofCli("run", "-f", local.toString(), EXAMPLES.resolve(example).toString())
        .assertSucceeded();
  }

  private void connect(String name, Database database) {
    connect(name, database.type(), database.url(), database.authFields(), database.secret());
  }

  private void connect(
      String name, String type, String url, String authFields, Map<String, String> secret) {
    connections.add(
        "{name: %s, type: %s, url: %s, secretName: %s%s}"
            .formatted(name, type, Scenario.yaml(url), name, authFields));
    secrets.add(
        "{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: %s}"
            .formatted(name, Scenario.yaml(secret)));
  }

  private void connectToNewContainer(String name) {
    connect(
        name,
        "AzureBlob",
        Azurite.shared().newContainer(),
        "",
        Map.of("accountKey", Azurite.shared().accountKey()));
  }
}
