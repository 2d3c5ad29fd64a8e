package io.tableferry.worker.model;

import com.google.common.collect.Streams;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.Failure;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to copy one target table. It is a row of the ledger.
 *
 * @param owner the migration, as namespace/name
 * @param proof set once the copy is verified
 * @param failure why the copy was abandoned
 */
public record TableCopy(
    String tableKey,
    long epoch,
    State state,
    String owner,
    String runId,
    String identity,
    TablePlan plan,
    @Nullable VerificationResult proof,
    @Nullable Failure failure) {

  /** Wildcards in a spec never match a table whose name starts with this. */
  public static final String WORK_TABLE_PREFIX = "_tableferry_";

  /** Verified is used only by targets that cannot publish and record it in one transaction. */
  public enum State {
    Copying,
    Verified,
    Published,
    Abandoned
  }

  /** The history must be sorted by epoch. */
  public static Optional<TableCopy> lastPublished(List<TableCopy> history) {
    return Streams.findLast(history.stream().filter(TableCopy::published));
  }

  public TableCopy verified(VerificationResult by) {
    return new TableCopy(tableKey, epoch, State.Verified, owner, runId, identity, plan, by, null);
  }

  /** The copy's identity without the scheduled time. */
  public String definition() {
    return plan.occurrence() == null ? identity : plan.occurrence().definition();
  }

  public Optional<Instant> scheduledAt() {
    return Optional.ofNullable(plan.occurrence()).map(occurrence -> Instant.parse(occurrence.at()));
  }

  /** The write mode, if it keeps existing rows that may not have come from this migration. */
  public Optional<WriteMode> keepsRowsBy() {
    IncrementSpec increment = plan.reading().increment();
    if (increment != null && increment.ownsTable()) {
      return Optional.empty();
    }
    return Optional.ofNullable(plan.merging())
        .filter(merging -> !merging.mirrorsSource())
        .map(MergeSpec::mode);
  }

  /** The key under which the ledger stores this copy's run-once entries. */
  public String runOnceScope() {
    return tableKey + "_" + epoch;
  }

  /** The copy that replaces this one if the source table changed while it was being read. */
  public TableCopy reread() {
    return new TableCopy(
        tableKey, epoch + 1, State.Copying, owner, runId, identity, plan.reread(), null, null);
  }

  /** This copy, or else the latest {@link #reread} that has replaced it. */
  public TableCopy latestReread(Function<String, List<TableCopy>> history) {
    if (state != State.Abandoned) {
      return this;
    }
    String nonce = reread().plan().nonce();
    return history.apply(tableKey).stream()
        .filter(later -> later.plan().nonce().equals(nonce))
        .findFirst()
        .map(later -> later.latestReread(history))
        .orElse(this);
  }

  public boolean published() {
    return state == State.Published;
  }

  public boolean unfinished() {
    return state == State.Copying || state == State.Verified;
  }

  /**
   * A work table that will be renamed is created in the target schema, to get that schema's default
   * grants. Any other is created in the ledger's schema, because those grants may be wider than the
   * live table's.
   */
  public TableName workTable(String ledgerSchema) {
    return new TableName(
        plan.renamesWorkTable() ? plan.target().schema() : ledgerSchema,
        WORK_TABLE_PREFIX + tableKey + "_" + epoch);
  }
}
