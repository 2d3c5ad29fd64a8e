package io.tableferry.worker.engine.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tableferry.api.ConnectionType;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.worker.contract.ConnectionSpecs;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.rows.ValueText;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.Change;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ChangeStream;
import io.tableferry.worker.spi.cdc.SilentChanges;
import io.tableferry.worker.support.jdbc.Session;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A capture of a database of its own, whose changes are told as text. */
public final class CaptureRig implements AutoCloseable {
  public final Database database;
  public final ChangeCapture capture;
  final String name = UUID.randomUUID().toString().replace("-", "").substring(8);
  final String slot = "tableferry_" + name;
  final PostgresSource source;
  final Map<TableName, CapturedTable> tables = new LinkedHashMap<>();
  final Map<TableName, StartOffset> bookmarks = new LinkedHashMap<>();
  final List<LogPosition> commits = new ArrayList<>();
  final List<Change.Partition> written = new ArrayList<>();
  ChangeStream stream;

  public CaptureRig(String... statements) {
    this(PostgresServer.shared().newDatabase(), Map.of(), statements);
  }

  CaptureRig(Database database, Map<String, String> moreSecrets, String... statements) {
    this.database = database;
    if (statements.length > 0) {
      database.execute(statements);
    }
    source =
        new PostgresSource(
            ConnectionSpecs.withSecret(
                "db", ConnectionType.valueOf("PostgreSQL"), database.url(), "db"),
            (secret, key) ->
                Optional.ofNullable(moreSecrets.getOrDefault(key, database.secret().get(key))));
    capture = source.capture(name).orElseThrow();
  }

  static TableName table(String name) {
    return new TableName("public", name);
  }

  Session session() {
    return new Session(
        ConnectionSpecs.withSecret(
            "db", ConnectionType.valueOf("PostgreSQL"), database.url(), "db"),
        (secret, key) -> Optional.ofNullable(database.secret().get(key)),
        new PostgresDialect(true));
  }

  Database superuser() {
    return database.withLogin("postgres", "");
  }

  /** With all its columns, of which the first is the key. */
  CapturedTable captured(TableName table) {
    List<Column> columns = source.describe(SourceRelation.of(table)).columns();
    return new CapturedTable(table, columns, List.of(columns.get(0).name()));
  }

  String problems(String table) {
    return String.join("\n", capture.problems(captured(table(table))));
  }

  public void prepare(String... names) {
    prepare(Stream.of(names).map(CaptureRig::table).toList());
  }

  void prepare(List<TableName> names) {
    List<CapturedTable> wanted = names.stream().map(this::captured).toList();
    bookmarks.putAll(capture.prepare(wanted, Set.copyOf(tables.keySet())));
    wanted.forEach(table -> tables.put(table.table(), table));
  }

  public void open() {
    open(Collections.min(bookmarks.values().stream().map(StartOffset::position).toList()));
  }

  void open(LogPosition after) {
    closeStream();
    stream = capture.open(List.copyOf(tables.values()), after);
  }

  /** The changes up to now, without their commits. */
  public List<String> drain() {
    LogPosition head = capture.head().position();
    List<String> told = new ArrayList<>();
    while (true) {
      Change change = requireNonNull(stream.next(Duration.ofSeconds(60)), "the stream is silent");
      if (change instanceof Change.Commit commit) {
        commits.add(commit.position());
        if (!commit.position().isBefore(head)) {
          return told;
        }
      } else if (change instanceof Change.Row row) {
        told.add(
            "%s %s>%s%s"
                .formatted(
                    row.table().name(),
                    text(row.table(), row.before(), 0),
                    text(row.table(), row.after(), 0),
                    row.unchanged().isEmpty() ? "" : " keeps " + row.unchanged()));
      } else if (change instanceof Change.Partition partition) {
        written.add(partition);
      } else if (change instanceof Change.Broken broken) {
        told.add(broken.table().name() + " " + broken.why().reason());
      } else {
        told.add(((Change.Truncate) change).table().name() + " truncated");
      }
    }
  }

  /** The table's rows as a copy reads them, told as inserts. */
  public List<String> read(String name) {
    List<Column> columns = tables.get(table(name)).columns();
    Batch batch = new Batch(columns.size());
    List<String> told = new ArrayList<>();
    try (RowReader rows =
        source.read(new RowSelection(SourceRelation.of(table(name)), null, null), columns)) {
      while (rows.read(batch)) {
        for (int row = 0; row < batch.size(); row++) {
          told.add(name + " >" + text(table(name), batch, row));
        }
      }
    }
    return told;
  }

  private String text(TableName table, Batch batch, int row) {
    List<Column> columns = tables.get(table).columns();
    return batch == null
        ? ""
        : IntStream.range(0, columns.size())
            .mapToObj(
                index ->
                    batch.column(index).isNull(row)
                        ? "∅"
                        : ValueText.of(columns.get(index).type(), batch.column(index), row))
            .collect(joining("|"));
  }

  LogPosition last() {
    return commits.get(commits.size() - 1);
  }

  Map<String, String> gaps() {
    Map<String, String> gaps = new TreeMap<>();
    capture.gaps(bookmarks).forEach((table, cause) -> gaps.put(table.name(), cause));
    return gaps;
  }

  /** As a check does, or a batch of what has been drained. */
  void confirm(String name) {
    StartOffset old = bookmarks.get(table(name));
    List<Change.Partition> own =
        written.stream().filter(event -> event.table().equals(table(name))).toList();
    bookmarks.put(
        table(name),
        new StartOffset(old.position(), silentChanges().confirm(table(name), old, Set.of(), own)));
  }

  SilentChanges silentChanges() {
    return capture.silentChanges().orElseThrow();
  }

  List<String> holdings() {
    return source.replicationSlots().orElseThrow().holdings(name);
  }

  void release() {
    source.replicationSlots().orElseThrow().release(name);
  }

  long confirmed() {
    return database.number(
        "SELECT confirmed_flush_lsn - '0/0' FROM pg_replication_slots WHERE slot_name = '"
            + slot
            + "'");
  }

  void closeStream() {
    if (stream != null) {
      stream.close();
    }
  }

  @Override
  public void close() {
    closeStream();
    release();
    capture.close();
    source.close();
  }
}
