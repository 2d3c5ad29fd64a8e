package io.tableferry.worker.engine.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.RouteTest;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class FabricModeTest extends RouteTest {
  private static final String AWKWARD =
      "id int, [a b]]] nvarchar(12), tiny tinyint, cash money, big decimal(38,10), day date, at datetime2(6),"
          + " clock time(6), zoned datetimeoffset(7), guid uniqueidentifier, bytes varbinary(4), doc xml";

  /** The source's SQL for each row, and the text in which the warehouse shows it. */
  private static final Map<String, String> ROWS =
      Map.of(
          "1, N'é🙂\r\n\"x\", ', 255, -922337203685477.5808, 9999999999999999999999999999.9999999999, '1582-10-09',"
              + " '9999-12-31 23:59:59.999999', '00:00:00.000001', '0001-01-02 03:04:05.1234567 +14:00',"
              + " '00112233-4455-6677-8899-AABBCCDDEEFF', 0x00FF00, N'<a>語</a>'",
          "1|é🙂\r\n\"x\", |255|-922337203685477.5808|9999999999999999999999999999.9999999999|1582-10-09"
              + "|9999-12-31 23:59:59.999999|00:00:00.000001|0001-01-02T03:04:05.1234567+14:00"
              + "|00112233-4455-6677-8899-AABBCCDDEEFF|00FF00|<a>語</a>",
          "2, N'', 128, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0x, NULL",
          "2||128" + "|<null>".repeat(7) + "||<null>",
          "3" + ", NULL".repeat(11),
          "3" + "|<null>".repeat(11));

  @Override
  protected TestServer source() {
    return SqlServer.SERVER;
  }

  @Override
  protected TestServer target() {
    return Warehouse.SERVER;
  }

  private void inWarehouse(String statements) {
    target().database().execute(statements.replace("$", it.targetSchema).split("; ", -1));
  }

  private List<String> awkwardRows() {
    return it.targetQuery(
        "SELECT id, [a b]]], tiny, cash, big, CONVERT(varchar(40), day, 121), CONVERT(varchar(40), at, 121),"
            + " CONVERT(varchar(40), clock, 121), zoned, guid, bytes, doc FROM "
            + it.inTarget("t"));
  }

  private void run(String mode) {
    it.mode = mode;
    it.spec.put("runId", "r" + UUID.randomUUID());
    it.run(mode.equals("Upsert") ? "name: t, keys: [id]" : "name: t").assertSucceeded();
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  void anAwkwardTableArrivesValueForValueInEveryModeAndStaysTheSameObject() {
    it.sourceTable("t", AWKWARD, List.copyOf(ROWS.keySet()));
    run("Create");
    assertThat(awkwardRows()).containsExactlyInAnyOrderElementsOf(ROWS.values());
    String identify = "SELECT OBJECT_ID('" + it.inTarget("t") + "')";
    List<String> object = it.targetQuery(identify);

    Map.of(
            "Create", "DELETE FROM $.t",
            "Append", "DELETE FROM $.t",
            "Replace", "INSERT INTO $.t (id) VALUES (9)",
            "Upsert",
                "DELETE FROM $.t WHERE id = 2; UPDATE $.t SET tiny = 0, zoned = 'old', bytes = NULL")
        .forEach(
            (mode, before) -> {
              inWarehouse(before);
              run(mode);
              assertThat(awkwardRows()).as(mode).containsExactlyInAnyOrderElementsOf(ROWS.values());
            });
    assertThat(it.targetQuery(identify)).as("what grants and history belong to").isEqualTo(object);
  }

  @Test
  void upsertGoesByTheTablesKeyAndMergesNoRows() {
    it.sourceTable("t", "k nvarchar(5), v int", "N'a', 10", "N'A', 20", "N'b ', 30");
    it.targetTable("t", "k varchar(15) NOT NULL, v int, extra int", "'a', 0, 7", "'b', 0, 7");
    inWarehouse("ALTER TABLE $.t ADD CONSTRAINT pk PRIMARY KEY NONCLUSTERED (k) NOT ENFORCED");
    it.mode = "Upsert";
    it.run("name: t, where: v = 30").assertFailed(Reason.ValueDoesNotFit, "padding");
    it.run("name: t, where: v < 30").assertSucceeded();
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("a|10|7", "A|20|<null>", "b|0|7");
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  void togetherIsOneTransactionWhichAKeyThatNobodyEnforcesStillStops() {
    it.sourceTable("a", "n int", "1");
    it.sourceTable("b", "n int", "2");
    it.sourceTable("z", "n int", "3", "3");
    it.targetTable("b", "n int", "99");
    it.targetTable("z", "n int NOT NULL", "99");
    inWarehouse("ALTER TABLE $.z ADD CONSTRAINT once UNIQUE NONCLUSTERED (n) NOT ENFORCED");
    it.mode = "Replace";
    it.targetOptions = ", publish: Together";

    it.run("name: '*'")
        .assertFailed(Reason.ValueDoesNotFit, ".z would share a value of its key once");
    assertThat(it.targetTables()).containsExactlyInAnyOrder("b", "z");
    assertThat(it.targetRows("b")).containsExactly("99");
    assertThat(it.targetRows("z")).containsExactly("99");
    assertThat(it.workTables()).isEmpty();

    source().database().execute("DELETE FROM " + it.inSource("z"));
    it.run("name: '*'").assertSucceeded();
    assertThat(Stream.of("a", "b", "z").flatMap(table -> it.targetRows(table).stream()))
        .containsExactly("1", "2");
  }
}
