package io.tableferry.worker.support.parquet;

import io.airlift.compress.Decompressor;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.lz4.Lz4HadoopStreams;
import io.airlift.compress.snappy.SnappyDecompressor;
import io.airlift.compress.zstd.ZstdDecompressor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.brotli.dec.BrotliInputStream;

/** Decompresses pages without native libraries. */
final class Codecs {
  private Codecs() {}

  /** Returns the number of bytes after decompression. */
  static int unpack(
      CompressionCodecName codec, byte[] packed, int from, byte[] plain, int length, String file)
      throws IOException {
    InputStream stream = new ByteArrayInputStream(packed, from, packed.length - from);
    return switch (codec) {
      case UNCOMPRESSED -> drain(stream, plain, length);
      case GZIP -> drain(new GZIPInputStream(stream, 1 << 16), plain, length);
      case BROTLI -> drain(new BrotliInputStream(stream), plain, length);
      case LZ4 ->
          hadoopFramed(packed, from, length)
              ? drain(new Lz4HadoopStreams().createInputStream(stream), plain, length)
              : block(new Lz4Decompressor(), packed, from, plain, length);
      case LZ4_RAW -> block(new Lz4Decompressor(), packed, from, plain, length);
      case SNAPPY -> block(new SnappyDecompressor(), packed, from, plain, length);
      case ZSTD -> block(new ZstdDecompressor(), packed, from, plain, length);
      case LZO ->
          throw ParquetFile.unreadable(
              file, "it is compressed with LZO, not with Snappy, gzip, Zstandard, LZ4 or Brotli");
    };
  }

  /**
   * Writers disagree on whether the codec LZ4 has Hadoop's frames, which start with two sizes. A
   * bare block starts with a count of literals, which read as a size is at least 256 MB.
   */
  private static boolean hadoopFramed(byte[] packed, int from, int length) {
    ByteBuffer sizes = ByteBuffer.wrap(packed, from, packed.length - from);
    return sizes.remaining() >= 2 * Integer.BYTES
        && Integer.toUnsignedLong(sizes.getInt()) <= length
        && Integer.toUnsignedLong(sizes.getInt()) <= sizes.remaining();
  }

  private static int block(Decompressor codec, byte[] packed, int from, byte[] plain, int length) {
    return codec.decompress(packed, from, packed.length - from, plain, 0, length);
  }

  private static int drain(InputStream stream, byte[] plain, int length) throws IOException {
    try (stream) {
      int read = stream.readNBytes(plain, 0, length);
      // Reading to the end makes gzip compare its checksum.
      return stream.read() < 0 ? read : read + 1;
    }
  }
}
