package io.tableferry.worker.spi;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.spi.RunOnceLog.Entry;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The parts that were planned for a table when Tableferry created it, and what became of them.
 *
 * @param creator the copy that created the table
 * @param doneEntries the IDs of that copy's {@link RunOnceLog} entries
 * @param altered the parts that later changes of columns have removed
 */
public record CreatedParts(TableCopy creator, Set<String> doneEntries, List<TablePart> altered) {

  /** Why a planned part is not in the table. */
  public enum Loss {
    Refused("the target refused it"),
    Broken("the copied rows break it"),
    Outgrown("removed, as later rows of the source break it"),
    MadeOrdinary("removed, as a later copy had to write the source's values");

    private final String why;

    Loss(String why) {
      this.why = why;
    }

    /** The entry that records this loss in the ledger. */
    public Entry of(TableCopy creator, TablePart part) {
      return entry(creator, name(), part);
    }
  }

  /** Whether the failure is about a statement or a value, and not about the server's state. */
  public static boolean isRefusal(MigrationException failure) {
    return failure.reason() == Reason.StatementFailed || failure.reason() == Reason.ValueDoesNotFit;
  }

  /** An entry that records something about one part of a copy. */
  public static Entry entry(TableCopy creator, String what, TablePart part) {
    return new Entry(
        creator.runOnceScope(),
        LedgerKeys.hash(
            List.of(what, part.kind(), part.name(), part.text(), part.traits().toString())),
        "%s: one of the %s of %s".formatted(what, part.kind(), creator.plan().target()));
  }

  /** Empty if Tableferry did not create the table that is there now, or gave it no parts. */
  public static Optional<CreatedParts> of(Target target, TableName table) {
    if (target.creator().language().isEmpty() || !target.ledger().exists()) {
      return Optional.empty();
    }
    return among(target, table, LedgerKeys.ofTable(target.catalog().canonical(table)));
  }

  private static Optional<CreatedParts> among(Target target, TableName table, String tableKey) {
    List<TableCopy> published =
        target.ledger().history(tableKey).stream().filter(TableCopy::published).toList();
    return published.stream()
        .filter(copy -> copy.plan().creation() != null)
        .reduce((older, newer) -> newer)
        .filter(creator -> !creator.plan().parts().isEmpty())
        .filter(
            creator ->
                target
                    .catalog()
                    .idOf(table)
                    .equals(Optional.of(requireNonNull(creator.proof()).tableId())))
        .map(
            creator ->
                new CreatedParts(
                    creator,
                    target.ledger().runOnceLog().done(creator.runOnceScope()),
                    published.stream()
                        .filter(later -> later.epoch() > creator.epoch())
                        .flatMap(later -> Stream.ofNullable(later.plan().merging()))
                        .flatMap(merging -> Stream.ofNullable(merging.alteration()))
                        .flatMap(alteration -> alteration.allRemoved().stream())
                        .filter(part -> !part.has(Rules.RESTORED))
                        .toList()));
  }

  /** What the table of a published copy lacks, although it was planned. */
  public static List<Omission> lostBy(Target target, TableCopy copy) {
    if (copy.plan().creation() == null) {
      return target.creator().language().isEmpty()
          ? List.of()
          : among(target, copy.plan().target(), copy.tableKey())
              .map(CreatedParts::lost)
              .orElse(List.of());
    }
    return copy.plan().parts().isEmpty()
        ? List.of()
        : new CreatedParts(copy, target.ledger().runOnceLog().done(copy.runOnceScope()), List.of())
            .lost();
  }

  /** The parts of this kind that the table still has, unless a user has dropped them. */
  public List<TablePart> present(String kind) {
    CreateSpec creation = requireNonNull(creator.plan().creation());
    return creation.partsOf(kind).stream().filter(part -> whyLost(part).isEmpty()).toList();
  }

  private List<Omission> lost() {
    return creator.plan().parts().stream()
        .flatMap(part -> whyLost(part).map(part::omission).stream())
        .toList();
  }

  public Optional<String> whyLost(TablePart part) {
    return altered.contains(part)
        ? Optional.of("removed, as a column of it has changed")
        : Stream.of(Loss.values())
            .filter(loss -> doneEntries.contains(loss.of(creator, part).id()))
            .map(loss -> loss.why)
            .findFirst();
  }
}
