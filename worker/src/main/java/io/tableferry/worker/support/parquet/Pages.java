package io.tableferry.worker.support.parquet;

import com.google.common.io.ByteStreams;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.rows.Batch;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.zip.CRC32;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.jspecify.annotations.Nullable;

/**
 * Reads a column chunk's pages one at a time. The library's ParquetFileReader needs Hadoop, and
 * keeps whole row groups in memory.
 */
final class Pages {
  private static final int MAX_KEPT_BYTES = 8 << 20;
  private static final byte[] NONE = {};

  private final InputStream bytes;
  private final ColumnChunkMetaData chunk;
  private final String file;
  private byte[] plain;

  /**
   * An uncompressed page. The next page overwrites its bytes.
   *
   * @param count the number of values and NULLs, or of dictionary entries
   * @param levels the definition levels of a version 2 page; null if they are at the start of the
   *     bytes
   * @param repetitions the repetition levels of a version 2 page
   */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  record Page(
      boolean isDictionary,
      int count,
      Encoding encoding,
      Encoding levelEncoding,
      Encoding repetitionEncoding,
      byte @Nullable [] levels,
      byte[] repetitions,
      byte[] bytes,
      int length) {}

  /** Reuses the memory of {@code earlier}, which read the same column in the previous row group. */
  Pages(InputStream bytes, ColumnChunkMetaData chunk, String file, @Nullable Pages earlier) {
    this.plain = earlier == null ? new byte[0] : earlier.plain;
    this.bytes = bytes;
    this.chunk = chunk;
    this.file = file;
  }

  /** The next page that is not empty. */
  Page next() throws IOException {
    while (true) {
      if (plain.length > MAX_KEPT_BYTES) {
        plain = new byte[0];
      }
      PageHeader header = Util.readPageHeader(bytes);
      int length = header.getUncompressed_page_size();
      byte[] body = body(header);
      if (header.isSetDictionary_page_header()) {
        return new Page(
            true,
            header.getDictionary_page_header().getNum_values(),
            Encoding.PLAIN,
            Encoding.RLE,
            Encoding.RLE,
            null,
            NONE,
            unpack(body, 0, header),
            length);
      } else if (header.isSetData_page_header()
          && header.getData_page_header().getNum_values() > 0) {
        DataPageHeader page = header.getData_page_header();
        return new Page(
            false,
            page.getNum_values(),
            encoding(page.getEncoding()),
            encoding(page.getDefinition_level_encoding()),
            encoding(page.getRepetition_level_encoding()),
            null,
            NONE,
            unpack(body, 0, header),
            length);
      } else if (header.isSetData_page_header_v2()
          && header.getData_page_header_v2().getNum_values() > 0) {
        DataPageHeaderV2 page = header.getData_page_header_v2();
        int repetitions = page.getRepetition_levels_byte_length();
        int levels = repetitions + page.getDefinition_levels_byte_length();
        return new Page(
            false,
            page.getNum_values(),
            encoding(page.getEncoding()),
            Encoding.RLE,
            Encoding.RLE,
            Arrays.copyOfRange(body, repetitions, levels),
            Arrays.copyOf(body, repetitions),
            page.isIs_compressed()
                ? unpack(body, levels, header)
                : Arrays.copyOfRange(body, levels, body.length),
            (page.isIs_compressed() ? length : body.length) - levels);
      }
    }
  }

  void requireRoomFor(int pageBytes) {
    if (pageBytes > Batch.MAX_ROW_BYTES) {
      throw new MigrationException(
          Reason.OutOfMemory,
          "%s has a page of more than the %d MB that this worker holds at a time. Give the worker more memory, or write the file with smaller pages."
              .formatted(file, Batch.MAX_ROW_BYTES / 1_000_000));
    }
  }

  private byte[] body(PageHeader header) throws IOException {
    requireRoomFor(Math.max(header.getCompressed_page_size(), header.getUncompressed_page_size()));
    byte[] body = new byte[header.getCompressed_page_size()];
    ByteStreams.readFully(bytes, body);
    if (header.isSetCrc()) {
      CRC32 crc = new CRC32();
      crc.update(body);
      if ((int) crc.getValue() != header.getCrc()) {
        throw ParquetFile.unreadable(
            file,
            "a page of column %s does not match its checksum"
                .formatted(chunk.getPath().toDotString()));
      }
    }
    return body;
  }

  private byte[] unpack(byte[] body, int from, PageHeader header) throws IOException {
    int length = header.getUncompressed_page_size() - from;
    if (plain.length < length) {
      plain = new byte[length > MAX_KEPT_BYTES ? length : length + length / 8];
    }
    if (length > 0 && Codecs.unpack(chunk.getCodec(), body, from, plain, length, file) != length) {
      throw new IOException("a page is shorter than its header says");
    }
    return plain;
  }

  private static Encoding encoding(org.apache.parquet.format.Encoding encoding) {
    return Encoding.valueOf(encoding.name());
  }
}
