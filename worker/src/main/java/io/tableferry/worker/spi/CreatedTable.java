package io.tableferry.worker.spi;

import static java.util.Objects.requireNonNull;

import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.MergeSpec;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.spi.RunOnceLog.Entry;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A table that a migration has created, and now adds rows to. It keeps rows that the source has
 * deleted, so the source's keys may cease to hold in it. See docs/reference/incremental.md#keys.
 *
 * @param creator the copy that created it
 * @param chores the IDs of that copy's finished chores, which record the keys that were given up
 */
public record CreatedTable(TableCopy creator, Set<String> chores) {

  /** Empty if the copy replaces all rows, or if anybody else has made its table. */
  public static Optional<CreatedTable> of(Target target, TableCopy copy) {
    MergeSpec merging = copy.plan().merging();
    if (merging == null || merging.mirrorsSource() || target.creator().keys().isEmpty()) {
      return Optional.empty();
    }
    return target.ledger().history(copy.tableKey()).stream()
        .filter(earlier -> earlier.state() == TableCopy.State.Published)
        .filter(earlier -> earlier.plan().creation() != null)
        .reduce((older, newer) -> newer)
        .filter(creator -> creator.owner().equals(copy.owner()))
        .filter(
            creator ->
                target
                    .catalog()
                    .idOf(copy.plan().target())
                    .equals(Optional.of(requireNonNull(creator.proof()).tableId())))
        .map(
            creator ->
                new CreatedTable(
                    creator, target.ledger().runOnceLog().done(creator.runOnceScope())));
  }

  /** Those that have not been given up. The primary key is never among them. */
  public List<Index> uniqueKeys() {
    return creation().indexes().stream()
        .filter(index -> index.unique() && index.kind() != Index.Kind.PrimaryKey)
        .filter(index -> !isGivenUp(index.name()))
        .toList();
  }

  /** Those that have not been given up. */
  public List<ForeignKey> foreignKeys() {
    return creation().foreignKeys().stream().filter(key -> !isGivenUp(key.name())).toList();
  }

  /** A sentence on the keys that were given up, if any were. */
  public Optional<String> givenUp() {
    List<String> names =
        Stream.concat(
                creation().indexes().stream().map(Index::name),
                creation().foreignKeys().stream().map(ForeignKey::name))
            .filter(this::isGivenUp)
            .toList();
    return names.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "keys that were removed, since the table keeps rows that the source no longer has: "
                + String.join(", ", names));
  }

  public Entry givingUp(String key) {
    return new Entry(
        creator.runOnceScope(),
        LedgerKeys.hash(List.of("give up", key)),
        "removal of key " + key + " of " + creator.plan().target());
  }

  private boolean isGivenUp(String key) {
    return chores.contains(givingUp(key).id());
  }

  private CreateSpec creation() {
    return requireNonNull(creator.plan().creation());
  }
}
