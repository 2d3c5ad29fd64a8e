package io.tableferry.worker.model;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.common.graph.ElementOrder;
import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import com.google.common.graph.Traverser;
import io.tableferry.api.Partitioning;
import io.tableferry.api.PublishMode;
import io.tableferry.api.WriteMode;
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
 * Tables of which none is published before all are verified: those that foreign keys connect, or
 * all of a migration that publishes Together. Most tables are alone in theirs.
 *
 * @param transactions the tables that are published at once; parents come first, within a
 *     transaction and among them, as far as cycles allow
 */
public record ForeignKeyGroup<T>(List<List<T>> transactions) {
  public List<T> tables() {
    return transactions.stream().flatMap(List::stream).toList();
  }

  public static List<ForeignKeyGroup<TableCopy>> of(List<TableCopy> copies, PublishMode publish) {
    return of(copies, TableCopy::tableKey, TableCopy::plan, publish);
  }

  /** The ties come in the order of their first tables. */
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
    // Sorted, so that planning and the publish cut a cycle at the same key.
    new TreeMap<>(byKey)
        .forEach(
            (key, table) -> {
              MergeSpec merging = planOf.apply(table).merging();
              if (merging == null) {
                empty.add(key);
              } else {
                merging.parents().stream()
                    .map(LedgerKeys::ofTable)
                    .filter(byKey::containsKey)
                    .forEach(parent -> parentToChild.putEdge(parent, key));
                // An empty table has no old rows that its parents' new ones could contradict.
                if (merging.mode() == WriteMode.Create) {
                  empty.add(key);
                }
              }
            });

    // A created table gets its keys only later, so they tie it without ordering its publish.
    MutableGraph<String> tied = Graphs.copyOf(parentToChild);
    Map<TableName, String> keyByName = new HashMap<>();
    byKey.forEach((key, table) -> keyByName.put(planOf.apply(table).target(), key));
    byKey.forEach(
        (key, table) ->
            planOf.apply(table).foreignKeys().stream()
                .flatMap(foreignKey -> Stream.ofNullable(keyByName.get(foreignKey.parent())))
                .filter(parent -> !parent.equals(key))
                .forEach(parent -> tied.putEdge(parent, key)));

    boolean together = publish == PublishMode.Together;
    List<ForeignKeyGroup<T>> ties = new ArrayList<>();
    for (List<String> connected :
        together && !tables.isEmpty()
            ? List.of(List.copyOf(byKey.keySet()))
            : parts(byKey.keySet(), tied::adjacentNodes)) {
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
      ties.add(
          !together && empty.containsAll(connected)
              ? oneByOne
              : new ForeignKeyGroup<>(List.of(oneByOne.tables())));
    }
    return ties;
  }

  /** From each key in turn, all that can be reached and is in no earlier part. */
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

  /** Joins units until each tie lies within one, whose publish step then has all its tables. */
  public static List<UnitPacker.Pack> keepWhole(List<UnitPacker.Pack> packs, PublishMode publish) {
    Map<String, Integer> packOf = new HashMap<>();
    MutableGraph<Integer> shareATie = GraphBuilder.undirected().allowsSelfLoops(true).build();
    for (int number = 0; number < packs.size(); number++) {
      shareATie.addNode(number);
      for (TableCopy copy : packs.get(number).copies()) {
        packOf.put(copy.tableKey(), number);
      }
    }
    for (ForeignKeyGroup<TableCopy> tie :
        of(packs.stream().flatMap(pack -> pack.copies().stream()).toList(), publish)) {
      List<Integer> numbers =
          tie.tables().stream().map(copy -> requireNonNull(packOf.get(copy.tableKey()))).toList();
      numbers.forEach(number -> shareATie.putEdge(numbers.get(0), number));
    }
    return parts(shareATie.nodes(), shareATie::adjacentNodes).stream()
        .map(numbers -> joined(numbers.stream().sorted().map(packs::get).toList()))
        .toList();
  }

  private static UnitPacker.Pack joined(List<UnitPacker.Pack> packs) {
    return new UnitPacker.Pack(
        packs.stream().flatMap(pack -> pack.copies().stream()).toList(),
        Math.min(packs.stream().mapToInt(UnitPacker.Pack::indexes).sum(), Partitioning.MAX_COUNT));
  }
}
