package io.tableferry.worker.planning;

import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.TargetCatalog;
import java.util.Collections;
import java.util.Set;

/** Keeps cascading foreign keys free of cycles, and of a second path between any two tables. */
final class CascadePaths {
  private final TargetCatalog catalog;
  private final MutableGraph<TableName> cascades =
      GraphBuilder.directed().allowsSelfLoops(true).build();

  CascadePaths(TargetCatalog catalog) {
    this.catalog = catalog;
  }

  void add(TableName parent, TableName child) {
    cascades.putEdge(node(parent), node(child));
  }

  /** Whether a cascade from parent to child would add no cycle and no second path. */
  boolean allows(TableName parent, TableName child) {
    Set<TableName> below = Graphs.reachableNodes(cascades, node(child));
    return Graphs.reachableNodes(Graphs.transpose(cascades), node(parent)).stream()
        .allMatch(above -> Collections.disjoint(Graphs.reachableNodes(cascades, above), below));
  }

  private TableName node(TableName table) {
    TableName name = catalog.canonical(table);
    cascades.addNode(name);
    return name;
  }
}
