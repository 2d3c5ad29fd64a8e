package io.tableferry.worker.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.engine.postgres.PostgresDeclarations;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.support.tsql.TSqlDeclarations;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a user may write as a targetType, and what each engine is then told. */
class DeclarationsTest {
  private static final TSqlDeclarations.Collations COLLATIONS =
      new TSqlDeclarations.Collations() {
        @Override
        public String ofDatabase() {
          return "Usual";
        }

        @Override
        public boolean exists(String name) {
          return name.equals("Other");
        }
      };

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          INTEGER                         | integer                        | int
          int8                            | bigint                         |
          Dec ( 9 , 2 )                   | numeric(9,2)                   | decimal(9,2)
          numeric                         | numeric                        | numeric(18,0)
          numeric(39)                     | numeric(39,0)                  |
          numeric(5,-2)                   | numeric(5,-2)                  |
          numeric(5,6)                    | numeric(5,6)                   |
          numeric(max)                    |                                |
          float                           | double precision               | float
          float(24)                       | real                           | real
          float(54)                       |                                |
          money                           | money                          | money
          char                            | character(1)                   | char(1) COLLATE Usual
          char(max)                       |                                |
          character  VARYING(007)         | character varying(7)           | varchar(7) COLLATE Usual
          varchar(0)                      |                                |
          varchar(8001)                   | character varying(8001)        |
          varchar(9,1)                    |                                |
          varchar(MAX) collate Other      |                                | varchar(max) COLLATE Other
          varchar(9) COLLATE Missing      |                                |
          int COLLATE Other               |                                |
          national char varying(4000)     |                                | nvarchar(4000)
          nvarchar(4001)                  |                                |
          varbinary(max)                  |                                | varbinary(max)
          bit                             | bit(1)                         | bit
          time                            | time without time zone         | time(7)
          time(7)                         |                                | time(7)
          timestamp                       | timestamp without time zone    |
          timestamp (3) WITH TIME ZONE    | timestamp(3) with time zone    |
          timestamptz(0)[][]              | timestamp(0) with time zone[]  |
          interval day to second(3)       | interval day to second(3)      |
          interval day(3)                 |                                |
          "char"                          | "char"                         |
          vector(3)                       |                                | vector(3)
          vector                          |                                |
          regclass                        |                                |
          sql_variant                     |                                |
          serial                          |                                |
          int NOT NULL                    |                                |
          int; SELECT 1                   |                                |
          int /* */                       |                                |
          varchar(9) DEFAULT ''           |                                |
          varchar(99999999999)            |                                |
          ınt                             |                                |
          """)
  void isSpeltAfreshOrRefused(String typed, String postgres, String sqlServer) {
    assertThat(PostgresDeclarations.parse("c", typed, true, () -> 2).map(Column::declaration))
        .isEqualTo(Optional.ofNullable(postgres));
    assertThat(TSqlDeclarations.parse("c", typed, true, COLLATIONS).map(Column::declaration))
        .isEqualTo(Optional.ofNullable(sqlServer));
  }
}
