package io.tableferry.worker.planning;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.ReadAhead;
import io.tableferry.worker.spi.SequenceReader;
import io.tableferry.worker.spi.TargetCatalog;
import io.tableferry.worker.spi.TargetSequences;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Checks, before any row is copied, that the target's sequences can be advanced past the source's.
 */
final class SequencePlanner {
  private final SequenceMatcher matcher;
  private final PlanFindings findings;
  private final TargetCatalog catalog;
  private final Set<TableName> newTables = new HashSet<>();
  private final Set<TableName> newSequences = new LinkedHashSet<>();

  /** The source's name of each new sequence. */
  private final Map<TableName, String> originals = new HashMap<>();

  /** The problems and GRANTs reported so far. One GRANT often covers many sequences. */
  private final Set<String> reported = new HashSet<>();

  /** Returns empty if the target has no sequences or identities to advance. */
  static Optional<SequencePlanner> of(StepContext context, PlanFindings findings) {
    Optional<TargetSequences> sequences = context.target().creator().sequences();
    return sequences.map(target -> new SequencePlanner(context, target, findings));
  }

  private SequencePlanner(StepContext context, TargetSequences target, PlanFindings findings) {
    this.matcher = new SequenceMatcher(context, target, this::awaitsTable);
    this.catalog = context.target().catalog();
    this.findings = findings;
  }

  /** Keeps new sequences from taking the names of these tables, which do not exist yet. */
  void reserve(List<Planner.Pending> tables) {
    tables.forEach(table -> newTables.add(catalog.canonical(table.plan().target())));
  }

  private boolean awaitsTable(TableName canonical) {
    return newTables.contains(canonical);
  }

  /** Returns the sequences that will be created for the tables and schemas checked so far. */
  Set<TableName> newSequences() {
    return newSequences;
  }

  void checkLiveTable(TableSearch.Wanted table, ColumnMapping mapping) {
    List<SequenceReader.Use> inSource = matcher.inSource(table.source(), table.selector().query());
    matcher.ofLiveTable(mapping, inSource, table.target()).forEach(it -> check(table.target(), it));
  }

  /**
   * Checks a new table's sequences. The matches tell the caller which defaults are carried over.
   */
  List<SequenceMatch> checkNewTable(TablePlan plan, List<SequenceReader.Use> inSource) {
    List<SequenceMatch> matches = matcher.ofNewTable(plan, inSource, List.of());
    matches.forEach(match -> check(plan.target(), match));
    return matches;
  }

  /** Sends the queries of {@link #checkNewTable}, and changes nothing. */
  void rehearseNewTable(TablePlan plan, List<SequenceReader.Use> inSource) {
    matcher.ofNewTable(plan, inSource, List.of());
  }

  /** Warns of synced tables' sequence problems. They stop only the cut-over, not the sync. */
  void warnOfCutOver(List<TablePlan> plans) {
    ReadAhead.forEach(
        plans,
        plan -> matcher.ofTable(plan, plan.target()),
        plan ->
            matcher.ofTable(plan, plan.target()).stream()
                .flatMap(match -> match.problem().stream())
                .map(problem -> "the cut-over will stall, since " + problem.message())
                .forEach(note -> findings.note(plan.target(), note)));
  }

  void checkSchemas() {
    try {
      matcher.ofSchemas(findings::note).forEach(match -> check(match.target().name(), match));
    } catch (MigrationException e) {
      findings.add("sequences", e);
    }
  }

  private void refuseSharedName(TableName target, String original) {
    String other = originals.putIfAbsent(target, original);
    if (other != null && !other.equals(original) && reported.add(target + " " + original)) {
      findings.add(
          Reason.InvalidSpec,
          target,
          "target.names gives this name to both sequences %s and %s. Rename or exclude one, or change target.names."
              .formatted(other, original));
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
          "the source's catalog does not show the next value of %s. Set the target's next value yourself, before applications use it."
              .formatted(match.source()));
    }
    if (match.missing() && match.source() != null) {
      refuseSharedName(match.target().name(), match.source().name().name());
    }
    if (match.missing() && newSequences.add(match.target().name())) {
      findings.note(
          match.target(), "the sequence is created, and continues from the source's next value.");
    }
  }
}
