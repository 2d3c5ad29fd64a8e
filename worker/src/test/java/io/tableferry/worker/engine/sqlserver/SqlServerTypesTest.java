package io.tableferry.worker.engine.sqlserver;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.RouteTest;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.contract.TypeColumn;
import java.util.List;
import java.util.TimeZone;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * One line a type, with its extremes. The server's own text says whether the copy equals the
 * source.
 */
@Tag("slow")
class SqlServerTypesTest extends RouteTest {
  private static final String AS_TEXT = "CONVERT(nvarchar(40), v, 121)";

  @Override
  protected TestServer source() {
    return SqlServer.SERVER;
  }

  @Override
  protected TestServer target() {
    return SqlServer.SERVER;
  }

  @Test
  void numbersAndGuidsSurvive() {
    assertSurvive(
        "v",
        """
        bit              | 0; 1
        tinyint          | 0; 255
        smallint         | -32768; 32767
        int              | -2147483648; 2147483647
        bigint           | -9223372036854775808; 9223372036854775807
        decimal(38,0)    | -99999999999999999999999999999999999999; 0; 4294967296
        numeric(38,38)   | .99999999999999999999999999999999999999; -.00000000000000000000000000000000000001; 0
        decimal(2,2)     | 0; -0.05
        money            | -922337203685477.5808; 922337203685477.5807; -0.0001; 0
        smallmoney       | -214748.3648; 214748.3647; -0.0001
        real             | -3.4028234e38; 1.18e-38; 0.1
        float            | -1.7976931348623157e308; 2.23e-308; 0.1
        uniqueidentifier | '00112233-4455-6677-8899-AABBCCDDEEFF'; '00000000-0000-0000-0000-000000000000'
        """);
  }

  @Test
  void textAndBytesSurvive() {
    assertSurvive(
        "DATALENGTH(v), HASHBYTES('SHA2_256', CAST(v AS varbinary(max)))",
        """
        char(4)        | ''; 'é'; ' € '
        varchar(8000)  | ''; ' '; 'NULL'; '\\N'; CHAR(129); REPLICATE('é', 8000)
        varchar(max)   | ''; REPLICATE(CAST('€' AS varchar(max)), 65537)
        varchar(12) COLLATE Latin1_General_100_CI_AS_SC_UTF8  | N'語語語語'; N'🙂'
        varchar(max) COLLATE Latin1_General_100_CI_AS_SC_UTF8 | N'語🙂'
        char(5) COLLATE Japanese_CI_AS | N'東京'; N'ｱ'
        nchar(4)       | N''; N'🙂'
        nvarchar(4000) | N''; N'語語語語'; REPLICATE(N'🙂', 2000)
        nvarchar(9)    | N'ab' + NCHAR(0) + N'cd'; NCHAR(65534) + NCHAR(65535)
        nvarchar(max)  | N''; REPLICATE(CAST(N'語' AS nvarchar(max)), 4001); REPLICATE(CAST(N'x' AS nvarchar(max)), 19999999) + N'!'
        binary(3)      | 0x; 0x01
        varbinary(10)  | 0x; 0x00
        varbinary(max) | 0x; CAST(REPLICATE(CAST('x' AS varchar(max)), 8001) AS varbinary(max))
        image          | 0x; 0x00FF
        """);
  }

  @Test
  void documentsSurvive() {
    assertSurvive(
        "CAST(v AS nvarchar(max))",
        """
        text  | ''; '€ '
        ntext | N''; N'🙂'
        xml   | N'<a b="1">語</a>'; N'just text'
        """);
  }

