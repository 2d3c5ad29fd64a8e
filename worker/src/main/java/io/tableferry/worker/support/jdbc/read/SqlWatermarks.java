package io.tableferry.worker.support.jdbc.read;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TransactionRange;
import io.tableferry.worker.model.WatermarkBucket;
import io.tableferry.worker.model.WatermarkWindow;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.spi.Watermarks;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Watermarks of a SQL source that does not show its open transactions. */
public class SqlWatermarks implements Watermarks {
  private static final BigDecimal SECONDS_PER_DAY = BigDecimal.valueOf(86_400);

  /** A numeric watermark stays below this, which excludes NaN, infinity and overlong literals. */
  private static final BigDecimal LARGE_NUMBER = BigDecimal.TEN.pow(24);

  protected final Session session;
  private final JdbcSource source;
  private final String localTime;

  /**
   * @param localTime a query for the server's local time
   */
  public SqlWatermarks(JdbcSource source, String localTime) {
    this.source = source;
    this.session = source.session;
    this.localTime = localTime;
  }

  @Override
  public final Optional<BigDecimal> greatest(RowSelection rows, Column column) {
    Dialect dialect = session.dialect();
    String max = "MAX(%s) AS %s".formatted(dialect.quote(column.name()), dialect.quote("high"));
    ColumnVector value = source.aggregate(rows, max, List.of(column.renamed("high"))).column(0);
    KeyAxis axis = KeyAxis.of(column.type()).orElseThrow();

    return axis.position(column.type(), value, 0)
        .map(
            whole ->
                (axis == KeyAxis.TIMESTAMP || axis == KeyAxis.INSTANT) && !value.isInfinite(0)
                    ? whole.add(BigDecimal.valueOf(value.nanosAt(0), 9))
                    : whole);
  }

  @Override
  public final List<WatermarkBucket> buckets(
      RowSelection rows, Column column, List<BigDecimal> ends, @Nullable Column key) {
    Dialect dialect = session.dialect();
    SliceConditions conditions = new SliceConditions(dialect, source.slicing());
    StringJoiner number = new StringJoiner(" ", "CASE ", " END");
    List<WatermarkBucket> buckets = new ArrayList<>();
    for (BigDecimal end : ends) {
      String below = conditions.of(WatermarkWindow.below(column, end)).get(0);
      number.add("WHEN " + below + " THEN " + buckets.size());
      buckets.add(new WatermarkBucket(end, 0, null, BigDecimal.ZERO));
    }
    String query =
        source
            .from(rows.within(WatermarkWindow.below(column, ends.get(ends.size() - 1))))
            .derived(
                "%s AS bucket_no, CAST(%s AS DECIMAL(31, 0)) AS key_value"
                    .formatted(number, key == null ? "0" : dialect.quote(key.name())),
                "numbered")
            .followedBy("GROUP BY bucket_no")
            .select("bucket_no, " + dialect.countAll() + ", MAX(key_value), SUM(key_value)");

    session.query(
        query,
        row ->
            buckets.set(
                row.getInt(1),
                new WatermarkBucket(
                    ends.get(row.getInt(1)),
                    row.getLong(2),
                    key == null ? null : row.getBigDecimal(3),
                    requireNonNullElse(row.getBigDecimal(4), BigDecimal.ZERO))));
    return buckets;
  }

  @Override
  public Optional<TransactionRange> unfinishedWriters(RowSelection rows) {
    return Optional.empty();
  }

  @Override
  public BigDecimal ceiling(RowSelection rows, Column column) {
    return switch (KeyAxis.of(column.type()).orElseThrow()) {
      case WHOLE_NUMBER, NUMBER -> LARGE_NUMBER;
      case INSTANT -> seconds(now());
      case TIMESTAMP -> wallClock();
      case DATE -> wallClock().divide(SECONDS_PER_DAY, 0, RoundingMode.FLOOR).add(BigDecimal.ONE);
    };
  }

  @Override
  public Instant now() {
    return Instant.parse(source.snapshots().now().at());
  }

  private static BigDecimal seconds(Instant time) {
    return BigDecimal.valueOf(time.getEpochSecond())
        .add(BigDecimal.valueOf(time.getNano() / 1000, 6));
  }

  /**
   * The earlier of UTC and the server's local time, because a timestamp without a zone may be
   * either.
   */
  private BigDecimal wallClock() {
    LocalDateTime local = session.one(localTime, row -> row.getTimestamp(1).toLocalDateTime());
    return seconds(now()).min(seconds(local.toInstant(ZoneOffset.UTC)));
  }

  @Override
  public boolean drawsOnSequence(RowSelection rows, Column column) {
    return false;
  }

  @Override
  public Optional<String> whyWritersAreUnknown(RowSelection rows, Column column) {
    return Optional.of("The source does not tell which transactions may still write the table.");
  }

  @Override
  public List<String> openTransactions() {
    return List.of();
  }

  @Override
  public List<String> writingTransactions() {
    return List.of();
  }

  @Override
  public List<String> stillOpen(List<String> transactions) {
    return List.of();
  }

  @Override
  public Optional<BigDecimal> leastActiveRowVersion(RowSelection rows, Column column) {
    return Optional.empty();
  }
}
