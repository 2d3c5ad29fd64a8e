package io.tableferry.worker.engine.sqlserver;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.Slice;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.StorageLayout;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.FromClause;
import io.tableferry.worker.support.jdbc.read.Slicing;
import io.tableferry.worker.support.tsql.TSqlLimits;
import io.tableferry.worker.support.tsql.TSqlTypes;
import java.time.LocalDateTime;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads the size and layout of SQL Server's tables, and writes the SQL that splits them. */
final class SqlServerSlicing implements Slicing, Slicing.ByStorage {
  private static final long PAGE_BYTES = 8192;

  private static final Pattern ORDERED =
      Pattern.compile(
          "bit|(tiny|small|big)?int|decimal|numeric|(small)?money|real|float|n?(var)?char|(var)?binary"
              + "|uniqueidentifier|date|time|(small)?datetime|datetime2|datetimeoffset");

  private static final String PARTITIONS =
      "SELECT p.rows FROM sys.partitions p WHERE p.object_id = ? AND p.index_id < 2 ORDER BY p.partition_number";

  /** Compression 3 and 4 are columnstore, which has no pages to sample. */
  private static final String PAGES =
      """
      SELECT SUM(CASE WHEN a.type = 1 AND p.data_compression < 3 THEN a.data_pages ELSE 0 END), SUM(a.used_pages)
      FROM sys.partitions p JOIN sys.allocation_units a ON a.container_id = p.partition_id
      WHERE p.object_id = ? AND p.index_id < 2""";

  /** Only the clustered index is used for ranges. With any other, each row costs a key lookup. */
  private static final String CLUSTERED_KEY =
      """
      SELECT c.name FROM sys.index_columns k
      JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
      WHERE k.object_id = ? AND k.index_id = 1 AND k.key_ordinal > 0 ORDER BY k.key_ordinal""";

  private static final String PARTITION_FUNCTION =
      """
      SELECT f.name, c.name, f.fanout, f.modify_date FROM sys.indexes i
      JOIN sys.partition_schemes s ON s.data_space_id = i.data_space_id
      JOIN sys.partition_functions f ON f.function_id = s.function_id
      JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id AND k.partition_ordinal = 1
      JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
      WHERE i.object_id = ? AND i.index_id < 2""";

  private final Session session;

  /**
   * How a table is partitioned.
   *
   * @param number the SQL for a row's partition number, counted from 1
   * @param scheme a hash that changes with each SPLIT and MERGE
   */
  private record Numbering(String number, String scheme) {}

  SqlServerSlicing(Session session) {
    this.session = session;
  }

  private Optional<Integer> tableId(TableName table) {
    return session.first(
        "SELECT object_id FROM sys.tables WHERE object_id = OBJECT_ID(?)",
        row -> row.getInt(1),
        session.dialect().quote(table));
  }

  private List<Long> partitionRows(int id) {
    return session.query(PARTITIONS, row -> row.getLong(1), id);
  }

  @Override
  public Statistics statistics(TableName table) {
    int id = tableId(table).orElse(0);
    long rows = partitionRows(id).stream().mapToLong(Long::longValue).sum();
    // Some T-SQL servers have no sys.allocation_units, and so no page counts.
    return rows <= 0 || session.number("SELECT OBJECT_ID('sys.allocation_units')") == 0
        ? Statistics.NONE
        : session.one(
            PAGES, row -> new Statistics(rows, row.getLong(1), row.getLong(2) * PAGE_BYTES), id);
  }

  @Override
  public StorageLayout layout(SourceRelation relation, SourceTable shape, FromClause rows) {
    Optional<Integer> id = relation.query() == null ? tableId(relation.name()) : Optional.empty();
    if (id.isEmpty()) {
      return StorageLayout.ofView(new ViewTexts(session).repeatable(rows.select("*")));
    }
    List<String> clustered = session.strings(CLUSTERED_KEY, id.get());
    List<Long> parts = partitionRows(id.get());
    Optional<Numbering> numbering =
        parts.size() > 1 ? numbering(relation.name()) : Optional.empty();
    return new StorageLayout(
        true,
        clustered.isEmpty() ? List.of() : List.of(clustered),
        numbering.map(found -> new StorageLayout.NumberedParts(parts, found.scheme())).orElse(null),
        null);
  }

  private Optional<Numbering> numbering(TableName table) {
    Dialect dialect = session.dialect();
    return session.first(
        PARTITION_FUNCTION,
        row -> {
          String number =
              "$PARTITION.%s(%s)"
                  .formatted(dialect.quote(row.getString(1)), dialect.quote(row.getString(2)));
          return new Numbering(
              number, LedgerKeys.hash(List.of(number, row.getString(3), row.getString(4))));
        },
        tableId(table).orElse(0));
  }

  @Override
  public Optional<ByStorage> byStorage() {
    return Optional.of(this);
  }

  @Override
  public boolean holds(TableName table, Slice slice) {
    return !(slice instanceof Slice.Parts parts)
        || numbering(table).filter(found -> found.scheme().equals(parts.scheme())).isPresent();
  }

  @Override
  public String condition(TableName table, Slice.Parts parts) {
    int first = requireNonNullElse(parts.from(), 0) + 1;
    int last = requireNonNullElse(parts.to(), Short.MAX_VALUE + 1);
    return numbering(table)
        .map(found -> "%s BETWEEN %d AND %d".formatted(found.number(), first, last))
        .orElse("1 = 0");
  }

  @Override
  public boolean canOrder(Column column) {
    return ORDERED.matcher(TSqlTypes.typeName(column)).matches()
        && !column.declaration().contains("(max)");
  }

  @Override
  public String pageSample(String percent) {
    return "TABLESAMPLE SYSTEM (" + percent + " PERCENT) REPEATABLE (1)";
  }

  /** Picks random rows. Without the column, the server might evaluate this once for all rows. */
  @Override
  public String rowSample(long perMillion, String column) {
    return "ABS(CHECKSUM(NEWID(), " + column + ") % 1000000) < " + perMillion;
  }

  @Override
  public String literal(Column column, String text) {
    String quoted = Dialect.string(text);
    return switch (column.type().family()) {
      case BOOLEAN -> text.equals("true") ? "1" : "0";
      case BYTES -> "0x" + text;
      // Cast to varchar for a varchar column. Otherwise the server converts the column to nvarchar,
      // ignores its index, and may sort it differently.
      case TEXT ->
          TSqlTypes.codePageCollation(column)
              .map(collation -> "CAST(N" + quoted + " COLLATE " + collation + " AS varchar(8000))")
              .orElse("N" + quoted);
      default -> "CAST(" + quoted + " AS " + column.declaration() + ")";
    };
  }

  /**
   * Writes a bound of a datetime column as datetime where possible. Compared with datetime2, the
   * value .003 counts as .0033333, and would not equal its own bound.
   */
  @Override
  public String literal(Column column, KeyAxis axis, String text) {
    if (TSqlTypes.typeName(column).equals("datetime")) {
      String iso = text.replace(' ', 'T');
      LocalDateTime bound = LocalDateTime.parse(iso);
      if (bound.getYear() >= 1753
          && TSqlLimits.isDatetimeTick(bound.get(ChronoField.NANO_OF_SECOND))) {
        return literal(column, iso);
      }
    }
    return session.dialect().literal(axis, text);
  }
}
