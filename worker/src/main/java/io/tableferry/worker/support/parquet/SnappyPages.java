package io.tableferry.worker.support.parquet;

import io.airlift.compress.snappy.SnappyCompressor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.parquet.bytes.BytesInput;

/**
 * Compresses a page in pieces, so that the whole page is never in memory twice. Snappy's format is
 * a length followed by elements that refer only backwards, so the elements of several pieces can be
 * concatenated.
 */
final class SnappyPages {
  private static final int PIECE_BYTES = 1 << 18;

  private final SnappyCompressor compressor = new SnappyCompressor();
  private final byte[] packed = new byte[compressor.maxCompressedLength(PIECE_BYTES)];

  BytesInput compress(List<ByteBuffer> page) {
    List<BytesInput> parts = new ArrayList<>();
    parts.add(BytesInput.fromUnsignedVarLong(page.stream().mapToLong(ByteBuffer::remaining).sum()));
    for (ByteBuffer piece : page) {
      for (int at = piece.position(); at < piece.limit(); at += PIECE_BYTES) {
        int length = Math.min(PIECE_BYTES, piece.limit() - at);
        int end =
            compressor.compress(
                piece.array(), piece.arrayOffset() + at, length, packed, 0, packed.length);
        parts.add(
            BytesInput.from(
                Arrays.copyOfRange(
                    packed, (int) BytesInput.fromUnsignedVarInt(length).size(), end)));
      }
    }
    return BytesInput.concat(parts);
  }
}
