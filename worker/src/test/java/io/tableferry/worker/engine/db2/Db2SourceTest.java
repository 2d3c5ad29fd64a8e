package io.tableferry.worker.engine.db2;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.SourceContract;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class Db2SourceTest extends SourceContract {
  @Override
  protected TestServer source() {
    return Db2.SERVER;
  }

  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @Override
  protected Set<Capability> disclaimed() {
    return Set.of(Capability.SNAPSHOTS);
  }

  @ParameterizedTest(name = "{0} {1}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      BOOLEAN        | TRUE                               | boolean                        | true
      SMALLINT       | -32768                             | smallint                       | -32768
      INTEGER        | 2147483647                         | integer                        | 2147483647
      BIGINT         | -9223372036854775807               | bigint                         | -9223372036854775807
      DECIMAL(31,5)  | -99999999999999999999999999.99999  | numeric                        | -99999999999999999999999999.99999
      DECFLOAT(34)   | 1.5E+20                            | numeric                        | 150000000000000000000
      DECFLOAT(34)   | CAST('NaN' AS DECFLOAT)            | numeric                        | NaN
      DECFLOAT(16)   | CAST('-Infinity' AS DECFLOAT)      | numeric                        | -Infinity
      REAL           | 0.1                                | real                           | 0.1
      DOUBLE         | 1.7976931348623157E308             | double precision               | 1.7976931348623157e+308
      CHAR(5)        | 'ab'                               | character                      | ab
      VARCHAR(20)    | 'lot-α 東京 🙂'                    | character varying              | lot-α 東京 🙂
      CLOB           | 'Łódź'                             | text                           | Łódź
      VARBINARY(4)   | CAST(X'00ff' AS VARBINARY(4))      | bytea                          | \\x00ff
      BLOB           | CAST(X'' AS BLOB)                  | bytea                          | \\x
      DATE           | '0001-01-01'                       | date                           | 0001-01-01
      DATE           | '1582-10-09'                       | date                           | 1582-10-09
      TIME           | '23:59:59'                         | time without time zone         | 23:59:59
      TIMESTAMP      | '2023-03-26 02:30:00.000001'       | timestamp without time zone    | 2023-03-26 02:30:00.000001
      TIMESTAMP(9)   | '9999-12-31 23:59:59.999999'       | timestamp without time zone    | 9999-12-31 23:59:59.999999
      """)
  void arrives(String type, String value, String targetType, String expected) {
    it.sourceTable("t", "V " + type, value, "NULL");

    it.run("name: t").assertSucceeded();

    assertThat(it.targetQuery("SELECT pg_typeof(\"V\"), \"V\"::text FROM " + it.inTarget("t")))
        .containsExactlyInAnyOrder(targetType + "|" + expected, targetType + "|<null>");
  }

  @Test
  void nanosecondsAreRefusedByATargetThatKeepsMicroseconds() {
    it.sourceTable("t", "V TIMESTAMP(9)", "'2024-01-01 00:00:00.000000001'");

    it.run("name: t").assertFailed(Reason.ValueDoesNotFit, "column V", "6 fractional digits");
  }

  @Test
  void aTimestampWithTimeZoneKeepsItsOffsetAsText() {
    assumeTrue(Db2.SERVER.isStandIn(), "of the real ones, only Db2 for z/OS has the type");
    it.sourceTable("t", "V TIMESTAMP(6) WITH TIME ZONE", "'2010-02-09 14:00:00.5-05:00'", "NULL");

    it.run("name: t, columns: [{name: V, targetType: text}]").assertSucceeded();

    assertThat(it.targetRows("t"))
        .containsExactlyInAnyOrder("2010-02-09T14:00:00.5-05:00", "<null>");
  }

  @Test
  void aTableWithRowPermissionsIsRefused() {
    assumeTrue(Db2.SERVER.isStandIn(), "a real catalog cannot be written");
    it.sourceTable("t", "N int", "1");
    source()
        .database()
        .execute(
            "INSERT INTO SYSCAT.TABLES (TABSCHEMA, TABNAME, CONTROL) VALUES ('%s', 't', 'R')"
                .formatted(it.sourceSchema));

    it.run("name: t").assertFailed(Reason.PermissionDenied, "row permissions or column masks");
  }

  @Test
  void anUnderscoreInANameMatchesOnlyItself() {
    it.sourceTable("a_b", "N int", "1");
    it.sourceTable("axb", "OTHER int", "2");

    it.run("name: a_b").assertSucceeded();

    assertThat(it.targetRows("a_b")).containsExactly("1");
  }

  @Test
  void theRealDriverReportsAnUnreachableHostInOneLine() throws IOException {
    try (ServerSocket closed = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      it.sourceLogin =
          it.sourceLogin.withUrl("jdbc:db2://127.0.0.1:" + closed.getLocalPort() + "/ERP");
    }

    it.run("name: t")
        .assertFailed(Reason.ConnectionFailed, "connection from", "127.0.0.1", "-4499");
  }

  @Test
  void theRealDriverRefusesAMalformedUrlAtOnce() {
    it.sourceLogin = it.sourceLogin.withUrl("jdbc:db2://127.0.0.1:1/ERP:sslConnection=true");

    it.run("name: t").assertFailed(Reason.InvalidSpec, "Invalid database URL syntax");
  }
}
