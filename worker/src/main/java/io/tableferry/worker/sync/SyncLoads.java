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
 * The loads that a running sync may start. A problem with one table does not block the others.
 *
 * @param problems one for each table that is not loaded, and each spec entry that matches no table
 */
record SyncLoads(List<Planner.Pending> ready, List<Failure> problems) {

  static SyncLoads of(Planner.Result result) {
    ListMultimap<TableName, Failure> byTable = ArrayListMultimap.create();
    // Problems that are not about one table, such as a connection's, or a misspelt column name.
    List<Failure> general = new ArrayList<>();
    for (Failure problem : result.findings().problems()) {
      TableName table = result.findings().tableOf(problem).orElse(null);
      if (table != null) {
        byTable.put(table, problem);
      } else if (problem.reason() != Reason.TableNotFound) {
        general.add(problem);
      }
    }
    Set<TableName> published =
        result.published().stream().map(copy -> copy.plan().target()).collect(toSet());
    Set<Failure> unreported = new LinkedHashSet<>(result.findings().problems());
    List<Failure> problems = new ArrayList<>();
    Set<TableName> held = new HashSet<>();
    for (TableSearch.Wanted table : result.wanted()) {
      Set<Failure> causes = new LinkedHashSet<>(byTable.get(table.source()));
      causes.addAll(byTable.get(table.target()));
      String subject = "";
      if (causes.isEmpty() && !published.contains(table.target())) {
        causes.addAll(general);
        subject = table.source() + ": cannot be loaded yet. ";
      }
      if (!causes.isEmpty()) {
        held.add(table.target());
        unreported.removeAll(causes);
        problems.add(
            new Failure(
                causes.iterator().next().reason(),
                causes.stream().map(Failure::message).collect(joining(" ", subject, ""))));
      }
    }
    problems.addAll(unreported);
    return new SyncLoads(
        result.pending().stream().filter(table -> !held.contains(table.plan().target())).toList(),
        problems);
  }
}
