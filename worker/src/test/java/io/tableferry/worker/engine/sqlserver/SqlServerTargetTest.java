package io.tableferry.worker.engine.sqlserver;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.TargetContract;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.contract.TypeColumn;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** PostgreSQL into SQL Server. */
class SqlServerTargetTest extends TargetContract {
  @Override
  protected TestServer target() {
    return SqlServer.SERVER;
  }

  static String[] rowSecurity(String table, String function, String policy) {
    return new String[] {
      "CREATE FUNCTION "
          + function
          + " (@n int) RETURNS TABLE WITH SCHEMABINDING AS RETURN SELECT 1 AS ok WHERE @n > 1",
      "CREATE SECURITY POLICY " + policy + " ADD FILTER PREDICATE " + function + "(n) ON " + table
    };
  }

  @Test
  void valuesArriveEqualInACreatedTable() {
    assertArriveEqual(
        TypeColumn.create(
            it,
            "t",
            """
            boolean       | true                          | 1
            numeric       | 1e19 + 1e-18                  | 10000000000000000000.000000000000000001
            numeric(5,-2) | 1234500                       | 1234500
            numeric(2,5)  | 0.00012                       | 0.00012
            float8        | -1.7976931348623157e308       | -1.7976931348623157e308
            character(2)  | '🙂🙂'                          | N'🙂🙂'
            varchar(2001) | '語'                           | N'語'
            json          | '{"b": 1,  "a": 2}'           | N'{"b": 1,  "a": 2}'
            xml           | '<a  b="1"></a>'              | N'<a  b="1"></a>'
            bytea         | '\\x00ff'                     | 0x00FF
            uuid          | 'f0000000-0000-0000-0000-000000000001' | 'F0000000-0000-0000-0000-000000000001'
            date          | '1582-10-09'                  | '1582-10-09'
            time          | '10:11:12.05'                 | '10:11:12.05'
            timestamp     | '1215-06-15 09:00:00.000001'  | '1215-06-15 09:00:00.000001'
            timestamptz   | '2023-10-29 02:30+01'         | '2023-10-29 01:30:00 +00:00'
            """,
            1));
  }

  /** The last field is the type of the target's column. */
  @Test
  void valuesArriveEqualInAnExistingTable() {
    List<TypeColumn> columns =
        TypeColumn.create(
            it,
            "t",
            """
            int       | 255                       | 255                       | tinyint
            numeric   | -214748.3648              | -214748.3648              | smallmoney
            text      | '€é'                      | '€é'                      | varchar(2)
            text      | '🙂'                       | N'🙂'                      | varchar(max) COLLATE Latin1_General_100_CI_AS_SC_UTF8
            timestamp | '2022-02-28 23:59:59.997' | '2022-02-28T23:59:59.997' | datetime
            timestamp | '2079-06-06 23:59'        | '2079-06-06T23:59:00'     | smalldatetime
            """,
            1);
    columns.stream()
        .collect(
            groupingBy(
                TypeColumn::table,
                mapping(column -> column.name() + " " + column.fields().get(3), joining(", "))))
        .forEach(it::targetTable);
    assertArriveEqual(columns);
  }

  /** The server itself compares each value with the literal in the third field. */
  private void assertArriveEqual(List<TypeColumn> columns) {
    it.run("name: '*'").assertSucceeded();
    for (TypeColumn column : columns) {
      String query = column.in("SELECT COUNT(*), COUNT(v) FROM %s WHERE v IS NULL OR v = %s");
      assertThat(
              it.targetQuery(query.formatted(it.inTarget(column.table()), column.fields().get(2))))
          .as("%s", column.fields())
          .containsExactly(column.sourceRows(it) + "|1");
    }
  }

