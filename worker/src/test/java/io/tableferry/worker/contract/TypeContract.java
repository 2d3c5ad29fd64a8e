package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Trip.Shown;
import io.tableferry.worker.contract.Trip.Typed;
import io.tableferry.worker.contract.Trip.Value;
import io.tableferry.worker.engine.db2.Db2;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** From every source into a target, a value arrives exactly or is refused. */
@Tag("slow")
public abstract class TypeContract {
  private static final long SEED = Long.getLong("tableferry.seed", 1);

  @TempDir protected Path folder;

  protected abstract TestServer target();

  protected Scenario from(TestServer source) {
    return new Scenario(source, target(), folder);
  }

  private boolean targetIs(String type) {
    return target().database().type().equals(type);
  }

  @ParameterizedTest
  @ValueSource(strings = {"PostgreSQL", "SqlServer", "Db2"})
  protected void anyValueOfAnyTypeSurvivesOrIsRefused(String engine) {
    TestServer source =
        switch (engine) {
          case "PostgreSQL" -> Postgres.SERVER;
          case "SqlServer" -> SqlServer.SERVER;
          default -> Db2.SERVER;
        };

    List<Value> refused = Trip.refusedOf(from(source), new RandomValues(source, SEED).types());

    assertThat(refused).as("seed " + SEED).allMatch(value -> value.odd() && !targetIs(engine));
  }

  @Test
  protected void whatOtherToolsChangeInSqlServersValuesArrivesOrIsRefused() {
    List<String> withOffset = List.of("1215-06-15 09:00:00 +02:00", "1582-10-09 00:00:00 -05:00");
    List<String> sevenDigits =
        List.of(
            "2021-07-04 10:11:12.1234567",
            "1969-12-31 23:59:59.9999999",
            "9999-12-31 23:59:59.9999999");
    Value withNul = new Value("N'ab' + NCHAR(0) + N'cd'", "ab\0cd", true);
    Value pastAPoolsRow = letters(600_000);

    List<Value> refused =
        Trip.refusedOf(
            from(SqlServer.SERVER),
            List.of(
                typed("date", Shown.TEMPORAL, List.of("1215-06-15", "1582-10-09")),
                typed("datetimeoffset(0)", Shown.INSTANT, withOffset),
                typed("datetimeoffset(0)", Shown.INSTANT, List.of("1582-10-09 05:00:00 +00:00")),
                typed(
                    "datetime",
                    Shown.TEMPORAL,
                    Stream.of("08:00:00.003", "08:00:00.007", "08:00:00.453", "23:59:59.997")
                        .map(time -> "2022-02-28 " + time)
                        .toList()),
                typed("datetime2(7)", Shown.TEMPORAL, sevenDigits),
                typed("varchar(10)", Shown.TEXT, List.of("", " ", "NULL", "\\N")),
                new Typed(
                    "varbinary(10)",
                    Shown.BYTES,
                    List.of(new Value("0x", "", false), new Value("0x00", "00", false))),
                texts(
                    SqlServer.SERVER,
                    "nvarchar(12)",
                    "Ωμέγα\r\n\"x\",|",
                    "\n\\.\n",
                    "\t\\",
                    ",".repeat(12)),
                texts(SqlServer.SERVER, "nvarchar(4)", "語語語語"),
                new Typed("nvarchar(9)", Shown.TEXT, List.of(withNul)),
                new Typed(
                    "nvarchar(max)",
                    Shown.TEXT,
                    List.of(
                        Value.of(""),
                        letters(4001),
                        letters(8001),
                        letters(65_537),
                        pastAPoolsRow)),
                new Typed(
                    "varbinary(max)",
                    Shown.BYTES,
                    Stream.of(4001, 8001, 65_537)
                        .map(length -> "ab".repeat(length - 1) + "%02x".formatted(length % 251))
                        .map(hex -> new Value("0x" + hex, hex, false))
                        .toList())));

    assertThat(refused.stream().map(Value::text))
        .isEqualTo(
            targetIs("PostgreSQL")
                ? Stream.of(withOffset, sevenDigits, List.of(withNul.text()))
                    .flatMap(List::stream)
                    .toList()
                : targetIs("Fabric")
                    ? sevenDigits
                    : targetIs("Synapse") ? List.of(pastAPoolsRow.text()) : List.of());
  }

