package io.tableferry.worker.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.common.io.Resources;
import io.tableferry.api.Verify;
import io.tableferry.contract.Guarantee;
import io.tableferry.contract.PointInTime;
import io.tableferry.worker.report.SignOff.Basis;
import io.tableferry.worker.report.SignOff.Evidence;
import io.tableferry.worker.report.SignOff.State;
import io.tableferry.worker.report.SignOff.Table;
import io.tableferry.worker.runtime.Numbers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The report as one HTML page, which has no script and loads nothing. */
public final class Page {
  private final SignOff report;

  private Page(SignOff report) {
    this.report = report;
  }

  public static String of(List<SignOff> reports, String release) throws IOException {
    return Html.of(
            """
        <!doctype html>
        <html lang="en"><head><meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <title>Migration report: %s</title>
        <style>%s</style></head>
        <body>%s</body></html>
        """,
            reports.stream().map(SignOff::migration).collect(joining(", ")),
            // The style sheet is escaped like any text, so it must have no quotes or angle
            // brackets.
            Resources.toString(Resources.getResource(Page.class, "page.css"), UTF_8),
            Html.all(reports.stream().map(report -> new Page(report).article(release))))
        .toString();
  }

  private Html article(String release) {
    return Html.of(
        """
        <article>
        <header><p class="kicker">Migration report</p><h1>%s</h1>
        <dl class="facts">%s%s
        <div><dt>Namespace</dt><dd>%s<small>%s</small></dd></div>
        <div><dt>Made</dt><dd>%s UTC<small>by %s</small></dd></div></dl></header>
        <section class="verdict %s"><h2>%s</h2>%s</section>
        %s%s%s%s
        <section class="closing"><h2>What this proves</h2>
        <p>A table is published only if its rows in the target match those read from the source. A <b>digest</b> is the
        sum of a 128-bit hash of every row, after allowed losses; it was the same on both sides.
        Writes to the source after a table&rsquo;s &ldquo;as of&rdquo; may be missing. %s Times are in UTC.</p>
        <dl class="terms">%s</dl>
        <div class="sign"><span>Accepted by</span><span>Date</span><span>Signature</span></div></section>
        </article>
        """,
        report.migration(),
        place("From", report.source()),
        place("To", report.target()),
        report.namespace(),
        report.runId().isEmpty() ? "no runId" : "runId " + report.runId(),
        time(report.madeAt()),
        release,
        !report.complete() ? "bad" : caveats().isEmpty() ? "good" : "qualified",
        report.verdict(),
        Html.of("%s%s%s", verdict(), otherCopies(), LeftBehindSection.banner(report)),
        figures(),
        unpublished(),
        Html.of("%s%s", published(), LeftBehindSection.of(report.leftBehind())),
        report.limit() == null
            ? Html.NONE
            : new Timeline(report.tables(), report.limit()).section(),
        origin(),
        Html.all(
            Stream.of(Guarantee.values())
                .filter(guarantee -> tablesWith(guarantee) > 0)
                .map(used -> Html.of("<dt>%s</dt><dd>%s</dd>", used, meaning(used)))));
  }

  private Html origin() {
    return report.provedBy(Basis.Comparison)
                + report.provedBy(Basis.ComparisonOnly)
                + report.count(State.Differs)
            > 0
        ? Html.of("Source and target were read in full and compared for this page.")
        : Html.of(
            "The figures are read from the ledger, and show no later change of the target; <code>tableferry report --verify</code> compares the rows again.");
  }

  /** Says of a copy that something else has made, that only its rows are proved. */
  private Html otherCopies() {
    long tables = report.provedBy(Basis.ComparisonOnly);
    return tables == 0
        ? Html.NONE
        : Html.of(
            "<p>%s not copied by this migration. Only the rows were compared: keys, indexes, defaults and sequences were not checked.</p>",
            Numbers.count(tables, "equal table") + (tables == 1 ? " was" : " were"));
  }

  private static Html place(String label, SignOff.Place place) {
    return Html.of(
        "<div><dt>%s</dt><dd>%s (%s)<small>%s</small></dd></div>",
        label, place.connection(), place.type(), place.address());
  }

