package io.tableferry.worker.planning;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.SequenceReader;
import io.tableferry.worker.spi.TargetSequences;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds, before any row is copied, what would keep a counter of the target behind the source's. */
final class SequencePlanner {
  private final SequenceMatcher matcher;
  private final PlanFindings findings;
  private final Set<TableName> newSequences = new LinkedHashSet<>();

  /** One statement often mends many sequences, so it is asked for once. */
  private final Set<String> reported = new HashSet<>();

  /** Empty for a target that has no counters to move. */
  static Optional<SequencePlanner> of(StepContext context, PlanFindings findings) {
    return context
        .target()
        .creator()
        .sequences()
        .map(own -> new SequencePlanner(context, own, findings));
  }

  private SequencePlanner(StepContext context, TargetSequences target, PlanFindings findings) {
    this.matcher = new SequenceMatcher(context, target);
    this.findings = findings;
  }

  /** The sequences that the checked tables and schemas will bring to the target. */
  Set<TableName> newSequences() {
    return newSequences;
  }

  void checkLiveTable(TableSearch.Wanted table, ColumnMapping mapping) {
    matcher
        .ofLiveTable(
            mapping, matcher.inSource(table.source(), table.selector().query()), table.target())
        .forEach(match -> check(table.target(), match));
  }

  /** Returns the matches, so that the table's note can leave out the defaults that it gets. */
  List<SequenceMatch> checkNewTable(TablePlan plan, List<SequenceReader.Use> inSource) {
    List<SequenceMatch> matches = matcher.ofNewTable(plan, inSource, List.of());
    matches.forEach(match -> check(plan.target(), match));
    return matches;
  }

  /** A table that is in sync goes on. Its counters are not needed before the cut-over. */
  void warnOfCutOver(TablePlan plan) {
    matcher.ofTable(plan, plan.target()).stream()
        .flatMap(match -> match.problem().stream())
        .forEach(
            problem ->
                findings.note(
                    plan.target(), "the cut-over will stall, since " + problem.message()));
  }

  void checkSchemas() {
    try {
      matcher.ofSchemas(findings::note).forEach(match -> check(match.target().name(), match));
    } catch (MigrationException e) {
      findings.add("sequences", e);
    }
  }

  private void check(TableName subject, SequenceMatch match) {
    Failure problem = match.problem().orElse(null);
    if (problem != null) {
      String grant =
          match.source() == null || match.source().next() != null
              ? null
              : match.source().missingGrant();
      if (reported.add(grant == null ? problem.message() : grant)) {
        findings.add(problem.reason(), subject, problem.message());
      }
    } else if (match.sourceUnknown()) {
      findings.note(
          subject,
          "the source's catalog does not show where %s stands. Set the target's yourself before others draw from it."
              .formatted(match.source()));
    }
    if (match.missing() && newSequences.add(match.target().name())) {
      findings.note(match.target(), "is created, and goes on from the source's.");
    }
  }
}
