package io.tableferry.worker.support.parquet;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.parquet.VersionParser.ParsedVersion;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.MessageColumnIO;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.io.SeekableInputStream;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** Reads row groups of any size, with only a read buffer and one page of each column in memory. */
final class ParquetRows implements RowReader {
  private static final int ALL_WINDOWS_BYTES = 32 << 20;
  private static final int MAX_WINDOW_BYTES = 2 << 20;

  /** Starts to read one column in a row group. */
  interface Source {
    Cursor open(RowGroup group);
  }

  /** Sets the column's value of the next row. */
  interface Cursor {
    void next(ColumnVector into) throws IOException;
  }

  private final SeekableInputStream file;
  private final String name;
  private final List<Source> columns;
  private final Iterator<BlockMetaData> groups;
  private final Cursor[] cursors;
  private final List<ChunkBytes> chunks = new ArrayList<>();
  private final Map<ColumnPath, Pages> earlierPages = new HashMap<>();
  private final String originPrefix;
  private long leftInGroup;
  private long rowsBefore;

  ParquetRows(
      SeekableInputStream file,
      String name,
      List<Source> columns,
      List<BlockMetaData> groups,
      long rowsBefore) {
    this.rowsBefore = rowsBefore;
    this.originPrefix = name + ", row";
    this.file = file;
    this.name = name;
    this.columns = columns;
    this.groups = groups.stream().filter(group -> group.getRowCount() > 0).iterator();
    this.cursors = new Cursor[columns.size()];
  }

  /** The column chunks of one row group. */
  final class RowGroup {
    private final Map<ColumnPath, ColumnChunkMetaData> byPath = new HashMap<>();
    private final long rows;

    private RowGroup(BlockMetaData group) {
      group.getColumns().forEach(chunk -> byPath.put(chunk.getPath(), chunk));
      rows = group.getRowCount();
    }

    private ColumnChunkMetaData chunk(ColumnDescriptor column) {
      ColumnChunkMetaData chunk = byPath.get(ColumnPath.get(column.getPath()));
      if (chunk == null
          || chunk.getValueCount() < rows
          || (chunk.getValueCount() > rows && column.getMaxRepetitionLevel() == 0)) {
        throw ParquetFile.unreadable(name, "its footer is damaged");
      }
      return chunk;
    }

    /** The leaves of a nested column share that column's part of the read buffers. */
    private Pages pages(ColumnDescriptor column, int leaves) {
      ColumnChunkMetaData chunk = chunk(column);
      int window = Math.min(MAX_WINDOW_BYTES, ALL_WINDOWS_BYTES / cursors.length / leaves);
      ChunkBytes bytes =
          new ChunkBytes(file, chunk.getStartingPos(), chunk.getTotalSize(), Math.max(1, window));
      chunks.add(bytes);
      Pages pages = new Pages(bytes, chunk, name, earlierPages.get(chunk.getPath()));
      earlierPages.put(chunk.getPath(), pages);
      return pages;
    }
  }

  static Source flat(
      ColumnDescriptor column, ColumnDecoder.Decoder decoder, @Nullable ParsedVersion writer) {
    return group -> {
      ColumnValues values = new ColumnValues(column, group.pages(column, 1), writer);
      return into -> {
        if (values.advance()) {
          decoder.take(values, into);
        } else {
          into.setNull();
        }
      };
    };
  }

  static Source nested(
      NestedColumn column, Function<Object, String> text, @Nullable String createdBy) {
    MessageType schema = new MessageType("row", column.type());
    int leaves = schema.getPaths().size();
    MessageColumnIO assembly = new ColumnIOFactory(createdBy).getColumnIO(schema);
    return group -> {
      RecordReader<Group> records =
          assembly.getRecordReader(
              new NestedPages.RowGroup(
                  group.rows,
                  leaf ->
                      new NestedPages(
                          leaf,
                          group.pages(leaf, leaves),
                          group.chunk(leaf).getValueCount(),
                          group.rows)),
              new GroupRecordConverter(schema));
      return into -> {
        try {
          Object value = column.valueOf(records.read());
          if (value == null) {
            into.setNull();
          } else {
            into.setText(text.apply(value));
          }
        } catch (NestedText.Inexact e) {
          into.setUnparsed("", String.valueOf(e.getMessage()));
        }
      };
    };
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
    for (int column = 0; column < cursors.length; column++) {
      cursors[column].next(batch.column(column));
    }
    batch.setOrigin(originPrefix, ++rowsBefore);
    batch.endRow();
    leftInGroup--;
  }

  private boolean startGroup() {
    if (!groups.hasNext()) {
      return false;
    }
    RowGroup group = new RowGroup(groups.next());
    chunks.clear();
    for (int column = 0; column < cursors.length; column++) {
      cursors[column] = columns.get(column).open(group);
    }
    leftInGroup = group.rows;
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
