package io.tableferry.worker.support.parquet;

import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Map;

/**
 * The earliest date and timestamps that can be trusted in a file. Spark 2, and later versions under
 * {@code LEGACY} rebasing, use the Julian calendar before 1582, and other zone offsets before 1900.
 * The file does not show what an earlier value means, so the value counts as unreadable, as it does
 * in Spark by default.
 */
record ParquetCalendar(long firstDay, long firstSecond, long firstInt96Second) {
  private static final long FIRST_SURE_DAY = LocalDate.of(1582, 10, 15).toEpochDay();
  private static final long FIRST_SURE_SECOND =
      LocalDate.of(1900, 1, 1).toEpochSecond(LocalTime.MIN, ZoneOffset.UTC);

  static ParquetCalendar of(Map<String, String> metadata) {
    String version = metadata.get("org.apache.spark.version");
    // Spark writes its version into a file only since 2.4.
    boolean spark2 =
        version == null
            ? metadata.containsKey("org.apache.spark.sql.parquet.row.metadata")
            : version.startsWith("2.");
    boolean legacy = spark2 || metadata.containsKey("org.apache.spark.legacyDateTime");
    boolean legacyInt96 =
        spark2
            || (version != null && version.startsWith("3.0."))
            || metadata.containsKey("org.apache.spark.legacyINT96");
    return new ParquetCalendar(
        legacy ? FIRST_SURE_DAY : Long.MIN_VALUE,
        legacy ? FIRST_SURE_SECOND : Long.MIN_VALUE,
        legacyInt96 ? FIRST_SURE_SECOND : Long.MIN_VALUE);
  }
}
