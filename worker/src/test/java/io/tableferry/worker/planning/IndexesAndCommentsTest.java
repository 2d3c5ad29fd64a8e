package io.tableferry.worker.planning;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.contract.CreatedTables;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.db2.Db2;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Filtered and expression indexes, collations and comments arrive, or are named as left behind. */
@Tag("slow")
class IndexesAndCommentsTest {
  private static final String ALL = "name: '*'";

  /** Everything that this test's objects add to a schema, without the schema's name. */
  private static final String POSTGRES_SCHEMA =
      """
      SELECT replace(line, '%1$s', '') FROM pg_class t, LATERAL (
        SELECT concat_ws(' ', pg_get_indexdef(indexrelid), obj_description(indexrelid, 'pg_class')) FROM pg_index WHERE indrelid = t.oid
        UNION ALL SELECT concat_ws(' ', conname, obj_description(oid, 'pg_constraint')) FROM pg_constraint WHERE conrelid = t.oid
        UNION ALL SELECT concat_ws(' ', attname, attcollation::regcollation, col_description(t.oid, attnum)) FROM pg_attribute WHERE attrelid = t.oid AND attnum > 0
        UNION ALL SELECT concat_ws(' ', t.relname, obj_description(t.oid, 'pg_class'))) lines (line)
      WHERE relnamespace = '"%1$s"'::regnamespace AND relkind = 'r' AND line NOT LIKE '%%lost%%'""";

  @TempDir Path folder;

  @Test
  void betweenPostgresServersTheCatalogsAreEqual() {
    Scenario it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    CreatedTables tables = new CreatedTables(it);
    tables.inSource(
        "CREATE FUNCTION $.lower(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1'",
        "CREATE TABLE $.t (id int PRIMARY KEY, mail text COLLATE \"C\", code text, gone boolean, doc jsonb, span int4range)",
        "INSERT INTO $.t (id, mail, code, gone) VALUES (1, 'a', 'x', true), (2, 'A', 'y', false)",
        "CREATE UNIQUE INDEX live ON $.t (lower(mail)) INCLUDE (id) WHERE NOT gone",
        "CREATE UNIQUE INDEX codes ON $.t (code COLLATE \"POSIX\" NULLS FIRST)",
        "CREATE INDEX starts ON $.t (code text_pattern_ops DESC NULLS LAST, (id + 1))",
        "CREATE INDEX docs ON $.t USING gin (doc jsonb_path_ops)",
        "CREATE INDEX spans ON $.t USING gist (span)",
        "CREATE INDEX ranges ON $.t USING brin (id)",
        "CREATE INDEX hashed ON $.t USING hash (code)",
        "CREATE INDEX lost ON $.t ($.lower(id))",
        "CREATE TABLE $.child (code text CONSTRAINT fk REFERENCES $.t (code))",
        "COMMENT ON TABLE $.t IS E'it''s \\\\''; DROP TABLE t; -- ? {x} %s\\n\\u001B'",
        "COMMENT ON COLUMN $.t.mail IS 'é語'",
        "COMMENT ON INDEX $.live IS 'an index'",
        "COMMENT ON INDEX $.lost IS 'no index'",
        "COMMENT ON CONSTRAINT t_pkey ON $.t IS 'a key'",
        "COMMENT ON CONSTRAINT fk ON $.child IS 'a foreign key'");

    String out = it.run(ALL).assertSucceeded().out();

    assertThat(it.targetQuery(POSTGRES_SCHEMA.formatted(it.targetSchema)))
        .hasSize(19)
        .containsExactlyInAnyOrderElementsOf(
            it.targetQuery(POSTGRES_SCHEMA.formatted(it.sourceSchema)));
    assertThat(out)
        .contains("special indexes [lost (", "comments on indexes [lost]")
        .doesNotContain("collations", "comments on c", "NULLS", "letter case");
  }

  @Test
  void aUniqueFilteredIndexIsNoKeyAndMayBeOutgrown() {
    for (boolean toPostgres : List.of(true, false)) {
      Scenario it =
          new Scenario(Postgres.SERVER, toPostgres ? Postgres.SERVER : SqlServer.SERVER, folder);
      CreatedTables tables = new CreatedTables(it);
      tables.inSource(
          "CREATE TABLE $.t (id int PRIMARY KEY, mail varchar(9), n int, note text)",
          "INSERT INTO $.t VALUES (1, 'a', 1), (2, 'A', 1), (3, 'a', 0), (4, NULL, 1), (5, NULL, 1)",
          "CREATE UNIQUE INDEX live ON $.t (mail) WHERE n > 0",
          "CREATE UNIQUE INDEX other ON $.t (n) WHERE id > 4",
          "CREATE UNIQUE INDEX masked ON $.t (note) WHERE n > 0",
          "COMMENT ON COLUMN $.t.mail IS 'it''s'");
      it.mode = "Upsert";
      String table =
          "name: t, columns: [{name: mail, targetName: address}, {name: note, expression: \"'x'::text\"}]";

      String out = it.run(table).assertSucceeded().out();
      assertThat(out).contains("[masked (column note has an expression");
      assertThat(out.contains("Text starts ignoring case in 1 column (")).isEqualTo(!toPostgres);
      tables.refuse("INSERT INTO $.t (id, address, n) VALUES (0, 'a', 2)");

      tables.inSource("DELETE FROM $.t WHERE id = 1", "INSERT INTO $.t VALUES (6, 'a', 2)");
      it.spec.put("runId", "second");
      assertThat(it.run(table).assertSucceeded().out())
          .contains("the source no longer has: live")
          .doesNotContain("letter case");
      assertThat(tables.indexes("t")).containsExactlyInAnyOrder("t_pkey", "live", "other");
      tables.refuse("INSERT INTO $.t (id, n) VALUES (7, 2)");
    }
  }

