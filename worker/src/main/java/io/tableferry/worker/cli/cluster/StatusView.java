package io.tableferry.worker.cli.cluster;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import io.tableferry.api.ByteSizes;
import io.tableferry.worker.runtime.Numbers;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** A migration's status as text. There is a bar for each unit, so small tables share a bar. */
record StatusView(ClusterMigration migration, JsonNode run) {
  private static final int BAR = 20;
  private static final int LONGEST_LABEL = 60;

  /** In display order. Active units come first, so they are shown when the list is cut short. */
  private enum Stage {
    Copying,
    Verifying,
    Waiting,
    Published
  }

  private record Line(
      String label, Stage stage, double done, long partitions, long allPartitions, long rows) {}

  String text(int mostBars) {
    String name = migration.json().at("/metadata/name").asText();
    String phase = migration.phase();
    String reason = migration.ready().path("reason").asText();
    List<String> lines = new ArrayList<>();
    if (!phase.isEmpty()) {
      String state = reason.equals(phase) ? phase : phase + " (" + reason + ")";
      lines.add(name + ": " + state + ". " + migration.ready().path("message").asText());
    }
    if (!migration.current()) {
      lines.add(
          name
              + (lines.isEmpty()
                  ? ": the operator has yet to see it."
                  : ": the operator has yet to see the latest change, so this is from before."));
    }
    JsonNode progress = migration.status().path("progress");
    if (progress.isObject()) {
      String rate = Numbers.number(progress.path("rowsPerSecond").asLong());
      lines.add(
          "Tables %s, partitions %s, %s%s%s"
              .formatted(
                  progress.path("tables").asText(),
                  progress.path("partitions").asText(),
                  Numbers.count(progress.path("rows").asLong(), "row"),
                  progress.has("rowsPerSecond") ? ", " + rate + " rows/s" : "",
                  progress.has("eta") ? ", ETA " + progress.path("eta").asText() : ""));
    }
    JsonNode next = migration.status().at("/schedule/nextAt");
    if (next.isTextual()) {
      lines.add("Next run at " + next.asText());
    }
    lines.addAll(sync(migration.status().path("sync")));
    lines.addAll(bars(mostBars));
    if (migration.current() && migration.stalled()) {
      lines.addAll(List.of("", "Fix the cause, then: kubectl tableferry retry " + name));
    }
    // Replace control characters, so that a table's name cannot send commands to the terminal.
    return lines.stream().map(line -> line.replaceAll("\\p{Cc}", "?")).collect(joining("\n"));
  }

  private static List<String> sync(JsonNode sync) {
    List<String> lines = new ArrayList<>();
    if (sync.has("lag")) {
      String changes = Numbers.count(sync.path("changes").asLong(), "change");
      String last =
          sync.has("lastAppliedAt") ? ", the last at " + sync.path("lastAppliedAt").asText() : "";
      lines.add("Lag %s, %s applied%s".formatted(sync.path("lag").asText(), changes, last));
    }
    lines.addAll(slot(sync.path("slot")));
    for (JsonNode problem : sync.path("problems")) {
      String reason = problem.path("reason").asText();
      lines.add("Stalled: " + reason + ": " + problem.path("message").asText());
    }
    int unlisted = sync.path("stalled").asInt() - sync.path("problems").size();
    if (unlisted > 0) {
      lines.add("and " + unlisted + " more stalled");
    }
    return lines;
  }

  private static List<String> slot(JsonNode slot) {
    List<String> lines = new ArrayList<>();
    if (slot.has("name")) {
      lines.add(
          "The source keeps %s of log for replication slot %s, which is dropped past %s"
              .formatted(
                  ByteSizes.describe(slot.path("retainedBytes").asLong()),
                  slot.path("name").asText(),
                  ByteSizes.describe(slot.path("maxRetainedBytes").asLong())));
    }
    if (slot.has("droppedAt")) {
      lines.add(
          "The replication slot was dropped at %s, past sync.maxRetainedLog"
              .formatted(slot.path("droppedAt").asText()));
    }
    if (slot.has("checkFailure")) {
      lines.add(
          "The replication slot cannot be checked, so nothing limits its log: "
              + slot.path("checkFailure").asText());
    }
    return lines;
  }