  private Html verdict() {
    List<String> lines = new ArrayList<>();
    report.problems().forEach(problem -> lines.add(problem.describe()));
    lines.addAll(report.outstanding());
    lines.addAll(caveats());
    if (lines.isEmpty()) {
      return report.complete()
          ? Html.of(
              "<p>Every value was compared. None was altered, and no row was left behind.</p>")
          : Html.NONE;
    }
    return Html.of(
        "<ul>%s</ul>", Html.all(lines.stream().map(line -> Html.of("<li>%s</li>", line))));
  }

  /** Lists every way in which the published tables may not be exact copies of the source. */
  private List<String> caveats() {
    List<String> lines = new ArrayList<>();
    note(
        lines,
        report.sum(Evidence::rejectedRows),
        "row",
        "rejected and left behind, as maxRejectedRows allows");
    note(lines, report.sum(Evidence::alteredValues), "value", "altered by an allowed loss");
    note(
        lines,
        report.sum(proof -> proof.verifiedBy() == Verify.Count ? 1 : 0),
        "table",
        "verified only by the number of rows");
    note(
        lines,
        tablesWith(Guarantee.Frozen),
        "table",
        "copied with consistency: Frozen, which assumes that nothing wrote to the source");
    note(
        lines,
        tablesWith(Guarantee.PerPartition),
        "table",
        "copied in partitions of different moments");
    note(
        lines,
        report.tables().stream()
            .filter(table -> table.state() == State.Published && !table.scope().isEmpty())
            .count(),
        "table",
        "copied only in part, or computed or merged, as noted below");
    return lines;
  }

  private long tablesWith(Guarantee guarantee) {
    return report.sum(proof -> proof.consistency().guarantee() == guarantee ? 1 : 0);
  }

  private static void note(List<String> lines, long count, String noun, String what) {
    if (count > 0) {
      lines.add(Numbers.count(count, noun) + (count == 1 ? " was " : " were ") + what + ".");
    }
  }

  private Html figures() {
    PointInTime consistency = report.consistency().orElse(null);
    return consistency == null
        ? Html.NONE
        : Html.of(
            """
        <dl class="figures">
        <div><dt>Tables %s</dt><dd>%,d <span>of %,d</span></dd></div>
        <div><dt>Rows verified</dt><dd>%,d</dd></div>
        <div><dt>Rows rejected</dt><dd>%,d</dd></div>
        <div><dt>Values altered</dt><dd>%,d</dd></div>
        <div><dt>Weakest guarantee</dt><dd>%s<small>as of %s%s</small></dd></div></dl>
        """,
            onlyOwnCopies() ? "published" : "equal",
            report.count(State.Published),
            report.wanted(),
            report.sum(Evidence::rows),
            report.sum(Evidence::rejectedRows),
            report.sum(Evidence::alteredValues),
            consistency.guarantee(),
            time(consistency.asOf()),
            consistency.until().equals(consistency.asOf()) ? "" : " or later");
  }

  /** Whether "published" is the right word for all tables that count. */
  private boolean onlyOwnCopies() {
    return report.provedBy(Basis.ComparisonOnly) + report.count(State.Differs) == 0;
  }

  private Html unpublished() {
    List<Table> tables =
        report.tables().stream().filter(table -> table.state() != State.Published).toList();
    return tables.isEmpty()
        ? Html.NONE
        : Html.of(
            """
        <section><h2>%s</h2><div class="scroll"><table class="open">
        <thead><tr><th>Table</th><th>State</th><th>Why</th></tr></thead>
        <tbody>%s</tbody></table></div></section>
        """,
            !onlyOwnCopies()
                ? "Different, or not confirmed"
                : report.count(State.Unconfirmed) + report.count(State.NotInSpec) == 0
                    ? "Not published"
                    : "Not published, or not confirmed",
            Html.all(tables.stream().map(Page::unpublishedRow)));
  }

  private static Html unpublishedRow(Table table) {
    return Html.of(
        "<tr><td>%s</td><td><b class=\"%s\">%s</b></td><td>%s%s</td></tr>",
        name(table),
        table.state() == State.NotInSpec ? "quiet" : "alarm",
        switch (table.state()) {
          case NotStarted -> "Not started";
          case NotInSpec -> "Not in the spec";
          default -> table.state().name();
        },
        requireNonNullElse(table.why(), ""),
        recorded(table.proof()));
  }

