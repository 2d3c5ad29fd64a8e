package io.tableferry.testkit.tds;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.microsoft.sqlserver.jdbc.SQLServerBulkCopy;
import com.microsoft.sqlserver.jdbc.SQLServerBulkCopyOptions;
import io.tableferry.testkit.Database;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The stand-in, as the real driver sees it. */
@Timeout(120)
class TdsServerTest {
  private static final Database DB = TdsServer.shared().newDatabase();
  private static final AtomicInteger TABLES = new AtomicInteger();

  @BeforeAll
  static void createTables() {
    DB.execute(
        "CREATE SCHEMA shop",
        "CREATE TABLE shop.maker (code nvarchar(4) PRIMARY KEY, born datetime, n tinyint CHECK (n <> 7))",
        "CREATE TABLE shop.item (id int IDENTITY PRIMARY KEY, maker nvarchar(4) NOT NULL REFERENCES shop.maker, w int, area AS w * h PERSISTED, h int DEFAULT 2, rv rowversion)",
        "CREATE UNIQUE INDEX by_width ON shop.item (w)",
        "CREATE VIEW shop.wide AS SELECT id, area FROM shop.item WHERE w > 3",
        "INSERT INTO shop.maker (code) VALUES ('a'), ('B'), ('c')",
        "INSERT INTO shop.item (maker, w) VALUES ('a', 3), ('A', 5), ('b', NULL)");
  }

  private static String table(String columns) {
    String name = "t" + TABLES.incrementAndGet();
    DB.execute("CREATE TABLE " + name + " (" + columns + ")");
    return name;
  }

