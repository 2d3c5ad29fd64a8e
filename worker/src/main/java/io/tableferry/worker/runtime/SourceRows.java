package io.tableferry.worker.runtime;

import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Converter;
import io.tableferry.worker.rows.Digest;
import io.tableferry.worker.rows.HashSum;
import io.tableferry.worker.rows.Reject;
import io.tableferry.worker.rows.RowHash;
import io.tableferry.worker.rows.RowReader;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Reads source rows, converts them to the target's types, and computes their checksum. */
public final class SourceRows implements RowReader {
  private final RowReader source;
  private final Converter converter;
  private final Digest digest;
  private final LongConsumer progress;
  private final HashSum targetSum = new HashSum();
  private @Nullable RowHash targetHash;
  private long rows;
  private boolean ended;

  /** {@code source} must return the plan's source columns. */
  public SourceRows(StepContext context, TablePlan plan, RowReader source, LongConsumer progress) {
    this.source = source;
    this.converter =
        new Converter(
            plan.mapping().columns().stream().map(context::conversionOf).toList(),
            context.target().types().rowLimit(plan),
            plan.mapping().maxRejectedRows());
    // The checksum is needed under verify: Count too, to compare with a second read of the source.
    this.digest = new Digest(plan.targetColumns());
    this.progress = progress;
  }

  /** Starts to read some of the plan's rows. */
  public static SourceRows read(StepContext context, TablePlan plan, RowSelection rows) {
    return new SourceRows(
        context, plan, context.source().read(rows, plan.mapping().sourceColumns()), count -> {});
  }

  /** Adds the sum of this hash to the receipt. Call it before the first row is read. */
  public void alsoSum(RowHash hash) {
    targetHash = hash;
  }

  @Override
  public boolean read(Batch batch) {
    Shutdown.check();
    do {
      if (!source.read(batch)) {
        ended = true;
        converter.release();
        return false;
      }
      converter.convert(batch);
    } while (batch.size() == 0);
    digest.add(batch);
    if (targetHash != null) {
      targetSum.add(batch, targetHash);
    }
    rows += batch.size();
    progress.accept(rows);
    return true;
  }

  /** The row that did not fit the target, after {@link #read} has failed for it. */
  public Optional<Reject> refusedRow() {
    return converter.refusedRow();
  }

  public Receipt receipt() {
    if (!ended) {
      throw new IllegalStateException("a receipt was asked for before the last row");
    }
    return new Receipt(
        digest.checksum(),
        converter.losses(),
        converter.rejects(),
        null,
        null,
        targetHash == null ? null : targetSum.checksum().orElse(null));
  }

  @Override
  public void close() {
    source.close();
  }
}
