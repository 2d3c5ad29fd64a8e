package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.RouteTest;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The types that only PostgreSQL has: one line each, and all of them in one table. */
@Tag("slow")
class PostgresOwnTypesTest extends RouteTest {
  static final List<List<String>> CASES =
      """
      money                      | -92233720368547758.08 ¦ 92233720368547758.07 ¦ -0.01
      oid                        | 0 ¦ 4294967295
      time(6) with time zone     | 24:00:00-15:59:59 ¦ 23:59:59.999999+15:59:59
      interval                   | -178956970 years -8 mons -2147483648 days -2562047788:00:54.775807 ¦ 1 mon -1 day +00:00:00.000001 ¦ 25:00
      interval day to second(3)  | 3 04:05:06.789
      inet                       | 10.0.0.1 ¦ ffff:ffff:ffff:ffff:ffff:ffff:ffff:fffe/127 ¦ ::ffff:1.2.3.4
      cidr                       | 10.1.0.0/16 ¦ ::/0
      macaddr                    | 08:00:2b:01:02:03
      macaddr8                   | 08:00:2b:01:02:03:04:05
      bit(3)                     | 000 ¦ 101
      bit varying(5)             |  ¦ 00001
      int4range                  | empty ¦ [-2147483648,2147483647) ¦ (,)
      int8range                  | [-9223372036854775808,9223372036854775807)
      numrange                   | (1.50,Infinity]
      daterange                  | [4713-01-01 BC,infinity)
      tsrange                    | ["4713-01-01 00:00:00.000001 BC","4712-01-01 00:00:00.000001 BC"]
      tstzrange                  | ["4713-01-01 00:00:00.000001+01 BC","294276-12-31 23:59:59.999999+00"]
      int4multirange             | {} ¦ {[1,3),[5,)}
      int8multirange             | {[1,3)}
      nummultirange              | {[1.0,3.00]}
      datemultirange             | {[2024-01-02,2024-03-04)}
      tsmultirange               | {[2024-01-02 03:04,)}
      tstzmultirange             | {[2024-01-02 03:04+05,)}
      point                      | (0.30000000000000004,-1.7976931348623157e308) ¦ (NaN,-0)
      line                       | {-1.7976931348623157e308,-1.7976931348623157e308,-1.7976931348623157e308}
      lseg                       | [(-2.2250738585072014e-308,-2.2250738585072014e-308),(-1.7976931348623157e308,-1.7976931348623157e308)]
      box                        | (0.1,0.2),(-1,-1)
      circle                     | <(0.1,0.2),0.30000000000000004>
      path                       | [(0,0),(0.1,1)] ¦ ((0,0),(1,1))
      polygon                    | ((0,0),(1,1),(0.1,0))
      tsvector                   | 'a b':1A,2 'it''s' '\\\\' ¦
      tsquery                    | 'a':*B & !('b' <2> 'c')
      jsonpath                   | strict $.a[*] ? (@ like_regex "\\\\d")
      name                       | 語語語語語語語語語語語語語語語語語語語語語 ¦
      "char"                     | x ¦ \\377 ¦
      xid                        | 4294967295
      xid8                       | 18446744073709551615
      cid                        | 4294967295
      tid                        | (4294967295,65535)
      pg_lsn                     | FFFFFFFF/FFFFFFFF
      pg_snapshot                | 10:20:10,14
      txid_snapshot              | 10:20:
      int2vector                 | 1 -2
      oidvector                  | 1 2
      refcursor                  | c
      integer[]                  | {} ¦ [-2:-1][3:3]={{1},{NULL}}
      text[]                     | {"",NULL,"NULL","a,b","\\\\","\\"",🙂}
      character varying(3)[]     | {"a ",b}
      numeric(5,2)[]             | {1.50,NaN}
      double precision[]         | {0.30000000000000004,-0,5e-324}
      bytea[]                    | {"\\\\x00ff"}
      timestamp(3) with time zone[] | {"1215-06-15 09:00+02",infinity}
      jsonb[]                    | {"{\\"a\\": 1.50}"}
      box[]                      | {(1,1),(0,0);(2,2),(0,0)}
      """
          .lines()
          .map(line -> Splitter.onPattern("[|¦]").trimResults().splitToList(line))
          .toList();

  @TempDir Path folder;

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @Test
  void everyBuiltInTypeIsInTheTable() {
    List<String> names =
        source()
            .database()
            .column(
                """
                SELECT format_type(oid, NULL) FROM pg_type t
                WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype IN ('b', 'r', 'm')
                  AND NOT EXISTS (SELECT FROM pg_type e WHERE e.typarray = t.oid)""");

    assertThat(names)
        .hasSizeGreaterThan(70)
        .allMatch(name -> PostgresTypes.TABLE.named(name).isPresent());
  }

  @Test
  void keepTheirTypeAndValueWhateverTheRolesSettings() {
    fill(it);
    String settings =
        "?options=-cIntervalStyle=sql_standard%20-cbytea_output=escape%20-carray_nulls=off";
    it.sourceLogin = it.sourceLogin.withUrl(it.sourceLogin.url() + settings);
    it.targetLogin = it.targetLogin.withUrl(it.targetLogin.url() + settings);

    it.run("name: t").assertSucceeded();

    String rows = "SELECT t::text FROM %s t";
    assertThat(it.targetQuery(rows.formatted(it.inTarget("t"))))
        .hasSize(3)
        .containsExactlyInAnyOrderElementsOf(it.targetQuery(rows.formatted(it.inSource("t"))));
    assertThat(declarations(it.inTarget("t")))
        .isEqualTo(CASES.stream().map(line -> line.get(0)).toList());
  }

