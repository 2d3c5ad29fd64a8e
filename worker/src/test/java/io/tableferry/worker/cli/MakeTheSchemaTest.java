package io.tableferry.worker.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.contract.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the pg_dump commands of the how-to. */
@Tag("slow")
class MakeTheSchemaTest {
  @TempDir Path folder;

  @Test
  void aSchemaFromPgDumpIsLoadedAndNothingIsLeftBehind() throws Exception {
    String page = Files.readString(Path.of("../docs/how-to/make-the-schema.md"));
    int start = page.indexOf("pg_dump --schema-only");
    String commands = page.substring(start, page.indexOf("```", start));

    try (DumpedDatabases databases = new DumpedDatabases(folder)) {
      databases.shell(
          """
          psql "$OLD" -v ON_ERROR_STOP=1 <<'SQL'
          CREATE TYPE mood AS ENUM ('ok', 'sad');
          CREATE TABLE t (id serial PRIMARY KEY, m mood DEFAULT 'ok', n int CHECK (n > 0), up int REFERENCES t);
          INSERT INTO t (m, n, up) VALUES ('sad', 1, 1);
          CREATE FUNCTION twice() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n := 2 * NEW.n; RETURN NEW; END';
          CREATE TRIGGER twice BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION twice();
          CREATE VIEW v AS SELECT id, m, n FROM t;
          SQL
          """
              + commands);
      String manifest = databases.manifest(/* createMissing= */ false);

      Outcome.ofCli("run", "-f", manifest).assertSucceeded();

      assertThat(Outcome.ofCli("plan", "-f", manifest).assertSucceeded().out())
          .doesNotContain("Left behind");
      assertThat(
              databases
                  .shell(
                      "psql -qAt \"$NEW\" -c 'INSERT INTO t (n) VALUES (5)' -c 'TABLE v ORDER BY id'")
                  .lines())
          .contains("1|sad|1", "2|ok|10");
    }
  }
}
