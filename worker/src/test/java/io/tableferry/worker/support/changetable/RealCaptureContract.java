package io.tableferry.worker.support.changetable;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.RouteTest;
import io.tableferry.worker.contract.RunningCli;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A whole sync from a server whose own capture process runs, which no stand-in can show. */
public abstract class RealCaptureContract extends RouteTest {
  /** Sets up capture of a table, and returns once the server has started on it. */
  protected abstract void capture(String table);

  /** Has the server forget all changes so far, as its clean-up or a cold start does. */
  protected abstract void purge(String table);

  /** Columns after the key, and a row of awkward values for them. */
  protected abstract Map.Entry<String, String> awkwardValues();

  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @Test
  void changesArriveInOrderAcrossARestartAndTheCutOverFindsThemEqual() throws Exception {
    it.sourceTable("STOCK", "ID int NOT NULL PRIMARY KEY, Q int", "1, 10");
    it.sourceTable("TYPES", "ID int NOT NULL PRIMARY KEY, " + awkwardValues().getKey());
    it.spec.put("sync", "{mode: Continuous}");
    it.run("name: '*'").assertFailed(Reason.NotCaptured, "STOCK");
    capture("STOCK");
    capture("TYPES");
    try (RunningCli sync = new RunningCli(it.manifest("name: '*'"))) {
      sync.untilOutput("2 tables flowing");
      inOneTransaction(
          "UPDATE $ SET Q = 11",
          "UPDATE $ SET Q = 12",
          "DELETE FROM $",
          "INSERT INTO $ VALUES (1, 13)",
          "UPDATE $ SET Q = 14");
      sync.until(() -> assertThat(it.targetRows("STOCK")).containsExactly("1|14"));
    }
    inOneTransaction("INSERT INTO $ VALUES (2, 20), (3, 20)");
    inOneTransaction("UPDATE $ SET ID = ID + 1");
    source().insert(it.inSource("TYPES"), List.of("1, " + awkwardValues().getValue()));
    source().database().execute("UPDATE " + it.inSource("TYPES") + " SET ID = 2");

    it.spec.put("sync", "{mode: Continuous, finish: true}");
    it.run("name: '*'").assertSucceeded();
    assertThat(it.targetRows("STOCK")).containsExactlyInAnyOrder("2|14", "3|20", "4|20");
    assertThat(it.targetRows("TYPES")).hasSize(1);
  }

  @Test
  void purgedChangesAreAGap() throws Exception {
    it.sourceTable("STOCK", "ID int NOT NULL PRIMARY KEY", "1");
    capture("STOCK");
    it.spec.put("sync", "{mode: Continuous}");
    try (RunningCli sync = new RunningCli(it.manifest("name: STOCK"))) {
      sync.untilOutput("1 table flowing");
    }
    inOneTransaction("INSERT INTO $ VALUES (2)");
    inOneTransaction("DELETE FROM $ WHERE ID = 1");
    purge("STOCK");
    it.run("name: STOCK").assertFailed(Reason.ChangesLost, "reload");
  }

  private void inOneTransaction(String... statements) throws SQLException {
    try (Connection connection = source().database().connect();
        Statement statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      for (String sql : statements) {
        statement.execute(sql.replace("$", it.inSource("STOCK")));
      }
      connection.commit();
    }
  }
}
