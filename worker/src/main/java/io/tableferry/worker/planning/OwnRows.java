package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.CdcSpec;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.runtime.ReadBack;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.Target;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What mode Create must prove before it writes over this migration's own publish: that no row is
 * lost which someone else has written. See docs/reference/modes.md#create-over-its-own-rows.
 */
public final class OwnRows {
  private final Target target;
  private final TableCopy previous;
  private final VerificationResult proof;
  private final TableName table;

  public OwnRows(Target target, TableCopy previous) {
    this.target = target;
    this.previous = previous;
    this.proof = requireNonNull(previous.proof());
    this.table = previous.plan().target();
  }

  /** What planning can tell of a Replace without reading the rows. */
  void checkEarly(PlanFindings findings, LiveTable live) {
    if (!target.catalog().hasRows(table)) {
      return;
    }
    try {
      requireNoMoreRows();
      if (key(live).isEmpty() && (checksumLeft().isEmpty() || columnsIn(live).isEmpty())) {
        throw unprovable();
      }
    } catch (MigrationException e) {
      if (e.reason() != Reason.TargetNotEmpty) {
        throw e;
      }
      findings.addMendable(e.reason(), table, e.failure().message());
    }
  }

  /** Returns how many rows the table has. It may have fewer than the last run left. */
  public long requireNoMoreRows() {
    long rows = target.catalog().count(table);
    requireAtMost(rowsLeft().orElse(rows), rows);
    return rows;
  }

  public static void requireAtMost(long left, long rows) {
    if (rows > left) {
      throw refusal(
          "has %d rows, of which this migration has put only %d there".formatted(rows, left));
    }
  }

  /** Before the work table's rows replace the table's. To be called with writers locked out. */
  public void requireReplaceable(LiveTable live, TablePlan next, TableName workTable) {
    if (requireNoMoreRows() == 0) {
      return;
    }
    Optional<Checksum> left = checksumLeft();
    Optional<List<Column>> columns = columnsIn(live);
    if (left.isPresent() && columns.isPresent()) {
      if (!ReadBack.inOneSession(target, table, columns.get()).equals(left.get())) {
        throw refusal("has been changed since this migration published it");
      }
      return;
    }
    List<String> key = key(live);
    if (key.isEmpty() || !key.stream().allMatch(name -> isComparable(name, live, next))) {
      throw unprovable();
    }
    long missing = target.catalog().inventory().rowsMissingFrom(workTable, table, key);
    if (missing > 0) {
      throw refusal(
          "has rows that the source lacks (%d), which were deleted there or written here by someone else"
              .formatted(missing));
    }
  }

  /** The target's columns that tell one row from another; empty if none are known. */
  private List<String> key(LiveTable live) {
    TablePlan plan = previous.plan();
    CdcSpec following = plan.following();
    if (following == null) {
      return plan.merging() == null || plan.merging().keys().isEmpty()
          ? live.rules().primaryKey()
          : plan.merging().keys();
    }
    return following.key().stream()
        .map(name -> plan.mapping().of(name).orElseThrow().target().name())
        .toList();
  }

  private static boolean isComparable(String name, LiveTable live, TablePlan next) {
    List<ColumnType.Family> families =
        Stream.concat(live.columns().stream(), next.published().targetColumns().stream())
            .filter(column -> column.name().equals(name))
            .map(column -> column.type().family())
            .toList();
    return families.size() == 2 && families.get(0) == families.get(1);
  }

  /** Unknown after a sync's changes. */
  private Optional<Long> rowsLeft() {
    if (previous.plan().following() != null) {
      return Optional.empty();
    }
    return previous.plan().mirrorsSource()
        ? Optional.of(proof.publishedRows())
        : Optional.ofNullable(proof.tableRows());
  }

  /** Known only if one copy wrote all of the table's rows, as it read them. */
  private Optional<Checksum> checksumLeft() {
    TablePlan plan = previous.plan();
    return plan.mirrorsSource() && plan.following() == null && plan.transform() == null
        ? proof.checksumRead().or(this::sumOfReceipts)
        : Optional.empty();
  }

  /** Earlier releases kept no checksum in the proof of a table that was only counted. */
  private Optional<Checksum> sumOfReceipts() {
    return target.partitions(previous).receipts().values().stream()
        .map(Receipt::checksum)
        .reduce(Checksum::plus)
        .filter(sum -> sum.hasDigest() && sum.rows() == proof.checksum().rows());
  }

  /** The columns that were published, with the types that they have now. */
  private Optional<List<Column>> columnsIn(LiveTable live) {
    List<Column> published = previous.plan().targetColumns();
    if (!live.keepsColumns()) {
      return Optional.of(published);
    }
    List<Column> found =
        published.stream()
            .flatMap(
                column -> live.columns().stream().filter(now -> now.name().equals(column.name())))
            .toList();
    return Optional.of(found).filter(all -> all.size() == published.size());
  }

  private static MigrationException unprovable() {
    return refusal("cannot be shown to hold only the rows that this migration put there");
  }

  private static MigrationException refusal(String finding) {
    return new MigrationException(
        Reason.TargetNotEmpty,
        "the target table "
            + finding
            + ", and mode Create gives up no such row. To make the table equal to the source, set target.mode: Replace.");
  }
}
