package io.tableferry.worker.planning;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.tableferry.worker.model.TableName;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;

/** Keeps cascading foreign keys free of cycles, and of a second path between any two tables. */
final class CascadePaths {
  private final SetMultimap<TableName, TableName> children = HashMultimap.create();
  private final SetMultimap<TableName, TableName> parents = HashMultimap.create();

  /** The names are canonical. */
  void add(TableName parent, TableName child) {
    children.put(parent, child);
    parents.put(child, parent);
  }

  /**
   * Whether nothing that a change of the child reaches can be reached already from the parent or
   * above it.
   */
  boolean allows(TableName parent, TableName child) {
    return Collections.disjoint(
        reach(children, reach(parents, Set.of(parent))), reach(children, Set.of(child)));
  }

  private static Set<TableName> reach(
      SetMultimap<TableName, TableName> steps, Set<TableName> start) {
    Set<TableName> reached = new HashSet<>(start);
    Deque<TableName> open = new ArrayDeque<>(start);
    while (!open.isEmpty()) {
      steps.get(open.pop()).stream().filter(reached::add).forEach(open::push);
    }
    return reached;
  }
}
