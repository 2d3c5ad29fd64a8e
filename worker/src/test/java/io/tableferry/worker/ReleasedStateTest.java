package io.tableferry.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Resources;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.Outcome;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.examples.Expander;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.compressors.xz.XZCompressorInputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Ledgers that a release wrote open and continue, with no table copied again. See
 * released/README.md.
 */
class ReleasedStateTest {
  private static final int PORT = 15271;

  @TempDir static Path folder;
  private static PostgresServer server;
  private static Database source;
  private static Database target;

  @BeforeAll
  static void restore() throws IOException {
    try (InputStream packed = Resources.getResource("released/stored.tar.xz").openStream();
        TarArchiveInputStream files =
            new TarArchiveInputStream(new XZCompressorInputStream(packed))) {
      new Expander().expand(files, folder);
    }
    Path data = folder.resolve("postgres");
    Files.setPosixFilePermissions(data, PosixFilePermissions.fromString("rwx------"));
    server = PostgresServer.startOn(data, PORT);
    source = server.superuser("source");
    target = server.superuser("target");
  }

  @AfterAll
  static void stop() throws IOException {
    server.close();
  }

  @Test
  void aFinishedCopyIsReportedAndLeftAlone() throws IOException {
    List<String> before = rowVersions("finished.invoice");

    Outcome outcome = cli("run", "finished").assertSucceeded();

    assertThat(outcome.out()).contains("2 tables, 250 rows", "as of 2026-12-31T17:36:37Z");
    assertThat(epochs("finished")).containsExactly("1", "1");
    assertThat(rowVersions("finished.invoice")).isEqualTo(before);
    cli("verify", "finished").assertSucceeded();
    cli("report", "finished", "--to", folder.resolve("report.html").toString()).assertSucceeded();
  }

  @Test
  void aHalfFinishedCopyKeepsItsPartition() throws IOException {
    String work =
        target
            .column("SELECT 'half.' || tablename FROM pg_tables WHERE schemaname = 'half'")
            .get(0);
    List<String> copied = rowVersions(work);
    assertThat(copied).hasSize(100);

    cli("run", "half").assertSucceeded();

    assertSameRows("half.reading");
    assertThat(epochs("half")).containsExactly("1");
    assertThat(rowVersions("half.reading")).containsAll(copied);
  }

  @Test
  void aScheduleGoesOnFromItsWatermark() throws IOException {
    String old = "nightly.job WHERE id BETWEEN 3 AND 100";
    List<String> before = rowVersions(old);
    source.execute(
        "INSERT INTO nightly.job (id, v) VALUES (102, 'new')",
        "UPDATE nightly.job SET v = 'changed', changed = now() WHERE id = 2");

    cli("run", "nightly", "--now").assertSucceeded();

    assertSameRows("nightly.job");
    assertThat(rowVersions(old)).isEqualTo(before);
  }

  @Test
  void aSyncGoesOnFromItsPositionAndCutsOver() throws IOException {
    String unchanged = "live.account WHERE id BETWEEN 2 AND 95";
    List<String> before = rowVersions(unchanged);
    source.execute("UPDATE live.account SET balance = 0 WHERE id = 1");

    assertThat(legacyEntries()).isPositive();
    cli("plan", "live").assertSucceeded();
    assertThat(legacyEntries()).as("after a command that only reads").isPositive();

    cli("run", "live", "--finish").assertSucceeded();

    assertThat(legacyEntries()).isZero();
    assertSameRows("live.account");
    assertThat(epochs("live")).containsExactly("1");
    assertThat(rowVersions(unchanged)).isEqualTo(before);
    assertThat(source.column("SELECT slot_name FROM pg_replication_slots")).isEmpty();
    assertThat(target.number("INSERT INTO live.account DEFAULT VALUES RETURNING id"))
        .isGreaterThan(100);
  }

  @Test
  void aLakesTablesAreReportedAndLeftAlone() throws IOException {
    List<Path> before = parquetFiles();

    Outcome outcome = cli("run", "lake").assertSucceeded();

    assertThat(outcome.out()).contains("2 tables, 250 rows", "as of 2026-12-31T17:37:48Z");
    assertThat(parquetFiles()).hasSize(2).isEqualTo(before);
    cli("verify", "lake").assertSucceeded();
  }

  private static long legacyEntries() {
    return target.number("SELECT count(*) FROM tableferry.syncs WHERE entry_value <> 'moved'");
  }

  private static Outcome cli(String command, String migration, String... options)
      throws IOException {
    String manifests = manifest("runtime") + "---\n" + manifest(migration);
    Path file =
        Files.writeString(
            folder.resolve(migration + ".yaml"),
            manifests.replace("LAKE", folder.resolve("lake").toUri().toString()));
    List<String> arguments = new ArrayList<>(List.of(command, "-f", file.toString()));
    arguments.addAll(List.of(options));
    return Outcome.ofCli(arguments.toArray(String[]::new));
  }

  private static String manifest(String name) throws IOException {
    return Resources.toString(Resources.getResource("released/" + name + ".yaml"), UTF_8);
  }

  private static void assertSameRows(String table) {
    String rows = "SELECT * FROM " + table + " ORDER BY id";
    assertThat(target.query(rows)).isEqualTo(source.query(rows));
  }

  /** A row that is written again gets another version. */
  private static List<String> rowVersions(String rows) {
    return target.column("SELECT id || ' ' || xmin FROM " + rows + " ORDER BY id");
  }

  private static List<String> epochs(String migration) {
    return target.column(
        "SELECT epoch FROM tableferry.copies WHERE owner_name = 'default/" + migration + "'");
  }

  private static List<Path> parquetFiles() throws IOException {
    try (Stream<Path> files = Files.walk(folder.resolve("lake"))) {
      return files.filter(file -> file.toString().endsWith(".parquet")).sorted().toList();
    }
  }
}
