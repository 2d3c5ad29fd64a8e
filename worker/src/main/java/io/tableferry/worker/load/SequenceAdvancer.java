package io.tableferry.worker.load;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.planning.SequenceMatch;
import io.tableferry.worker.planning.SequenceMatcher;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Sequence;
import io.tableferry.worker.spi.TargetSequences;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Moves the target's identities and sequences past the source's, once the last row has been read.
 * They only move forward, so this is safe to interrupt and repeat.
 */
public final class SequenceAdvancer {
  private final StepContext context;

  /** Null if the target has no sequences to move. */
  private final @Nullable TargetSequences target;

  private final Map<TableName, List<SequenceMatch>> awaitingOwners = new HashMap<>();

  public SequenceAdvancer(StepContext context) {
    this.context = context;
    this.target = context.target().creator().sequences().orElse(null);
  }

  /**
   * Advances a table's sequences before its rows are visible, so that the application never draws a
   * number that a row has.
   */
  void beforePublishing(TablePlan plan, TableName workTable) {
    if (target == null) {
      return;
    }
    SequenceMatcher matcher = new SequenceMatcher(context, target);
    boolean live = plan.intoLiveTable();
    List<SequenceMatch> matches = matcher.ofTable(plan, live ? plan.target() : workTable);
    for (SequenceMatch match : matches) {
      move(target, match, live ? List.of(workTable, plan.target()) : List.of(workTable));
      if (!match.newDefault().isEmpty()) {
        target.setDefault(
            workTable, requireNonNull(match.column()), match.target(), match.newDefault());
      }
    }
    awaitingOwners.put(plan.target(), matches.stream().filter(SequenceMatch::newOwner).toList());
  }

  /**
   * Makes columns own their new sequences. Before the publish, dropping the work table would drop
   * those sequences too.
   */
  void afterPublishing(TablePlan plan) {
    for (SequenceMatch match : awaitingOwners.getOrDefault(plan.target(), List.of())) {
      requireNonNull(target)
          .setOwner(plan.target(), requireNonNull(match.column()), match.target());
    }
  }

  public void atCutOver(List<TablePlan> plans) {
    if (target == null) {
      return;
    }
    SequenceMatcher matcher = new SequenceMatcher(context, target);
    for (TablePlan plan : plans) {
      try {
        for (SequenceMatch match : matcher.ofTable(plan, plan.target())) {
          move(target, match, List.of(plan.target()));
        }
      } catch (MigrationException e) {
        throw e.about(plan.target());
      }
    }
    moveUnownedSequences();
  }

  void moveUnownedSequences() {
    if (target != null) {
      // The notes are dropped, since planning has shown them already.
      for (SequenceMatch match : new SequenceMatcher(context, target).ofSchemas((of, note) -> {})) {
        move(target, match, List.of());
      }
    }
  }

  /** Advances one sequence past the source's, and past the column's values in these tables. */
  private static void move(TargetSequences target, SequenceMatch match, List<TableName> tables) {
    match
        .problem()
        .ifPresent(
            problem -> {
              throw new MigrationException(problem.reason(), problem.message());
            });
    Sequence sequence = match.missing() ? create(target, match.target()) : match.target();
    List<BigInteger> toPass = new ArrayList<>(match.sourceNext().stream().toList());
    if (match.byValues()) {
      for (TableName table : tables) {
        target
            .furthest(table, requireNonNull(match.column()), sequence)
            .ifPresent(value -> toPass.add(value.add(BigInteger.valueOf(sequence.step()))));
      }
    }
    Optional<BigInteger> next =
        toPass.stream().reduce((one, other) -> sequence.precedes(one, other) ? other : one);
    next.filter(sequence::isBehind).ifPresent(number -> target.advance(sequence, number));
  }

  /** Creates a sequence, or returns the one that another publisher or column has just created. */
  private static Sequence create(TargetSequences target, Sequence sequence) {
    TableName name = sequence.name();
    for (int tries = 1; ; tries++) {
      try {
        target.create(sequence);
        return sequence;
      } catch (MigrationException e) {
        if (e.reason().isTransient()) {
          throw e;
        }
        List<Sequence> found = target.named(name.schema(), List.of(name.name()));
        if (!found.isEmpty()) {
          return found.get(0);
        } else if (tries == 2) { // the first try may have lost a race to create the schema
          throw e.about(sequence);
        }
      }
    }
  }
}