  @Test
  protected void nanAndInfinityAreKeptOrNulledOnlyIfThatIsAllowed() {
    Scenario it = from(Postgres.SERVER);
    it.sourceTable(
        "probe",
        "f float8, n numeric, t timestamp",
        "'NaN', 'NaN', 'infinity'",
        "'-Infinity', 3, '-infinity'",
        "NULL, NULL, NULL");
    it.spec.put("typeRules", "[{sourceType: '*', allow: [ToNull]}]");

    Outcome outcome = it.run("name: probe").assertSucceeded();

    if (targetIs("PostgreSQL")) {
      assertThat(it.targetRows("probe"))
          .containsExactlyInAnyOrder(
              "NaN|NaN|infinity", "-Infinity|3|-infinity", "<null>|<null>|<null>");
    } else {
      assertThat(outcome.out()).contains("ToNull in f: 2; ToNull in n: 1; ToNull in t: 2");
    }
  }

  @Test
  protected void db2sUnicodeNeverBecomesQuestionMarks() {
    Scenario it = from(Db2.SERVER);
    List<Typed> keys =
        List.of(texts(Db2.SERVER, "VARCHAR(20)", "lot-α", "lot-β", "lot-?", "東京 Łódź 🙂"));

    assertThat(Trip.refusedOf(it, keys)).isEmpty();

    if (!targetIs("PostgreSQL") && !targetIs("Fabric")) {
      it.spec.remove("maxRejectedRows");
      it.run(
              "name: t, targetName: latin, columns: [{name: c0, targetType: 'varchar(20) COLLATE Latin1_General_CI_AS'}]")
          .assertFailed(Reason.ValueDoesNotFit, "column c0", "code page");
    }
  }

  /**
   * Berlin's clocks skip the first of the times, and repeat the second. Apia skipped the day of the
   * third.
   */
  @ParameterizedTest
  @ValueSource(strings = {"Europe/Berlin", "Pacific/Apia"})
  protected void theWorkersTimeZoneChangesNothing(String zone) throws Exception {
    Scenario it = from(targetIs("SqlServer") ? Postgres.SERVER : SqlServer.SERVER);
    List<String> times =
        List.of("2023-03-26 02:30:00", "2023-10-29 02:30:00", "2011-12-30 12:00:00");
    it.sourceTable("shift", "t timestamp", times.stream().map(time -> "'" + time + "'").toList());

    try (CliProcess worker =
        new CliProcess(
            List.of("-Duser.timezone=" + zone),
            "run",
            "-f",
            it.manifest("name: shift").toString())) {
      worker.finish().assertSucceeded();
    }

    String text = targetIs("PostgreSQL") ? "t::text" : "CONVERT(nvarchar(19), t, 121)";
    assertThat(it.targetQuery("SELECT " + text + " FROM " + it.inTarget("shift")))
        .containsExactlyInAnyOrderElementsOf(times);
  }

  private static Typed typed(String declaration, Shown shown, List<String> texts) {
    return new Typed(declaration, shown, texts.stream().map(Value::of).toList());
  }

  private static Typed texts(TestServer source, String declaration, String... texts) {
    return new Typed(
        declaration,
        Shown.TEXT,
        Stream.of(texts).map(text -> new Value(source.literal(text), text, false)).toList());
  }

  /** Text that ends in its own length. */
  private static Value letters(int length) {
    String end = Integer.toString(length);
    int count = length - end.length();
    return new Value(
        "REPLICATE(CAST(N'x' AS nvarchar(max)), %d) + N'%s'".formatted(count, end),
        "x".repeat(count) + end,
        false);
  }
}
