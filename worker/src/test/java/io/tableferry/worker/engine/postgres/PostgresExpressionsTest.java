package io.tableferry.worker.engine.postgres;

import static io.tableferry.worker.expression.SqlLanguage.DB2;
import static io.tableferry.worker.expression.SqlLanguage.POSTGRESQL;
import static io.tableferry.worker.expression.SqlLanguage.TSQL;
import static io.tableferry.worker.expression.Translators.text;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.expression.ExpressionTranslator;
import io.tableferry.worker.expression.RandomConditions;
import io.tableferry.worker.expression.Translators;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Has the real server print expressions, and then parse and evaluate their translations. */
@Tag("slow")
class PostgresExpressionsTest {
  private static final Database DATABASE = PostgresServer.shared().newDatabase();

  private static final String COLUMNS =
      "s smallint; i int; d numeric(6,2); v varchar(8); c char(4); f boolean; t date";
  private static final String MORE_COLUMNS =
      "; x text; j jsonb; a text[]; n int[]; at timestamptz; ts timestamp; r float8; b bytea"
          + "; ip inet; during tsrange; zone text; escape int; value int; u uuid; w tsvector";

  private static final String CHECKS =
      """
      v IN ('a', 'b') AND i NOT IN (1, -2) AND c IN ('x', 'y') AND d IN (1.5, -2)
      x ~* '^[a-z0-9._%+-]+@\\w+\\.[a-z]{2,}$' AND x !~ '\\s' AND x ~ ANY (ARRAY['a', 'b'])
      x LIKE 'a!%' ESCAPE '!' OR x NOT ILIKE '%b' OR x SIMILAR TO '(a|b)+' OR x ^@ 'a'
      x <> 'it''s \\ -- /* ; $$ "' || E'\\n\\'' AND x > 'é😀' COLLATE "C"
      CASE WHEN f THEN 1 WHEN NOT f THEN -i ELSE NULL END > CASE s WHEN 1 THEN 2 END
      coalesce(nullif(i, 0), greatest(s, 1), least(1, 2)) BETWEEN SYMMETRIC 1 AND 9
      j ? 'a' AND j ?| ARRAY['a'] AND j @> '{"a": 1}' AND j -> 'a' ->> 0 = j #>> '{a,b}' AND j @? '$.a'
      jsonb_typeof(j) = 'object' AND (j ->> 'n')::int > 0 AND j['a'] IS NOT NULL AND j - 'a' <> '{}'
      a <@ ARRAY['a', 'b'] AND cardinality(a) > 0 AND n[1] > 0 AND n[1:2] && '{1}' AND 0 < ALL (n)
      a <> ARRAY[]::text[] AND (string_to_array(x, ','))[i + 1] = 'a' AND n = ARRAY[[1], [2]]
      ts + interval '1 day 2 hours' > t AND ts - ts < '1'::interval day AND ts::time(0) < '12:00'
      ts::timestamp(3) = date_trunc('day', ts) AND at > '2020-01-01 00:00+02' AT TIME ZONE 'UTC'
      extract(year FROM t) > 1900 AND date_part('dow', t) < 6 AND t + make_interval(days => i) > t
      to_tsvector('english', coalesce(x, '')) || setweight(w, 'A') @@ to_tsquery('simple', 'a')
      substring(x FROM 1 FOR 2) = trim(BOTH ' ' FROM v) AND trim(x) = trim(LEADING FROM x)
      position('@' IN x) > 1 AND overlay(x PLACING 'a' FROM 1) = left(x, 1) AND substring(x, 1) <> ''
      (t, t + 1) OVERLAPS (t, t) AND NOT isempty(during) AND during && tsrange(ts, ts, '[]')
      (i IS NULL) <> (s IS NOT NULL) AND i IS DISTINCT FROM s AND f IS NOT TRUE AND f IS NOT UNKNOWN
      i & 3 | 4 # 1 << 2 = ~s AND i ^ 2 > @ r AND -(-i) % 2 = 0 AND r < 1e20 AND r <> 'NaN'
      num_nonnulls(i, s) = 1 AND num_nulls(VARIADIC n) = 0 AND round(d / 3, 1) >= 0.10
      octet_length(b) = 16 AND b <> '\\x00' AND ip << '10.0.0.0/8' AND i::bit(3) = B'101'
      zone = lower(zone) AND escape > value AND u <> '00000000-0000-0000-0000-000000000000'
      x IS NFC NORMALIZED AND normalize(x, NFKD) = x AND x::varchar(3) = c AND x::"char" = 'a'
      """;

  private static final String DEFAULTS =
      """
      at now()
      at CURRENT_TIMESTAMP(3)
      ts (now() AT TIME ZONE 'utc')
      ts LOCALTIMESTAMP + interval '30 days'
      t 'now'::text::date
      x CURRENT_USER
      x md5(random()::text)
      u gen_random_uuid()
      a '{}'
      j jsonb_build_object('a', true)
      i -1
      d 4.99
      v NULL::varchar(2)
      """;

  @Test
  void theServerPrintsATranslationAsItPrintedTheOriginal() {
    String columns = COLUMNS + MORE_COLUMNS;
    RandomConditions random = new RandomConditions(1, POSTGRESQL);
    List<String> checks =
        Stream.concat(CHECKS.lines(), Stream.generate(() -> random.condition(3)).limit(100))
            .toList();
    List<String> printed = printed("original", columns, checks);
    ExpressionTranslator translator = Translators.of(POSTGRESQL, POSTGRESQL, columns.split(";"));
    List<String> translated =
        printed.stream().map(translator::check).map(Translators::text).toList();
    assertThat(printed.stream().filter(sql -> text(translator.check(sql)).startsWith("! ")))
        .isEmpty();
    // The server itself prints some expressions differently once it has read its own text.
    assertThat(printed("translated", columns, translated))
        .isEqualTo(printed("restored", columns, printed));

    for (String line : DEFAULTS.lines().toList()) {
      String[] column = line.split(" ", 2);
      String original = printedDefault(column[0], column[1]);
      String sql = text(translator.defaultOf(column[0], original));
      assertThat(sql).doesNotStartWith("! ");
      assertThat(printedDefault(column[0], sql)).isEqualTo(original);
    }
  }

