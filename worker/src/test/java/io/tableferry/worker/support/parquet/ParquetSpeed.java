package io.tableferry.worker.support.parquet;

import io.airlift.compress.snappy.SnappyCompressor;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Bytes;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.impl.ColumnReaderImpl;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;

/**
 * Measures our Parquet column writer and reader against parquet-java's. It is a program, not a
 * test; docs/internals/benchmarks.md says how to run it. Both sides use the same batches and the
 * same Snappy, and the library's side uses its lowest and quickest interfaces.
 */
public final class ParquetSpeed {
  private static final int ROWS = 2_000_000;
  private static final int RUNS = 5;

  /** How many different values each column has, as in the benchmark's Employee table. */
  private static final int[] DISTINCT = {
    ROWS, 1000, 15000, 9000, ROWS, 50021, 4999, 5, ROWS, 997, 50, 20, 90000, ROWS, ROWS, ROWS
  };

  private static final int NUMBERS = 5;

  private final List<ParquetField> fields =
      IntStream.range(0, DISTINCT.length)
          .mapToObj(n -> n < NUMBERS ? ParquetField.int64("c" + n) : ParquetField.text("c" + n))
          .toList();
  private final MessageType schema =
      new MessageType("rows", fields.stream().<Type>map(ParquetField::type).toList());
  private final List<Batch> batches = new ArrayList<>();
  private final Path file = Files.createTempFile("speed", ".parquet");

  private ParquetSpeed() throws IOException {
    for (long row = 0; row < ROWS; row++) {
      if (row == 0 || batches.get(batches.size() - 1).full()) {
        batches.add(new Batch(fields.size()));
      }
      Batch batch = batches.get(batches.size() - 1);
      for (int column = 0; column < fields.size(); column++) {
        long value = (row + column) * 2654435761L % 4294967291L % DISTINCT[column];
        if (column < NUMBERS) {
          batch.column(column).setLong(value);
        } else if (column == 14 && row % 3 == 0) {
          batch.column(column).setNull();
        } else {
          batch.column(column).setText("value of " + value);
        }
      }
      batch.endRow();
    }
  }

  public static void main(String[] arguments) throws Exception {
    ParquetSpeed speed = new ParquetSpeed();
    for (ParquetEncoder.Purpose purpose : ParquetEncoder.Purpose.values()) {
      compare("Write, " + purpose, () -> speed.write(purpose), () -> speed.libraryWrite(purpose));
    }
    compare("Read", speed::read, speed::libraryRead);
    Files.delete(speed.file);
  }

  private static void compare(String job, Callable<Long> ours, Callable<Long> library)
      throws Exception {
    double[][] seconds = new double[2][RUNS];
    long[] bytes = new long[2];
    for (int run = 0; run < RUNS; run++) {
      for (int side = 0; side < 2; side++) {
        // The process's CPU time, so that collecting garbage counts.
        long before = cpuNanos();
        bytes[side] = (side == 0 ? ours : library).call();
        seconds[side][run] = (cpuNanos() - before) / 1e9;
      }
    }
    Arrays.stream(seconds).forEach(Arrays::sort);
    System.out.printf(
        "%s: ours %.2f s (%d bytes), parquet-java %.2f s (%d bytes)%n",
        job, seconds[0][RUNS / 2], bytes[0], seconds[1][RUNS / 2], bytes[1]);
  }

