package io.tableferry.worker.engine.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.tableferry.worker.engine.postgres.CatalogTable.Heap;
import io.tableferry.worker.engine.postgres.CatalogTable.Node;
import io.tableferry.worker.model.TableName;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link CatalogFingerprint} that tracks new partitions. It exists if the publication
 * lists the partitioned table itself, so that new partitions are published automatically. Ledgers
 * store the names of the components.
 *
 * @param membership the partitioned table's {@link Heap#membership}
 * @param lastOid the highest OID in the partition tree when CDC began. A partition with a higher
 *     one is new. Attaching an older table changes the fingerprint's lineage instead.
 * @param joined by OID, the tracked partitions: those that are published only through their table
 */
record PublishedPartitions(long membership, long lastOid, Map<Long, Joined> joined) {
  /**
   * A partition as it was when tracking began.
   *
   * @param since the end of the WAL when the partition was found empty; 0 if it did not have to be
   *     empty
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

  /** The table without its new and its tracked partitions. */
  CatalogTable withoutTracked(CatalogTable table) {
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
   * Starts to track each new partition for which CDC sends every row: it was created as a
   * partition, or is empty now.
   *
   * @param emptySince an LSN after which the partition was seen to be empty, if it is empty
   */
  PublishedPartitions with(CatalogTable table, Function<Heap, OptionalLong> emptySince) {
    Map<Long, Node> nodes = table.tree().stream().collect(toMap(Node::oid, node -> node));
    Map<Long, Joined> more = new TreeMap<>(joined);
    for (Node node : table.tree()) {
      Heap heap = node.heap();
      if (!isNew(node)) {
        continue;
      }
      // A table's first relfilenode equals its OID. If they differ, the table was rewritten, and
      // may have been unlogged for a while.
      if (node.partitioned()
          || (heap.logged() && heap.file() == heap.oid() && createdInTree(node, nodes))) {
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

  private boolean createdInTree(Node node, Map<Long, Node> nodes) {
    return !isNew(node)
        || (node.createdAsPartition()
            && createdInTree(requireNonNull(nodes.get(node.parent())), nodes));
  }

  /**
   * Whether a change was committed before its partition was found empty. Its row may then have been
   * removed without a change event.
   */
  boolean predates(long heap, long commit) {
    Joined known = joined.get(heap);
    return known != null && commit < known.since();
  }

  Optional<String> gap(CatalogTable table) {
    if (table.root().membership() != membership) {
      return Optional.of(
          "the table has left its publication, as it must while it or a partition has no key.");
    }
    int found = 0;
    for (Node node : table.tree()) {
      Joined known = joined.get(node.oid());
      TableName partition = node.heap().name();
      if (isNew(node)) {
        return Optional.of(
            "partition %s is new, and may have rows that were never sent.".formatted(partition));
      } else if (known != null && known.link().equals(node.link())) {
        found++;
        if (node.heap().filtered()) {
          return Optional.of(
              "partition %s was given a row filter or a column list in the publication."
                  .formatted(partition));
        } else if (known.rewritten(node.heap())) {
          // The rewrite may have been SET UNLOGGED. The server allows that here, because the
          // publication lists only the parent table.
          return Optional.of(
              "partition %s was rewritten, which can change rows without logging them."
                  .formatted(partition));
        }
      }
    }
    return found == joined.size()
        ? Optional.empty()
        : Optional.of("a partition was detached or dropped.");
  }
}
