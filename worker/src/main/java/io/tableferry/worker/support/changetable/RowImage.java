package io.tableferry.worker.support.changetable;

import io.tableferry.worker.rows.Batch;
import java.nio.ByteBuffer;
import java.util.List;

/** A row before or after a change, as {@link Cells} in the order of the captured columns. */
record RowImage(List<ByteBuffer> cells) {
  /** About what the objects around a cell's bytes take. */
  private static final int CELL_OVERHEAD = 100;

  List<ByteBuffer> pick(List<Integer> places) {
    return places.stream().map(cells::get).toList();
  }

  long weight() {
    return cells.stream().mapToLong(cell -> cell.limit() + CELL_OVERHEAD).sum();
  }

  Batch into(Batch batch) {
    batch.clear();
    for (int column = 0; column < cells.size(); column++) {
      Cells.set(cells.get(column), batch.column(column));
    }
    batch.endRow();
    return batch;
  }
}
