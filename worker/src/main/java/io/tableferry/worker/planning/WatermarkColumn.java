package io.tableferry.worker.planning;

import io.tableferry.api.Incremental;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.IncrementSpec;
import io.tableferry.worker.model.IncrementSpec.Floor;
import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.WatermarkWindow;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.TargetPlanner.Storage;
import io.tableferry.worker.spi.Watermarks;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A table's incremental column, after the checks that it can serve as a watermark.
 *
 * @param axis how the column's values map to numbers; null for a row version
 * @param watchesWriters whether the source shows the open transactions that may commit old values
 */
record WatermarkColumn(
    Watermarks source,
    RowSelection rows,
    Column column,
    @Nullable KeyAxis axis,
    BigDecimal lookback,
    boolean watchesWriters,
    boolean appends) {
  private static final BigDecimal SECONDS_PER_DAY = BigDecimal.valueOf(86_400);

  /** Finds the column that the spec names. Throws if rows could be skipped or doubled with it. */
  static WatermarkColumn of(
      StepContext context,
      TableSearch.Wanted table,
      SourceSelection side,
      RowSelection rows,
      Incremental spec) {
    Watermarks source = context.source().watermarks().orElse(null);
    if (source == null) {
      throw invalid(
          "files have no column to follow. Remove incremental, and pick the new files by files.path.");
    } else if (context.target().planner().profile().storage() == Storage.IMMUTABLE) {
      throw invalid(
          "rows in a target of files cannot be updated. Remove incremental, or copy into a database.");
    } else if (table.selector().transform() != null) {
      throw invalid("a transform would see only the changed rows. Remove one of the two.");
    }
    Column column = NameMatcher.column(spec.column(), side.ownShape().columns()).orElse(null);
    if (column == null) {
      String nearest = NameMatcher.columnSuggestion(spec.column(), side.ownShape().columns());
      throw invalid(
          "column %s is not one of the table's own columns, of a type that is copied. Check its spelling.%s"
              .formatted(
                  spec.column(),
                  table.selector().hasWildcard()
                      ? " Or give the table an entry of its own, with another column or without incremental."
                          + nearest
                      : nearest));
    }
    boolean rowVersion = source.leastActiveRowVersion(rows, column).isPresent();
    KeyAxis axis = rowVersion ? null : KeyAxis.of(column.type()).orElse(null);
    if (!rowVersion && (axis == null || column.type().family() == ColumnType.Family.FLOAT)) {
      throw invalid(
          "column %s is %s. Name a timestamp, date, integer or decimal column, or the rowversion of a table on a primary server."
              .formatted(column.name(), column.declaration()));
    }
    Optional<String> unknown =
        rowVersion ? Optional.empty() : source.whyWritersAreUnknown(rows, column);
    boolean appends = context.migration().spec().target().mode() == WriteMode.Append;
    if (appends
        && (spec.lookback() != null
            || unknown.isPresent()
            || column.nullable()
            || !(rowVersion || isUniqueNumber(side.ownShape(), column)))) {
      throw invalid(
          "an Append would double or skip rows that share a value, have no value or commit late.%s Set target.mode to Upsert. Append takes only a rowversion, or a unique NOT NULL integer of a PostgreSQL table, and no lookback."
              .formatted(unknown.map(why -> " " + why).orElse("")));
    } else if (unknown.isPresent() && spec.lookback() == null) {
      throw invalid(
          "a row that commits late could be skipped. %s Set incremental.lookback to more than %s."
              .formatted(
                  unknown.get(),
                  countsTime(axis)
                      ? "the longest transaction lasts, such as 15m"
                      : column.name()
                          + " rises during the longest transaction, such as \"10000\""));
    }
    return new WatermarkColumn(
        source,
        rows,
        column,
        axis,
        lookback(column, axis, spec.lookback()),
        !rowVersion && unknown.isEmpty(),
        appends);
  }

  /** Whether the table has indexes, but none that starts with this column. */
  boolean lacksIndex(SourceTable shape) {
    return !shape.indexes().isEmpty()
        && shape.indexes().stream()
            .noneMatch(index -> index.columns().get(0).equals(column.name()));
  }

  /**
   * Returns the lowest value that a transaction starting now can write. Values in the future are
   * ignored, or all rows written before that time would be skipped.
   */
  Optional<BigDecimal> top() {
    if (axis == null) {
      return source.leastActiveRowVersion(rows, column);
    }
    Optional<BigDecimal> greatest = source.greatest(rows, column);
    BigDecimal ceiling = source.ceiling(rows, column);
    if (axis == KeyAxis.TIMESTAMP) {
      ceiling = ClockChanges.earliestRepeated(source.now()).map(ceiling::min).orElse(ceiling);
    }
    if (greatest.isPresent() && greatest.get().compareTo(ceiling) < 0) {
      // An Append's column is unique, so its next value is higher. Other columns may repeat one.
      return appends ? greatest.map(BigDecimal.ONE::add) : greatest;
    } else if (appends && greatest.isPresent()) {
      throw invalid(
          "column %s has values beyond its sequence, which an Append would never reach. Move the sequence past them, or set target.mode to Upsert."
              .formatted(column.name()));
    }
    return appends ? greatest : greatestBelow(ceiling);
  }

  /**
   * The open transactions that may still commit a value below {@link #top}. One that has only read
   * counts too, since its now() is already fixed. An Append on a sequence ignores readers: they
   * have taken no sequence value, and would only delay new rows.
   */
  List<String> lateWriters() {
    if (!watchesWriters) {
      return List.of();
    }
    return appends && source.drawsOnSequence(rows, column)
        ? source.writingTransactions()
        : source.openTransactions();
  }

  /**
   * Returns the value at which a copy starts: the watermark minus the lookback. Null means all
   * rows.
   */
  @Nullable BigDecimal start(@Nullable BigDecimal watermark) {
    if (watermark == null) {
      return null;
    }
    BigDecimal start = watermark.subtract(lookback);
    boolean isValue = axis == null ? start.signum() > 0 : axis.holds(start);
    return isValue ? start : null;
  }

  /**
   * Records the greatest value below the next copy's start, so that {@link #hasRowsBehind} can
   * detect rows added below it. A row version needs no check, since only the server writes it.
   */
  @Nullable Floor floor(@Nullable BigDecimal watermark, @Nullable Floor earlier) {
    BigDecimal start = start(watermark);
    if (axis == null || start == null) {
      return null;
    }
    // For an Append, check below its last row, whose value may be too high by mistake.
    BigDecimal at = appends ? start.subtract(BigDecimal.ONE) : start;
    return earlier != null && earlier.at().compareTo(at) == 0
        ? earlier
        : new Floor(at, greatestBelow(at).orElse(null));
  }

  /**
   * Whether new rows get values below the watermark. Causes are one value that was far too high, a
   * clock that was set back, or a restore of the source.
   */
  boolean hasRowsBehind(IncrementSpec earlier) {
    BigDecimal watermark = earlier.watermark();
    if (axis == null) {
      return watermark != null && top().orElseThrow().compareTo(watermark) < 0;
    }
    BigDecimal start = countsTime(axis) ? start(watermark) : watermark;
    if (start != null && source.ceiling(rows, column).compareTo(start) < 0) {
      return true; // its sequence was restarted, or the clock set back
    }
    Floor floor = earlier.floor();
    if (floor == null) {
      return false;
    }
    BigDecimal then = floor.greatestBelow();
    return greatestBelow(floor.at())
        .filter(now -> then == null || now.compareTo(then) > 0)
        .isPresent();
  }

  private Optional<BigDecimal> greatestBelow(BigDecimal end) {
    return source.greatest(rows.within(WatermarkWindow.below(column, end)), column);
  }

  private static boolean isUniqueNumber(SourceTable shape, Column column) {
    return KeyAxis.of(column.type()).equals(Optional.of(KeyAxis.WHOLE_NUMBER))
        && shape.indexes().stream()
            .anyMatch(index -> index.unique() && index.columns().equals(List.of(column.name())));
  }

  private static boolean countsTime(@Nullable KeyAxis axis) {
    return axis == KeyAxis.DATE || axis == KeyAxis.TIMESTAMP || axis == KeyAxis.INSTANT;
  }

  private static BigDecimal lookback(Column column, @Nullable KeyAxis axis, @Nullable String text) {
    if (text == null || text.equals("0")) {
      return BigDecimal.ZERO;
    } else if (countsTime(axis) == text.chars().allMatch(Character::isDigit)) {
      throw invalid(
          "lookback does not suit column %s (%s). Write it like %s."
              .formatted(
                  column.name(), column.declaration(), countsTime(axis) ? "15m" : "\"10000\""));
    } else if (!countsTime(axis)) {
      return new BigDecimal(text);
    }
    BigDecimal seconds = BigDecimal.valueOf(Duration.parse("PT" + text).toSeconds());
    return axis == KeyAxis.DATE
        ? seconds.divide(SECONDS_PER_DAY, 0, RoundingMode.CEILING)
        : seconds;
  }

  private static MigrationException invalid(String message) {
    return new MigrationException(Reason.InvalidSpec, "incremental: " + message);
  }
}
