package io.tableferry.worker.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.SourceContract;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.contract.TypeColumn;
import io.tableferry.worker.engine.postgres.Postgres;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** SQL Server into PostgreSQL, whose own text shows what was read. */
class SqlServerSourceTest extends SourceContract {
  @Override
  protected TestServer source() {
    return SqlServer.SERVER;
  }

  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @Test
  void arrivesAs() {
    List<TypeColumn> columns =
        TypeColumn.create(
            it,
            "t",
            """
            bit               | 1                                      | true
            tinyint           | 255                                    | 255
            bigint            | -9223372036854775808                   | -9223372036854775808
            decimal(38,38)    | -.00000000000000000000000000000000000001 | -0.00000000000000000000000000000000000001
            money             | -922337203685477.5807                  | -922337203685477.5807
            smallmoney        | 214748.3647                            | 214748.3647
            real              | 0.1                                    | 0.1
            float             | 1.7976931348623157e308                 | 1.7976931348623157e+308
            varchar(4)        | '€é'                                   | €é
            varchar(4)        | CHAR(129)                              | \u0081
            varchar(7) COLLATE Latin1_General_100_CI_AS_SC_UTF8 | N'語🙂' | 語🙂
            varchar(4) COLLATE Japanese_CI_AS | N'東京'                | 東京
            nvarchar(4)       | NCHAR(65279) + NCHAR(65533)            | \ufeff\ufffd
            text              | '€'                                    | €
            ntext             | N'🙂'                                  | 🙂
            xml               | N'<a b="1">語</a>'                     | <a b="1">語</a>
            image             | 0x00FF                                 | \\x00ff
            uniqueidentifier  | '00112233-4455-6677-8899-AABBCCDDEEFF' | 00112233-4455-6677-8899-aabbccddeeff
            date              | '0001-01-01'                           | 0001-01-01
            date              | '1582-10-09'                           | 1582-10-09
            time              | '23:59:59.999999'                      | 23:59:59.999999
            smalldatetime     | '2079-06-06T23:59:00'                  | 2079-06-06 23:59:00
            datetime          | '2022-02-28T23:59:59.997'              | 2022-02-28 23:59:59.997
            datetime2         | '1215-06-15 09:00:00.000001'           | 1215-06-15 09:00:00.000001
            """,
            1);
    it.run("name: '*'").assertSucceeded();
    for (TypeColumn column : columns) {
      column.assertOnlyValue(it, "v::text", column.fields().get(2));
    }
  }

  @ParameterizedTest(name = "{0} {1}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      nvarchar(9)    | N'ab' + NCHAR(0) + N'cd'       | U+0000
      nvarchar(9)    | N'ab' + NCHAR(55357)           | broken Unicode
      datetime2      | '2021-07-04 10:11:12.1234567'  | more than 6 fractional digits
      datetimeoffset | '2021-07-04 10:11:12 +02:00'   | offset
      """)
  void isRefusedRatherThanChanged(String type, String literal, String complaint) {
    it.sourceTable("t", "v " + type, literal);
    it.run("name: t").assertFailed(Reason.ValueDoesNotFit, "column v", complaint);
    assertThat(it.targetTables()).doesNotContain("t");
  }

  @Test
  void boundsOnADatetimeIncludeTheValuesThatReadTheSame() {
    it.sourceTable(
        "t",
        "v datetime",
        Stream.of("003", "007", "010", "013", "017")
            .map(ms -> "'2022-02-28T08:00:00." + ms + "'")
            .toList());
    it.run(
            "name: t, partitioning: {column: v, count: 1, inRangeOnly: true, lowerBound: '2022-02-28 08:00:00.007', upperBound: '2022-02-28 08:00:00.013'}")
        .assertSucceeded();
    assertThat(it.targetRows("t")).hasSize(3);
  }

  @Test
  void computedColumnsAndRowversionsArriveAsValues() {
    it.sourceTable("t", "w int, area AS w * 2 PERSISTED, rv rowversion");
    source().database().execute("INSERT INTO " + it.inSource("t") + " (w) VALUES (3)");
    it.run("name: t").assertSucceeded();
    assertThat(it.targetQuery("SELECT w, area, length(rv) FROM " + it.inTarget("t")))
        .containsExactly("3|6|8");
  }

  @Test
  void aConditionMayQuoteParentheses() {
    it.sourceTable("t", "[a)]]] nvarchar(4)", "N')'''", "N'x'");
    it.run("name: t, where: " + Scenario.yaml("([a)]]] = N')''') /* ) */ -- (")).assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly(")'");
  }

  @Test
  void aConditionThatFailsOnARowDoesNotQuoteIt() {
    it.sourceTable("t", "s nvarchar(20)", "N'confidential'");
    Outcome outcome = it.run("name: t, where: 's = 1'");
    assertThat(outcome.exitCode()).isEqualTo(3);
    assertThat(outcome.toString()).doesNotContain("confidential");
  }

  @Test
  void refusesATableWithRowSecurity() {
    it.sourceTable("t", "n int", "1");
    source()
        .database()
        .execute(
            SqlServerTargetTest.rowSecurity(it.inSource("t"), it.inSource("f"), it.inSource("p")));
    it.run("name: t").assertFailed(Reason.PermissionDenied, ".t:", "row security");
  }
}
