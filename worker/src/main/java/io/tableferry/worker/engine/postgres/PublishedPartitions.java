package io.tableferry.worker.engine.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.tableferry.worker.engine.postgres.CatalogTable.Heap;
import io.tableferry.worker.engine.postgres.CatalogTable.Node;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link CatalogFingerprint} by which a table that is itself in the publication takes
 * in new partitions.
 *
 * @param membership the table's own
 * @param lastOid the highest in its tree at the bookmark. An older table that is attached changes
 *     the lineage.
 * @param joined by OID, the partitions that are published only through the table
 */
record PublishedPartitions(long membership, long lastOid, Map<Long, Joined> joined) {
  /**
   * @param since where the log ended when it was found empty; 0 if that was not needed
   */
  record Joined(String link, long file, long toast, long since) {
    static Joined of(Node node, long since) {
      return new Joined(node.link(), node.heap().file(), node.heap().toast(), since);
    }

    boolean rewritten(Heap now) {
      return now.file() != file && (toast == 0 || now.toast() != toast);
    }
  }

  /** Null if the changes of a new partition would not be sent. */
  static @Nullable PublishedPartitions of(CatalogTable table) {
    if (!table.partitioned() || table.root().membership() == 0) {
      return null;
    }
    Map<Long, Joined> joined = new TreeMap<>();
    table.tree().stream()
        .filter(node -> !node.partitioned() && node.heap().membership() == 0)
        .forEach(node -> joined.put(node.oid(), Joined.of(node, 0)));
    return new PublishedPartitions(
        table.root().membership(),
        table.tree().stream().mapToLong(Node::oid).max().orElseThrow(),
        joined);
  }

  /** The table without the partitions that are watched here. */
  CatalogTable rest(CatalogTable table) {
    return new CatalogTable(
        table.tree().stream()
            .filter(
                node ->
                    node.link().isEmpty()
                        || (node.oid() <= lastOid && !joined.containsKey(node.oid())))
            .toList(),
        table.attributes());
  }

  /**
   * Takes in the new partitions that can have no row but from the stream.
   *
   * @param emptySince a place in the log after which the heap was seen to be empty
   */
  PublishedPartitions with(CatalogTable table, Function<Heap, OptionalLong> emptySince) {
    Map<Long, Node> nodes = table.tree().stream().collect(toMap(Node::oid, node -> node));
    Map<Long, Joined> more = new TreeMap<>(joined);
    for (Node node : table.tree()) {
      Heap heap = node.heap();
      if (!isNew(node)) {
        continue;
      }
      // A first file has the table's OID. With another, it may have been unlogged for a while.
      if (node.partitioned()
          || (heap.logged() && heap.file() == heap.oid() && bornInside(node, nodes))) {
        more.put(node.oid(), Joined.of(node, 0));
      } else if (heap.logged()) {
        emptySince.apply(heap).ifPresent(since -> more.put(node.oid(), Joined.of(node, since)));
      }
    }
    return new PublishedPartitions(membership, lastOid, more);
  }

  private boolean isNew(Node node) {
    return !node.link().isEmpty() && node.oid() > lastOid && !joined.containsKey(node.oid());
  }

  private boolean bornInside(Node node, Map<Long, Node> nodes) {
    return !isNew(node)
        || (node.born() && bornInside(requireNonNull(nodes.get(node.parent())), nodes));
  }

  /**
   * Whether a change is from before its partition was found empty, which may have come about
   * unseen.
   */
  boolean predates(long heap, long commit) {
    Joined known = joined.get(heap);
    return known != null && commit < known.since();
  }

  Optional<String> gap(CatalogTable table) {
    if (table.root().membership() != membership) {
      return Optional.of(
          "the table has left its publication, as it must while it or a partition has no key");
    }
    int found = 0;
    for (Node node : table.tree()) {
      Joined known = joined.get(node.oid());
      String partition = "partition " + node.heap().name();
      if (isNew(node)) {
        return Optional.of(partition + " is new, and may have rows that were never sent");
      } else if (known != null && known.link().equals(node.link())) {
        found++;
        if (node.heap().filtered()) {
          return Optional.of(
              partition + " was given a row filter or a column list in the publication");
        } else if (known.rewritten(node.heap())) {
          // The server refuses SET UNLOGGED only for tables that a publication names.
          return Optional.of(
              partition + " was rewritten, which can change rows without logging them");
        }
      }
    }
    return found == joined.size()
        ? Optional.empty()
        : Optional.of("a partition was detached or dropped");
  }
}
