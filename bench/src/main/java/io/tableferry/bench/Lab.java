package io.tableferry.bench;

import static java.util.Objects.requireNonNull;

import io.tableferry.testkit.Database;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** The servers and the folder that measurements share, and how each measurement is taken. */
record Lab(
    Database source,
    Destination.Server postgres,
    Path folder,
    long rows,
    int runs,
    Pattern ways,
    Report report) {

  /** An action before or after a measurement. */
  interface Action {
    void run() throws IOException;
  }

  /** One way to do a job. The actions before and after it are not timed. */
  record Way(String name, long rows, Program program, Action before, Action check) {}

  Lab from(Database otherSource) {
    return new Lab(otherSource, postgres, folder, rows, runs, ways, report);
  }

  Destination.Folder lake() {
    return new Destination.Folder(folder.resolve("lake"));
  }

  Path log() {
    return folder.resolve("log");
  }

  /** A run of Tableferry with its defaults, except for these settings. */
  Way tableferry(
      String name,
      SourceTable table,
      Destination destination,
      String tableSettings,
      String settings)
      throws IOException {
    Manifest manifest =
        new Manifest(
            Manifest.Connection.to(table.source()),
            destination.connection(),
            "name: " + table.name() + tableSettings,
            settings);
    return new Way(
        name, table.rows(), manifest.run(folder), destination::clear, arrived(table, destination));
  }

  Action arrived(SourceTable table, Destination destination) {
    return () -> {
      List<String> expected =
          FINGERPRINTS.computeIfAbsent(
              table.name(), name -> table.fingerprint(source, table.qualified()));
      List<String> found = destination.fingerprint(table);
      if (!found.equals(expected)) {
        throw new IllegalStateException(
            table.name() + " arrived as " + found + ", and is " + expected);
      }
    };
  }

  private static final Map<String, List<String>> FINGERPRINTS = new HashMap<>();

  /** Runs the ways in turn, so that a slow period of the machine affects all of them. */
  Map<String, Usage> measure(String job, int times, List<Way> all)
      throws IOException, InterruptedException {
    List<Way> chosen = all.stream().filter(way -> ways.matcher(way.name()).find()).toList();
    Map<String, List<Usage>> usages = new LinkedHashMap<>();
    for (int run = 0; run < times; run++) {
      for (Way way : chosen) {
        way.before().run();
        Usage usage = way.program().measure(log());
        way.check().run();
        System.out.printf(
            Locale.ROOT,
            "%s, %s: %.1f s, %.1f s of CPU, %.0f MiB%n",
            job,
            way.name(),
            usage.seconds(),
            usage.cpuSeconds(),
            usage.peakMebibytes());
        usages.computeIfAbsent(way.name(), name -> new ArrayList<>()).add(usage);
      }
    }
    Map<String, Usage> typical = new LinkedHashMap<>();
    for (Way way : chosen) {
      Usage usage = Usage.typical(requireNonNull(usages.get(way.name())));
      typical.put(way.name(), usage);
      report.add(new Report.Line(job, way.name(), way.rows(), usage));
    }
    return typical;
  }
}
