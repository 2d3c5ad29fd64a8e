package io.tableferry.worker.support.changetable;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.Change;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ChangeStream;
import io.tableferry.worker.spi.cdc.KeyProbe;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads streams and tables as text that shows every bit of a value. */
public final class Streams {
  private Streams() {}

  public static CapturedTable captured(Source source, String schema, String table) {
    TableName name = new TableName(schema, table);
    List<Column> columns = source.catalog().describe(SourceRelation.of(name)).columns();
    return new CapturedTable(name, columns, List.of(columns.get(0).name()));
  }

  /**
   * What a test has seen of a stream: events in a few words, and each table's rows with them
   * applied by key.
   */
  public static final class Seen {
    public final List<String> events = new ArrayList<>();
    public final List<LogPosition> commits = new ArrayList<>();
    private final Map<String, Map<String, String>> tables = new HashMap<>();

    public Collection<String> rows(CapturedTable table) {
      return tables.getOrDefault(table.table().name(), Map.of()).values();
    }

    public Seen upTo(LogPosition end, ChangeStream stream, CapturedTable... captured) {
      while (commits.isEmpty() || commits.get(commits.size() - 1).isBefore(end)) {
        Change change = stream.next(Duration.ofMinutes(1));
        assertThat(change).as(() -> "the next change after " + events).isNotNull();
        if (change instanceof Change.Row row) {
          apply(
              row,
              Stream.of(captured)
                  .filter(table -> table.table().equals(row.table()))
                  .findFirst()
                  .orElseThrow()
                  .columns());
        } else if (change instanceof Change.Broken broken) {
          events.add(broken.table().name() + " " + broken.why().reason());
        } else {
          commits.add(((Change.Commit) change).position());
          if (!events.isEmpty() && !events.get(events.size() - 1).equals("commit")) {
            events.add("commit");
          }
        }
      }
      assertThat(commits).isSorted();
      return this;
    }

    private void apply(Change.Row row, List<Column> columns) {
      Map<String, String> rows =
          tables.computeIfAbsent(row.table().name(), name -> new TreeMap<>());
      List<Column> key = columns.subList(0, 1);
      if (row.before() != null) {
        rows.remove(text(row.before(), 0, key));
      }
      if (row.after() != null) {
        rows.put(text(row.after(), 0, key), text(row.after(), 0, columns));
      }
      events.add(
          row.table().name()
              + (row.after() == null
                  ? " -" + text(row.before(), 0, key)
                  : " +" + text(row.after(), 0, key)));
    }
  }

  /**
   * Takes all columns of a table with one row for its key. The action logs an insert of that row.
   */
  public static void assertProbed(ChangeCapture capture, CapturedTable table, Runnable logInsert) {
    KeyProbe probe =
        capture
            .probe(
                new CapturedTable(
                    table.table(),
                    table.columns(),
                    table.columns().stream().map(Column::name).toList()))
            .orElseThrow();
    LogPosition before = probe.earliest(capture.head().position());
    logInsert.run();
    LogPosition after = capture.head().position();

    List<String> key = probe.firstWritten(before, after).orElseThrow();
    assertThat(key).hasSameSizeAs(table.columns());
    assertThat(probe.ends()).contains(Set.of(key));
    assertThat(probe.balances(key, before, after)).containsExactly(1);
    assertThat(probe.balances(key, after, after)).isEmpty();
    List<String> other = new ArrayList<>(key);
    other.set(0, "0");
    assertThat(probe.has(other)).contains(false);
  }

  /** As a copy reads them. */
  public static List<String> copied(Source source, CapturedTable table) {
    List<String> rows = new ArrayList<>();
    Batch batch = new Batch(table.columns().size());
    try (RowReader reader =
        source.read(
            new RowSelection(SourceRelation.of(table.table()), null, null), table.columns())) {
      while (reader.read(batch)) {
        IntStream.range(0, batch.size())
            .forEach(row -> rows.add(text(batch, row, table.columns())));
      }
    }
    return rows;
  }

  private static String text(Batch batch, int row, List<Column> columns) {
    return IntStream.range(0, columns.size())
        .mapToObj(
            index -> {
              ColumnVector values = batch.column(index);
              return values.isNull(row)
                  ? (values.isUnreadable(row) ? "unreadable" : "null")
                  : switch (columns.get(index).type().family()) {
                    case TEXT, DECIMAL -> values.textAt(row);
                    case BYTES, UUID -> HexFormat.of().formatHex(values.bytesAt(row));
                    case TIME, TIMESTAMP, TIMESTAMP_TZ ->
                        values.longAt(row)
                            + "."
                            + values.nanosAt(row)
                            + " "
                            + values.offsetMinutesAt(row)
                            + (values.isCut(row) ? " cut" : "");
                    default -> String.valueOf(values.longAt(row));
                  };
            })
        .collect(joining("|"));
  }
}
