package io.tableferry.worker.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.RouteTest;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;

/** Gives each test a source database of its own, so that it can count slots and publications. */
@Tag("slow")
abstract class OwnSourceTest extends RouteTest {
  final Postgres from = new Postgres(server().newDatabase());

  PostgresServer server() {
    return PostgresServer.shared();
  }

  @Override
  protected TestServer source() {
    return from;
  }

  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  /** Makes tables of one row, and asks for a continuous sync. */
  void toSync(String... tables) {
    for (String table : tables) {
      it.sourceTable(table, "id int PRIMARY KEY, v text", "1, 'one'");
    }
    it.spec.put("sync", "{mode: Continuous}");
  }

  RunningCli start(String... tables) {
    return new RunningCli(it.manifest(tables));
  }

  /** In the statements, $ stands for the source's schema. */
  void onSource(String... statements) {
    from.database()
        .execute(
            Stream.of(statements)
                .map(sql -> sql.replace("$", it.sourceSchema))
                .toArray(String[]::new));
  }

  List<String> slots(String expression) {
    return from.database()
        .column(
            "SELECT "
                + expression
                + " FROM pg_replication_slots WHERE database = current_database()");
  }

  void assertNothingStays() {
    assertThat(slots("slot_name")).isEmpty();
    assertThat(from.database().column("SELECT pubname FROM pg_publication")).isEmpty();
  }
}
