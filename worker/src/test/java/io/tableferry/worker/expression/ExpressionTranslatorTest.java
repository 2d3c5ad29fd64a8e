package io.tableferry.worker.expression;

import static io.tableferry.worker.expression.SqlLanguage.DB2;
import static io.tableferry.worker.expression.SqlLanguage.POSTGRESQL;
import static io.tableferry.worker.expression.SqlLanguage.TSQL;
import static io.tableferry.worker.expression.Translators.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.api.Loss;
import io.tableferry.worker.model.ColumnMapping.Pair;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ExpressionTranslatorTest {
  private static final String[] SQL_SERVER =
      ("i int; s smallint; y tinyint; m money; d decimal(9,2); big decimal(30,10); r real; f bit"
              + "; v nvarchar(20); c nchar(1); a varchar(5) COLLATE Turkish_CI_AS; day date; dt datetime"
              + "; d2 datetime2(6); at datetimeoffset(6); u uniqueidentifier; b varbinary(4); x nvarchar(max)")
          .split(";");
  private static final String[] POSTGRES =
      ("i int; s smallint; n numeric; d numeric(9,2); f boolean; v varchar(20); c char(2); x text"
              + "; day date; ts timestamp; at timestamptz; u uuid; j jsonb; b bytea")
          .split(";");
  private static final String[] DB2_COLUMNS =
      "I int; S smallint; D numeric(9,2); V varchar(20); C char(2); DAY date; TS timestamp; T time(0)"
          .split(";");

  @Test
  void sqlServerToSqlServer() {
    expect(
        Translators.of(TSQL, TSQL, SQL_SERVER),
        """
        check ([v] like '[A-Z][0-9]%' escape '!' AND NOT [i]&(4)=(-1)) → [v] LIKE '[A-Z][0-9]%' ESCAPE '!' AND NOT [i] & (4) = (- 1)
        check (isjson([x])<>(0) OR [m]>=($0.0000) OR [b]=0x0A) → isjson([x]) <> (0) OR [m] >= ($0.0000) OR [b] = 0x0A
        check ([day]<=dateadd(year,(-18),getdate())) → [day] <= dateadd(year, (- 18), getdate())
        check ([dbo].[valid]([i])=(1)) → ! it calls the function [dbo].[valid]
        check ([v]=N'a' COLLATE Latin1_General_BIN) → ! it needs the collation Latin1_General_BIN
        check ([gone]>(0)) → ! it needs the column gone
        filter ([i] IS NOT NULL AND ([s] IN ((1), (2)))) → [i] IS NOT NULL AND ([s] IN ((1), (2)))
        dt (dateadd(day,(30),getutcdate())) → dateadd(day, (30), getutcdate())
        at (sysdatetimeoffset() AT TIME ZONE 'UTC') → sysdatetimeoffset() AT TIME ZONE 'UTC'
        v ('é') → N'é'
        check ([a]='é' OR [a]='e') → [a] = N'é' OR [a] = 'e'
        check (NOT [a] like '%[^ -ÿ]%') → ! text in the database's code page
        b (CONVERT([varbinary](4),'é')) → ! text in the database's code page
        i (NEXT VALUE FOR [dbo].[s]) → ! it has syntax
        =v (isnull(N'SO'+CONVERT([nvarchar](23),[i],(0)),N'it''s')) → isnull(N'SO' + convert(nvarchar(23), [i], (0)), N'it''s')
        =f (case when [day] IS NULL then CAST(0 AS bit) end) → CASE WHEN [day] IS NULL THEN CAST(0 AS bit) END
        """);
  }

  @Test
  void sqlServerToPostgres() {
    expect(
        Translators.of(TSQL, POSTGRESQL, SQL_SERVER),
        """
        check ([i]>=(0) AND [m]<(1.5) OR [f]=(1)) → ("i" >= 0 AND "m" < 1.5) OR "f" = TRUE
        check (upper([c])='F' OR [c]='m') → UPPER("c" COLLATE "C") = 'F' OR UPPER("c" COLLATE "C") = 'M'
        check ([v]='1') → RTRIM("v") = '1'
        check ([a]='i') → ! a comparison in the collation Turkish_CI_AS
        check ([v]>'a') → ! the order of text
        check ([v]<>[x]) → ! a comparison of two texts
        check ([v] like '[0-9]%') → ! this LIKE pattern
        check ([v] like '%a b%') → UPPER("v" COLLATE "C") LIKE '%A B%'
        check ([v] like '%a %') → ! LIKE on text with trailing spaces
        check ([v]=(1)) → ! an implicit conversion
        check ([i]/(2)>(1)) → ("i" / 2) > 1
        check ([i]* -[i]/(2)>(1)) → ! a sign without parentheses
        check (CONVERT([varchar](20),[v])='e') → ! a cast to a code page
        check ([i]/[s]>(1)) → ! a division by what can be zero
        check ([d]/(3)>(1)) → ! a division of decimals
        check ([y]+[y]<(9)) → ! an overflow
        check ([m]*[m]>(1)) → ! a product of two amounts of money
        check ([big]*[d]>(1)) → ! arithmetic with so many digits
        check ([r]>(0.5)) → "r" > 0.5
        check ([r]>(0.1)) → ! a comparison of floating-point numbers
        check ([dt]>='19300102' AND [day]<[dt]) → "dt" >= '1930-01-02T00:00:00' AND "day" < "dt"
        check ([dt]>='1930-01-02') → ! a date that depends on the session's language
        check ([dt]<[d2]) → ! a comparison of two types of time
        check ([u]>'00000000-0000-0000-0000-000000000001') → ! the order of UUIDs
        filter ([f]=(0) AND [b] IS NULL) → "f" = FALSE AND "b" IS NULL
        f (CONVERT([bit],(1))) → TRUE
        i ('7') → 7
        i ((1.5)) → ! the conversion
        b (0x00FF) → '\\x00FF'
        dt (getdate()) → LOCALTIMESTAMP
        d2 (sysutcdatetime()) → CURRENT_TIMESTAMP AT TIME ZONE 'UTC'
        d2 (CONVERT([date],getdate())) → CURRENT_DATE
        day (getutcdate()) → CAST(CURRENT_TIMESTAMP AT TIME ZONE 'UTC' AS date)
        at (sysutcdatetime()) → CURRENT_TIMESTAMP
        at (getdate()) → ! the time in a column of this type
        u (newsequentialid()) → gen_random_uuid()
        x (newid()) → UPPER(CAST(gen_random_uuid() AS text))
        v (suser_sname()) → ! it calls the function suser_sname
        =m (isnull([s]*[m],(0.00))) → COALESCE(("s" * "m"), 0.00)
        =i (isnull([i],(0.5))) → ! ISNULL of two types
        =x (concat([v],N' ',[x])) → ((COALESCE("v", '') || ' ') || COALESCE("x", ''))
        =x ([c]+[v]) → ! the padding of a char column
        """);
  }

  @Test
  void postgresToSqlServer() {
    expect(
        Translators.of(POSTGRESQL, TSQL, POSTGRES),
        """
        check ((v)::text = ANY ((ARRAY['A'::character varying, 'B'::character varying])::text[])) → ([v] + N'.') COLLATE Latin1_General_100_BIN2 IN (N'A.', N'B.')
        check (c <> 'x'::bpchar) → [c] COLLATE Latin1_General_100_BIN2 <> N'x'
        check (length(x) > 0) → DATALENGTH([x]) > 0
        check (f OR (n > (0)::numeric)) → [f] = 1 OR [n] > 0
        check ((n * d) > 1.5) → ! arithmetic with so many digits
        check (((i)::numeric * (2)::numeric) > d) → (CAST([i] AS decimal(10, 0)) * 2) > [d]
        check (at > '2020-01-01 00:00:00+00'::timestamp with time zone) → [at] > '2020-01-01T00:00:00Z'
        check (at > day) → ! a comparison of two types of time
        check (x ~ 'a'::text) → ! the operator ~
        filter ((NOT f) AND (j IS NULL) AND (s = ANY (ARRAY[1, 2]))) → [f] = 0 AND [j] IS NULL AND [s] IN (1, 2)
        filter ((i > 0) OR f) → ! SQL Server cannot filter
        filter (x = 'a'::text) → ! SQL Server cannot filter
        plainFilter (x = ANY (ARRAY['a'::text, 'it''s'::text])) → [x] IN (N'a', N'it''s')
        plainFilter (lower(x) = 'a'::text) → ! SQL Server cannot filter
        key lower(x) → ! it is carried only between like engines
        i '-1'::integer → -1
        j '{}'::jsonb → N'{}'
        x 'now'::text → N'now'
        b '\\x00ff'::bytea → 0x00ff
        at now() → SYSDATETIMEOFFSET()
        ts now() → SYSDATETIME()
        ts LOCALTIMESTAMP(0) → CAST(SYSDATETIME() AS datetime2(0))
        ts timezone('utc'::text, now()) → SYSUTCDATETIME()
        at (now() AT TIME ZONE 'utc'::text) → ! the time in a column of this type
        day ('now'::text)::date → CAST(SYSDATETIME() AS date)
        day 'infinity'::date → ! this date or time
        u public.uuid_generate_v4() → NEWID()
        =d (d * 1.175) → CAST(([d] * 1.175) AS decimal(9,2))
        =i (d * 1.175) → ! the conversion
        =f (i > 0) → CAST(CASE WHEN [i] > 0 THEN 1 WHEN NOT ([i] > 0) THEN 0 END AS bit)
        =v ((v)::text || 'a'::text) → ! the conversion
        """);
  }

  @Test
  void db2ToBoth() {
    expect(
        Translators.of(DB2, POSTGRESQL, DB2_COLUMNS),
        """
        check s + s between 1 and 9 -- two digits → (CAST("S" AS int) + "S") >= 1 AND (CAST("S" AS int) + "S") <= 9
        check c in ('Y', 'N') and v != '' → "C" IN ('Y', 'N') AND RTRIM("V") <> ''
        check year(day) > 1986 or ts > '2020-01-02-03.04.05.600000' → CAST(EXTRACT(year FROM "DAY") AS int) > 1986 OR "TS" > '2020-01-02T03:04:05.6'
        check not i = 1 and s = 2 or not s in (3) and i = 4 → (NOT ("I" = 1) AND "S" = 2) OR (NOT ("S" IN (3)) AND "I" = 4)
        check i = 1 and s in (2) or i = 3 → ("I" = 1 AND "S" IN (2)) OR "I" = 3
        check not i between 1 and 2 and not v like 'a%' or i is null → (NOT ("I" >= 1 AND "I" <= 2) AND NOT ("V" LIKE 'a%')) OR "I" IS NULL
        check -i - 1 + i / 2 * 3 - 4 > 0 → ((((-("I")) - 1) + (("I" / 2) * 3)) - 4) > 0
        check isnull(i, 0) > 0 → ! it calls the function isnull
        check length(v) < 9 → ! a length in bytes
        check day + 1 day > ts → ! it has syntax
        TS CURRENT TIMESTAMP → LOCALTIMESTAMP
        T '12.30.00' → '12:30:00'
        V USER → ! USER
        =D AS (CAST(D * 1.175 AS DECIMAL(9, 2))) → ! a cast that rounds
        =D AS (D * I) → ("D" * "I")
        """);
    expect(
        Translators.of(DB2, TSQL, DB2_COLUMNS),
        """
        check V LIKE '%a' OR C = 'Y ' → ([V] + N'.') COLLATE Latin1_General_100_BIN2 LIKE N'%a.' OR [C] COLLATE Latin1_General_100_BIN2 = N'Y'
        DAY CURRENT DATE → CAST(SYSDATETIME() AS date)
        D 0. → 0
        C 'Y' → N'Y '
        check UPPER(C) LIKE '%Y' → ! LIKE on text with trailing spaces
        """);
  }

  @Test
  void onlyHarmlessBuiltInsPass() {
    expect(
        Translators.of(POSTGRESQL, POSTGRESQL, POSTGRES),
        """
        x pg_read_file('a'::text) → ! it calls the function pg_read_file
        x set_config('role'::text, 'a'::text, false) → ! it calls the function set_config
        x public.lower(x) → ! it calls the function public.lower
        x "LOWER"(x) → ! it calls the function "LOWER"
        i nextval('s'::regclass) → ! it calls the function nextval
        x ('a'::regclass)::text → ! it needs the type regclass
        x (SELECT 1) → ! it has syntax
        x (i FROM x) → ! it uses the operator FROM
        x 'a'); DROP TABLE t → ! it has syntax
        x 'a' 'b' → ! it has syntax
        x 'a' --b → ! it has syntax
        x E'a\\'' → ! it has syntax
        x 'a\\' → 'a\\'
        filter (day <= CURRENT_DATE) → ! it depends on CURRENT_DATE
        filter (day <= ('now'::text)::date) → ! it depends on the clock
        x () → ! it has syntax
        key to_tsvector('mine'::regconfig, x) → ! it needs a text search configuration
        """);
    ExpressionTranslator tSql = Translators.of(TSQL, TSQL, SQL_SERVER);
    assertThat(text(tSql.defaultOf("v", "('a\\\nb')"))).startsWith("! it has syntax");
    assertThat(text(tSql.check(""))).startsWith("! the source does not show");
  }

  @Test
  void namesComeFromTheTargetAndItsHooks() {
    Column mood = new Column("a\"b", ColumnType.sized(ColumnType.Kind.VARCHAR, 63), true, "mood");
    Column renamed = new Column("c]\"", mood.type(), true, "s.\"Mood\"");
    ExpressionTranslator translator =
        new ExpressionTranslator(
            POSTGRESQL, POSTGRESQL, List.of(new Pair(mood, renamed, List.of())));
    String check = "(\"a\"\"b\" = ANY ('{ok}'::mood[]))";
    assertThat(text(translator.check(check))).startsWith("! it needs the column");
    assertThat(translator.withTypes(type -> Optional.of("s.\"Mood\"")).check(check))
        .isEqualTo(
            new Translation.Carried(
                "\"c]\"\"\" = ANY('{ok}'::s.\"Mood\"[])",
                Set.of("a\"b"),
                Set.of("mood"),
                false,
                Set.of()));
    assertThat(
            text(
                translator
                    .withCollations(name -> Optional.of("s." + name))
                    .ofDomain("((VALUE COLLATE \"de-x\") > 'a'::text)")))
        .isEqualTo("(VALUE COLLATE s.\"de-x\") > 'a'::text");

    Column asText = new Column("t", ColumnType.of(ColumnType.Kind.VARCHAR), true, "text");
    assertThat(
            text(
                new ExpressionTranslator(
                        POSTGRESQL, POSTGRESQL, List.of(new Pair(mood, asText, List.of())))
                    .defaultOf(mood.name(), "'ok'::mood")))
        .isEqualTo("'ok'");
  }

  @Test
  void aFunctionThatIsReplacedIsNamed() {
    ExpressionTranslator postgres = Translators.of(POSTGRESQL, POSTGRESQL, "u uuid");
    assertThat(
            List.of(
                postgres.defaultOf("u", "uuid_generate_v4()"),
                postgres.defaultOf("u", "gen_random_uuid()"),
                Translators.of(TSQL, POSTGRESQL, "u uniqueidentifier")
                    .defaultOf("u", "(newsequentialid())")))
        .map(result -> ((Translation.Carried) result).replaced())
        .containsExactly(Set.of("uuid_generate_v4"), Set.of(), Set.of("newsequentialid"));
  }

  @Test
  void aNameInAnotherCaseIsTakenOnlyIfNoOtherColumnHasIt() {
    expect(
        Translators.of(TSQL, TSQL, "Age int", "Id int")
            .withSource(Set.of("Age", "Id", "ID"), Set.of()),
        """
        check ([age]>[Id]) → [Age] > [Id]
        check ([ID]>(0)) → ! it needs the column ID
        """);
  }

  @Test
  void textThatLosesItsCollationIsOnlyTestedForNull() {
    expect(
        Translators.of(POSTGRESQL, POSTGRESQL, "x text").withSource(Set.of(), Set.of("x")),
        """
        check (x = 'a'::text) → ! it needs the column x
        check (x IS NOT NULL) → "x" IS NOT NULL
        x 'a'::text → 'a'::text
        """);
  }

  @Test
  void aColumnThatMayLoseSomethingIsNotRead() {
    List<Pair> lossy =
        Translators.of(TSQL, POSTGRESQL, "t datetime2(7)", "i int").columns().stream()
            .map(pair -> new Pair(pair.source(), pair.target(), List.of(Loss.Round)))
            .toList();
    expect(
        new ExpressionTranslator(TSQL, POSTGRESQL, lossy),
        """
        check ([t]<'20200101') → ! it needs the column t
        check ([t] IS NULL OR [i]>(0)) → "t" IS NULL OR "i" > 0
        t (sysdatetime()) → LOCALTIMESTAMP
        """);
  }

  @Test
  void aPartitionBoundHoldsOnlyConstants() {
    ExpressionTranslator translator = Translators.of(POSTGRESQL, POSTGRESQL);
    for (String bound :
        List.of(
            "DEFAULT",
            "FOR VALUES WITH (modulus 4, remainder 0)",
            "FOR VALUES IN ('a'') TO (', NULL, 1.5)",
            "FOR VALUES FROM (MINVALUE, '-1') TO ('2020-01-01 00:00:00+00', MAXVALUE)")) {
      assertThat(text(translator.partitionBound(bound))).isEqualTo(bound);
    }
    assertThat(text(translator.partitionBound("FOR VALUES IN (f())"))).startsWith("! ");
    assertThat(text(translator.partitionBound("FOR VALUES IN (1); SELECT 1"))).startsWith("! ");
  }

  @Test
  void sizeAndNestingAreLimited() {
    ExpressionTranslator translator = Translators.of(POSTGRESQL, TSQL, "i int", "f boolean");
    assertThat(text(translator.check("(".repeat(64) + "f" + ")".repeat(64)))).isEqualTo("[f] = 1");
    assertThat(text(translator.check("(".repeat(65) + "f" + ")".repeat(65)))).contains("nested");
    assertThat(text(translator.check("f" + " OR f".repeat(490)))).endsWith("OR [f] = 1");
    assertThat(text(translator.check("f" + " OR f".repeat(6000)))).contains("chain");
    assertThat(text(translator.check("f" + " OR f".repeat(7000)))).contains("longer");
    assertThat(text(translator.check("(".repeat(60) + "f" + " = f)".repeat(60))))
        .contains("too long");
  }

  @Test
  void damagedTextIsRefusedWithoutAnException() {
    Random random = new Random(1);
    List<String> pieces =
        List.of(
            "( ) () , [ ] ' - NOT NULL CASE END IN ANY( ARRAY[ ::text ::date convert( isnull( len( 1e999"
                .split(" "));
    for (SqlLanguage from : SqlLanguage.values()) {
      RandomConditions conditions = new RandomConditions(3, from);
      ExpressionTranslator translator =
          Translators.of(
              from, POSTGRESQL, "s smallint", "i int => bigint", "v varchar(8)", "t date");
      for (int i = 0; i < 300; i++) {
        StringBuilder damaged = new StringBuilder(conditions.condition(1));
        int at = random.nextInt(damaged.length());
        damaged.replace(at, at + random.nextInt(4), pieces.get(random.nextInt(pieces.size())));
        assertThat(text(translator.check(damaged.toString()))).isNotBlank();
        assertThat(text(translator.defaultOf("t", damaged.toString()))).isNotBlank();
      }
    }
  }

  /**
   * Each line has a use, a text, an arrow, and the SQL or the start of the reason. The use is
   * "check", "filter", "plainFilter", "key", a column for its default, or "=" and a column for its
   * formula.
   */
  private static void expect(ExpressionTranslator translator, String cases) {
    List<String> wrong = new ArrayList<>();
    for (String line : cases.lines().toList()) {
      String[] sides = line.split(" → ", 2);
      String[] given = sides[0].split(" ", 2);
      String result = text(translate(translator, given[0], given[1]));
      if (!(sides[1].startsWith("! ") ? result.startsWith(sides[1]) : result.equals(sides[1]))) {
        wrong.add(sides[0] + " gave " + result + "\n");
      }
    }
    assertThat(wrong).isEmpty();
  }

  private static Translation translate(ExpressionTranslator translator, String use, String text) {
    return switch (use) {
      case "check" -> translator.check(text);
      case "filter" -> translator.filter(text);
      case "plainFilter" -> translator.plainFilter(text);
      case "key" -> translator.key(text);
      default ->
          use.startsWith("=")
              ? translator.formulaOf(use.substring(1), text)
              : translator.defaultOf(use, text);
    };
  }
}