  @Test
  void aUsersOverloadIsNotTakenForTheBuiltIn() {
    DATABASE.execute(
        "CREATE FUNCTION lower(int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT 1'",
        "CREATE FUNCTION same(int, text) RETURNS boolean LANGUAGE sql IMMUTABLE AS 'SELECT true'",
        "CREATE OPERATOR = (FUNCTION = same, LEFTARG = int, RIGHTARG = text)");
    List<String> printed =
        printed("overloads", "i int; x text", List.of("lower(i) > 0", "i = x", "lower(x) = x"));
    ExpressionTranslator translator = Translators.of(POSTGRESQL, POSTGRESQL, "i int", "x text");
    assertThat(printed.stream().map(translator::check).map(Translators::text))
        .containsExactly(
            "! it uses a function or an operator that is not built in",
            "! it uses a function or an operator that is not built in",
            "lower(\"x\") = \"x\"");
  }

  /** Columns of other types make the translator follow its rules for another engine. */
  @Test
  void aConditionOnRetypedColumnsGivesTheSameResultForEveryRow() {
    RandomConditions random = new RandomConditions(2, POSTGRESQL);
    List<String> printed =
        printed("narrow", COLUMNS, Stream.generate(() -> random.condition(2)).limit(200).toList());
    ExpressionTranslator translator =
        Translators.of(
            POSTGRESQL,
            POSTGRESQL,
            "s smallint => int",
            "i int",
            "d numeric(6,2) => numeric(9,3)",
            "v varchar(8) => text",
            "c char(4) => char(6)",
            "f boolean",
            "t date");
    DATABASE.execute(
        "CREATE TABLE source (id serial, " + COLUMNS.replace(';', ',') + ")",
        Stream.generate(() -> "(" + random.row() + ")")
            .limit(100)
            .collect(joining(", ", "INSERT INTO source (s, i, d, v, c, f, t) VALUES ", "")),
        "CREATE TABLE target AS SELECT id, s::int, i, d::numeric(9,3), v::text, c::char(6), f, t FROM source");
    List<String> originals = new ArrayList<>();
    List<String> translations = new ArrayList<>();
    for (String condition : printed) {
      String sql = text(translator.check(condition));
      if (!sql.startsWith("! ")) {
        originals.add(condition);
        translations.add(sql);
      }
    }
    assertThat(translations).hasSizeGreaterThan(120);
    assertThat(results("target", translations)).isEqualTo(results("source", originals));
  }

  @Test
  void textIsComparedAsItsSourceComparesIt() {
    DATABASE.execute(
        "CREATE TABLE texts (id serial, v varchar(8))",
        "INSERT INTO texts (v) VALUES ('a'), ('A'), ('a '), (' a'), (' '), (''), ('😀'), (NULL)");
    ExpressionTranslator loose = Translators.of(TSQL, POSTGRESQL, "v nvarchar(8)");
    ExpressionTranslator db2 = Translators.of(DB2, POSTGRESQL, "v varchar(8)");
    assertThat(
            results(
                "texts",
                Stream.of(
                        loose.check("([v]=N'a' OR [v]=N'b ')"),
                        loose.check("([v]<>'')"),
                        loose.check("(len([v])>(0))"),
                        loose.check("(len([v])=(2))"),
                        loose.check("([v] like 'A%')"),
                        db2.check("\"v\" IN ('a', 'b')"),
                        db2.check("LENGTH(\"v\") > 0"))
                    .map(Translators::text)
                    .toList()))
        .containsExactly(
            "1110000-", "1111001-", "1111001-", "0001001-", "1110000-", "1010000-", "1111101-");
  }

  /** For each condition, a digit for each row, or a dash for NULL. */
  private static List<String> results(String table, List<String> conditions) {
    return DATABASE
        .query(
            conditions.stream()
                .map("string_agg(coalesce((%s)::int::text, '-'), '' ORDER BY id)"::formatted)
                .collect(joining(", ", "SELECT ", " FROM " + table)))
        .get(0);
  }

  private static List<String> printed(String table, String columns, List<String> checks) {
    DATABASE.execute(
        IntStream.range(0, checks.size())
            .mapToObj(i -> "CONSTRAINT c%03d CHECK (%s)".formatted(i, checks.get(i)))
            .collect(
                joining(
                    ", ", "CREATE TABLE " + table + " (" + columns.replace(';', ',') + ", ", ")")));
    return DATABASE.column(
        "SELECT %s FROM pg_constraint WHERE conrelid = '%s'::regclass ORDER BY conname"
            .formatted(PostgresExpressions.text("conbin", "conrelid"), table));
  }

  private static String printedDefault(String column, String sql) {
    DATABASE.execute("ALTER TABLE original ALTER " + column + " SET DEFAULT (" + sql + ")");
    return DATABASE
        .column(
            """
            SELECT %s FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
            WHERE adrelid = 'original'::regclass AND attname = '%s'"""
                .formatted(PostgresExpressions.text("adbin", "adrelid"), column))
        .get(0);
  }
}