  @Test
  void becomeTextThatPostgresReadsAsTheSameValue() {
    Scenario across = new Scenario(source(), SqlServer.SERVER, folder);
    fill(across);

    assertThat(across.run("name: t").assertSucceeded().out())
        .contains(
            "column c5 (inet into nvarchar(50)): the values arrive as their exact text", "lo_get");

    List<List<String>> arrived =
        across.target.database().query("SELECT * FROM " + across.inTarget("t"));
    assertThat(arrived)
        .anySatisfy(
            row ->
                assertThat(row)
                    .contains("10.0.0.1", "000", "(0.30000000000000004,-1.7976931348623157e+308)"));
    across.sourceTable(
        "back",
        columns(),
        arrived.stream()
            .map(
                row ->
                    row.stream()
                        .map(text -> text == null ? "NULL" : source().literal(text))
                        .collect(joining(", ")))
            .toList());
    String rows = "SELECT t::text FROM %s t";
    assertThat(it.targetQuery(rows.formatted(across.inSource("back"))))
        .containsExactlyInAnyOrderElementsOf(it.targetQuery(rows.formatted(across.inSource("t"))));
  }

  @Test
  void typesThatTheTargetMayLackBecomeTextOrGoIntoTheirNamesakes() {
    it.targetTable("unrelated", "n int");
    for (String schema : List.of(it.sourceSchema, it.targetSchema)) {
      source()
          .database()
          .execute(
              "CREATE TYPE " + schema + ".pair AS (a int, b text)",
              "CREATE TYPE " + schema + ".mood AS ENUM ('ok', 'so so')");
    }
    String columns = "p %1$s.pair, m %1$s.mood[]";
    it.sourceTable(
        "t",
        columns.formatted(it.sourceSchema),
        "'(,)', '{so so}'",
        "NULL, NULL",
        "'(1,\"\")', '{}'");
    it.sourceTable("u", "r regclass", "'pg_class'");
    it.targetTable("t", columns.formatted(it.targetSchema));

    it.run("name: t", "name: t, targetName: created", "name: u").assertSucceeded();

    for (String table : List.of("t", "created")) {
      assertThat(it.targetRows(table))
          .containsExactlyInAnyOrder("(,)|{\"so so\"}", "<null>|<null>", "(1,\"\")|{}");
    }
    assertThat(declarations(it.inTarget("created")))
        .containsExactly("text", it.targetSchema + ".mood[]");
    assertThat(it.targetQuery("SELECT r, pg_typeof(r) FROM " + it.inTarget("u")))
        .containsExactly("pg_class|text");
  }

  @Test
  void aColumnThatWouldParseAndRoundTheTextIsRefused() {
    it.sourceTable("t", "a numeric[], i interval, s text");
    it.targetTable("t", "a numeric(5,2)[], i interval day, s inet");

    it.run("name: t").assertFailed(Reason.TargetIncompatible, "3 problems");
  }

  @Test
  void jsonThatJsonbWouldRewriteIsForeseenAndNeverPublished() {
    it.sourceTable("t", "j json", "'{\"a\": 1, \"a\": 2}'");

    assertThat(
            it.run("name: t, columns: [{name: j, targetType: jsonb}]")
                .assertFailed(Reason.VerificationFailed)
                .out())
        .contains("column j (json into jsonb): the target rewrites");
  }

  @Test
  void areUpsertedThoughSomeHaveNoEquality() {
    String columns = "host inet PRIMARY KEY, p point, m money";
    it.sourceTable("t", columns, "'10.0.0.1', '(1,2)', 1", "'10.0.0.2', NULL, 2");
    it.targetTable("t", columns, "'10.0.0.1', '(0,0)', 0");
    it.mode = "Upsert";

    it.run("name: t").assertSucceeded();

    assertThat(it.targetQuery("SELECT host, p, m::numeric FROM " + it.inTarget("t")))
        .containsExactlyInAnyOrder("10.0.0.1|(1,2)|1.00", "10.0.0.2|<null>|2.00");
  }

  @Test
  void noneIsTakenForAKeyThatItCannotBeComparedAs() {
    it.sourceTable(
        "t", "m money PRIMARY KEY, p point, n int", "1, '(1,2)', 1", "2, NULL, 2", "3, NULL, 3");

    it.run("name: t, partitioning: {count: 2}").assertSucceeded();

    assertThat(it.targetRows("t")).hasSize(3);
  }

  private List<String> declarations(String table) {
    return it.targetQuery(
        "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attnum > 0 AND attrelid = '%s'::regclass ORDER BY attnum"
            .formatted(table));
  }

  private static String columns() {
    return IntStream.range(0, CASES.size())
        .mapToObj(index -> "c" + index + " " + CASES.get(index).get(0))
        .collect(joining(", "));
  }

  private void fill(Scenario scenario) {
    scenario.sourceTable(
        "t",
        columns(),
        IntStream.rangeClosed(1, 3)
            .mapToObj(
                row ->
                    CASES.stream()
                        .map(line -> row < line.size() ? source().literal(line.get(row)) : "NULL")
                        .collect(joining(", ")))
            .toList());
  }
}