  private List<String> bars(int most) {
    List<Line> units = new ArrayList<>();
    run.at("/plan/units").forEach(unit -> units.add(line(unit)));
    JsonNode earlier = run.at("/plan/alreadyPublished");
    if (earlier.path("tables").asInt() > 0) {
      String tables = Numbers.count(earlier.path("tables").asInt(), "table");
      units.add(published(tables + " of earlier runs", earlier));
    }
    if (units.isEmpty()) {
      return List.of();
    }
    units.sort(Comparator.comparing(Line::stage));
    int width =
        units.stream().mapToInt(unit -> unit.label().length()).reduce("TABLE".length(), Math::max);
    boolean halted = migration.phase().equals("Stalled") || migration.phase().equals("Suspended");
    List<String> lines =
        new ArrayList<>(List.of("", row(width, "TABLE", "", "PARTITIONS", "ROWS", "STATE")));
    for (Line unit : units.subList(0, Math.min(most, units.size()))) {
      int filled = (int) (unit.done() * BAR);
      String bar = "#".repeat(filled) + ".".repeat(BAR - filled);
      lines.add(
          row(
              width,
              unit.label(),
              String.format(Locale.ROOT, "[%s] %3d%%", bar, (int) (unit.done() * 100)),
              unit.partitions() + "/" + unit.allPartitions(),
              Numbers.number(unit.rows()),
              halted && unit.stage() != Stage.Published ? "Not published" : unit.stage().name()));
    }
    if (units.size() > most) {
      lines.add("and " + (units.size() - most) + " more, which status lists without --watch");
    }
    return lines;
  }

  private static String row(
      int width, String label, String bar, String partitions, String rows, String state) {
    return String.format(
        Locale.ROOT,
        "%s  %-27s  %11s  %13s  %s",
        Strings.padEnd(label, width, ' '),
        bar,
        partitions,
        rows,
        state);
  }

  /** A unit's progress: its finished Job indexes, plus the latest reports of the others. */
  private Line line(JsonNode unit) {
    String label = Ascii.truncate(unit.path("label").asText(), LONGEST_LABEL, "...");
    String key = run.at("/plan/id").asText() + "-" + unit.path("number").asInt();
    JsonNode report = run.path("reports").path(key);
    if (report.has("published")) {
      return published(label, report.path("published"));
    }
    int all = unit.path("partitions").asInt();
    int indexes = unit.path("indexes").asInt();
    JsonNode copied = run.path("copied").path(key);
    BitSet finished = parse(copied.path("indexes").asText());
    long partitions =
        IntStream.range(0, all).filter(partition -> finished.get(partition % indexes)).count();
    long rows = copied.path("rows").asLong();
    for (JsonNode slot : report.path("copying")) {
      if (!finished.get(slot.path("index").asInt())) {
        partitions += slot.path("partitions").asInt();
        rows += slot.path("rows").asLong();
      }
    }
    if (partitions >= all) {
      return new Line(label, Stage.Verifying, 1, all, all, rows);
    }
    // The row estimate may be wrong, so the bar stays below 100% until the last partition.
    long estimate = unit.path("estimatedRows").asLong();
    double done =
        Math.max(
            (double) partitions / all, estimate > 0 ? Math.min(0.99, (double) rows / estimate) : 0);
    return new Line(
        label, partitions + rows == 0 ? Stage.Waiting : Stage.Copying, done, partitions, all, rows);
  }

  private static Line published(String label, JsonNode tally) {
    long partitions = tally.path("partitions").asLong();
    return new Line(label, Stage.Published, 1, partitions, partitions, tally.path("rows").asLong());
  }

  /** Parses a Job's list of completed indexes, such as {@code 0-3,7}. */
  private static BitSet parse(String ranges) {
    BitSet indexes = new BitSet();
    for (String range : Splitter.on(',').omitEmptyStrings().split(ranges)) {
      List<String> ends = Splitter.on('-').splitToList(range);
      indexes.set(Integer.parseInt(ends.get(0)), Integer.parseInt(ends.get(ends.size() - 1)) + 1);
    }
    return indexes;
  }
}
