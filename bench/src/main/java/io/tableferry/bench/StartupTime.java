package io.tableferry.bench;

import com.google.common.hash.Hashing;
import io.tableferry.testkit.FaultProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Measures the time from the launch of a pod's worker to its first row. */
record StartupTime(Lab lab) {

  void firstRow() throws IOException, InterruptedException {
    SourceTable table = SourceTable.employees(lab.source(), lab.rows() / 10);
    List<Usage> runs = new ArrayList<>();
    for (int run = 0; run < lab.runs(); run++) {
      try (FaultProxy proxy = new FaultProxy(lab.source().url())) {
        Manifest manifest =
            new Manifest(
                Manifest.Connection.to(lab.source().withUrl(proxy.url())),
                lab.postgres().connection(),
                "name: " + table.name() + ", partitioning: {count: 2}",
                ", parallelism: 1, consistency: Frozen");
        lab.postgres().clear();
        untilFirstRow(manifest.run(lab.folder()), proxy); // leaves a plan for the worker
        runs.add(new Usage(untilFirstRow(worker(manifest, table), proxy), 0, 0));
      }
    }
    lab.report()
        .atMost(
            "From a worker's launch to its first row, in seconds",
            Usage.typical(runs).seconds(),
            1.5);
  }

  private double untilFirstRow(Program program, FaultProxy proxy)
      throws IOException, InterruptedException {
    FaultProxy.Hold firstRow = proxy.holdReply("COPY (SELECT \"employee_id\"", 0, 0);
    long start = System.nanoTime();
    Process process = program.start(lab.log());
    try {
      firstRow.awaitReached();
      double seconds = (System.nanoTime() - start) / 1e9;
      firstRow.cut();
      return seconds;
    } finally {
      process.destroyForcibly().waitFor();
    }
  }

  /**
   * The second partition's worker, with the environment that the operator would give its pod. It is
   * killed before it reports to Kubernetes.
   */
  private Program worker(Manifest manifest, SourceTable table) throws IOException {
    Path pod = Files.createTempDirectory(lab.folder(), "pod");
    for (Map.Entry<String, Manifest.Connection> connection :
        Map.of("from", manifest.source(), "to", manifest.target()).entrySet()) {
      for (Map.Entry<String, String> key : connection.getValue().secret().entrySet()) {
        Files.writeString(
            Files.createDirectories(pod.resolve(connection.getKey())).resolve(key.getKey()),
            key.getValue());
      }
    }
    byte[] migration =
        Manifest.JSON.writeValueAsBytes(
            Map.of(
                "namespace",
                "default",
                "name",
                "bench",
                "source",
                manifest.source().spec("from"),
                "target",
                manifest.target().spec("to"),
                "spec",
                Map.of(
                    "source",
                    Map.of("connection", "from"),
                    "target",
                    Map.of("connection", "to", "ledgerSchema", Manifest.LEDGER),
                    "tables",
                    List.of(Map.of("schema", "bench", "name", table.name())),
                    "consistency",
                    "Frozen",
                    "parallelism",
                    50)));
    String planId =
        String.valueOf(
            lab.postgres()
                .database()
                .column("SELECT plan_id FROM " + Manifest.LEDGER + ".units")
                .get(0));
    return new Program(
        List.of(withoutArchive(pod), "pod"),
        Map.of(
            "TABLEFERRY_MIGRATION_FILE",
                Files.write(pod.resolve("migration.json"), migration).toString(),
            "TABLEFERRY_MIGRATION_SHA256", Hashing.sha256().hashBytes(migration).toString(),
            "TABLEFERRY_STEP",
                Manifest.JSON.writeValueAsString(
                    Map.of("kind", "Copy", "planId", planId, "unit", 0)),
            "JOB_COMPLETION_INDEX", "1",
            "TABLEFERRY_RUN", "bench",
            "TABLEFERRY_SECRETS_FOLDER", pod.toString(),
            "TABLEFERRY_ACCOUNT_FOLDER", pod.toString(),
            "TABLEFERRY_OUTCOME_FILE", pod.resolve("outcome").toString(),
            "KUBERNETES_SERVICE_HOST", "127.0.0.1",
            "KUBERNETES_SERVICE_PORT", "0"));
  }

  /** A launcher without a class-data archive, because an image has none. */
  private static String withoutArchive(Path home) throws IOException {
    Files.createSymbolicLink(home.resolve("lib"), Manifest.ROOT.resolve("target/dist/lib"));
    return Files.copy(
            Path.of(Manifest.COMMAND),
            Files.createDirectory(home.resolve("bin")).resolve("tableferry"),
            StandardCopyOption.COPY_ATTRIBUTES)
        .toString();
  }
}
