package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tableferry.api.Consistency;
import io.tableferry.api.Partitioning;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.FileList;
import io.tableferry.worker.model.IncrementSpec;
import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.Partitions;
import io.tableferry.worker.model.ReadSpec;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.runtime.Replay;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.StorageLayout;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Chooses a table's partitions from the spec's settings and the source's statistics. */
public final class Partitioner {
  private final Source source;
  private final SourceSelection side;
  private final TableSearch.Wanted wanted;
  private final @Nullable IncrementSpec increment;
  private final RowSelection rows;
  private final Partitioning asked;

  private final @Nullable Column column;
  private final @Nullable BigDecimal lower;
  private final @Nullable BigDecimal upper;

  /** Checks the spec's partitioning against the table's columns. It runs no query. */
  public Partitioner(Source source, TableSearch.Wanted wanted, SourceSelection side) {
    this(source, wanted, side, null);
  }

  /** Returns a partitioner for only the rows of the increment, if there is one. */
  Partitioner of(Optional<IncrementSpec> rowsToRead) {
    return new Partitioner(source, wanted, side, rowsToRead.orElse(null));
  }

  private Partitioner(
      Source source,
      TableSearch.Wanted wanted,
      SourceSelection side,
      @Nullable IncrementSpec increment) {
    this.wanted = wanted;
    this.increment = increment;
    this.source = source;
    this.side = side;
    rows =
        new RowSelection(
            side.relation(),
            wanted.selector().where(),
            null,
            increment == null ? null : increment.window());
    asked = requireNonNullElse(wanted.selector().partitioning(), Partitioning.AUTOMATIC);

    Column named = asked.column() == null ? null : named(source, side.ownShape(), asked.column());
    // Ignore an omitted or masked column unless the spec gives both bounds. Computed bounds would
    // put its values into the ledger.
    boolean bounded = asked.lowerBound() != null && asked.upperBound() != null;
    column = named != null && (bounded || !side.settings().hides(named.name())) ? named : null;
    lower = bound(column, "lowerBound", asked.lowerBound());
    upper = bound(column, "upperBound", asked.upperBound());
    if (lower != null && upper != null && lower.compareTo(upper) > 0) {
      throw invalid("partitioning.lowerBound is above upperBound. Swap them.");
    }
  }

  /** The rows that the copy is to hold. */
  public RowSelection allRows() {
    return asked.inRangeOnly()
        ? new RowSelection(
            rows.relation(), rows.where(), cut(givenBounds(), 1).all(), rows.window())
        : rows;
  }

  /** Estimates the size. Throws if the user may not read the rows, or the spec's SQL is wrong. */
  public SizeEstimate size() {
    List<Column> copied = side.columnsToRead();
    source.catalog().check(allRows(), copied);
    return source.statistics().estimate(allRows(), copied);
  }

  public ReadSpec reading(SizeEstimate size, Migration migration, PlanFindings findings) {
    return new ReadSpec(
        migration.source().type(),
        rows.relation(),
        rows.where(),
        side.shape().hash(),
        partitions(size, migration.spec(), findings),
        size.rows(),
        size.bytes(),
        increment);
  }

