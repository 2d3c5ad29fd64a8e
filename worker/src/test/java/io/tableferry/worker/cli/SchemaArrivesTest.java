package io.tableferry.worker.cli;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import io.tableferry.worker.contract.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** From PostgreSQL to PostgreSQL, pg_dump's schemas differ only by what the report lists. */
@Tag("slow")
class SchemaArrivesTest {
  /** The comment with which pg_dump begins each object. */
  private static final Pattern HEADING =
      Pattern.compile("-- Name: (.*); Type: (.*); Schema: (.*); Owner: .*");

  private static final String INHERITED = "the mark that columns and checks are only inherited";

  /** The start of the lines that only one dump has, and how the report lists their cause. */
  private static final Map<String, String> LISTED =
      Map.ofEntries(
          entry("VIEW shop.cheap:", "views [cheap]"),
          entry("FUNCTION shop.stamp():", "functions [stamp(), valid(text)]"),
          entry("FUNCTION shop.valid(text):", "functions [stamp(), valid(text)]"),
          entry("TRIGGER shop.item stamp:", "triggers [stamp]"),
          entry("ACL shop.TABLE item:", "grants"),
          entry("TYPE shop.unused:", "enums [unused]"),
          entry("DEFAULT shop.truck wheels:", INHERITED),
          entry("TABLE shop.truck: id integer", INHERITED),
          entry("TABLE shop.truck: code kinds.code", INHERITED),
          entry("TABLE shop.truck: wheels integer DEFAULT 4", INHERITED),
          entry("TABLE shop.truck: CONSTRAINT vehicle_wheels_check", INHERITED),
          entry(
              "TABLE shop.item: CONSTRAINT by_function CHECK",
              "checks [by_function (it uses a function"));

  @TempDir Path folder;

  @Test
  void theDumpsDifferOnlyByWhatTheReportLists() throws Exception {
    Files.copy(Path.of("src/test/resources/every-object.sql"), folder.resolve("schema.sql"));
    try (DumpedDatabases databases = new DumpedDatabases(folder)) {
      // The server prints some expressions differently once it has read its own output. So the
      // source's dump is restored too, and dumped again.
      String source =
          databases.shell(
              """
              psql -q -v ON_ERROR_STOP=1 "$OLD" -f schema.sql -c 'CREATE DATABASE again' >/dev/null
              pg_dump --schema-only "$OLD" | psql -q -v ON_ERROR_STOP=1 "$SERVER/again" >/dev/null
              pg_dump --schema-only "$SERVER/again"
              """);
      String manifest = databases.manifest(/* createMissing= */ true);

      Outcome.ofCli("run", "-f", manifest).assertSucceeded();

      Set<String> old = linesByObject(source);
      Set<String> arrived =
          linesByObject(databases.shell("pg_dump --schema-only -N tableferry \"$NEW\""));
      Set<String> differing = Sets.symmetricDifference(old, arrived);
      assertThat(differing).allMatch(line -> LISTED.keySet().stream().anyMatch(line::startsWith));
      assertThat(LISTED.keySet())
          .allMatch(start -> differing.stream().anyMatch(line -> line.startsWith(start)));
      assertThat(Outcome.ofCli("report", "--to", "-", "-f", manifest).assertSucceeded().out())
          .contains(LISTED.values())
          .contains("8 objects were left behind");
    }
  }

  /** Each line of SQL, after the type and the name of the object that it belongs to. */
  private static Set<String> linesByObject(String dump) {
    Set<String> lines = new TreeSet<>();
    String object = "";
    for (String line : dump.lines().toList()) {
      Matcher heading = HEADING.matcher(line);
      if (heading.matches()) {
        object = "%s %s.%s: ".formatted(heading.group(2), heading.group(3), heading.group(1));
      } else if (!line.matches("|--.*|SET .*|\\\\(un)?restrict .*")) {
        lines.add(object + line.strip().replaceFirst(",$", ""));
      }
    }
    return lines;
  }
}
