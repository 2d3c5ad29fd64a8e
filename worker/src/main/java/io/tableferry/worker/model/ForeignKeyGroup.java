package io.tableferry.worker.model;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.common.graph.ElementOrder;
import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import com.google.common.graph.Traverser;
import io.tableferry.api.PublishMode;
import io.tableferry.api.WriteMode;
import io.tableferry.worker.model.UnitPacker.Pack;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Tables that must all be verified before any is published: tables connected by foreign keys, or
 * all tables of a migration that publishes Together. Most groups have only one table.
 *
 * @param transactions the tables of each publish transaction. Parents come before their children,
 *     unless the foreign keys form a cycle.
 */
public record ForeignKeyGroup<T>(List<List<T>> transactions) {
  public List<T> tables() {
    return transactions.stream().flatMap(List::stream).toList();
  }

  public static List<ForeignKeyGroup<TableCopy>> of(List<TableCopy> copies, PublishMode publish) {
    return of(copies, TableCopy::tableKey, TableCopy::plan, publish);
  }

  /** The groups are in the order of their first tables. */
  public static <T> List<ForeignKeyGroup<T>> of(
      List<T> tables,
      Function<T, String> keyOf,
      Function<T, TablePlan> planOf,
      PublishMode publish) {
    Map<String, T> byKey = new LinkedHashMap<>();
    tables.forEach(table -> byKey.put(keyOf.apply(table), table));
    MutableGraph<String> parentToChild =
        GraphBuilder.directed().incidentEdgeOrder(ElementOrder.stable()).build();
    byKey.keySet().forEach(parentToChild::addNode);
    Set<String> empty = new HashSet<>();
    // Sorted, so that planning and the publish break a cycle at the same foreign key.
    new TreeMap<>(byKey)
        .forEach(
            (key, table) -> {
              MergeSpec merging = planOf.apply(table).merging();
              // An empty table has no old rows that could refer to missing parent rows.
              if (merging == null || merging.mode() == WriteMode.Create) {
                empty.add(key);
              }
              if (merging != null) {
                merging.parents().stream()
                    .map(LedgerKeys::ofTable)
                    .filter(byKey::containsKey)
                    .forEach(parent -> parentToChild.putEdge(parent, key));
              }
            });

    // A new table gets its foreign keys after the publish, so they do not affect the order.
    MutableGraph<String> related = Graphs.copyOf(parentToChild);
    Map<TableName, String> keyByName = new HashMap<>();
    byKey.forEach((key, table) -> keyByName.put(planOf.apply(table).target(), key));
    byKey.forEach(
        (key, table) ->
            planOf.apply(table).foreignKeys().stream()
                .flatMap(foreignKey -> Stream.ofNullable(keyByName.get(foreignKey.parent())))
                .filter(parent -> !parent.equals(key))
                .forEach(parent -> related.putEdge(parent, key)));

    boolean together = publish == PublishMode.Together;
    List<ForeignKeyGroup<T>> groups = new ArrayList<>();
    for (List<String> connected :
        together && !tables.isEmpty()
            ? List.of(List.copyOf(byKey.keySet()))
            : parts(byKey.keySet(), related::adjacentNodes)) {
      // Kosaraju's algorithm: each part is a cycle or a single table, and parents come first.
      List<String> order =
          Lists.reverse(
              Lists.newArrayList(
                  Traverser.forGraph(parentToChild).depthFirstPostOrder(new TreeSet<>(connected))));
      List<List<T>> cycles =
          parts(order, parentToChild::predecessors).stream()
              .map(cycle -> cycle.stream().map(key -> requireNonNull(byKey.get(key))).toList())
              .toList();
      ForeignKeyGroup<T> oneByOne = new ForeignKeyGroup<>(cycles);
      groups.add(
          !together && empty.containsAll(connected)
              ? oneByOne
              : new ForeignKeyGroup<>(List.of(oneByOne.tables())));
    }
    return groups;
  }

  /** For each key in turn, the keys that can be reached from it and are in no earlier part. */
  private static <K> List<List<K>> parts(Collection<K> keys, Function<K, Set<K>> neighbours) {
    Set<K> taken = new HashSet<>();
    Traverser<K> traverser =
        Traverser.forGraph(key -> Sets.difference(neighbours.apply(key), taken));
    List<List<K>> parts = new ArrayList<>();
    for (K key : keys) {
      if (!taken.contains(key)) {
        List<K> part = Lists.newArrayList(traverser.breadthFirst(key));
        taken.addAll(part);
        parts.add(part);
      }
    }
    return parts;
  }

  /** Merges units until no group spans two, so that one publish step has the whole group. */
  public static List<Pack> keepWhole(List<Pack> packs, PublishMode publish) {
    Map<String, Integer> packOf = new HashMap<>();
    MutableGraph<Integer> shareAGroup = GraphBuilder.undirected().allowsSelfLoops(true).build();
    for (int number = 0; number < packs.size(); number++) {
      shareAGroup.addNode(number);
      for (TableCopy copy : packs.get(number).copies()) {
        packOf.put(copy.tableKey(), number);
      }
    }
    for (ForeignKeyGroup<TableCopy> group :
        of(packs.stream().flatMap(pack -> pack.copies().stream()).toList(), publish)) {
      List<Integer> numbers =
          group.tables().stream().map(copy -> requireNonNull(packOf.get(copy.tableKey()))).toList();
      numbers.forEach(number -> shareAGroup.putEdge(numbers.get(0), number));
    }
    return parts(shareAGroup.nodes(), shareAGroup::adjacentNodes).stream()
        .map(numbers -> numbers.stream().sorted().map(packs::get).reduce(Pack::plus).orElseThrow())
        .toList();
  }
}
