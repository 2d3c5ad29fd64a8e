package io.tableferry.worker.support.jdbc.read;

import io.tableferry.worker.model.KeySample;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.rows.ValueText;
import io.tableferry.worker.support.jdbc.Dialect;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Reads a sample of the source rows to estimate their size, and how their keys are distributed. */
final class Sampler {
  private static final long TRUSTED_COUNT = 3000;
  private static final double GROWTH = 30;

  /** Sampled rows per partition. A partition's size is then off by about 1/√400, or 5%. */
  private static final double ROWS_PER_PARTITION = 400;

  /**
   * Sampled pages per partition. Many are needed, because the rows of one page have similar keys.
   */
  private static final double PAGES_PER_PARTITION = 1000;

  private static final double MIN_ROWS = 4000;
  private static final int USUAL_LARGE_VALUE = 200;

  private final JdbcSource source;
  private final Slicing slicing;
  private final Dialect dialect;
  private final RowSelection rows;
  private final Slicing.Statistics table;

  Sampler(JdbcSource source, RowSelection rows) {
    this.source = source;
    this.slicing = source.slicing(rows.relation());
    this.dialect = source.session.dialect();
    this.rows = rows;
    this.table =
        rows.relation().query() == null
            ? slicing.statistics(rows.table())
            : Slicing.Statistics.NONE;
  }

  SizeEstimate size(List<Column> columns) {
    Optional<SizeEstimate> guess = guess();
    if (guess.isPresent()) {
      return guess.get();
    }
    boolean all = rows.whole();
    // An index finds the few new rows of an incremental run faster than growing samples do.
    boolean few = rows.window() != null && rows.window().skipsOldRows();
    long selected = all ? tableRows() : few ? count(rows, "") : count(rows);
    if (table.bytes() == 0) {
      return new SizeEstimate(
          selected, selected * columns.stream().mapToLong(Sampler::usualBytes).sum());
    }
    double fraction =
        selected == 0 ? 0 : all ? 1 : (double) selected / Math.max(selected, tableRows());
    return new SizeEstimate(selected, (long) (table.bytes() * fraction));
  }

  private Optional<SizeEstimate> guess() {
    return table.pages() == 0 ? slicing.guess(source.from(rows)) : Optional.empty();
  }

  private long tableRows() {
    return table.rows() > 0 ? table.rows() : count(new RowSelection(rows.relation(), null, null));
  }

  /** Counts rows in larger and larger samples, until one has enough rows for an estimate. */
  private long count(RowSelection selection) {
    for (double fraction = (double) Slicing.Statistics.SMALL_PAGES / table.pages();
        fraction < 1;
        fraction *= GROWTH) {
      long found = count(selection, pages(fraction));
      if (found >= TRUSTED_COUNT) {
        return (long) (found / fraction);
      }
    }
    return count(selection, "");
  }

  /** The comment in the SQL lets a DBA tell this count from the one that verifies the copy. */
  private long count(RowSelection selection, String pageSample) {
    return source.session.number(
        source
            .from(selection, pageSample, List.of())
            .select("/* estimate */ " + dialect.countAll()));
  }

  private static long usualBytes(Column column) {
    ColumnType type = column.type();
    return switch (type.family()) {
      case TEXT, BYTES ->
          type.bounded() ? Math.min(type.length(), USUAL_LARGE_VALUE) : USUAL_LARGE_VALUE;
      case UUID -> 16;
      default -> 8;
    };
  }

  KeySample sample(List<Column> key, SizeEstimate size, int partitions) {
    double wanted = Math.max(MIN_ROWS, ROWS_PER_PARTITION * partitions);
    // Count the rows, because an optimizer's estimate that is far too low would make the source
    // sort all of them.
    double fraction = wanted / Math.max(1, guess().isPresent() ? count(rows) : size.rows());
    double selected =
        table.bytes() > 0
            ? (double) size.bytes() / table.bytes()
            : (double) size.rows() / Math.max(1, table.rows());
    double pages = table.pages() * Math.min(1, selected);
    double pageFraction = Math.max(fraction, PAGES_PER_PARTITION * partitions / pages);
    while (true) {
      KeySample sample =
          takeSample(
              key, partitions, Math.min(1, pageFraction), fraction / Math.min(1, pageFraction));
      if (fraction >= 1 || sample.seen() >= wanted / 2) {
        return sample;
      }
      double more = Math.min(GROWTH, wanted / sample.seen()); // the statistics were stale
      fraction *= more;
      pageFraction *= more;
    }
  }

  private KeySample takeSample(
      List<Column> key, int partitions, double pageFraction, double rowFraction) {
    List<String> list = new ArrayList<>();
    List<String> order = new ArrayList<>();
    List<Column> fetched = new ArrayList<>();
    for (Column column : key) {
      String name = dialect.quote(column.name());
      String sorted = "k" + fetched.size();
      Column value = slicing.textColumn().orElse(column).renamed("v" + fetched.size());
      list.add(name + " AS " + sorted);
      list.add(
          (slicing.textColumn().isPresent()
                  ? "CAST(" + name + " AS " + value.declaration() + ")"
                  : name)
              + " AS "
              + dialect.quote(value.name()));
      if (column.nullable()) {
        order.add("CASE WHEN " + sorted + " IS NULL THEN 0 ELSE 1 END");
      }
      order.add(sorted);
      fetched.add(value);
    }
    List<String> rowFilter =
        rowFraction >= 1
            ? List.of()
            : List.of(
                slicing.rowSample(
                    (long) Math.ceil(rowFraction * 1e6), dialect.quote(key.get(0).name())));
    FromClause picked =
        source
            .from(rows, pageFraction < 1 ? pages(pageFraction) : "", rowFilter)
            .derived(String.join(", ", list), "picked")
            .followedBy("ORDER BY " + String.join(", ", order));
    KeySample sample = new KeySample(key, partitions);
    Batch batch = new Batch(fetched.size());
    try (RowReader reader = source.select(fetched, picked)) {
      while (reader.read(batch)) {
        for (int row = 0; row < batch.size(); row++) {
          sample.add(texts(fetched, batch, row));
        }
      }
    }
    return sample;
  }

  private static List<@Nullable String> texts(List<Column> columns, Batch batch, int row) {
    List<@Nullable String> texts = new ArrayList<>(columns.size());
    for (int index = 0; index < columns.size(); index++) {
      ColumnVector values = batch.column(index);
      texts.add(
          values.isUnreadable(row)
              ? KeySample.UNREADABLE
              : values.isNull(row) ? null : ValueText.of(columns.get(index).type(), values, row));
    }
    return texts;
  }

  private String pages(double fraction) {
    return slicing.pageSample(
        BigDecimal.valueOf(100 * fraction).setScale(6, RoundingMode.UP).toPlainString());
  }
}
