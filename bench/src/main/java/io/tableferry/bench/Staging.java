package io.tableferry.bench;

import static io.tableferry.bench.Throttle.FULL_SPEED;
import static java.util.Objects.requireNonNull;

import io.tableferry.testkit.Azurite;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Measures whether a worker uploads while it reads. Both links are slowed, so that neither waits
 * for the machine's CPU, and each is timed alone by leaving the other at full speed.
 */
record Staging(Lab lab) {
  private static final double SOURCE_BYTES_PER_SECOND = 12e6;
  private static final double STORAGE_BYTES_PER_SECOND = 4e6;

  void overlap() throws IOException, InterruptedException {
    SourceTable table = SourceTable.employees(lab.source(), lab.rows() / 5);
    Map<String, Usage> found = new HashMap<>();
    try (Azurite storage = Azurite.start()) {
      found.putAll(measure("slow source", table, storage, SOURCE_BYTES_PER_SECOND, FULL_SPEED));
      found.putAll(measure("slow upload", table, storage, FULL_SPEED, STORAGE_BYTES_PER_SECOND));
      found.putAll(
          measure("both slow", table, storage, SOURCE_BYTES_PER_SECOND, STORAGE_BYTES_PER_SECOND));
    }
    Stream.of("slow source", "slow upload")
        .filter(found::containsKey)
        .max(Comparator.comparingDouble(way -> requireNonNull(found.get(way)).seconds()))
        .ifPresent(
            slower ->
                lab.report()
                    .slowDown(
                        "Reading and uploading, against the slower alone",
                        found,
                        "both slow",
                        slower,
                        1.15));
  }

  private Map<String, Usage> measure(
      String name, SourceTable table, Azurite storage, double reading, double uploading)
      throws IOException, InterruptedException {
    String container = storage.newContainer();
    try (Throttle source = new Throttle(lab.source().url(), reading, false);
        Throttle upload = new Throttle(container, uploading, true)) {
      Manifest manifest =
          new Manifest(
              Manifest.Connection.to(lab.source().withUrl(source.url())),
              new Manifest.Connection(
                  "AzureBlob", upload.url(), Map.of("accountKey", storage.accountKey())),
              "name: " + table.name() + ", partitioning: {count: 1}",
              ", parallelism: 1, verify: Count");
      return lab.measure(
          "Staging to Azurite",
          1,
          List.of(
              new Lab.Way(
                  name,
                  table.rows(),
                  manifest.run(lab.folder()),
                  () -> {},
                  () -> {
                    download(storage, container, table);
                    lab.arrived(table, lab.lake()).run();
                  })));
    }
  }

  private void download(Azurite storage, String container, SourceTable table) throws IOException {
    lab.lake().clear();
    Files.createDirectories(lab.lake().of(table));
    for (String blob :
        storage.blobs(container).stream().filter(name -> name.startsWith("bench/")).toList()) {
      try (InputStream bytes =
          URI.create(container + "/" + blob + "?" + storage.sasToken("r")).toURL().openStream()) {
        Files.copy(bytes, lab.lake().root().resolve(blob));
      }
    }
  }
}
