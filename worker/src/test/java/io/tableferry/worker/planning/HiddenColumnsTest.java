package io.tableferry.worker.planning;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.db2.Db2;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** An omitted or masked value reaches the target only if the spec says so for that very column. */
@Tag("slow")
class HiddenColumnsTest {
  private static final String OMIT = "name: '*', columns: [{name: SSN, omit: true}]";
  private static final String MASK =
      "name: 'P*', columns: [{name: ssn, expression: 'right(ssn, 2)'}]";

  @TempDir Path folder;

  @Test
  void aWildcardsOmissionHoldsForNamedTablesViewsAndQueries() {
    Scenario it = withPerson();
    String person = it.inSource("person");
    it.source.database().execute("CREATE VIEW " + it.inSource("seen") + " AS TABLE " + person);

    it.run(
            "name: PERSON, targetName: people",
            MASK,
            OMIT,
            "name: seen",
            "name: asked, query: " + Scenario.yaml("SELECT * FROM " + person),
            "name: person, targetName: clear, columns: [{name: ssn}]")
        .assertSucceeded();

    assertThat(it.targetRows("people")).containsExactly("1");
    assertThat(it.targetRows("seen")).containsExactly("1");
    assertThat(it.targetRows("asked")).containsExactly("1");
    assertThat(it.targetRows("clear")).containsExactly("1|123456");
  }

  @Test
  void aTableThatWasPublishedWithTheColumnStopsAndNamesIt() {
    Scenario it = withPerson();
    it.run("name: person").assertSucceeded();

    it.run(OMIT, "name: person")
        .assertFailed(Reason.NewRunIdNeeded, "published with the values of column ssn");

    it.run(OMIT, "name: person, columns: [{name: ssn}]").assertSucceeded();
    it.mode = "Replace";
    it.spec.put("runId", "2");
    it.targetOptions = ", allow: [ClearedColumns]";
    it.run(OMIT, "name: person").assertSucceeded();
    assertThat(it.targetQuery("SELECT count(ssn) FROM " + it.inTarget("person")))
        .containsExactly("0");
  }

  @Test
  void aMaskHoldsUnderANewName() {
    Scenario it = withPerson();

    it.run(
            MASK,
            "name: person, targetName: people",
            "name: person, targetName: renamed, columns: [{name: ssn, targetName: tax}]")
        .assertSucceeded();

    assertThat(it.targetRows("people")).containsExactly("1|56");
    assertThat(it.targetQuery("SELECT tax FROM " + it.inTarget("renamed"))).containsExactly("56");
  }

  @Test
  void amongWildcardsAnOmissionWinsAndTwoMasksAreRefused() {
    Scenario it = withPerson();

    it.run(MASK, "name: '*n', columns: [{name: ssn, expression: 'md5(ssn)'}]")
        .assertFailed(Reason.InvalidSpec, "ssn has different expressions");
    it.run("name: 'per*'", MASK, OMIT).assertSucceeded();

    assertThat(it.targetRows("person")).containsExactly("1");
  }

  @Test
  void aWildcardSaysNothingOfATableThatItExcludes() {
    Scenario it = withPerson();
    it.sourceTable("other", "id int, ssn text(9)", "2, '654321'");

    it.run(OMIT + ", exclude: [PERSON]", "name: person").assertSucceeded();

    assertThat(it.targetRows("other")).containsExactly("2");
    assertThat(it.targetRows("person")).containsExactly("1|123456");
  }

  @Test
  void noValueOfAHiddenPartitionColumnGetsIntoTheLedger() {
    Scenario it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    it.sourceTable("t", "id int, ssn text(20)", "1, 'confidential 1'", "2, 'confidential 2'");

    it.run("name: t, partitioning: {column: ssn, count: 2}, columns: [{name: ssn, omit: true}]")
        .assertSucceeded();

    assertThat(it.targetQuery("SELECT * FROM " + it.ledgerSchema + ".copies"))
        .singleElement()
        .asString()
        .doesNotContain("confidential");
  }

  static Stream<Arguments> computedColumns() {
    return Stream.of(
        Arguments.of(Postgres.SERVER, "int GENERATED ALWAYS AS (%s) STORED"),
        Arguments.of(SqlServer.SERVER, "AS (%s)"),
        Arguments.of(Db2.SERVER, "int GENERATED ALWAYS AS (%s)"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("computedColumns")
  void aColumnComputedFromAHiddenOneNeedsAnEntryOfItsOwn(TestServer source, String computed) {
    Scenario it = new Scenario(source, Postgres.SERVER, folder);
    String pin = source.quote("pin");
    it.sourceTable(
        "t",
        pin + " int, id int, " + source.quote("next") + " " + computed.formatted(pin + " + 1"));

    it.run("name: t, columns: [{name: pin, omit: true}]")
        .assertFailed(Reason.InvalidSpec, "computed from pin", "{name: next, omit: true}");
    it.run("name: t, columns: [{name: pin, expression: '0'}]")
        .assertFailed(Reason.InvalidSpec, "computed from pin");
    it.run("name: t, columns: [{name: pin, omit: true}, {name: next}]").assertSucceeded();
  }

  @Test
  void aColumnComputedFromOthersIsCopied() {
    Scenario it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    it.sourceTable(
        "t",
        "ssn_id int, ssn text, text text, twice text GENERATED ALWAYS AS ((ssn_id * 2)::text) STORED",
        "1, 'a', 'b'");

    it.run("name: t, columns: [{name: ssn, omit: true}, {name: text, omit: true}]")
        .assertSucceeded();

    assertThat(it.targetRows("t")).containsExactly("1|2");
  }

  private Scenario withPerson() {
    Scenario it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    it.sourceTable("person", "id int PRIMARY KEY, ssn text(9)", "1, '123456'");
    return it;
  }
}
