package io.tableferry.worker.spi;

import static java.util.Objects.requireNonNull;

import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.MergeSpec;
import io.tableferry.worker.model.SpecialIndex;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.spi.RunOnceLog.Entry;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A target table that this migration created earlier, and now adds rows to. It keeps rows that the
 * source has deleted, which may violate the source's keys. See docs/reference/incremental.md#keys.
 *
 * @param creator the copy that created the table
 * @param doneEntries the IDs of that copy's {@link RunOnceLog} entries, which record removed keys
 */
public record CreatedTable(TableCopy creator, Set<String> doneEntries) {

  /** Empty if the copy replaces all rows, or if this migration did not create the table. */
  public static Optional<CreatedTable> of(Target target, TableCopy copy) {
    MergeSpec merging = copy.plan().merging();
    if (merging == null || merging.mirrorsSource() || target.creator().keys().isEmpty()) {
      return Optional.empty();
    }
    Ledger ledger = target.ledger();
    return ledger.history(copy.tableKey()).stream()
        .filter(earlier -> earlier.state() == TableCopy.State.Published)
        .filter(earlier -> earlier.plan().creation() != null)
        .reduce((older, newer) -> newer)
        .filter(creator -> creator.owner().equals(copy.owner()))
        .filter(creator -> target.catalog().idOf(copy.plan().target()).equals(tableIdOf(creator)))
        .map(
            creator -> new CreatedTable(creator, ledger.runOnceLog().done(creator.runOnceScope())));
  }

  private static Optional<String> tableIdOf(TableCopy published) {
    return Optional.of(requireNonNull(published.proof()).tableId());
  }

  /** The unique keys that have not been removed, without the primary key. */
  public List<Index> uniqueKeys() {
    return creation().indexes().stream()
        .filter(index -> index.unique() && index.kind() != Index.Kind.PrimaryKey)
        .filter(index -> !isRemoved(index.name()))
        .toList();
  }

  /** The unique filtered and expression indexes that have not been removed. */
  public List<SpecialIndex> uniqueSpecialIndexes() {
    return new CreatedParts(creator, doneEntries, List.of())
        .present(SpecialIndex.UNIQUE).stream()
            .filter(part -> !isRemoved(part.name()))
            .map(SpecialIndex::of)
            .toList();
  }

  /** The foreign keys that have not been removed. */
  public List<ForeignKey> foreignKeys() {
    return creation().foreignKeys().stream().filter(key -> !isRemoved(key.name())).toList();
  }

  /** A note for the user that lists the removed keys. Empty if none was removed. */
  public Optional<String> removedKeysNote() {
    List<String> names =
        Stream.of(
                creation().indexes().stream().map(Index::name),
                creation().partsOf(SpecialIndex.UNIQUE).stream().map(TablePart::name),
                creation().foreignKeys().stream().map(ForeignKey::name))
            .flatMap(some -> some)
            .filter(this::isRemoved)
            .toList();
    return names.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "keys that were removed, since the table keeps rows that the source no longer has: "
                + String.join(", ", names));
  }

  public Entry removalOf(String key) {
    return new Entry(
        creator.runOnceScope(),
        LedgerKeys.hash(List.of("give up", key)),
        "removal of key " + key + " of " + creator.plan().target());
  }

  private boolean isRemoved(String key) {
    return doneEntries.contains(removalOf(key).id());
  }

  public CreateSpec creation() {
    return requireNonNull(creator.plan().creation());
  }
}