  private static Html recorded(@Nullable Evidence proof) {
    return proof == null
        ? Html.NONE
        : Html.of(
            "<small>The ledger has a %s of %s (%,d rejected, %s altered), verified by %s on %s; %s as of %s. <code>%s</code></small>",
            proof.basis() == Basis.CutOver ? "cut-over" : "publish",
            Numbers.count(proof.rows(), "row"),
            proof.rejectedRows(),
            Numbers.count(proof.alteredValues(), "value"),
            proof.verifiedBy(),
            time(proof.verifiedAt()),
            proof.consistency().guarantee(),
            time(proof.consistency().asOf()),
            requireNonNullElse(proof.digest(), ""));
  }

  private Html published() {
    return report.count(State.Published) == 0
        ? Html.NONE
        : Html.of(
            """
        <section><h2>%s</h2><div class="scroll"><table class="proved">
        <thead><tr><th>Table</th><th class="n">Rows</th><th>Digest, verified at</th><th>Guarantee, as of</th><th>Losses</th><th>Time went to</th></tr></thead>
        <tbody>%s</tbody></table></div></section>
        """,
            onlyOwnCopies() ? "Published" : "Equal to the source",
            Html.all(
                report.tables().stream()
                    .filter(table -> table.state() == State.Published)
                    .map(Page::row)));
  }

  private static Html row(Table table) {
    Evidence proof = requireNonNull(table.proof());
    PointInTime consistency = proof.consistency();
    return Html.of(
        "<tr><td>%s%s</td><td class=\"n\">%,d<small>%s</small></td><td>%s<small>%s</small></td><td>%s<small>%s%s</small>%s</td><td>%s</td><td>%s</td></tr>",
        name(table),
        Html.all(
            table.scope().stream().map(line -> Html.of("<small class=\"note\">%s</small>", line))),
        proof.rows(),
        switch (proof.basis()) {
          case Publish -> Numbers.count(proof.partitions(), "partition");
          case CutOver -> "at the cut-over";
          case Comparison, ComparisonOnly -> "compared now";
        },
        proof.digest() == null
            ? Html.of("<b class=\"note\">Rows only counted</b>")
            : Html.of(
                "<code>%s</code>%s",
                proof.digest(),
                proof.summedInTarget() == null
                    ? Html.NONE
                    : Html.of("<small>summed in the target</small>")),
        time(proof.verifiedAt()),
        consistency.guarantee(),
        time(consistency.asOf()),
        consistency.until().equals(consistency.asOf()) ? "" : " to " + time(consistency.until()),
        consistency.driftRows() == 0
            ? Html.NONE
            : Html.of(
                "<small class=\"note\">the source&rsquo;s count differed by %,d</small>",
                consistency.driftRows()),
        losses(proof),
        Timeline.summaryBar(table.timeline()));
  }

  private static Html losses(Evidence proof) {
    return Html.of(
        "%s%s",
        proof.rejectedRows() > 0
            ? Html.of(
                "<b class=\"note\">%s rejected</b>", Numbers.count(proof.rejectedRows(), "row"))
            : proof.alteredValues() > 0
                ? Html.of(
                    "<b class=\"note\">%s altered</b>",
                    Numbers.count(proof.alteredValues(), "value"))
                : "None",
        Html.all(
            proof.allowedLosses().entrySet().stream()
                .map(
                    loss ->
                        loss.getValue() == 0
                            ? Html.of("<small>%s: allowed, not needed</small>", loss.getKey())
                            : Html.of(
                                "<small class=\"note\">%s: %,d</small>",
                                loss.getKey(), loss.getValue()))));
  }

  private static Html name(Table table) {
    return Html.of(
        "<b><bdi>%s</bdi></b>%s",
        table.target(),
        table.source().equals(table.target())
            ? Html.NONE
            : Html.of("<small>from <bdi>%s</bdi></small>", table.source()));
  }

  private static String meaning(Guarantee guarantee) {
    return switch (guarantee) {
      case Snapshot ->
          "The rows are those of one snapshot of the source. Different tables may show different moments.";
      case Unchanged ->
          "A second read, begun after the first had ended, found the same rows or files. In a comparison, the second read found the rows that the target has.";
      case Frozen ->
          "You declared that nothing wrote to the source, and its count agreed. A changed value would have gone unnoticed.";
      case PerPartition ->
          "Each partition shows its own moment. A row whose key moved may be there twice, or not at all.";
    };
  }

  private static String time(String instant) {
    return instant.replace('T', ' ').replace("Z", "");
  }
}
