package io.tableferry.worker.support.parquet;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.RowReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.parquet.VersionParser.ParsedVersion;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.parquet.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/** Reads row groups of any size, with only a read buffer and one page of each column in memory. */
final class ParquetRows implements RowReader {
  private static final int ALL_WINDOWS_BYTES = 32 << 20;
  private static final int MAX_WINDOW_BYTES = 2 << 20;

  private final SeekableInputStream file;
  private final String name;
  private final @Nullable ParsedVersion writer;
  private final ColumnDecoder[] columns;
  private final Iterator<BlockMetaData> groups;
  private final ColumnValues[] readers;
  private final List<ChunkBytes> chunks = new ArrayList<>();
  private final String originPrefix;
  private long leftInGroup;
  private long rowsBefore;

  ParquetRows(
      SeekableInputStream file,
      String name,
      @Nullable ParsedVersion writer,
      List<ColumnDecoder> columns,
      List<BlockMetaData> groups,
      long rowsBefore) {
    this.rowsBefore = rowsBefore;
    this.originPrefix = name + ", row";
    this.file = file;
    this.name = name;
    this.writer = writer;
    this.columns = columns.toArray(ColumnDecoder[]::new);
    this.groups = groups.stream().filter(group -> group.getRowCount() > 0).iterator();
    this.readers = new ColumnValues[columns.size()];
  }

  @Override
  public boolean read(Batch batch) {
    batch.clear();
    try {
      while (!batch.full() && (leftInGroup > 0 || startGroup())) {
        readRow(batch);
      }
    } catch (IOException | RuntimeException e) {
      throw explained(e);
    }
    return batch.size() > 0;
  }

  private void readRow(Batch batch) throws IOException {
    for (int column = 0; column < columns.length; column++) {
      if (readers[column].advance()) {
        columns[column].decoder().take(readers[column], batch.column(column));
      } else {
        batch.column(column).setNull();
      }
    }
    batch.setOrigin(originPrefix, ++rowsBefore);
    batch.endRow();
    leftInGroup--;
  }

  private boolean startGroup() {
    if (!groups.hasNext()) {
      return false;
    }
    BlockMetaData group = groups.next();
    Map<ColumnPath, ColumnChunkMetaData> byPath = new HashMap<>();
    group.getColumns().forEach(chunk -> byPath.put(chunk.getPath(), chunk));
    chunks.clear();
    for (int column = 0; column < columns.length; column++) {
      ColumnChunkMetaData chunk =
          byPath.get(ColumnPath.get(columns[column].descriptor().getPath()));
      if (chunk == null || chunk.getValueCount() != group.getRowCount()) {
        throw ParquetFile.unreadable(name, "its footer is damaged");
      }
      ChunkBytes bytes =
          new ChunkBytes(
              file,
              chunk.getStartingPos(),
              chunk.getTotalSize(),
              Math.min(MAX_WINDOW_BYTES, ALL_WINDOWS_BYTES / columns.length));
      chunks.add(bytes);
      readers[column] =
          new ColumnValues(
              columns[column].descriptor(),
              new Pages(
                  bytes, chunk, name, readers[column] == null ? null : readers[column].pages()),
              writer);
    }
    leftInGroup = group.getRowCount();
    return true;
  }

  /**
   * The library reports a damaged file by many kinds of exception, some of which quote values. This
   * replaces them, unless the real cause was a storage error.
   */
  private RuntimeException explained(Exception e) {
    return chunks.stream()
        .flatMap(chunk -> chunk.failure().stream())
        .findFirst()
        .orElseGet(
            () ->
                e instanceof MigrationException own
                    ? own
                    : ParquetFile.unreadable(
                        name, "a page is damaged (%s)".formatted(e.getClass().getSimpleName())));
  }

  @Override
  public void close() {
    try {
      file.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
