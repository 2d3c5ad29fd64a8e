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

  /** Verified is used only if the target cannot publish and update the ledger atomically. */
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

  /** The hash of the table's settings, from {@link LedgerKeys#ofCopy}. */
  public String definition() {
    return plan.occurrence() == null ? identity : plan.occurrence().definition();
  }

  public Optional<Instant> scheduledAt() {
    return Optional.ofNullable(plan.occurrence()).map(occurrence -> Instant.parse(occurrence.at()));
  }

  /** The mode, if it is an Append or Upsert into a table that may have other writers' rows. */
  public Optional<WriteMode> keepsRowsBy() {
    IncrementSpec increment = plan.reading().increment();
    if (increment != null && increment.ownsTable()) {
      return Optional.empty();
    }
    return Optional.ofNullable(plan.merging())
        .filter(merging -> !merging.mirrorsSource())
        .map(MergeSpec::mode);
  }

  /** The key under which the ledger records this copy's one-time work, such as adding keys. */
  public String runOnceScope() {
    return tableKey + "_" + epoch;
  }

  /** The copy that replaces this one if the source table changed while it was being read. */
  public TableCopy reread() {
    return new TableCopy(
        tableKey, epoch + 1, State.Copying, owner, runId, identity, plan.reread(), null, null);
  }

  /**
   * Like {@link #reread}, for a copy whose formulas gave other values than the source has. A copy
   * without formulas loses its domains instead, which have refused a row.
   */
  public TableCopy rereadWithOrdinaryColumns() {
    TablePlan plain =
        plan.formulas().isEmpty()
            ? plan.reread().withoutDomains()
            : plan.reread()
                .withoutFormulas("the target computes other values for a formula of this table");
    return new TableCopy(
        tableKey, epoch + 1, State.Copying, owner, runId, identity, plain, null, null);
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
   * A work table that becomes the live table is in the target schema, to get its default grants.
   * Other work tables are in the ledger's schema, since the default grants could show their rows to
   * users who may not read the live table.
   */
  public TableName workTable(String ledgerSchema) {
    return new TableName(
        plan.renamesWorkTable() ? plan.target().schema() : ledgerSchema,
        WORK_TABLE_PREFIX + tableKey + "_" + epoch);
  }
}
