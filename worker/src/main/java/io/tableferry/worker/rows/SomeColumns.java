package io.tableferry.worker.rows;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads whole rows, and passes on only some of their columns. */
public final class SomeColumns implements RowReader {
  private final RowReader rows;
  private final int width;
  private final int[] positions;
  private @Nullable Batch whole;

  public SomeColumns(RowReader rows, List<Column> all, List<Column> wanted) {
    this.rows = rows;
    this.width = all.size();
    this.positions = wanted.stream().mapToInt(all::indexOf).toArray();
  }

  /** The place of a wanted column among all columns. */
  public int position(int column) {
    return positions[column];
  }

  @Override
  public boolean read(Batch batch) {
    if (whole == null) {
      whole = batch.withWidth(width);
    }
    boolean more = rows.read(whole);
    batch.takeRowsOf(whole, this::position);
    return more;
  }

  @Override
  public void close() {
    rows.close();
  }
}
