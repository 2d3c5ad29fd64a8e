package io.tableferry.worker.engine.postgres;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.debezium.connector.postgresql.TypeRegistry;
import io.debezium.connector.postgresql.connection.MessageDecoder;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.spi.cdc.Change;
import io.tableferry.worker.spi.cdc.ChangeStream;
import io.tableferry.worker.support.debezium.DebeziumStream;
import io.tableferry.worker.support.debezium.Feed;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Turns the records of the {@link TextConnector} into changes. */
final class PostgresStream implements ChangeStream, Feed {
  private static final String TRANSACTIONS = DebeziumStream.TOPIC_PREFIX + ".transaction";

  private final WalReader wal;
  private final List<TableDecoder> tables;
  private final PartitionAncestry ancestry;
  private final SetMultimap<Long, TableDecoder> byHeap = LinkedHashMultimap.create();
  private final Map<String, List<TableDecoder.Source>> byTopic = new ConcurrentHashMap<>();
  private final Set<TableDecoder> inTransaction = new LinkedHashSet<>();
  private final Deque<Change> changes = new ArrayDeque<>();
  private List<TableDecoder.Source> lastDecoded = List.of();
  private volatile boolean diverged;
  private @Nullable DebeziumStream records;
  private @Nullable MigrationException failure;

  private PostgresStream(WalReader wal, PartitionAncestry ancestry, List<TableDecoder> tables) {
    this.wal = wal;
    this.ancestry = ancestry;
    this.tables = tables;
    tables.forEach(table -> table.heaps().forEach(oid -> byHeap.put(oid, table)));
  }

  static ChangeStream open(
      Session session, WalReader wal, PartitionAncestry ancestry, List<TableDecoder> tables) {
    PostgresStream stream = new PostgresStream(wal, ancestry, tables);
    try {
      stream.records = DebeziumStream.open(session, stream);
    } catch (RuntimeException e) {
      wal.close();
      throw e;
    }
    return stream;
  }

  @Override
  public Class<? extends SourceConnector> connector() {
    return TextConnector.class;
  }

  @Override
  public Map<String, String> settings() {
    return Map.of(
        "plugin.name", "pgoutput",
        "database.dbname", "unused",
        "slot.name", wal.slotName(),
        "slot.max.retries", "0",
        "publication.autocreate.mode", "disabled",
        "schema.include.list", RelationMessage.ALIAS_SCHEMA,
        "unavailable.value.placeholder", TableDecoder.UNCHANGED);
  }

  @Override
  public Connection adapt(Connection connection) {
    return BuiltInTypes.only(connection);
  }

  TextReplication replication(MessageDecoder decoder, TypeRegistry types) {
    return new TextReplication(wal, this, decoder, types);
  }

  /**
   * Whether the heap has turned out to be a new partition. One that is gone again is left out, as
   * are its rows.
   */
  boolean adopts(long heap, int transaction) throws InterruptedException {
    Set<Long> roots = ancestry.rootsOf(heap, transaction);
    return !roots.isEmpty()
        && byHeap.putAll(
            heap, tables.stream().filter(table -> roots.contains(table.root())).toList());
  }

  boolean wants(long heap) {
    return byHeap.containsKey(heap);
  }

  /** A new name, since records of the table's earlier shape may be queued. */
  String alias(RelationMessage relation) {
    String alias = "r" + byTopic.size();
    byTopic.put(
        String.join(".", DebeziumStream.TOPIC_PREFIX, RelationMessage.ALIAS_SCHEMA, alias),
        byHeap.get(relation.oid()).stream().map(table -> table.source(relation)).toList());
    return alias;
  }

  void diverged() {
    diverged = true;
  }

  @Override
  public @Nullable Change next(Duration patience) {
    DebeziumStream open = requireNonNull(records, "the stream is closed");
    long deadline = System.nanoTime() + patience.toNanos();
    while (failure == null) {
      if (!changes.isEmpty()) {
        return changes.remove();
      }
      lastDecoded.forEach(source -> source.table().release());
      lastDecoded = List.of();
      SourceRecord record = open.poll(Duration.ofNanos(deadline - System.nanoTime()));
      if (record == null) {
        return null;
      }
      try {
        translate(record, changes::add);
      } catch (RuntimeException e) {
        failure = open.explain(e); // what follows a lost record must never be read
      }
    }
    throw failure;
  }

  private void translate(SourceRecord record, Consumer<Change> out) {
    Struct value = (Struct) record.value();
    if (record.topic().equals(TRANSACTIONS)) {
      if (value.getString("status").equals("END")) {
        commit((Long) requireNonNull(record.sourceOffset().get("lsn")), out);
      }
      return;
    }
    boolean truncate = value.getString("op").equals("t");
    lastDecoded = requireNonNull(byTopic.get(record.topic()));
    for (TableDecoder.Source source : lastDecoded) {
      inTransaction.add(source.table());
      if (truncate) {
        source.table().truncate(source, out);
      } else {
        source
            .table()
            .row(source, values(value.getStruct("before")), values(value.getStruct("after")), out);
      }
    }
  }

  private static @Nullable IntFunction<@Nullable String> values(@Nullable Struct row) {
    return row == null ? null : place -> (String) row.get(row.schema().fields().get(place));
  }

  private void commit(long lsn, Consumer<Change> out) {
    LogPosition position = LogPositions.of(lsn);
    inTransaction.forEach(table -> table.endTransaction(position, out));
    inTransaction.clear();
    if (diverged) {
      tables.forEach(
          table ->
              out.accept(
                  new Change.Broken(
                      table.name(), WalReader.lost(PostgresSlot.RESTORED).failure())));
    }
    out.accept(new Change.Commit(position));
  }

  @Override
  public void acknowledge(LogPosition position) {
    wal.acknowledge(LogPositions.lsn(position));
  }

  @Override
  public void close() {
    if (records != null) {
      records.close();
      records = null;
      wal.close();
    }
  }
}