  private Partitions partitions(SizeEstimate size, TableMigrationSpec spec, PlanFindings findings) {
    int count = requireNonNullElse(asked.count(), size.partitions(spec.parallelism()));
    if (increment != null && increment.window().skipsOldRows()) {
      count = (int) Math.max(1, Math.min(count, size.rows()));
    }
    if (column == null && asked.column() != null) {
      findings.note(
          rows.table(),
          "the table is not partitioned by %s, which is omitted or has an expression, since the target's ledger would keep some of its values. To partition by it, give lowerBound and upperBound."
              .formatted(asked.column()));
    }
    FileList files = rows.relation().files();
    if (files != null) {
      return files.cut(count);
    }
    // With no snapshot, split only by key: an update of another column could move a row to a
    // partition that is read later, and the row would be copied twice.
    List<String> onlyKey =
        Replay.repairs(spec, source, rows)
            ? SyncPlanner.key(side.ownShape(), wanted.selector().keys())
            : null;
    if (onlyKey != null && column != null && !onlyKey.contains(column.name())) {
      throw invalid(
          "partitioning.column must be part of the key, since a sync reads this table with no snapshot. Name one of %s, or leave it out."
              .formatted(onlyKey));
    } else if (lower != null && upper != null) {
      return cut(givenBounds(), count);
    } else if (count == 1) {
      return Partitions.wholeTable();
    } else if (lower != null || upper != null) {
      return fromOneBound(count);
    }
    StorageLayout layout = source.statistics().layout(rows.relation(), side.ownShape());
    if (!layout.repeatable() && column == null && asked.count() == null) {
      findings.note(
          rows.table(),
          "the table is read as one partition, since it may not give the same rows each time. If it does, set partitioning.column.");
      return Partitions.wholeTable();
    }
    boolean fewLocks = layout.maxReaders() < Math.min(count, spec.parallelism());
    PartitionSearch search =
        new PartitionSearch(
            source,
            rows,
            size,
            onlyKey == null ? layout : layout.byValuesOnly(),
            side.ownShape(),
            usable(onlyKey),
            count,
            asked.count() != null,
            spec.parallelism());
    // PerPartition never splits by row address: an updated row could be lost or doubled.
    Partitions found =
        column == null
            ? search.anywhere(spec.consistency() != Consistency.PerPartition)
            : search.on(column);
    if (fewLocks && found.count() <= Math.max(1, layout.maxReaders())) {
      findings.note(
          rows.table(),
          "the table is read in fewer partitions than it could be, since each read locks all its native partitions and their indexes. For more, raise the source's max_locks_per_transaction.");
    } else if (found.count() == 1 && size.rows() > 1) {
      findings.note(
          rows.table(),
          "the table is read as one partition, since no column that could split it has values that differ.");
    }
    return found;
  }

  /** The columns to split on. The ledger stores bounds, so none is omitted or masked. */
  private List<Column> usable(@Nullable List<String> onlyKey) {
    SourceTable shape = side.ownShape();
    return shape.columns().stream()
        .filter(each -> onlyKey == null || onlyKey.contains(each.name()))
        .filter(each -> canOrder(source, each))
        .filter(each -> !side.settings().hides(each.name()))
        // Skip computed columns and row versions: a changed value moves a row between ranges.
        .filter(
            it -> !shape.generated().contains(it.name()) || shape.primaryKey().contains(it.name()))
        .toList();
  }

  private static boolean canOrder(Source source, Column column) {
    return source.statistics().keySampler().filter(keys -> keys.canOrder(column)).isPresent();
  }

  private Partitions fromOneBound(int count) {
    Partitions.Bounds span =
        source
            .statistics()
            .keySampler()
            .flatMap(keys -> keys.span(rows, requireNonNull(column)))
            .orElse(null);
    if (span == null) {
      return Partitions.wholeTable();
    }
    BigDecimal from = requireNonNullElse(lower, span.lower());
    return cut(new Partitions.Bounds(from, requireNonNullElse(upper, span.upper())), count);
  }

  private Partitions.Bounds givenBounds() {
    return new Partitions.Bounds(requireNonNull(lower), requireNonNull(upper));
  }

  private Partitions cut(Partitions.Bounds span, int count) {
    return Partitions.cut(requireNonNull(column), span, count, asked.inRangeOnly());
  }

  private static Column named(Source source, SourceTable table, String name) {
    Column column = NameMatcher.column(name, table.columns()).orElse(null);
    if (column == null) {
      throw invalid(
          "partitioning.column %s is not one of the table's own columns, of a type that is copied. Check its spelling.%s"
              .formatted(name, NameMatcher.columnSuggestion(name, table.columns())));
    }
    if (!canOrder(source, column)) {
      throw invalid(
          "partitioning.column %s is %s, which cannot be split into ranges. Name another, or leave it out."
              .formatted(name, column.declaration()));
    }
    return column;
  }

  private static @Nullable BigDecimal bound(
      @Nullable Column column, String field, @Nullable String text) {
    if (column == null || text == null) {
      return null;
    }
    KeyAxis axis = KeyAxis.of(column.type()).orElse(null);
    if (axis == null) {
      throw invalid(
          "partitioning.%s needs a numeric, date or timestamp column, and %s is %s. Leave the bounds out."
              .formatted(field, column.name(), column.declaration()));
    }
    return axis.parse(text)
        .orElseThrow(
            () ->
                invalid(
                    "partitioning.%s does not suit column %s (%s). Write it like %s."
                        .formatted(field, column.name(), column.declaration(), axis.example())));
  }

  private static MigrationException invalid(String message) {
    return new MigrationException(Reason.InvalidSpec, message);
  }
}