  @ParameterizedTest(name = "{0} {1} into {2}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      int         | -1                        | tinyint        | outside 0 to 255
      numeric     | 'NaN'                     | decimal(9,2)   | NaN
      numeric     | 214748.3648               | smallmoney     | outside
      numeric     | 0.00001                   | money          | digits
      float8      | '-Infinity'               | float          | infinite
      float8      | 4.9e-324                  | float          | near to zero
      text        | '🙂🙂'                    | nvarchar(3)    | longer than 3
      text        | 'Łódź'                    | varchar(max)   | code page
      text        | '語語'                    | varchar(5) COLLATE Latin1_General_100_CI_AS_SC_UTF8 | longer than 5 bytes
      bytea       | '\\x01'                   | binary(2)      | exactly 2
      date        | '0044-03-15 BC'           | date           | outside
      time        | '24:00'                   | time           | 24:00
      timestamp   | 'infinity'                | datetime2      | outside
      timestamp   | '2020-01-01 00:00:00.5'   | datetime2(0)   | fractional
      timestamp   | '2020-01-01 00:00:00.001' | datetime       | 0, 3 or 7
      timestamp   | '1752-12-31'              | datetime       | outside 1753
      timestamp   | '2020-01-01 00:00:30'     | smalldatetime  | whole minute
      timestamptz | '10000-01-01 00:00Z'      | datetimeoffset | outside
      """)
  void isRefusedRatherThanChanged(String from, String value, String into, String complaint) {
    it.sourceTable("t", "v " + from, value);
    it.targetTable("t", "v " + into);
    it.run("name: t").assertFailed(Reason.ValueDoesNotFit, "column v", complaint);
    assertThat(it.targetRows("t")).isEmpty();
  }

  @Test
  void identityValuesAreKeptAndTheNextComesAfterThem() {
    it.sourceTable("acct", "id int, s text(1)", "4, 'a'", "5, 'b'", "900, 'c'");
    it.targetTable("acct", "id int IDENTITY PRIMARY KEY, s text(1)");
    it.run("name: acct").assertSucceeded();
    target().database().execute("INSERT INTO " + it.inTarget("acct") + " (s) VALUES ('d')");
    assertThat(it.targetRows("acct")).containsExactlyInAnyOrder("4|a", "5|b", "900|c", "901|d");
  }

  @Test
  void theServerFillsWhatTheSourceLacksAndNullsStayNull() {
    it.sourceTable("tile", "w int, h int", "3, 5", "4, NULL");
    it.targetTable(
        "tile", "id int IDENTITY, w int, area AS w * h PERSISTED, h int DEFAULT 1, rv rowversion");
    it.run("name: tile").assertSucceeded();
    assertThat(it.targetQuery("SELECT w, h, area FROM " + it.inTarget("tile")))
        .containsExactlyInAnyOrder("3|5|15", "4|<null>|<null>");
  }

  @Test
  void aDuplicateKeyKeepsTheOldRowsAndIsNotQuoted() {
    it.sourceTable("t", "k text(20)", "'confidential'", "'CONFIDENTIAL'");
    it.targetTable("t", "k text(20) PRIMARY KEY", "'old'");
    it.mode = "Replace";
    Outcome outcome = it.run("name: t").assertFailed(Reason.ValueDoesNotFit, "unique key", "2627");
    assertThat(outcome.toString()).doesNotContainIgnoringCase("confidential");
    assertThat(it.targetRows("t")).containsExactly("old");
  }

  @Test
  void refusesRowSecurity() {
    it.sourceTable("t", "n int", "1");
    it.targetTable("t", "n int");
    target().database().execute(rowSecurity(it.inTarget("t"), it.inTarget("f"), it.inTarget("p")));
    it.run("name: t").assertFailed(Reason.TargetIncompatible, "row security");
  }

  @Test
  void refusesSystemVersioning() {
    it.sourceTable("t", "n int", "1");
    target().createSchema(it.targetSchema);
    target()
        .database()
        .execute(
            """
        CREATE TABLE %s (n int PRIMARY KEY, since datetime2 GENERATED ALWAYS AS ROW START NOT NULL,
          until datetime2 GENERATED ALWAYS AS ROW END NOT NULL, PERIOD FOR SYSTEM_TIME (since, until))
        WITH (SYSTEM_VERSIONING = ON)"""
                .formatted(it.inTarget("t")));
    it.run("name: t").assertFailed(Reason.TargetIncompatible, "system-versioned");
  }

  @Test
  void refusesToWriteAComputedColumn() {
    it.sourceTable("t", "w int, area int", "1, 2");
    it.targetTable("t", "w int, area AS w * 2");
    it.run("name: t").assertFailed(Reason.TargetIncompatible, "area", "is computed");
  }

  @Test
  void refusesNamesThatTheServerWouldConfuse() {
    it.sourceTable("#t", "\"n\" int, \"N\" int");
    it.sourceTable("u", "n int");
    it.sourceTable("U", "n int");
    it.sourceTable("long", "n int");
    it.run("name: '*'", "name: long, targetName: " + "🙂".repeat(65))
        .assertFailed(
            Reason.InvalidSpec, "both", "temporary", "columns n and N", "longer than 128");
    assertThat(it.targetTables()).isEmpty();
  }
}
