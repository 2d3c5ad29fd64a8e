package io.tableferry.worker.engine;

import static java.util.Objects.requireNonNull;

import io.tableferry.worker.engine.Chores.Chore;
import io.tableferry.worker.plan.Copy;
import io.tableferry.worker.plan.Creation;
import io.tableferry.worker.plan.ForeignKey;
import io.tableferry.worker.plan.Identity;
import io.tableferry.worker.plan.Index;
import io.tableferry.worker.plan.Merging;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A table that a migration has created, and now adds rows to. It keeps rows that the source has
 * deleted, so the source's keys may cease to hold in it. See "Keys" in docs/incremental.md.
 *
 * @param creator the copy that created it
 * @param chores the IDs of that copy's finished chores, which record the keys that were given up
 */
public record CreatedTable(Copy creator, Set<String> chores) {

  /** Empty if the copy replaces all rows, or if anybody else has made its table. */
  public static Optional<CreatedTable> of(Target target, Copy copy) {
    Merging merging = copy.plan().merging();
    if (merging == null || merging.mirrorsSource() || target.creator().keys().isEmpty()) {
      return Optional.empty();
    }
    return target.ledger().history(copy.tableKey()).stream()
        .filter(earlier -> earlier.state() == Copy.State.Published)
        .filter(earlier -> earlier.plan().creation() != null)
        .reduce((older, newer) -> newer)
        .filter(creator -> creator.owner().equals(copy.owner()))
        .filter(
            creator ->
                target
                    .idOf(copy.plan().target())
                    .equals(Optional.of(requireNonNull(creator.proof()).tableId())))
        .map(
            creator ->
                new CreatedTable(creator, target.ledger().chores().done(creator.choreScope())));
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

  public Chore givingUp(String key) {
    return new Chore(
        creator.choreScope(),
        Identity.hash(List.of("give up", key)),
        "removal of key " + key + " of " + creator.plan().target());
  }

  private boolean isGivenUp(String key) {
    return chores.contains(givingUp(key).id());
  }

  private Creation creation() {
    return requireNonNull(creator.plan().creation());
  }
}
