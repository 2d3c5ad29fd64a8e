package io.tableferry.worker.engine.synapse;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.api.LoadMethod;
import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RouteTest;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.EnumSource.Mode;

/**
 * Every way into a pool gives the same table. The servers turn the values into text, not the
 * worker.
 */
@Tag("slow")
class LoadMethodTest extends RouteTest {
  private static final String COLUMNS =
      """
      id int NOT NULL, tiny tinyint NOT NULL, flag bit, big bigint, exact decimal(38,10), cash money, ratio real,
      word nvarchar(20) NOT NULL, padded char(3), essay nvarchar(max), bytes varbinary(max), tag uniqueidentifier NOT NULL,
      born date NOT NULL, clock time(7), stamp datetime2(7), legacy datetime, zoned datetimeoffset(7) NOT NULL""";
  private static final String TAG = "'F0010203-0405-0607-0809-0A0B0C0D0E0F'";
  private static final List<String> ROWS =
      List.of(
          "1, 255, 1, -9223372036854775808, 9999999999999999999999999999.9999999999, -922337203685477.5808, 0.1, N'a' + NCHAR(13) + NCHAR(10) + N'\"x\",|', 'é', REPLICATE(CAST(N'語🙂' AS nvarchar(max)), 20000), 0x00FF, "
              + TAG
              + ", '0001-01-01', '23:59:59.9999999', '9999-12-31 23:59:59.9999999', '1753-01-01T00:00:00.003', '1582-10-09 00:00:00.1234567 -05:00'",
          "2, 128, 0, 0, -0.0000000001, 0, -3.4e38, N'', '', N'', 0x, "
              + TAG
              + ", '1582-10-09', '00:00:00.5', '2023-03-26 02:30', '2022-02-28T08:00:00.007', '2024-01-01 00:00 +14:00'",
          "3, 0, NULL, NULL, NULL, NULL, NULL, N'NULL ', NULL, NULL, NULL, "
              + TAG
              + ", '9999-12-31', NULL, NULL, NULL, '9999-12-31 23:59:59.9999999 +00:00'");
  private static final String SHOWN =
      """
      SELECT id, tiny, flag, big, exact, cash, ratio, word, padded, essay, bytes, CAST(tag AS nvarchar(40)), CAST(born AS nvarchar(40)),
      CAST(clock AS nvarchar(40)), CAST(stamp AS nvarchar(40)), CONVERT(nvarchar(40), legacy, 121), CAST(zoned AS nvarchar(40)) FROM\s""";

  @Override
  protected TestServer source() {
    return SqlServer.SERVER;
  }

  @Override
  protected TestServer target() {
    return Pool.readyForEverything();
  }

  private void use(LoadMethod method) {
    it.targetOptions = ", method: " + method;
  }

  @ParameterizedTest
  @EnumSource(value = LoadMethod.class, names = "Auto", mode = Mode.EXCLUDE)
  void anAwkwardTableGoesThroughEveryMode(LoadMethod method) {
    it.sourceTable("t", COLUMNS, ROWS);
    use(method);
    List<List<String>> rows = source().database().query(SHOWN + it.inSource("t"));
    String table = "name: t, partitioning: {column: id, count: 2, lowerBound: 1, upperBound: 3}";

    run(
        "Create",
        table
            + ", distribution: {type: Hash, columns: [ID]}, index: {type: Clustered, columns: [born, id]}");
    assertHolds(rows);
    assertThat(
            it.targetQuery(
                "SELECT distribution_policy_desc FROM sys.pdw_table_distribution_properties WHERE object_id = OBJECT_ID('"
                    + it.inTarget("t")
                    + "')"))
        .containsExactly("HASH");

    target()
        .database()
        .execute(
            "DELETE FROM " + it.inTarget("t") + " WHERE id = 1",
            "UPDATE " + it.inTarget("t") + " SET word = N'stale', essay = N'stale', tiny = 7");
    run("Upsert", table + ", keys: [id]");
    assertHolds(rows);

    run("Append", table);
    assertHolds(Stream.concat(rows.stream(), rows.stream()).toList());

    run("Replace", table);
    assertHolds(rows);

    it.targetOptions += ", allow: [EmptySource]";
    run("Replace", "name: t, where: id > 3");
    assertHolds(List.of());

    run("Create", table);
    assertHolds(rows);
  }

  private void run(String mode, String table) {
    it.mode = mode;
    it.spec.put("runId", "run" + UUID.randomUUID());
    it.run(table).assertSucceeded();
  }

  private void assertHolds(List<List<String>> rows) {
    assertThat(target().database().query(SHOWN + it.inTarget("t")))
        .as("after " + it.mode)
        .containsExactlyInAnyOrderElementsOf(rows);
    assertThat(Pool.leftovers(it)).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(value = LoadMethod.class, names = "Auto", mode = Mode.EXCLUDE)
  void aLiveTableKeepsItsOwnColumnsAndANullIsNoDefault(LoadMethod method) {
    it.sourceTable("t", "n int NOT NULL, s nvarchar(5)", "1, N'語'", "2, NULL");
    it.targetTable(
        "t",
        "s varchar(9) COLLATE Latin1_General_100_BIN2_UTF8 DEFAULT 'none', n bigint NOT NULL, origin nvarchar(9) NOT NULL DEFAULT N'it''s', spare date");
    use(method);
    run("Replace", "name: t");
    assertThat(it.targetRows("t"))
        .containsExactlyInAnyOrder("語|1|it's|<null>", "<null>|2|it's|<null>");
  }

  @Test
  void aRowOverAMegabyteNeedsBulkInsertWhichNeedsNoStaging() {
    it.sourceTable("t", "v nvarchar(max)", "REPLICATE(CAST(N'x' AS nvarchar(max)), 600000)");
    use(LoadMethod.CopyInto);
    it.run("name: t").assertFailed(Reason.ValueDoesNotFit, "column v", "BulkInsert");

    use(LoadMethod.Auto);
    it.staging = null;
    it.run("name: t").assertSucceeded();
    assertThat(it.targetQuery("SELECT DATALENGTH(v) FROM " + it.inTarget("t")))
        .containsExactly("1200000");
    Outcome.ofCli("verify", "-f", it.manifest("name: t").toString()).assertSucceeded();
  }
}
