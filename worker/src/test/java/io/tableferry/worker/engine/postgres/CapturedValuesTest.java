package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.tableferry.worker.spi.TypeMapping;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A captured value is the very one that a copy reads, for every type. */
@Tag("slow")
class CapturedValuesTest {
  private static final String SHARED =
      """
      boolean          | true ¦ false
      smallint         | -32768 ¦ 32767
      integer          | -2147483648 ¦ 2147483647
      bigint           | -9223372036854775808 ¦ 9223372036854775807
      numeric          | NaN ¦ Infinity ¦ -Infinity ¦ 1e131071 ¦ -1e-16383 ¦ 0.000 ¦ 10000.10
      numeric(38,10)   | -9999999999999999999999999999.9999999999 ¦ 0 ¦ NaN
      numeric(3,-2)    | 99900 ¦ 0
      real             | -0 ¦ 1e-45 ¦ 3.4028235e38 ¦ NaN ¦ -Infinity ¦ 7.038531e-26 ¦ 0.1
      float8           | -0 ¦ 5e-324 ¦ -1.7976931348623157e308 ¦ NaN ¦ Infinity ¦ 2e23 ¦ 0.30000000000000004
      char(4)          | a ¦ 🙂 ¦
      bpchar           | a
      varchar(3)       | 語語語 ¦
      text             | u ¦ unchanged ¦ ¦ NULL ¦ \\N ¦ 'a' "b" \uFFFD\uFEFF
      json             | { "a" : 1.50, "a":"\\u0000" } ¦ null
      jsonb            | { "b" : 1.50, "a":[] } ¦ null
      xml              | <?xml version="1.0" encoding="LATIN1" standalone="yes"?><a>é</a> ¦ <?xml version="1.0"?><a/> ¦ text ¦
      bytea            | \\x00ff5c ¦ \\x ¦ u
      uuid             | ffffffff-0000-4000-8000-0123456789ab
      date             | 4713-01-01 BC ¦ 0001-12-31 BC ¦ 0001-02-29 BC ¦ 1582-10-10 ¦ 5874897-12-31 ¦ infinity ¦ -infinity
      time             | 00:00 ¦ 24:00 ¦ 23:59:59.999999 ¦ 01:02:03.04
      timestamp        | 4713-01-01 00:00:00.000001 BC ¦ 294276-12-31 23:59:59.999999 ¦ 1969-12-31 23:59:59.5 ¦ infinity ¦ -infinity
      timestamptz      | 4713-01-01 00:00:00.1+15 BC ¦ 294276-12-31 23:59:59.999999+00 ¦ 1850-06-01 12:00 Europe/Amsterdam ¦ infinity ¦ -infinity
      regclass         | pg_class ¦ t
      aclitem          | ferry=r/ferry
      mood             | it's, "ok" ¦
      feeling          | it's, "ok"
      mood[]           | {"",NULL}
      cents            | -1234567.89
      stamp            | 2024-02-29 01:02:03.456+05
      pair             | (,) ¦ (1,"a ""b"" c")
      """;

  @Test
  void everyTypeIsCapturedAsItIsRead() {
    List<List<String>> cases = new ArrayList<>(PostgresOwnTypesTest.CASES);
    SHARED
        .lines()
        .forEach(line -> cases.add(Splitter.onPattern("[|¦]").trimResults().splitToList(line)));
    try (CaptureRig rig =
        new CaptureRig(
            "CREATE TYPE mood AS ENUM ('it''s, \"ok\"', '')",
            "CREATE DOMAIN feeling AS mood; CREATE TYPE nothing AS ENUM ()",
            "CREATE DOMAIN cents AS money",
            "CREATE DOMAIN stamp AS timestamptz(3)",
            "CREATE TYPE pair AS (n int, s text)",
            // Neither the copy nor the capture may go by these.
            """
            DO $$ BEGIN EXECUTE format('ALTER DATABASE %1$I SET DateStyle = German; ALTER DATABASE %1$I SET bytea_output = escape;
              ALTER DATABASE %1$I SET IntervalStyle = iso_8601; ALTER DATABASE %1$I SET TimeZone = ''Asia/Kolkata'';
              ALTER DATABASE %1$I SET extra_float_digits = -5', current_database()); END $$""",
            "CREATE TABLE t (id int PRIMARY KEY)",
            IntStream.range(0, cases.size())
                .mapToObj(
                    index ->
                        "ADD c%d %s DEFAULT %s"
                            .formatted(
                                index, cases.get(index).get(0), literal(cases.get(index), 1)))
                .collect(joining(", ", "ALTER TABLE t ", "")))) {
      rig.prepare("t");
      // The last row is all NULL, in columns that have defaults.
      for (int row = 1; row <= 8; row++) {
        int place = row;
        rig.database.execute(
            cases.stream()
                .map(values -> literal(values, place))
                .collect(joining(", ", "INSERT INTO t VALUES (" + row + ", ", ")")));
      }
      rig.open();

      List<String> captured = rig.drain();
      assertThat(captured).hasSize(8).containsExactlyInAnyOrderElementsOf(rig.read("t"));
      assertThat(captured.get(7)).matches("t >8(\\|∅)+");
      assertThat(PostgresTypes.TABLE.mappings())
          .filteredOn(mapping -> mapping.travelsAs() != null)
          .extracting(TypeMapping::name)
          .isSubsetOf(
              rig.database.column(
                  "SELECT format_type(atttypid, NULL) FROM pg_attribute WHERE attrelid = 't'::regclass"));
    }
  }

  private static String literal(List<String> values, int place) {
    return place < values.size() ? "'" + values.get(place).replace("'", "''") + "'" : "NULL";
  }
}
