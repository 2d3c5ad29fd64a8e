package io.tableferry.worker.support.staging;

import com.google.common.primitives.Ints;
import io.airlift.compress.MalformedInputException;
import io.airlift.compress.snappy.SnappyDecompressor;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Kind;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.apache.orc.OrcProto;
import org.apache.orc.OrcProto.CompressionKind;
import org.jspecify.annotations.Nullable;

/** The row count and columns in an ORC file's footer. Only the warehouse reads the rows. */
public record OrcFooter(long rows, List<Column> columns, Map<String, String> unsupported) {
  private static final int MAX_POSTSCRIPT_BYTES = 256;
  private static final int MAX_FOOTER_BYTES = 64 << 20;

  public static OrcFooter of(FileStore store, StoredFile file) {
    try {
      byte[] tail = bytes(store, file, file.size(), Math.min(file.size(), MAX_POSTSCRIPT_BYTES));
      int length = Byte.toUnsignedInt(tail[tail.length - 1]);
      OrcProto.PostScript script =
          OrcProto.PostScript.parseFrom(ByteBuffer.wrap(tail, tail.length - 1 - length, length));
      if (!script.getMagic().equals("ORC")) {
        throw unreadable(file, "it has no footer, so it is of another format or truncated");
      }
      if (!EnumSet.of(CompressionKind.NONE, CompressionKind.ZLIB, CompressionKind.SNAPPY)
          .contains(script.getCompression())) {
        throw unreadable(
            file,
            "it is compressed with %s, and the warehouse reads only zlib and Snappy"
                .formatted(script.getCompression()));
      }
      byte[] footer = bytes(store, file, file.size() - 1 - length, script.getFooterLength());
      return of(
          OrcProto.Footer.parseFrom(
              script.getCompression() == CompressionKind.NONE ? footer : unpack(footer, script)));
    } catch (IOException
        | DataFormatException
        | MalformedInputException
        | IndexOutOfBoundsException
        | IllegalArgumentException e) {
      throw unreadable(file, "its footer is missing or damaged");
    }
  }

  private static OrcFooter of(OrcProto.Footer footer) {
    List<Column> columns = new ArrayList<>();
    Map<String, String> unsupported = new LinkedHashMap<>();
    OrcProto.Type root = footer.getTypes(0);
    for (int field = 0; field < root.getSubtypesCount(); field++) {
      OrcProto.Type type = footer.getTypes(root.getSubtypes(field));
      String name = root.getFieldNames(field);
      String declaration = type.getKind().toString();
      if (type.getKind() == OrcProto.Type.Kind.DECIMAL) {
        declaration += "(%d,%d)".formatted(type.getPrecision(), type.getScale());
      }
      ColumnType carried = typeOf(type);
      if (carried == null) {
        unsupported.put(name, declaration);
      } else {
        columns.add(new Column(name, carried, true, declaration));
      }
    }
    return new OrcFooter(footer.getNumberOfRows(), columns, unsupported);
  }

  private static @Nullable ColumnType typeOf(OrcProto.Type type) {
    return switch (type.getKind()) {
      case BOOLEAN -> ColumnType.of(Kind.BOOLEAN);
      case BYTE, SHORT -> ColumnType.of(Kind.SMALLINT);
      case INT -> ColumnType.of(Kind.INTEGER);
      case LONG -> ColumnType.of(Kind.BIGINT);
      case FLOAT -> ColumnType.of(Kind.REAL);
      case DOUBLE -> ColumnType.of(Kind.DOUBLE);
      case DECIMAL ->
          type.hasPrecision() ? ColumnType.decimal(type.getPrecision(), type.getScale()) : null;
      case STRING, VARCHAR, CHAR -> ColumnType.of(Kind.VARCHAR);
      case BINARY -> ColumnType.of(Kind.VARBINARY);
      case DATE -> ColumnType.of(Kind.DATE);
      case TIMESTAMP -> ColumnType.temporal(Kind.TIMESTAMP, 9);
      default -> null;
    };
  }

  /**
   * Decompresses the footer. Each chunk has a three-byte header: twice its length, plus one if the
   * chunk is not compressed.
   */
  private static byte[] unpack(byte[] packed, OrcProto.PostScript script)
      throws DataFormatException {
    ByteArrayOutputStream plain = new ByteArrayOutputStream();
    byte[] block =
        new byte
            [(int)
                Math.min(script.getCompressionBlockSize() & Integer.MAX_VALUE, MAX_FOOTER_BYTES)];
    for (int at = 0; at < packed.length && plain.size() <= MAX_FOOTER_BYTES; ) {
      int header = Ints.fromBytes((byte) 0, packed[at + 2], packed[at + 1], packed[at]);
      int length = header >> 1;
      at += 3;
      if ((header & 1) == 1) {
        plain.write(packed, at, length);
      } else if (script.getCompression() == CompressionKind.SNAPPY) {
        plain.write(
            block,
            0,
            new SnappyDecompressor().decompress(packed, at, length, block, 0, block.length));
      } else {
        plain.write(block, 0, inflate(packed, at, length, block));
      }
      at += length;
    }
    return plain.toByteArray();
  }

  private static int inflate(byte[] packed, int from, int length, byte[] block)
      throws DataFormatException {
    Inflater inflater = new Inflater(true);
    try {
      inflater.setInput(packed, from, length);
      return inflater.inflate(block);
    } finally {
      inflater.end();
    }
  }

  private static byte[] bytes(FileStore store, StoredFile file, long end, long length)
      throws IOException {
    if (length <= 0 || length > Math.min(end, MAX_FOOTER_BYTES)) {
      throw new IOException("the byte range is outside the file");
    }
    byte[] bytes = new byte[(int) length];
    store.read(file, end - length, ByteBuffer.wrap(bytes));
    return bytes;
  }

  private static MigrationException unreadable(StoredFile file, String cause) {
    return new MigrationException(
        Reason.UnreadableFile,
        "%s cannot be read as ORC: %s. Write the file again, or leave it out."
            .formatted(file.name(), cause));
  }
}
