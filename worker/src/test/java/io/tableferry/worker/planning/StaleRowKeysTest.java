package io.tableferry.worker.planning;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.cli.Nights;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Deletes are not carried, so rows that the source has lost may be in the way of its new ones. */
@Tag("slow")
class StaleRowKeysTest {
  private static final String PERSON = "name: person, incremental: {column: changed}";
  private static final String COLUMNS =
      "id int PRIMARY KEY, mail text(9) NOT NULL CONSTRAINT one_mail UNIQUE, changed int";

  @TempDir Path folder;
  private Scenario it;
  private Nights nights;

  private void threePeopleTo(TestServer target) {
    it = new Scenario(Postgres.SERVER, target, folder);
    nights = new Nights(it);
    it.sourceTable("person", COLUMNS, "1, 'a', 1", "2, 'b', 2", "3, 'c', 3");
  }

  @ParameterizedTest
  @CsvSource({
    "PostgreSQL, Create",
    "PostgreSQL, Upsert",
    "PostgreSQL, Append",
    "SqlServer, Create"
  })
  void aKeyThatWasCreatedGivesWayToTheNewRow(String target, String mode) throws Exception {
    threePeopleTo(target.equals("SqlServer") ? SqlServer.SERVER : Postgres.SERVER);
    it.mode = mode;
    String table = mode.equals("Create") ? PERSON : "name: person";
    write("CREATE UNIQUE INDEX ON %s (changed)");
    nights.next(table).assertSucceeded();
    write("DELETE FROM %s WHERE id = 3", "INSERT INTO %s VALUES (4, 'c', 3)");
    if (mode.equals("Append")) {
      nights.next(table).assertFailed(Reason.ValueDoesNotFit); // the primary key stays
      write("DELETE FROM %s WHERE id < 3");
    }

    assertThat(nights.next(table).assertSucceeded().out()).containsPattern("removed.*one_mail");
    assertThat(it.targetRows("person"))
        .containsExactlyInAnyOrder("1|a|1", "2|b|2", "3|c|3", "4|c|3");
    assertThat(Outcome.ofCli("report", "-o", "json", "-f", it.manifest(table).toString()).out())
        .containsPattern("removed.*one_mail");
  }

  @Test
  void foreignKeysThatWereCreatedGiveWayToo() throws Exception {
    threePeopleTo(Postgres.SERVER);
    String parent = it.inSource("person");
    it.sourceTable("team", "id int PRIMARY KEY", "1", "2");
    it.sourceTable(
        "post",
        "id int PRIMARY KEY, changed int, team int CONSTRAINT of_team REFERENCES %s, mail text(9) CONSTRAINT by_mail REFERENCES %s (mail)"
            .formatted(it.inSource("team"), parent),
        "1, 1, 1, 'a'",
        "2, 2, 2, 'c'");
    String[] tables = {PERSON, "name: team", "name: post, incremental: {column: changed}"};
    nights.next(tables).assertSucceeded();
    write(
        "DELETE FROM " + it.inSource("post") + " WHERE id = 2",
        "DELETE FROM " + it.inSource("team") + " WHERE id = 2",
        "DELETE FROM %s WHERE id = 3",
        "INSERT INTO %s VALUES (4, 'c', 4)");

    assertThat(nights.next(tables).assertSucceeded().out()).contains("of_team", "by_mail");
    assertThat(it.targetRows("person")).contains("4|c|4");
    assertThat(it.targetRows("team")).containsExactly("1");
    assertThat(it.targetRows("post")).hasSize(2);
    nights.next(tables).assertSucceeded();
  }

  @Test
  void aUsersTableTakesSwappedValuesAndKeepsItsKeysAndRows() throws Exception {
    threePeopleTo(Postgres.SERVER);
    it.targetTable("person", COLUMNS + ", own text(9)");
    it.targetTable(
        "badge", "person int REFERENCES " + it.inTarget("person") + " ON DELETE CASCADE");
    it.mode = "Upsert";
    nights.next(PERSON).assertSucceeded();
    it.target
        .database()
        .execute(
            "INSERT INTO " + it.inTarget("badge") + " VALUES (1)",
            "UPDATE " + it.inTarget("person") + " SET own = 'mine'");
    write(
        "UPDATE %s SET mail = 'x' WHERE id = 1",
        "UPDATE %s SET mail = 'a', changed = 4 WHERE id = 2",
        "UPDATE %s SET mail = 'b', changed = 4 WHERE id = 1");

    nights.next(PERSON).assertSucceeded();
    List<String> swapped = List.of("1|b|4|mine", "2|a|4|mine", "3|c|3|mine");
    assertThat(it.targetRows("person")).containsExactlyInAnyOrderElementsOf(swapped);
    assertThat(it.targetRows("badge")).containsExactly("1");

    write("DELETE FROM %s WHERE id = 3", "INSERT INTO %s VALUES (4, 'c', 5)");
    nights.next(PERSON).assertFailed(Reason.ValueDoesNotFit, "one_mail", "tableferry verify");
    assertThat(it.targetRows("person")).containsExactlyInAnyOrderElementsOf(swapped);
    it.target.database().execute("DELETE FROM " + it.inTarget("person") + " WHERE id = 3");
    nights.next(PERSON).assertSucceeded();
    assertThat(it.targetRows("person")).contains("4|c|5|<null>");
  }

  private void write(String... statements) {
    for (String sql : statements) {
      it.source.database().execute(sql.formatted(it.inSource("person")));
    }
  }
}