  @Test
  void datesAndTimesSurvive() {
    assertSurvive(
        AS_TEXT,
        """
        date              | '0001-01-01'; '1215-06-15'; '1500-03-01'; '9999-12-31'
        date              | '1582-10-09'
        time(7)           | '00:00'; '10:11:12.5'; '23:59:59.9999999'
        time(0)           | '23:59:59'
        smalldatetime     | '1900-01-01T00:00:00'; '2079-06-06T23:59:00'
        datetime          | '1753-01-01T00:00:00'; '2022-02-28T08:00:00.003'; '2022-02-28T08:00:00.007'; '2022-02-28T08:00:00.453'; '9999-12-31T23:59:59.997'
        datetime2(3)      | '2023-03-26 02:30'; '1969-12-31 23:59:59.999'
        datetime2(7)      | '0001-01-01'; '1582-10-09 01:02:03.0000001'; '9999-12-31 23:59:59.9999999'
        datetimeoffset(3) | '2021-07-04 10:11:12.05 -00:30'; '2021-07-04 10:11:12 +14:00'
        datetimeoffset(0) | '1215-06-15 09:00 +02:00'; '1582-10-09 00:00 -05:00'
        datetimeoffset(7) | '0001-01-01 00:00 -14:00'; '9999-12-31 23:59:59.9999999 +14:00'
        """);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Europe/Berlin", "Pacific/Apia"})
  void theJvmsZoneChangesNothing(String zone) {
    it.sourceTable(
        "t",
        "v datetime2(3), old datetime, d date, z datetimeoffset(0)",
        Stream.of("2023-03-26T02:30:00", "2023-10-29T02:30:00", "2011-12-30T12:00:00")
            .map(time -> "'%1$s', '%1$s', '%1$s', '%1$s+01:00'".formatted(time))
            .toList());
    // In this JVM, since a process of its own would set its zone to UTC.
    TimeZone usual = TimeZone.getDefault();
    TimeZone.setDefault(TimeZone.getTimeZone(zone));
    try {
      it.run("name: t").assertSucceeded();
    } finally {
      TimeZone.setDefault(usual);
    }
    assertCopyEqualsSource(
        Stream.of("v", "old", "d", "z")
            .map(column -> "CONVERT(nvarchar(40), " + column + ", 121)")
            .collect(joining(", ")));
  }

  @Test
  void aDayThatTheDriversBinaryFormWouldShiftIsRefused() {
    it.targetLogin =
        it.targetLogin.withUrl(
            it.targetLogin.url() + ";sendTemporalDataTypesAsStringForBulkCopy=false");
    it.spec.put("verify", "Count");
    it.sourceTable("gap", "v date", "'1582-10-09'");
    it.run("name: gap").assertFailed(Reason.ValueDoesNotFit, "column v", "would shift");

    it.sourceTable("t", "v datetime2(3), t time(3)", "'1215-06-15 02:30', '10:11:12.05'");
    it.run("name: t").assertSucceeded();
    assertCopyEqualsSource(AS_TEXT + ", CONVERT(nvarchar(40), t, 121)");
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      bigint         | -9223372036854775808; 0; 9223372036854775807
      real           | 0.1; 0.2; 0.3; 0.4
      money          | -0.0001; 0; 0.0001
      smalldatetime  | '1900-01-01T00:00:00'; '1900-01-01T00:01:00'
      datetime       | '1753-01-01T00:00:00'; '9999-12-31T23:59:59.997'
      datetimeoffset | '2024-01-01 00:00 +05:00'; '2024-01-01 00:00 -05:00'; '2024-01-01 00:00:00.5 +00:00'
      """)
  void extremeKeysAreEachInOnePartition(String type, String values) {
    it.sourceTable("t", "v " + type, Splitter.on("; ").splitToList(values + "; NULL"));
    assertThat(it.run("name: t, partitioning: {count: 3}").assertSucceeded().out())
        .contains("in 3 partitions");
    assertCopyEqualsSource("v");
  }

  private void assertSurvive(String fingerprint, String typesAndValues) {
    List<TypeColumn> columns = TypeColumn.create(it, "t", typesAndValues, 1);
    it.run("name: '*'").assertSucceeded();
    for (TypeColumn column : columns) {
      String copy = it.inTarget(column.table());
      String original = it.inSource(column.table());
      String values = column.in("SELECT " + fingerprint + " FROM ");
      assertThat(it.targetQuery(values + copy))
          .as(column.type())
          .isNotEmpty()
          .containsExactlyInAnyOrderElementsOf(it.targetQuery(values + original));
      String shape =
          "SELECT user_type_id, max_length, precision, scale, collation_name FROM sys.columns WHERE object_id = OBJECT_ID('%s') AND name = '%s'";
      assertThat(it.targetQuery(shape.formatted(copy, column.name())))
          .as(column.type())
          .hasSize(1)
          .isEqualTo(it.targetQuery(shape.formatted(original, column.name())));
    }
  }

  private void assertCopyEqualsSource(String fingerprint) {
    assertThat(it.targetQuery("SELECT " + fingerprint + " FROM " + it.inTarget("t")))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(
            it.targetQuery("SELECT " + fingerprint + " FROM " + it.inSource("t")));
  }
}
