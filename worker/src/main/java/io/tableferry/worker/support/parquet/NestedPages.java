package io.tableferry.worker.support.parquet;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.function.Function;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DataPageV2;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.column.values.rle.RunLengthBitPackingHybridDecoder;
import org.jspecify.annotations.Nullable;

/** Gives the pages of a nested column's leaf to the library's record assembly. */
final class NestedPages implements PageReader {
  private final ColumnDescriptor column;
  private final Pages pages;
  private final long values;
  private long valuesLeft;
  private long rowsLeft;
  private Pages.@Nullable Page first;

  record RowGroup(long rows, Function<ColumnDescriptor, NestedPages> leaves)
      implements PageReadStore {
    @Override
    public PageReader getPageReader(ColumnDescriptor leaf) {
      return leaves.apply(leaf);
    }

    @Override
    public long getRowCount() {
      return rows;
    }
  }

  NestedPages(ColumnDescriptor column, Pages pages, long values, long rows) {
    this.column = column;
    this.pages = pages;
    this.values = values;
    valuesLeft = values;
    rowsLeft = rows;
  }

  @Override
  public long getTotalValueCount() {
    return values;
  }

  @Override
  public @Nullable DictionaryPage readDictionaryPage() {
    try {
      Pages.Page page = pages.next();
      if (page.isDictionary()) {
        return new DictionaryPage(copy(page), page.count(), page.encoding());
      }
      first = page;
      return null;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public DataPage readPage() {
    try {
      Pages.Page page = first != null ? first : pages.next();
      first = null;
      int rows = rowsStartingIn(page);
      rowsLeft -= rows;
      valuesLeft -= page.count();
      // The library would not notice that a leaf has more or fewer rows than its row group.
      if (page.isDictionary()
          || valuesLeft < 0
          || rowsLeft < 0
          || (valuesLeft == 0 && rowsLeft > 0)) {
        throw new IOException("the pages do not match the footer");
      }
      byte[] levels = page.levels();
      return levels == null
          ? new DataPageV1(
              copy(page),
              page.count(),
              page.length(),
              null,
              page.repetitionEncoding(),
              page.levelEncoding(),
              page.encoding())
          : DataPageV2.uncompressed(
              rows,
              0,
              page.count(),
              BytesInput.from(page.repetitions()),
              BytesInput.from(levels),
              page.encoding(),
              copy(page),
              null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private int rowsStartingIn(Pages.Page page) throws IOException {
    if (column.getMaxRepetitionLevel() == 0) {
      return page.count();
    }
    int rows = 0;
    if (page.levels() == null) {
      ValuesReader levels =
          page.repetitionEncoding().getValuesReader(column, ValuesType.REPETITION_LEVEL);
      levels.initFromPage(page.count(), ColumnValues.stream(page.bytes(), 0, page.length()));
      for (int index = 0; index < page.count(); index++) {
        rows += levels.readInteger() == 0 ? 1 : 0;
      }
      return rows;
    }
    ByteBufferInputStream bytes =
        ColumnValues.stream(page.repetitions(), 0, page.repetitions().length);
    RunLengthBitPackingHybridDecoder levels =
        new RunLengthBitPackingHybridDecoder(
            BytesUtils.getWidthFromMaxInt(column.getMaxRepetitionLevel()), bytes);
    for (int index = 0; index < page.count(); index++) {
      rows += levels.readInt() == 0 ? 1 : 0;
    }
    return rows;
  }

  /** A record's values point into their page, and the next page overwrites the original bytes. */
  private static BytesInput copy(Pages.Page page) {
    return BytesInput.from(Arrays.copyOf(page.bytes(), page.length()));
  }
}
