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
 * Checks that mode Create, when it overwrites this migration's own publish, loses no row that
 * someone else has written. See docs/reference/modes.md#create-over-its-own-rows.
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

  /** Makes the checks that are possible at planning, without reading the rows' values. */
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
      findings.addFixableByPreSql(e.reason(), table, e.failure().message());
    }
  }

  /** Throws if the table has more rows than the last run left in it. Returns the row count. */
  public long requireNoMoreRows() {
    long rows = target.catalog().count(table);
    requireAtMost(rowsLeft().orElse(rows), rows);
    return rows;
  }

  public static void requireAtMost(long left, long rows) {
    if (rows > left) {
      throw refusal(
          "the target table has %d rows, of which this migration has put only %d there."
              .formatted(rows, left));
    }
  }

  /** Throws if a Replace could delete rows that others wrote. The caller must block writers. */
  public void requireReplaceable(LiveTable live, TablePlan next, TableName workTable) {
    if (requireNoMoreRows() == 0) {
      return;
    }
    Optional<Checksum> left = checksumLeft();
    Optional<List<Column>> columns = columnsIn(live);
    if (left.isPresent() && columns.isPresent()) {
      if (!ReadBack.inOneSession(target, table, columns.get()).equals(left.get())) {
        throw refusal("the target table has been changed since this migration published it.");
      }
      return;
    }
    List<String> key = key(live);
    if (key.isEmpty() || !key.stream().allMatch(name -> isComparable(name, live, next))) {
      throw unprovable();
    }
    List<Column> keyColumns = next.published().targetColumns(key);
    long missing = target.catalog().inventory().rowsMissingFrom(workTable, table, keyColumns);
    if (missing > 0) {
      throw refusal(
          "the target table has rows that the source lacks (%d). They were deleted from the source, or written to the target by someone else."
              .formatted(missing));
    }
  }

  /** Returns the target columns that identify a row; empty if no key is known. */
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

  /** Returns how many rows the last run left in the table; unknown once a sync has changed it. */
  private Optional<Long> rowsLeft() {
    if (previous.plan().following() != null) {
      return Optional.empty();
    }
    return previous.plan().mirrorsSource()
        ? Optional.of(proof.publishedRows())
        : Optional.ofNullable(proof.tableRows());
  }

  /** The published table's checksum. Known only if one copy wrote all rows, untransformed. */
  private Optional<Checksum> checksumLeft() {
    TablePlan plan = previous.plan();
    return plan.mirrorsSource() && plan.following() == null && plan.transform() == null
        ? proof.checksumRead().or(this::sumOfReceipts)
        : Optional.empty();
  }

  /** Sums the partitions' checksums. Earlier releases stored no table total with verify: Count. */
  private Optional<Checksum> sumOfReceipts() {
    return target.partitions(previous).receipts().values().stream()
        .map(Receipt::checksum)
        .reduce(Checksum::plus)
        .filter(sum -> sum.hasDigest() && sum.rows() == proof.checksum().rows());
  }

  /** Returns the published columns with their current types; empty if one was dropped. */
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
    return refusal(
        "the target table cannot be shown to hold only the rows that this migration put there.");
  }

  private static MigrationException refusal(String finding) {
    return new MigrationException(
        Reason.TargetNotEmpty,
        finding
            + " Mode Create does not delete rows that someone else may have written. To make the table equal to the source, set target.mode: Replace.");
  }
}