  private static long cpuNanos() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }

  private RowReader rows() {
    Deque<Batch> left = new ArrayDeque<>(batches);
    return new RowReader() {
      @Override
      public boolean read(Batch into) {
        into.clear();
        Batch from = left.poll();
        for (int row = 0; from != null && row < from.size(); row++) {
          for (int column = 0; column < fields.size(); column++) {
            into.column(column).setFrom(from.column(column), row);
          }
          into.endRow();
        }
        return from != null;
      }

      @Override
      public void close() {}
    };
  }

  private long write(ParquetEncoder.Purpose purpose) throws IOException {
    new ParquetEncoder(fields, rows(), purpose)
        .writeFile(new LocalOutputFile(file).createOrOverwrite(0));
    return Files.size(file);
  }

  private long libraryWrite(ParquetEncoder.Purpose purpose) throws IOException {
    ParquetProperties properties =
        ParquetProperties.builder()
            .withStatisticsEnabled(purpose == ParquetEncoder.Purpose.Keep)
            .withSizeStatisticsEnabled(false)
            .build();
    RowReader rows = rows();
    Batch batch = new Batch(fields.size());
    try (ParquetFileWriter out =
        new ParquetFileWriter(
            new LocalOutputFile(file),
            schema,
            ParquetFileWriter.Mode.OVERWRITE,
            0,
            0,
            256,
            256,
            false)) {
      out.start();
      for (boolean more = rows.read(batch); more; ) {
        ColumnChunkPageWriteStore pages =
            new ColumnChunkPageWriteStore(
                new Snappy(), schema, HeapByteBufferAllocator.getInstance(), 256, false);
        ColumnWriteStore store = properties.newColumnWriteStore(schema, pages);
        ColumnWriter[] writers =
            schema.getColumns().stream().map(store::getColumnWriter).toArray(ColumnWriter[]::new);
        long count = 0;
        for (; more && store.getBufferedSize() < PlainValues.HUGE_BYTES; more = rows.read(batch)) {
          for (int row = 0; row < batch.size(); row++, count++) {
            for (int column = 0; column < writers.length; column++) {
              ColumnVector values = batch.column(column);
              if (values.isNull(row)) {
                writers[column].writeNull(0, 0);
              } else if (column < NUMBERS) {
                writers[column].write(values.longAt(row), 0, 1);
              } else {
                writers[column].write(
                    Binary.fromReusedByteArray(
                        values.bytes(), values.start(row), values.length(row)),
                    0,
                    1);
              }
            }
            store.endRecord();
          }
        }
        out.startBlock(count);
        store.flush();
        pages.flushToFileWriter(out);
        out.endBlock();
      }
      out.end(Map.of());
    }
    return Files.size(file);
  }

  private long read() {
    long bytes = 0;
    Batch batch = new Batch(fields.size());
    try (RowReader rows =
        ParquetFile.open(new LocalInputFile(file), "file")
            .read(schema.getFields().stream().map(Type::getName).toList())) {
      while (rows.read(batch)) {
        bytes += batch.weight();
      }
    }
    return bytes;
  }

  /** The library's column readers, over our pages: its own file reader needs Hadoop. */
  private long libraryRead() throws IOException {
    long bytes = 0;
    Batch batch = new Batch(fields.size());
    LocalInputFile input = new LocalInputFile(file);
    try (var stream = input.newStream()) {
      for (BlockMetaData group : ParquetFile.open(input, "file").rowGroups()) {
        ColumnReader[] readers = new ColumnReader[fields.size()];
        for (int column = 0; column < readers.length; column++) {
          ColumnChunkMetaData chunk = group.getColumns().get(column);
          var chunkBytes =
              new ChunkBytes(stream, chunk.getStartingPos(), chunk.getTotalSize(), 2 << 20);
          readers[column] =
              new ColumnReaderImpl(
                  schema.getColumns().get(column),
                  new LibraryPages(new Pages(chunkBytes, chunk, "file", null), group.getRowCount()),
                  new PrimitiveConverter() {},
                  null);
        }
        for (long row = 0; row < group.getRowCount(); row++) {
          for (int column = 0; column < readers.length; column++) {
            ColumnReader reader = readers[column];
            if (reader.getCurrentDefinitionLevel() == 0) {
              batch.column(column).setNull();
            } else if (column < NUMBERS) {
              batch.column(column).setLong(reader.getLong());
            } else {
              ByteBuffer text = reader.getBinary().toByteBuffer();
              int start = text.arrayOffset() + text.position();
              if (Bytes.isAscii(text.array(), start, text.remaining())) {
                batch.column(column).setBytes(text.array(), start, text.remaining());
              }
            }
            reader.consume();
          }
          batch.endRow();
          if (batch.full()) {
            bytes += batch.weight();
            batch.clear();
          }
        }
      }
    }
    return bytes + batch.weight();
  }

  private static final class LibraryPages implements PageReader {
    private final Pages pages;
    private final long rows;
    private Pages.Page first;

    LibraryPages(Pages pages, long rows) throws IOException {
      this.pages = pages;
      this.rows = rows;
      first = pages.next();
    }

    @Override
    public DictionaryPage readDictionaryPage() {
      return first.isDictionary()
          ? new DictionaryPage(
              BytesInput.from(Arrays.copyOf(first.bytes(), first.length())),
              first.count(),
              Encoding.PLAIN)
          : null;
    }

    @Override
    public long getTotalValueCount() {
      return rows;
    }

    @Override
    public DataPage readPage() {
      try {
        Pages.Page page = first == null || first.isDictionary() ? pages.next() : first;
        first = null;
        return new DataPageV1(
            BytesInput.from(page.bytes(), 0, page.length()),
            page.count(),
            page.length(),
            null,
            Encoding.RLE,
            page.levelEncoding(),
            page.encoding());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static final class Snappy implements BytesInputCompressor {
    private final SnappyCompressor snappy = new SnappyCompressor();
    private byte[] packed = new byte[0];

    @Override
    @SuppressWarnings("deprecation") // the other ways to get the bytes need an allocator
    public BytesInput compress(BytesInput page) throws IOException {
      byte[] plain = page.toByteArray();
      if (packed.length < snappy.maxCompressedLength(plain.length)) {
        packed = new byte[snappy.maxCompressedLength(plain.length)];
      }
      return BytesInput.from(
          packed, 0, snappy.compress(plain, 0, plain.length, packed, 0, packed.length));
    }

    @Override
    public CompressionCodecName getCodecName() {
      return CompressionCodecName.SNAPPY;
    }

    @Override
    public void release() {}
  }
}
