package io.tableferry.worker.sync;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.planning.Planner;
import io.tableferry.worker.planning.TableSearch;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Which of a running sync's loads may begin. One table's problem holds no other table back.
 *
 * @param problems one for each table that is not loaded, and for each entry of the spec that finds
 *     no table
 */
public record SyncLoads(List<Planner.Pending> ready, List<Failure> problems) {

  public static SyncLoads of(Planner.Result survey) {
    ListMultimap<TableName, Failure> byTable = ArrayListMultimap.create();
    // Of a connection, say, or a misspelt column that was meant to stay behind.
    List<Failure> general = new ArrayList<>();
    for (Failure problem : survey.findings().problems()) {
      TableName table = survey.findings().tableOf(problem).orElse(null);
      if (table != null) {
        byTable.put(table, problem);
      } else if (problem.reason() != Reason.TableNotFound) {
        general.add(problem);
      }
    }
    Set<TableName> published =
        survey.published().stream().map(copy -> copy.plan().target()).collect(toSet());
    Set<Failure> untold = new LinkedHashSet<>(survey.findings().problems());
    List<Failure> problems = new ArrayList<>();
    Set<TableName> held = new HashSet<>();
    for (TableSearch.Wanted table : survey.wanted()) {
      Set<Failure> causes = new LinkedHashSet<>(byTable.get(table.source()));
      causes.addAll(byTable.get(table.target()));
      String subject = "";
      if (causes.isEmpty() && !published.contains(table.target())) {
        causes.addAll(general);
        subject = table.source() + ": cannot be loaded yet. ";
      }
      if (!causes.isEmpty()) {
        held.add(table.target());
        untold.removeAll(causes);
        problems.add(
            new Failure(
                causes.iterator().next().reason(),
                causes.stream().map(Failure::message).collect(joining(" ", subject, ""))));
      }
    }
    problems.addAll(untold);
    return new SyncLoads(
        survey.pending().stream().filter(table -> !held.contains(table.plan().target())).toList(),
        problems);
  }
}