  private static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private static void assertFails(int number, ThrowingCallable call) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(
            SQLException.class,
            e -> assertThat(e.getErrorCode()).as(e.getMessage()).isEqualTo(number));
  }

  private static void bulkCopy(String query, String table, boolean keepNulls) throws SQLException {
    try (Connection from = DB.connect();
        Connection to = DB.connect();
        Statement statement = from.createStatement();
        SQLServerBulkCopy copy = new SQLServerBulkCopy(to)) {
      SQLServerBulkCopyOptions options = new SQLServerBulkCopyOptions();
      options.setKeepNulls(keepNulls);
      copy.setBulkCopyOptions(options);
      copy.setDestinationTableName(table);
      copy.writeToServer(statement.executeQuery(query));
    }
  }

  @Test
  void concatenationsAndCastsCutAt8000Bytes() {
    String table = table("n nvarchar(3000), b varbinary(8000), big nvarchar(max)");
    DB.execute(
        "INSERT INTO %s VALUES (REPLICATE(N'x', 3000), 0x%s, N'%s')"
            .formatted(table, "01".repeat(5000), "x".repeat(5000)));

    assertThat(
            DB.query(
                "SELECT DATALENGTH(n + n + n), DATALENGTH(CONCAT(n, n)), DATALENGTH(b + b), DATALENGTH(CAST(big AS nvarchar(4000))), DATALENGTH(n + n + big) FROM "
                    + table))
        .containsExactly(List.of("8000", "8000", "8000", "8000", "18000"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      bit               | 5                                         | 1
      tinyint           | 255                                       | 255
      smallint          | -32768                                    | -32768
      int               | -2147483648                               | -2147483648
      bigint            | -9223372036854775808                      | -9223372036854775808
      decimal(38,10)    | -9999999999999999999999999999.9999999999  | -9999999999999999999999999999.9999999999
      decimal(5,2)      | 1.005                                     | 1.01
      money             | -922337203685477.5808                     | -922337203685477.5808
      smallmoney        | 214748.3647                               | 214748.3647
      real              | 0.1                                       | 0.1
      float             | 1.7976931348623157e308                    | 1.7976931348623157E308
      char(3)           | 'é'                                       | "é  "
      varchar(5)        | N'€語'                                    | €?
      varchar(6) COLLATE Latin1_General_100_BIN2_UTF8 | N'語語'     | 語語
      varchar(max)      | ''                                        | ""
      nvarchar(4)       | N'🙂\\'''                                 | 🙂\\'
      nvarchar(max)     | N'Ω'                                      | Ω
      text              | 'old'                                     | old
      ntext             | N'Ω'                                      | Ω
      xml               | N'<a>Ω</a>'                               | <a>Ω</a>
      binary(3)         | 0x01                                      | 010000
      varbinary(max)    | 0x00FF                                    | 00FF
      image             | 0x00FF                                    | 00FF
      uniqueidentifier  | '00112233-4455-6677-8899-aabbccddeeff'    | 00112233-4455-6677-8899-AABBCCDDEEFF
      date              | '9999-12-31'                              | 9999-12-31
      smalldatetime     | '2079-06-06 23:58:30'                     | 2079-06-06 23:59:00.0
      datetime          | '1753-01-01 23:59:59.998'                 | 1753-01-01 23:59:59.997
      time              | '23:59:59.9999999'                        | 23:59:59.9999999
      datetime2         | '9999-12-31 23:59:59.9999999'             | 9999-12-31 23:59:59.9999999
      datetime2(2)      | '2020-12-31 23:59:59.995'                 | 2021-01-01 00:00:00.00
      datetimeoffset    | '2021-07-04 10:11:12.1234567 -05:30'      | 2021-07-04 10:11:12.1234567 -05:30
      """)
  void holdsAValueThroughInsertAndBulkLoad(String type, String literal, String text)
      throws SQLException {
    String first = table("id int, v " + type);
    String second = table("id int, v " + type);
    DB.execute("INSERT INTO " + first + " VALUES (1, " + literal + "), (2, NULL)");
    bulkCopy("SELECT * FROM " + first, second, true);

    assertThat(DB.column("SELECT v FROM " + first + " ORDER BY id")).containsExactly(text, null);
    assertThat(DB.column("SELECT v FROM " + second + " ORDER BY id")).containsExactly(text, null);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      SELECT CONVERT(varchar(40), CAST('1582-10-09 00:00 -05:00' AS datetimeoffset(0)), 121) | 1582-10-09 00:00:00 -05:00
      SELECT CAST(CAST(CAST('2022-02-28 08:00:00.007' AS datetime) AS datetime2) AS varchar)  | 2022-02-28 08:00:00.0066667
      SELECT code FROM shop.maker ORDER BY code DESC                                          | c,B,a
      SELECT code FROM shop.maker WHERE code IN ('A ', 'b') AND code NOT LIKE 'b%'            | a
      SELECT TOP (2) w FROM shop.item ORDER BY w                                              | null,3
      SELECT area FROM shop.wide                                                              | 10
      SELECT COUNT_BIG(*) FROM shop.item i JOIN shop.maker m ON m.code = i.maker GROUP BY m.code ORDER BY m.code | 2,1
      SELECT code FROM shop.maker m WHERE NOT EXISTS (SELECT 1 FROM shop.item WHERE maker = m.code) | c
      SELECT MAX(v) FROM (SELECT value AS v, NTILE(2) OVER (ORDER BY value) AS n FROM GENERATE_SERIES(1, 6)) s GROUP BY n ORDER BY 1 | 3,6
      SELECT w FROM shop.item EXCEPT SELECT w FROM shop.item WHERE w IS NULL OR w BETWEEN 4 AND 6 | 3
      SELECT name FROM sys.columns WHERE object_id = OBJECT_ID('[shop].[item]') AND is_computed = 1 | area
      SELECT CAST(SERVERPROPERTY('EngineEdition') AS int)                                     | 5
      """)
  void answers(String query, String values) {
    assertThat(DB.column(query).stream().map(String::valueOf).collect(joining(",")))
        .isEqualTo(values);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      102  | MERGE shop.maker USING shop.item ON 1 = 1
      102  | DELETE FROM shop.item OUTPUT deleted.id
      102  | SELECT SOUNDEX(code) FROM shop.maker
      207  | SELECT nothing FROM shop.maker
      208  | SELECT * FROM shop.nothing
      242  | INSERT INTO shop.maker (code, born) VALUES ('d', '1752-12-31')
      245  | INSERT INTO shop.maker (code, n) VALUES ('d', 'x')
      271  | INSERT INTO shop.item (maker, area) VALUES ('a', 1)
      515  | INSERT INTO shop.item (w) VALUES (9)
      544  | INSERT INTO shop.item (id, maker) VALUES (9, 'a')
      547  | INSERT INTO shop.item (maker, w) VALUES ('z', 9)
      547  | UPDATE shop.maker SET n = 7
      1919 | CREATE TABLE long_key (k nvarchar(max) PRIMARY KEY)
      2601 | INSERT INTO shop.item (maker) VALUES ('a')
      2627 | INSERT INTO shop.maker (code) VALUES ('A ')
      2628 | INSERT INTO shop.maker (code) VALUES (N'🙂🙂x')
      2714 | CREATE TABLE SHOP.MAKER (n int)
      2717 | CREATE TABLE too_long (s nvarchar(4001))
      2760 | CREATE TABLE nowhere.t (n int)
      3726 | DROP TABLE shop.maker
      4712 | TRUNCATE TABLE shop.maker
      8115 | UPDATE shop.maker SET n = 256
      """)
  void refuses(int number, String sql) throws SQLException {
    try (Connection connection = DB.connect()) {
      assertFails(number, () -> execute(connection, sql));
    }
    assertThat(DB.number("SELECT COUNT(*) FROM shop.item")).isEqualTo(3);
  }

  @Test
  void checksPasswordAndDatabase() {
    assertFails(18456, () -> DB.withLogin(DB.username(), "wrong").connect());
    assertFails(
        4060, () -> DB.withUrl(DB.url() + ";databaseName=none;connectRetryCount=0").connect());
  }

  @Test
  void carriesAnyUtf16ThroughPreparedStatements() throws SQLException {
    String table = table("id int, s nvarchar(max)");
    List<String> texts =
        List.of("a\0b", "\ud800 alone", "\udbfc\udc00", "\\N\t\r\n\\.", "x".repeat(70_000));
    try (Connection connection = DB.connect();
        PreparedStatement insert =
            connection.prepareStatement("INSERT INTO " + table + " VALUES (?, ?)");
        PreparedStatement select =
            connection.prepareStatement("SELECT s FROM " + table + " WHERE id = ?")) {
      for (int i = 0; i < texts.size(); i++) {
        insert.setInt(1, i);
        insert.setString(2, texts.get(i));
        insert.addBatch();
      }
      assertThat(insert.executeBatch()).containsExactly(1, 1, 1, 1, 1);
      for (int i = 0; i < texts.size(); i++) {
        select.setInt(1, i);
        try (ResultSet row = select.executeQuery()) {
          assertThat(row.next()).isTrue();
          assertThat(
                  ByteBuffer.wrap(row.getBytes(1))
                      .order(ByteOrder.LITTLE_ENDIAN)
                      .asCharBuffer()
                      .toString())
              .isEqualTo(texts.get(i));
        }
      }
    }
  }

  @Test
  void sortsGuidsByTheirLastGroupFirst() {
    String table = table("g uniqueidentifier");
    String low = "F0000000-0000-0000-0000-000000000001";
    String high = "10000000-0000-0000-0000-000000000002";
    DB.execute("INSERT INTO " + table + " VALUES ('" + high + "'), ('" + low + "')");
    assertThat(DB.column("SELECT g FROM " + table + " ORDER BY g")).containsExactly(low, high);
  }

  @Test
  void anErrorUndoesItsStatementAndRollbackTheRest() throws SQLException {
    String table = table("n int PRIMARY KEY");
    try (Connection connection = DB.connect()) {
      connection.setAutoCommit(false);
      execute(connection, "INSERT INTO " + table + " VALUES (1)");
      assertFails(2627, () -> execute(connection, "INSERT INTO " + table + " VALUES (2), (1)"));
      connection.commit();
      execute(connection, "INSERT INTO " + table + " VALUES (3)");
      execute(connection, "EXEC sp_rename '" + table + "', 'renamed', 'OBJECT'");
      connection.rollback();
    }
    assertThat(DB.column("SELECT n FROM " + table)).containsExactly("1");
  }

  @Test
  void attentionStopsAWaitAndKillFreesTheLock() throws SQLException {
    String table = table("n int PRIMARY KEY");
    try (Connection holder = DB.withUrl(DB.url() + ";applicationName=holder").connect();
        Connection waiter = DB.connect();
        Statement statement = waiter.createStatement()) {
      holder.setAutoCommit(false);
      execute(holder, "INSERT INTO " + table + " VALUES (1)");
      statement.setQueryTimeout(1);
      assertThatThrownBy(() -> statement.execute("INSERT INTO " + table + " VALUES (1)"))
          .hasMessageContaining("timed out");

      execute(
          waiter,
          "KILL "
              + DB.number(
                  "SELECT session_id FROM sys.dm_exec_sessions WHERE program_name = 'holder'"));
      execute(waiter, "INSERT INTO " + table + " VALUES (1)");
      assertThatThrownBy(holder::commit).isInstanceOf(SQLException.class);
    }
    assertThat(DB.number("SELECT COUNT(*) FROM " + table)).isEqualTo(1);
  }

  @Test
  void bulkLoadStreamsAndTurnsNullsIntoDefaultsUnlessToldOtherwise() throws SQLException {
    String table = table("n int, s nvarchar(max) DEFAULT 'default'");
    bulkCopy(
        "SELECT value, CASE WHEN value > 1 THEN CONCAT('row ', value) END FROM GENERATE_SERIES(1, 100000)",
        table,
        false);
    assertThat(DB.query("SELECT COUNT(*), MIN(s) FROM " + table))
        .containsExactly(List.of("100000", "default"));
  }

  @Test
  void aFailedBulkLoadLeavesNothing() {
    String table = table("n int NOT NULL");
    assertFails(
        515,
        () -> bulkCopy("SELECT NULLIF(value, 9) FROM GENERATE_SERIES(1, 200000)", table, true));
    assertThat(DB.number("SELECT COUNT(*) FROM " + table)).isZero();
  }
}
