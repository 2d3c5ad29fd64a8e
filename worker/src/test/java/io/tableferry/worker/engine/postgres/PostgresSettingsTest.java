package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.Scenario;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What an administrator has set for a role or a database neither ends nor changes a copy. */
@Tag("slow")
class PostgresSettingsTest {
  @TempDir Path folder;

  @Test
  void aSlowCopyOutlastsEveryTimeoutOfBothServers() {
    Scenario scenario = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    scenario.sourceTable("t", "id int PRIMARY KEY", "1");
    String options =
        options(
            "idle_session_timeout=400",
            "idle_in_transaction_session_timeout=400",
            "transaction_timeout=400",
            "statement_timeout=400");
    scenario.sourceLogin = with(scenario.sourceLogin, options);
    scenario.targetLogin = with(scenario.targetLogin, options);

    var outcome =
        scenario.run("name: t, where: '(SELECT true FROM pg_sleep(0.7))'").assertSucceeded();

    assertThat(outcome.out()).doesNotContain("Trying again");
    assertThat(scenario.targetRows("t")).containsExactly("1");
  }

  @Test
  void ourSettingsWinOverTheDatabasesAndTheUrlKeepsItsOwn() {
    Database database = PostgresServer.shared().newDatabase();
    Scenario scenario = new Scenario(new Postgres(database), Postgres.SERVER, folder);
    for (String setting :
        new String[] {
          "quote_all_identifiers = on",
          "client_encoding = LATIN1",
          "TimeZone = 'Asia/Tokyo'",
          "search_path = ''",
          "synchronous_commit = off",
          "gin_fuzzy_search_limit = 1"
        }) {
      database.execute(
          "ALTER DATABASE "
              + database.column("SELECT current_database()").get(0)
              + " SET "
              + setting);
    }
    scenario.sourceLogin =
        with(database, options("work_mem=5MB", "row_security=on") + "&targetServerType=primary");

    scenario
        .run(
            """
            name: t, query: "SELECT 'é語'::text AS v, current_setting('TimeZone') AS zone,
              current_setting('synchronous_commit') AS durable, current_setting('work_mem') AS memory,
              current_setting('row_security') AS policies, current_setting('gin_fuzzy_search_limit') AS gin,
              current_setting('transaction_read_only') AS reads\""""
                .replace('\n', ' '))
        .assertSucceeded();

    assertThat(scenario.targetRows("t")).containsExactly("é語|UTC|local|5MB|off|0|on");
  }

  private static String options(String... settings) {
    return "options=-c%20" + String.join("%20-c%20", settings);
  }

  private static Database with(Database database, String parameters) {
    return database.withUrl(
        database.url() + (database.url().contains("?") ? "&" : "?") + parameters);
  }
}
