package io.tableferry.worker.engine.memory;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.model.KeySample;
import io.tableferry.worker.model.Partitions;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.SourceTime;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.KeySampler;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.SourceCatalog;
import io.tableferry.worker.spi.SourceStatistics;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.StorageLayout;
import io.tableferry.worker.spi.TypeMapping;
import io.tableferry.worker.spi.TypeTable;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads the tables of the {@link MemoryServer}. It has no optional capability but key ranges. */
record MemorySource(ConnectionSpec connection, Secrets secrets)
    implements Source, SourceCatalog, SourceStatistics, KeySampler {
  static final TypeTable TYPES =
      new TypeTable(
          TypeMapping.mapped("int", ColumnType.Kind.INTEGER),
          TypeMapping.mapped("decimal", ColumnType.Kind.DECIMAL, TypeMapping.Sizes.DIGITS),
          TypeMapping.mapped("varchar", ColumnType.Kind.VARCHAR, TypeMapping.Sizes.LENGTH),
          TypeMapping.mapped("date", ColumnType.Kind.DATE),
          TypeMapping.mapped("timestamp", ColumnType.temporal(ColumnType.Kind.TIMESTAMP, 6)));

  private Map<TableName, MemoryTable> tables() {
    return MemoryServer.SERVER.logIn(connection, secrets);
  }

  private MemoryTable table(RowSelection rows) {
    return tables().get(rows.table());
  }

  @Override
  public SourceCatalog catalog() {
    return this;
  }

  @Override
  public SourceStatistics statistics() {
    return this;
  }

  @Override
  public Optional<KeySampler> keySampler() {
    return Optional.of(this);
  }

  @Override
  public Snapshots snapshots() {
    return () -> SourceTime.of(Instant.now());
  }

  @Override
  public String address() {
    return connection.url();
  }

  @Override
  public TypeTable types() {
    return TYPES;
  }

  @Override
  public List<String> schemas() {
    return tables().keySet().stream().map(TableName::schema).distinct().toList();
  }

  @Override
  public List<Entry> entries(String schema) {
    return tables().entrySet().stream()
        .filter(table -> table.getKey().schema().equals(schema))
        .map(table -> new Entry(table.getKey().name(), !table.getValue().view(), List.of()))
        .toList();
  }

  @Override
  public SourceTable describe(SourceRelation relation) {
    if (relation.query() != null || !relation.expressions().isEmpty()) {
      throw new MigrationException(
          Reason.InvalidSpec, "a Memory source runs no query or expression.");
    }
    return tables().get(relation.name()).shape();
  }

  @Override
  public void check(RowSelection rows, List<Column> columns) {
    var unused = table(rows).condition(rows.where());
  }

  @Override
  public long count(RowSelection rows) {
    return table(rows).select(rows).count();
  }

  @Override
  public SizeEstimate estimate(RowSelection rows, List<Column> columns) {
    long count = count(rows);
    return new SizeEstimate(count, count * columns.size() * Long.BYTES);
  }

  @Override
  public StorageLayout layout(SourceRelation relation, SourceTable shape) {
    return StorageLayout.ofView(true);
  }

  @Override
  public boolean canOrder(Column column) {
    return KeyAxis.of(column.type()).isPresent();
  }

  @Override
  public KeySample sample(RowSelection rows, List<Column> key, SizeEstimate size, int partitions) {
    KeySample sample = new KeySample(key, partitions);
    for (List<BigDecimal> values : sortedKeys(rows, key).toList()) {
      sample.add(
          values.stream().map(value -> value == null ? null : value.toPlainString()).toList());
    }
    return sample;
  }

  @Override
  public Optional<Partitions.Bounds> span(RowSelection rows, Column column) {
    List<BigDecimal> values =
        sortedKeys(rows, List.of(column)).flatMap(key -> Stream.ofNullable(key.get(0))).toList();
    return values.stream()
        .findFirst()
        .map(least -> new Partitions.Bounds(least, values.get(values.size() - 1)));
  }

  private Stream<List<BigDecimal>> sortedKeys(RowSelection rows, List<Column> key) {
    MemoryTable table = table(rows);
    return table.select(rows).map(row -> table.key(row, key)).sorted(MemoryTable.KEY_ORDER);
  }

  @Override
  public RowReader read(RowSelection rows, List<Column> columns) {
    MemoryTable table = table(rows);
    Iterator<List<Object>> selected = table.select(rows).iterator();
    return new RowReader() {
      @Override
      public boolean read(Batch batch) {
        batch.clear();
        while (selected.hasNext() && !batch.full()) {
          List<Object> row = selected.next();
          for (int index = 0; index < columns.size(); index++) {
            Column column = columns.get(index);
            set(batch.column(index), column.type(), table.value(row, column.name()));
          }
          batch.endRow();
        }
        return batch.size() > 0;
      }

      @Override
      public void close() {}
    };
  }

  private static void set(ColumnVector into, ColumnType type, Object value) {
    if (value instanceof String text) {
      into.setText(text);
    } else if (value instanceof BigDecimal number) {
      switch (type.family()) {
        case DECIMAL -> into.setDecimal(number);
        case TIMESTAMP -> {
          Instant time = Instant.EPOCH.plusNanos(number.movePointRight(9).longValueExact());
          into.setTime(time.getEpochSecond(), time.getNano(), 0);
        }
        default -> into.setLong(number.longValueExact());
      }
    } else {
      into.setNull();
    }
  }

  @Override
  public void close() {}
}
