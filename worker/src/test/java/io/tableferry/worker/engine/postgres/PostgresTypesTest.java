package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.tableferry.worker.contract.RouteTest;
import io.tableferry.worker.contract.TestServer;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * One line a type, with its extremes. The server itself says whether the copy equals the source.
 */
@Tag("slow")
class PostgresTypesTest extends RouteTest {
  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      boolean          | true; false
      smallint         | -32768; 32767
      integer          | -2147483648; 2147483647
      bigint           | -9223372036854775808; 9223372036854775807
      numeric          | 0; 0.000; -0.00001; 10000; 1e131071; 1e-16383; 12345.678900; 'NaN'; 'Infinity'; '-Infinity'
      numeric(38,10)   | -9999999999999999999999999999.9999999999; 0.0000000001; 'NaN'
      numeric(5,-2)    | 1234500
      real             | '-0'; 1.4e-45; 3.4028235e38; 'NaN'; '-Infinity'
      double precision | '-0'; 4.9e-324; 1.7976931348623157e308; 0.1; 'NaN'; 'Infinity'
      character(4)     | ''; 'a'; ' 🙂 '
      text             | ''; repeat('語', 3000000)
      bytea            | ''; '\\x00ff'; decode(repeat('00', 5000000), 'hex')
      uuid             | 'f0000000-0000-0000-0000-000000000001'
      json             | '{"b": 1,  "a": 1.50, "a": 2}'
      jsonb            | '{"b": 1, "a": [1.50, null]}'; 'null'
      xml              | '<a  b="1">é</a>'; 'just text'
      date             | '4713-01-01 BC'; '1582-10-09'; '5874897-12-31'; 'infinity'; '-infinity'
      time             | '00:00'; '23:59:59.999999'; '24:00'
      timestamp(6)     | '4713-01-01 BC'; '1969-12-31 23:59:59.999999'; '2023-03-26 02:30'; '294276-12-31 23:59:59.999999'; 'infinity'; '-infinity'
      timestamptz      | '1215-06-15 09:00+02'; '2023-10-29 02:30+01'; 'infinity'
      """)
  void survives(String type, String values) {
    it.sourceTable("t", "v " + type, Splitter.on("; ").splitToList(values + "; NULL"));

    it.run("name: t").assertSucceeded();

    assertCopyEqualsSource();
  }

  @Test
  void anyNumericSurvives() {
    Random random = new Random(1);
    it.sourceTable(
        "t",
        "v numeric",
        Stream.generate(
                () ->
                    new BigDecimal(
                        new BigInteger(random.nextInt(140), random), random.nextInt(60) - 20))
            .map(value -> (random.nextBoolean() ? value : value.negate()).toPlainString())
            .limit(2000)
            .toList());

    it.run("name: t, partitioning: {count: 7, column: v, lowerBound: '-0.5', upperBound: 1000}")
        .assertSucceeded();

    assertCopyEqualsSource();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      bigint      | -9223372036854775808; 0; 9223372036854775807
      real        | 0.1; 0.2; 0.3; 0.4
      float8      | 1; 2; 'NaN'
      numeric     | 1; 1e40
      date        | '-infinity'; '0044-03-15 BC'; '2000-01-01'; 'infinity'
      timestamptz | '2024-01-01 00:00+05'; '2024-01-01 00:00-05'; '2024-01-01 00:00:00.5Z'
      """)
  void extremeKeysAreEachInOnePartition(String type, String values) {
    it.sourceTable("t", "v " + type, Splitter.on("; ").splitToList(values + "; NULL"));

    it.run("name: t, partitioning: {count: 3}").assertSucceeded();

    assertCopyEqualsSource();
  }

  private void assertCopyEqualsSource() {
    String fingerprint = "SELECT pg_typeof(v), md5(v::text) FROM %s ORDER BY 2";
    assertThat(it.targetQuery(fingerprint.formatted(it.inTarget("t"))))
        .isNotEmpty()
        .isEqualTo(it.targetQuery(fingerprint.formatted(it.inSource("t"))));
  }
}
