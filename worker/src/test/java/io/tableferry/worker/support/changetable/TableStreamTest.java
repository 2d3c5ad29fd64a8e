package io.tableferry.worker.support.changetable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ChangeStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What a stream does with a long backlog, and with a connector that misbehaves. Transaction n has
 * one row, at LSN n.
 */
class TableStreamTest implements ChangeLog, Events {
  private static final Lsns LSNS = new Lsns(4);
  private static final CapturedTable SOURCE =
      new CapturedTable(
          new TableName("s", "t"),
          List.of(new Column("id", ColumnType.of(ColumnType.Kind.INTEGER), false, "int")),
          List.of("id"));
  private static final ChangeTable TABLE =
      new ChangeTable(SOURCE, SOURCE.table(), "", "", LSNS.zero(), List.of(), List.of());

  private int head;
  private Iterator<Integer> given;

  @Test
  void aBacklogIsCountedInPiecesAndLosesNothing() {
    head = 25_000;
    given = IntStream.rangeClosed(1, head).iterator();
    Streams.Seen seen = new Streams.Seen().upTo(at(head), stream(), SOURCE);
    assertThat(seen.commits)
        .isEqualTo(IntStream.rangeClosed(0, head).mapToObj(TableStreamTest::at).toList());
    assertThat(seen.events).hasSize(2 * head);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void aRowThatIsRepeatedOrSkippedEndsTheStreamBeforeTheNextCommit(int second) {
    head = 3;
    given = List.of(1, second).iterator();
    Streams.Seen seen = new Streams.Seen();
    assertThatThrownBy(() -> seen.upTo(at(head), stream(), SOURCE))
        .hasMessageContaining("other changes than the change tables have");
    assertThat(seen.commits).last().isEqualTo(at(1));
  }

  private ChangeStream stream() {
    return new TableStream(
        this, new PendingTransactions(this, List.of(TABLE), Map.of(), at(0)), this, at(0));
  }

  private static LogPosition at(int lsn) {
    return new LogPosition(LSNS.plus(LSNS.zero(), lsn));
  }

  @Override
  public Event poll(Duration patience) {
    return given.hasNext()
        ? new Event(
            TABLE, at(given.next()).text(), null, new RowImage(List.of(ByteBuffer.allocate(32))))
        : null;
  }

  @Override
  public List<Count> counts(ChangeTable table, String after, String upTo, int most) {
    return IntStream.rangeClosed(Integer.parseInt(after, 16) + 1, Integer.parseInt(upTo, 16))
        .limit(most)
        .mapToObj(lsn -> new Count(at(lsn).text(), 1))
        .toList();
  }

  @Override
  public ChangeCapture.Head head() {
    return new ChangeCapture.Head(at(head), Instant.EPOCH);
  }

  @Override
  public Map<TableName, String> losses(Map<TableName, StartOffset> bookmarks) {
    return Map.of();
  }

  @Override
  public String lsn(LogPosition position) {
    return position.text();
  }

  @Override
  public LogPosition position(String lsn, LogPosition earlier) {
    return new LogPosition(lsn);
  }

  @Override
  public List<Alteration> alterations(List<ChangeTable> tables, String after, String upTo) {
    return List.of();
  }

  @Override
  public void close() {}
}