  @Test
  void fromSqlServerFiltersAndDescriptionsArrive() {
    for (boolean toPostgres : List.of(true, false)) {
      Scenario it =
          new Scenario(SqlServer.SERVER, toPostgres ? Postgres.SERVER : SqlServer.SERVER, folder);
      CreatedTables tables = new CreatedTables(it);
      String describe =
          "EXEC sp_addextendedproperty N'MS_Description', N'%s', N'SCHEMA', N'"
              + it.sourceSchema
              + "', N'TABLE', N't'%s";
      tables.inSource(
          "CREATE TABLE $.t (id int CONSTRAINT pk PRIMARY KEY, a int, b int, s nvarchar(9))",
          "INSERT INTO $.t (id, a, b) VALUES (1, NULL, 1), (2, NULL, 0)",
          "CREATE UNIQUE INDEX one ON $.t (a DESC) WHERE [b]>(0)",
          "CREATE TABLE $.u (id int CONSTRAINT fk REFERENCES $.t (id), s varchar(9))",
          describe.formatted("table", ""),
          describe.formatted("it''s", ", N'COLUMN', N'a'"),
          describe.formatted("index", ", N'INDEX', N'one'"),
          describe.formatted("key", ", N'CONSTRAINT', N'pk'"),
          describe.replace("N't'", "N'u'").formatted("foreign key", ", N'CONSTRAINT', N'fk'"));

      String out = it.run(ALL).assertSucceeded().out();

      assertThat(out).doesNotContain("not carried over");
      tables.accept("INSERT INTO $.t (id, b) VALUES (3, 0)");
      tables.refuse("INSERT INTO $.t (id, b) VALUES (4, 1)");
      assertThat(comments(it, toPostgres))
          .containsExactlyInAnyOrder("table", "it's", "index", "key", "foreign key");
      String note = "Text stops ignoring case in 2 columns";
      assertThat(out.lines().filter(line -> line.contains(note))).hasSize(toPostgres ? 1 : 0);
      if (toPostgres) {
        assertThat(Outcome.ofCli("report", "--to", "-", "-f", it.manifest(ALL).toString()).out())
            .containsOnlyOnce(note)
            .contains("verdict good");
      }
    }
  }

  @Test
  void db2RemarksArrive() {
    Scenario it = new Scenario(Db2.SERVER, Postgres.SERVER, folder);
    new CreatedTables(it)
        .inSource(
            "CREATE TABLE $.\"t\" (\"n\" int CONSTRAINT \"pk\" PRIMARY KEY, \"m\" int)",
            "CREATE INDEX $.\"ix\" ON $.\"t\" (\"m\")",
            "COMMENT ON COLUMN $.\"t\".\"n\" IS 'column'",
            "INSERT INTO SYSCAT.TABLES (TABSCHEMA, TABNAME, REMARKS) VALUES ('%s', 't', 'table')"
                .formatted(it.sourceSchema),
            "INSERT INTO SYSCAT.INDEXES (TABSCHEMA, TABNAME, INDNAME, REMARKS) VALUES ('%s', 't', 'ix', 'index')"
                .formatted(it.sourceSchema),
            "INSERT INTO SYSCAT.TABCONST (TABSCHEMA, TABNAME, CONSTNAME, REMARKS) VALUES ('%s', 't', 'pk', 'key')"
                .formatted(it.sourceSchema));

    assertThat(it.run(ALL).assertSucceeded().out()).doesNotContain("not carried over");

    assertThat(comments(it, true)).containsExactlyInAnyOrder("table", "column", "index", "key");
  }

  private static List<String> comments(Scenario it, boolean inPostgres) {
    return it.targetQuery(
        (inPostgres
                ? """
                SELECT description FROM pg_description WHERE (classoid, objoid) IN (
                  SELECT tableoid, oid FROM pg_class WHERE relnamespace = '"%1$s"'::regnamespace
                  UNION ALL SELECT tableoid, oid FROM pg_constraint WHERE connamespace = '"%1$s"'::regnamespace)"""
                : "SELECT CAST(e.value AS nvarchar(99)) FROM sys.extended_properties e JOIN sys.objects o ON o.object_id = e.major_id WHERE o.schema_id = SCHEMA_ID('%s')")
            .formatted(it.targetSchema));
  }
}
