package io.tableferry.worker.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.testkit.Database;
import io.tableferry.testkit.Db2StandIn;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.TestMain;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** From an empty folder, init and run with no edit move a database. */
@Tag("slow")
class InitTest {
  @TempDir Path folder;
  private final Database target = PostgresServer.shared().newDatabase();
  private final Map<String, String> environment = new HashMap<>();

  private Outcome cli(String... arguments) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int exitCode =
        Cli.run(
            new PrintStream(out, true, UTF_8),
            new PrintStream(err, true, UTF_8),
            TestMain.TIMINGS,
            environment,
            arguments);
    return new Outcome(exitCode, out.toString(UTF_8), err.toString(UTF_8));
  }

  private void give(String connection, Database login) {
    environment.put("TABLEFERRY_" + connection + "_USERNAME", login.username());
    environment.put("TABLEFERRY_" + connection + "_PASSWORD", login.password());
  }

  private Outcome init(String source) {
    give("TARGET", target);
    return cli("init", "--source", source, "--target", target.url(), "-o", folder + "/My Shop");
  }

  private String written() throws IOException {
    return Files.readString(folder.resolve("My Shop/runtime.yaml"))
        + Files.readString(folder.resolve("My Shop/migration.yaml"));
  }

  private void run() {
    cli("run", "-f", folder + "/My Shop").assertSucceeded();
  }

  private static void fill(Database source) {
    source.execute(
        "CREATE SCHEMA \"no\"",
        "CREATE SCHEMA \"hr\"",
        "CREATE TABLE \"no\".\"a\" (\"id\" int NOT NULL PRIMARY KEY)",
        "CREATE TABLE \"hr\".\"b\" (\"id\" int NOT NULL PRIMARY KEY)",
        "INSERT INTO \"no\".\"a\" VALUES (1)",
        "INSERT INTO \"hr\".\"b\" VALUES (2)");
  }

  private void runAndCheck(Database source, Outcome init) throws IOException {
    assertThat(init.exitCode()).as(init.toString()).isZero();
    assertThat(init.out()).contains("no.a", "hr.b", "2 tables in 2 schemas");
    assertThat(written()).contains("access: Read");
    assertThat(written() + init).doesNotContain(source.password());
    give("SOURCE", source);
    run();
    assertThat(target.column("SELECT a.id || '-' || b.id FROM no.a, hr.b")).containsExactly("1-2");
  }

  @Test
  void movesPostgresAndExcludesWhatCannotBeCopied() throws IOException {
    Database source = PostgresServer.shared().newDatabase();
    fill(source);
    source.execute("CREATE TABLE hr.\"x\"\": #\n- y\" (tree pg_node_tree)");
    String url =
        source
            .url()
            .replace(
                "jdbc:postgresql://",
                "postgres://" + source.username() + ":" + source.password() + "@");

    Outcome init = init(url);

    assertThat(init.err()).contains("NOT COPIED: UnsupportedType");
    assertThat(init.err().lines()).last().asString().contains("excludes 1 table (hr.x");
    assertThat(init.out()).contains("kubectl apply --server-side -f '" + folder + "/My Shop'");
    String manifests = written();
    assertThat(manifests).contains("\n# INCOMPLETE: ", "# NOT COPIED: UnsupportedType");
    assertThat(cli("run", "-f", folder + "/My Shop").err())
        .contains("Set TABLEFERRY_SOURCE_USERNAME and TABLEFERRY_SOURCE_PASSWORD");
    runAndCheck(source, init);
    give("TARGET", target.withLogin("nobody", "nothing"));
    assertThat(cli("plan", "-f", folder + "/My Shop").toString())
        .contains("from TABLEFERRY_TARGET_USERNAME and TABLEFERRY_TARGET_PASSWORD.")
        .doesNotContain("Secret");
    assertThat(init(url).err()).contains("init overwrites no file");
    assertThat(written()).isEqualTo(manifests);
  }

  @Test
  void movesSqlServer() throws IOException {
    Database source = SqlServer.newStandIn().database();
    fill(source);
    String login = ";user=%s;password={%s}".formatted(source.username(), source.password());

    runAndCheck(source, init(source.url() + login).assertSucceeded());
  }

  @Test
  void movesDb2() throws IOException {
    Database source = Db2StandIn.newDatabase();
    fill(source);
    give("SOURCE", source);

    runAndCheck(source, init(source.url()).assertSucceeded());
  }

  @Test
  void movesAFolderWithProposedTypes() throws IOException {
    Path files = Files.createDirectories(folder.resolve("in #1/days")).getParent();
    Files.writeString(
        files.resolve("no.csv"),
        "id,zip,price,day,us,at,ok\n1,01234,1.50,2024-02-29,01/02/2024,2024-01-02T03:04:05,true\n2,99999,,,,,\n");
    Files.writeString(files.resolve("bare.csv"), "4711,hunter2\n4712,b\n");
    Files.writeString(files.resolve("words.csv"), "Ada,,London\nAlan,41,Wilmslow\n");
    Files.writeString(files.resolve("flags.csv"), "Ada,true\nAlan,false\n");
    Files.writeString(files.resolve("_old.csv"), "n\n1\n");
    Files.writeString(files.resolve("days/d9.csv"), "n,m\n1,a\n");
    Files.writeString(files.resolve("days/d10.csv"), "n,m\n02,b\n");
    for (String table : List.of("x", "y")) {
      Files.writeString(
          Files.createDirectories(files.resolve("lake/" + table + "/k=1")).resolve("part-0.csv"),
          "n,m\n1,a\n");
    }

    Outcome init = init(files.toString());

    assertThat(init.exitCode()).as(init.toString()).isZero();
    assertThat(init.err())
        .contains("NOT COPIED: bare.csv", "NOT COPIED: flags.csv", "NOT COPIED: _old.csv")
        .contains("header of public.words, but may be a row", "excludes 3 files");
    assertThat(written()).containsOnlyOnce("# CHECK: ").contains("\"words.csv\", header: true");
    assertThat(written() + init).doesNotContain("hunter2");
    assertThat(init.out()).contains("public.lake_x", "public.lake_y", "5 tables");
    run();
    assertThat(target.column("SELECT n FROM days")).containsExactlyInAnyOrder("1", "02");
    assertThat(
            target.column(
                "SELECT concat_ws('|', id + 1, zip, price * 2, day + 1, us, at, NOT ok) FROM public.no WHERE id = 1"))
        .containsExactly("2|01234|3.00|2024-03-01|01/02/2024|2024-01-02 03:04:05|f");
  }
}
