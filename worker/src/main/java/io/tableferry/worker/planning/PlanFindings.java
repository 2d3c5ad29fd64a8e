package io.tableferry.worker.planning;

import static java.util.stream.Collectors.joining;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Gathers what stands in a plan's way, so that a user hears of it all at once, and what is only
 * worth knowing.
 */
public final class PlanFindings {
  private static final int SHOWN = 8;

  private final List<Failure> problems = new ArrayList<>();
  private final Map<Failure, TableName> tables = new HashMap<>();
  private final Set<Failure> mendable = new LinkedHashSet<>();
  private final Set<String> notes = new LinkedHashSet<>();

  public void add(Reason reason, Object subject, String message) {
    add(subject, new Failure(reason, subject + ": " + message));
  }

  /** Keeps a failure that concerns one table; one that concerns them all is thrown again. */
  public void add(Object subject, MigrationException failure) {
    if (failure.reason().isTransient()) {
      throw failure;
    }
    add(subject, failure.about(subject).failure());
  }

  private void add(Object subject, Failure problem) {
    problems.add(problem);
    if (subject instanceof TableName table) {
      tables.put(problem, table);
    }
  }

  /** The source or target table that a problem is about; empty if it is about no one table. */
  public Optional<TableName> tableOf(Failure problem) {
    return Optional.ofNullable(tables.get(problem));
  }

  void refuseTarget(TableName table, String problem) {
    add(Reason.TargetIncompatible, table, problem);
  }

  /** Something that does not stop the migration, such as what it will not carry over. */
  public void note(Object subject, String message) {
    notes.add(subject + ": " + message);
  }

  /**
   * A problem with a target table's rows or columns, or its absence, which preSql is there to mend.
   */
  void addMendable(Reason reason, TableName table, String message) {
    add(reason, table, message);
    mendable.add(problems.get(problems.size() - 1));
  }

  /** Turns those problems into notes, which start with the proviso. */
  public void excuseMendable(String proviso) {
    mendable.forEach(problem -> notes.add(proviso + problem.message()));
    problems.removeAll(mendable);
  }

  public List<Failure> problems() {
    return List.copyOf(problems);
  }

  public List<String> notes() {
    return List.copyOf(notes);
  }

  /** The reasons of the problems that were found after so many. */
  Stream<Reason> since(int count) {
    return problems.stream().skip(count).map(Failure::reason);
  }

  public int count() {
    return problems.size();
  }

  public void throwIfAny() {
    if (problems.size() == 1) {
      throw new MigrationException(problems.get(0).reason(), problems.get(0).message());
    }
    if (!problems.isEmpty()) {
      String shown =
          IntStream.range(0, Math.min(SHOWN, problems.size()))
              .mapToObj(index -> "(" + (index + 1) + ") " + problems.get(index).message())
              .collect(joining(" "));
      String rest =
          problems.size() > SHOWN
              ? " And " + (problems.size() - SHOWN) + " more, which tableferry plan lists."
              : "";
      throw new MigrationException(
          problems.get(0).reason(), problems.size() + " problems. " + shown + rest);
    }
  }
}
