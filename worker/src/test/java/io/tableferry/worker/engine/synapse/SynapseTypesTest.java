package io.tableferry.worker.engine.synapse;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TypeColumn;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One line a type, with its extremes. The servers turn the values into text, not the worker. */
class SynapseTypesTest {
  @TempDir Path folder;

  @Test
  void survivesFromSqlServer() {
    Scenario it = new Scenario(SqlServer.SERVER, Pool.SERVER, folder);
    it.targetOptions = ", method: CopyInto";
    List<TypeColumn> columns =
        TypeColumn.create(
            it,
            "t",
            """
            bit               | v                             | 0; 1
            tinyint           | v                             | 0; 127; 128; 255
            smallint          | v                             | -32768; 32767
            int               | v                             | -2147483648; 2147483647
            bigint            | v                             | -9223372036854775808; 9223372036854775807
            decimal(2,0)      | v                             | -99; 99; 0
            decimal(7,2)      | v                             | -99999.99; 99999.99; 1.28; -1.29
            decimal(38,0)     | v                             | -99999999999999999999999999999999999999; 99999999999999999999999999999999999999
            decimal(38,38)    | v                             | 0.00000000000000000000000000000000000001; -0.5
            money             | v                             | -922337203685477.5808; 922337203685477.5807
            smallmoney        | v                             | -214748.3648; 214748.3647
            real              | v                             | 0.1; 1.18e-38; -3.4e38
            float             | v                             | 0.1; 2.23e-308; -1.79e308
            char(3)           | v                             | ''; 'é'
            nvarchar(12)      | v                             | N''; N' '; N'NULL'; N'a' + NCHAR(13) + NCHAR(10) + N'"x",'; N'a' + NCHAR(0); N'語🙂'
            varchar(8000)     | v                             | REPLICATE('é', 8000)
            nvarchar(max)     | v                             | N''; REPLICATE(CAST(N'x' AS nvarchar(max)), 500000)
            xml               | CAST(v AS nvarchar(max))      | N'<a b="1">é</a>'
            ntext             | CAST(v AS nvarchar(max))      | N'語'
            binary(2)         | v                             | 0x0000; 0xFF00
            varbinary(max)    | v                             | 0x; 0x00; 0x00FF
            image             | CAST(v AS varbinary(max))     | 0x00FF
            uniqueidentifier  | CAST(v AS nvarchar(40))       | 'F0010203-0405-0607-0809-0A0B0C0D0E0F'
            date              | CAST(v AS nvarchar(40))       | '0001-01-01'; '1215-06-15'; '1582-10-09'; '9999-12-31'
            time(7)           | CAST(v AS nvarchar(40))       | '00:00'; '00:00:00.5'; '23:59:59.9999999'
            smalldatetime     | CONVERT(nvarchar(40), v, 121) | '1900-01-01T00:00:00'; '2079-06-06T23:59:00'
            datetime          | CONVERT(nvarchar(40), v, 121) | '1753-01-01T00:00:00.003'; '2022-02-28T08:00:00.007'; '9999-12-31T23:59:59.997'
            datetime2(7)      | CAST(v AS nvarchar(40))       | '0001-01-01'; '1969-12-31 23:59:59.9999999'; '2023-03-26 02:30'; '9999-12-31 23:59:59.9999999'
            datetimeoffset(7) | CAST(v AS nvarchar(40))       | '1582-10-09 00:00 -05:00'; '2024-01-01 00:00:00.1234567 +14:00'; '9999-12-31 23:59:59.9999999 +00:00'
            """,
            2);

    it.run("name: '*'").assertSucceeded();

    for (TypeColumn column : columns) {
      String query = column.in("SELECT " + column.fields().get(1) + " FROM ");
      assertThat(it.target.database().column(query + it.inTarget(column.table())))
          .as(column.type())
          .containsExactlyInAnyOrderElementsOf(
              it.source.database().column(query + it.inSource(column.table())));
    }
  }

  @Test
  void survivesFromPostgres() {
    Scenario it = new Scenario(Postgres.SERVER, Pool.SERVER, folder);
    List<TypeColumn> columns =
        TypeColumn.create(
            it,
            "t",
            """
            numeric     | -12.5                         | -12.500000000000000000
            jsonb       | '{"a": [1]}'                  | {"a": [1]}
            uuid        | 'f0010203-0405-0607-0809-0a0b0c0d0e0f' | F0010203-0405-0607-0809-0A0B0C0D0E0F
            timestamptz | '1215-06-15 09:00:00.000001+02' | 1215-06-15 07:00:00.000001 +00:00
            """,
            1);

    it.run("name: '*'").assertSucceeded();

    for (TypeColumn column : columns) {
      column.assertOnlyValue(it, "CAST(v AS nvarchar(50))", column.fields().get(2));
    }
  }

  @ParameterizedTest(name = "{0} {1}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      float8    | 'NaN'                                | NaN
      date      | '0044-03-15 BC'                      | outside
      timestamp | 'infinity'                           | outside
      time      | '24:00'                              | 24:00
      text      | repeat('x', 500000)                  | 1,000,000 bytes
      text      | repeat('語', 340000)                 | 1,000,000 bytes
      bytea     | decode(repeat('00', 1000000), 'hex') | 1,000,000 bytes
      """)
  void isRefusedByName(String type, String value, String complaint) {
    Scenario it = new Scenario(Postgres.SERVER, Pool.SERVER, folder);
    it.sourceTable("t", "n int, v " + type, "1, " + value);
    it.targetOptions = ", method: CopyInto";

    it.run("name: t").assertFailed(Reason.ValueDoesNotFit, ".t", "column v", complaint);

    assertThat(it.targetTables()).isEmpty();
  }
}
