package io.tableferry.worker.rows;

import com.google.common.base.Ascii;
import io.tableferry.api.Loss;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Converts batches to the target's types, and counts the altered values and rejected rows. */
public final class Converter {
  /** Limits the text that is stored for a rejected row, so that a receipt stays small. */
  private static final int MAX_REJECTED_ROW_LENGTH = 16_000;

  private static final int MIN_REJECTED_VALUE_LENGTH = 40;

  private final List<Conversion> conversions;
  private final RowRule rowRule;
  private final long maxRejectedRows;
  private final Map<String, Long> losses = new TreeMap<>();
  private final List<Reject> rejects = new ArrayList<>();
  private @Nullable Batch original;
  private @Nullable Reject refusedRow;
  private long alteredValues;

  public Converter(List<Conversion> conversions, RowRule rowRule, long maxRejectedRows) {
    this.conversions = conversions;
    this.rowRule = rowRule;
    this.maxRejectedRows = maxRejectedRows;
  }

  /** Converts the batch in place. Rejected rows are removed, so the batch may end up empty. */
  public void convert(Batch batch) {
    if (passes(batch)) {
      return;
    }
    if (original == null) {
      original = new Batch(conversions.size());
    }
    original.takeRowsOf(batch);
    Conversion.Outcome[] outcomes = new Conversion.Outcome[conversions.size()];
    for (int row = 0; row < original.size(); row++) {
      if (convertRow(original, row, outcomes) && setRow(original, row, outcomes, batch)) {
        for (int column = 0; column < outcomes.length; column++) {
          if (outcomes[column] instanceof Conversion.Converted converted) {
            count(column, converted.losses());
          }
        }
        batch.endRow();
      }
    }
    // Free the old values now, so that two large rows are never in memory together.
    original.clear();
    conversions.forEach(Conversion::forgetResult);
  }

  /** Frees the buffers after the last row, since many small tables may wait for one commit. */
  public void release() {
    original = null;
  }

  public Losses losses() {
    return new Losses(alteredValues, losses, rejects.size());
  }

  public List<Reject> rejects() {
    return List.copyOf(rejects);
  }

  /** The row at which {@link #convert} has failed. */
  public Optional<Reject> refusedRow() {
    return Optional.ofNullable(refusedRow);
  }

  private boolean passes(Batch batch) {
    for (int column = 0; column < conversions.size(); column++) {
      if (!conversions.get(column).passes(batch.column(column), 0, batch.size())) {
        return false;
      }
    }
    for (int row = 0; row < batch.size(); row++) {
      if (rowRule.check(batch, row).isPresent()) {
        return false;
      }
    }
    return true;
  }

  private boolean convertRow(Batch rows, int row, Conversion.Outcome[] outcomes) {
    for (int column = 0; column < outcomes.length; column++) {
      Conversion conversion = conversions.get(column);
      outcomes[column] = conversion.convert(rows.column(column), row);
      if (outcomes[column] instanceof Conversion.Refused refused) {
        reject(
            conversion,
            conversion.describe(refused),
            refused.advice(rows.origin(row).isPresent(), lastChoice()),
            rows,
            row);
        return false;
      }
    }
    return true;
  }

  /** Sets the next row of {@code into}. If it breaks the row rule, rejects it and returns false. */
  private boolean setRow(Batch rows, int row, Conversion.Outcome[] outcomes, Batch into) {
    for (int column = 0; column < outcomes.length; column++) {
      if (outcomes[column] instanceof Conversion.Unchanged) {
        into.column(column).setFrom(rows.column(column), row);
      } else {
        into.column(column).setFrom(conversions.get(column).result(), 0);
      }
    }
    Optional<RowRule.Breach> breach = rowRule.check(into, into.size());
    breach.ifPresent(
        found -> {
          Conversion blamed = conversions.get(found.column());
          reject(
              blamed,
              "column %s has %s".formatted(blamed.source().name(), found.badValue()),
              "Shorten the value with an expression, leave the row out with where, or %s."
                  .formatted(lastChoice()),
              rows,
              row);
        });
    return breach.isEmpty();
  }

  private void count(int column, Set<Loss> applied) {
    if (!applied.isEmpty()) {
      alteredValues++;
      applied.forEach(
          loss ->
              losses.merge(loss + " in " + conversions.get(column).source().name(), 1L, Long::sum));
    }
  }

  private String lastChoice() {
    return maxRejectedRows == 0 ? "set maxRejectedRows" : "raise maxRejectedRows, which is used up";
  }

  private void reject(Conversion conversion, String cause, String advice, Batch rows, int row) {
    String reason = rows.origin(row).map(origin -> origin + ": ").orElse("") + cause;
    int maxLength =
        Math.max(MIN_REJECTED_VALUE_LENGTH, MAX_REJECTED_ROW_LENGTH / conversions.size());
    Map<String, @Nullable String> values = new LinkedHashMap<>();
    for (int column = 0; column < conversions.size(); column++) {
      Column source = conversions.get(column).source();
      ColumnVector vector = rows.column(column);
      Flaw flaw = vector.flawAt(row);
      if (values.containsKey(source.name())) {
        continue; // a sync adds columns of its own after the row's, under the same names
      }
      values.put(
          source.name(),
          flaw != null
              ? Ascii.truncate(flaw.text(), maxLength, "...")
              : vector.isUnreadable(row)
                  ? "(unreadable)"
                  : vector.isNull(row)
                      ? null
                      : ValueText.start(source.type(), vector, row, maxLength));
    }
    Reject reject = new Reject(conversion.source().name(), reason, values);
    if (rejects.size() >= maxRejectedRows) {
      refusedRow = reject;
      throw new MigrationException(Reason.ValueDoesNotFit, reason + ". " + advice);
    }
    rejects.add(reject);
  }
}
