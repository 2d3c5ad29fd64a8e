package io.tableferry.worker.planning;

import static java.util.stream.Collectors.joining;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Collects the problems that stop a plan, so that the user sees all at once, and its notes. */
public final class PlanFindings {
  private static final int SHOWN = 8;
  private static final int NAMES_SHOWN = 6;

  private final List<Failure> problems = new ArrayList<>();
  private final Map<Failure, TableName> tables = new HashMap<>();
  private final Set<Failure> fixableByPreSql = new LinkedHashSet<>();
  private final Set<String> notes = new LinkedHashSet<>();

  public void add(Reason reason, Object subject, String message) {
    add(subject, new Failure(reason, subject + ": " + message));
  }

  /** Records a permanent failure as a problem. A transient one is thrown again, to be retried. */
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

  /** Returns the source or target table that a problem is about, if it is about one table. */
  public Optional<TableName> tableOf(Failure problem) {
    return Optional.ofNullable(tables.get(problem));
  }

  void refuseTarget(TableName table, String problem) {
    add(Reason.TargetIncompatible, table, problem);
  }

  void refuseTarget(TableName table, List<String> messages) {
    messages.forEach(message -> refuseTarget(table, message));
  }

  /** Joins names for a message, and shortens a long list. */
  public static String listed(Collection<String> names) {
    String shown = names.stream().limit(NAMES_SHOWN).collect(joining(", "));
    return names.size() > NAMES_SHOWN
        ? shown + " and " + (names.size() - NAMES_SHOWN) + " more"
        : shown;
  }

  /** Adds information that does not stop the migration, such as what is not carried over. */
  public void note(Object subject, String message) {
    notes.add(subject + ": " + message);
  }

  /** Adds a problem that preSql might fix: a missing target table, or its rows or columns. */
  void addFixableByPreSql(Reason reason, TableName table, String message) {
    add(reason, table, message);
    fixableByPreSql.add(problems.get(problems.size() - 1));
  }

  /** Turns the problems that preSql might fix into notes, since preSql has not run yet. */
  public void deferToPreSql() {
    fixableByPreSql.forEach(
        problem -> notes.add("unless target.preSql changes it, " + problem.message()));
    problems.removeAll(fixableByPreSql);
  }

  public List<Failure> problems() {
    return List.copyOf(problems);
  }

  public List<String> notes() {
    return List.copyOf(notes);
  }

  /** Returns the reasons of the problems that were added after the first {@code count}. */
  Stream<Reason> since(int count) {
    return problems.stream().skip(count).map(Failure::reason);
  }

  public int count() {
    return problems.size();
  }

  /** The problems for which the message of {@link #throwIfAny} has no room. */
  public List<Failure> beyondMessage() {
    return problems.stream().skip(SHOWN).toList();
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
