package io.tableferry.worker.support.changetable;

import static java.util.stream.Collectors.joining;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.debezium.DebeziumStream;
import io.tableferry.worker.support.debezium.Feed;
import io.tableferry.worker.support.jdbc.Session;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Sets up a connector that polls change tables, and reads its records. */
public abstract class TableFeed implements Feed, ExactConnection.Queries {
  protected final Map<TableName, ChangeTable> tables = new LinkedHashMap<>();
  private final String firstLsn;

  protected TableFeed(List<ChangeTable> tables, String firstLsn) {
    tables.forEach(table -> this.tables.put(table.name(), table));
    this.firstLsn = firstLsn;
  }

  protected abstract Map<String, String> ownSettings();

  @Override
  public final Map<String, String> settings() {
    Map<String, String> settings = new HashMap<>(ownSettings());
    settings.put(
        "table.include.list",
        tables.keySet().stream().map(table -> exactly(table.toString())).collect(joining(",")));
    settings.put("table.ignore.builtin", "false");
    settings.put("schema.history.internal", NoSchemaHistory.class.getName());
    settings.put("include.schema.changes", "false");
    settings.put("provide.transaction.metadata", "false");
    settings.put("converters", "cells");
    settings.put("cells.type", CellConverter.class.getName());
    // Its own check goes by the oldest change of any table, which is both too lax and too strict.
    settings.put("internal.log.position.check.enable", "false");
    settings.put("poll.interval.ms", "250"); // each poll is a query for each table
    return settings;
  }

  /** A pattern with no comma, at which the list would be split. */
  private static String exactly(String name) {
    return name.codePoints()
        .mapToObj(point -> "\\x{" + Integer.toHexString(point) + "}")
        .collect(joining());
  }

  /** With no change_lsn, the connectors start with all of the transaction that commits there. */
  @Override
  public final Map<String, ?> offset() {
    return Map.of("commit_lsn", firstLsn);
  }

  @Override
  public final Connection adapt(Connection connection) {
    return ExactConnection.around(connection, this);
  }

  final Events start(Session session) {
    DebeziumStream engine = DebeziumStream.open(session, this);
    return new Events() {
      @Override
      public @Nullable Event poll(Duration patience) {
        SourceRecord record = engine.poll(patience);
        return record == null ? null : read(record);
      }

      @Override
      public void close() {
        engine.close();
      }
    };
  }

  /**
   * Null for what is no change, or is of a table whose name differs from one of ours only in case.
   */
  private Events.@Nullable Event read(SourceRecord record) {
    if (!(record.value() instanceof Struct change) || change.schema().field("op") == null) {
      return null;
    }
    Struct source = change.getStruct("source");
    ChangeTable table =
        tables.get(new TableName(source.getString("schema"), source.getString("table")));
    return table == null
        ? null
        : new Events.Event(
            table,
            source.getString("commit_lsn").replace(":", ""),
            image(table, change.getStruct("before")),
            image(table, change.getStruct("after")));
  }

  private static @Nullable RowImage image(ChangeTable table, @Nullable Struct row) {
    if (row == null) {
      return null;
    }
    Map<Integer, ByteBuffer> cells = new TreeMap<>();
    for (Field field : row.schema().fields()) {
      if (row.get(field) instanceof ByteBuffer cell) {
        cells.put(Cells.index(cell), cell);
      }
    }
    if (cells.size() != table.values().size()) {
      throw new MigrationException(
          Reason.ServerBusy,
          table.name()
              + ": Debezium gave a change without all of its columns. If the table was altered, reload it.");
    }
    return new RowImage(List.copyOf(cells.values()));
  }
}
