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
 * They only move forward, so all of this may be cut short and done again.
 */
public final class SequenceAdvancer {
  private final StepContext context;

  /** Null for a target that has no counters to move. */
  private final @Nullable TargetSequences target;

  private final Map<TableName, List<SequenceMatch>> awaitingOwners = new HashMap<>();

  public SequenceAdvancer(StepContext context) {
    this.context = context;
    this.target = context.target().creator().sequences().orElse(null);
  }

  /** Before the rows show, so that the application never draws a number which one of them has. */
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

  /** A work table must own no shared sequence, which would be dropped with it. */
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
      // Planning has given the notes.
      for (SequenceMatch match : new SequenceMatcher(context, target).ofSchemas((of, note) -> {})) {
        move(target, match, List.of());
      }
    }
  }

  /** The tables are those that hold values of the match's column. */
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

  /** Another publisher, or another column, may need the same sequence. */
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
        } else if (tries == 2) { // the first may have lost the race for its schema
          throw e.about(sequence);
        }
      }
    }
  }
}
