package io.tableferry.bench;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.tableferry.testkit.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The target of a measured copy. */
sealed interface Destination {

  /** The target's connection, for a manifest. */
  Manifest.Connection connection();

  /** Removes all that a run has written. */
  void clear() throws IOException;

  /** See {@link SourceTable#fingerprint}. */
  List<String> fingerprint(SourceTable table);

  /** A folder of Parquet files, which DuckDB checks. */
  record Folder(Path root) implements Destination {
    @Override
    public Manifest.Connection connection() {
      return new Manifest.Connection("Directory", "file://" + root, Map.of());
    }

    @Override
    public void clear() throws IOException {
      if (Files.exists(root)) {
        MoreFiles.deleteRecursively(root, RecursiveDeleteOption.ALLOW_INSECURE);
      }
      Files.createDirectories(root);
    }

    Path of(SourceTable table) {
      return root.resolve("bench").resolve(table.name());
    }

    @Override
    public List<String> fingerprint(SourceTable table) {
      return table.fingerprint(
          new Database("DuckDB", "jdbc:duckdb:", "", ""), "'" + of(table) + "/*.parquet'");
    }
  }

  /** A database, in which the benchmark owns the schemas bench and bench_ledger. */
  record Server(Database database) implements Destination {
    @Override
    public Manifest.Connection connection() {
      return Manifest.Connection.to(database);
    }

    @Override
    public void clear() {
      database.execute(
          database
              .column(
                  "SELECT concat('DROP TABLE ', table_schema, '.\"', table_name, '\"') FROM information_schema.tables WHERE table_schema IN ('bench', '"
                      + Manifest.LEDGER
                      + "')")
              .toArray(String[]::new));
      if (database.number(
              "SELECT count(*) FROM information_schema.schemata WHERE schema_name = 'bench'")
          == 0) {
        database.execute("CREATE SCHEMA bench");
      }
      if (database.type().equals("PostgreSQL")) {
        database.execute("CHECKPOINT"); // so that no run flushes the previous run's pages
      }
    }

    @Override
    public List<String> fingerprint(SourceTable table) {
      return table.fingerprint(database, table.qualified());
    }
  }
}
