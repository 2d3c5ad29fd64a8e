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
 * One try at one target table: a row of the ledger.
 *
 * @param owner the migration, as namespace/name
 * @param proof set once it is verified
 * @param failure why it was abandoned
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

  /** Starts the name of every work table. Wildcards never match such tables. */
  public static final String WORK_TABLE_PREFIX = "_tableferry_";

  /** Only a target that cannot publish and record it in one transaction uses Verified. */
  public enum State {
    Copying,
    Verified,
    Published,
    Abandoned
  }

  /** The latest published copy in a history, which is in the order of epochs. */
  public static Optional<TableCopy> lastPublished(List<TableCopy> history) {
    return Streams.findLast(history.stream().filter(TableCopy::published));
  }

  public TableCopy verified(VerificationResult by) {
    return new TableCopy(tableKey, epoch, State.Verified, owner, runId, identity, plan, by, null);
  }

  /** Its identity, less the scheduled time. */
  public String definition() {
    return plan.occurrence() == null ? identity : plan.occurrence().definition();
  }

  public Optional<Instant> scheduledAt() {
    return Optional.ofNullable(plan.occurrence()).map(occurrence -> Instant.parse(occurrence.at()));
  }

  /** The mode, if it leaves rows in place that may not be this migration's. */
  public Optional<WriteMode> keepsRowsBy() {
    IncrementSpec increment = plan.reading().increment();
    if (increment != null && increment.ownsTable()) {
      return Optional.empty();
    }
    return Optional.ofNullable(plan.merging())
        .filter(merging -> !merging.mirrorsSource())
        .map(MergeSpec::mode);
  }

  /** What the ledger files this copy's chores under. */
  public String runOnceScope() {
    return tableKey + "_" + epoch;
  }

  /** The copy that takes this one's place if its source changed under it. */
  public TableCopy reread() {
    return new TableCopy(
        tableKey, epoch + 1, State.Copying, owner, runId, identity, plan.reread(), null, null);
  }

  /** This copy, or the last of its {@link #reread}s in the history of its table key. */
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
   * A table that will be renamed into place is made in its final schema, to get that schema's
   * default grants. One that feeds a live table must not get them, as they may be wider than the
   * live table's.
   */
  public TableName workTable(String ledgerSchema) {
    return new TableName(
        plan.renamesWorkTable() ? plan.target().schema() : ledgerSchema,
        WORK_TABLE_PREFIX + tableKey + "_" + epoch);
  }
}
