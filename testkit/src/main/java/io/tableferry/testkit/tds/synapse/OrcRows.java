package io.tableferry.testkit.tds.synapse;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.testkit.tds.tsql.Column;
import io.tableferry.testkit.tds.tsql.Loader;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.hive.ql.exec.vector.BytesColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DecimalColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DoubleColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.LongColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.TimestampColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.orc.CompressionKind;
import org.apache.orc.OrcFile;
import org.apache.orc.Reader;
import org.apache.orc.RecordReader;
import org.apache.orc.TypeDescription;
import org.jspecify.annotations.Nullable;

/** Reads an ORC file with Apache's library. A field loads only into a column of a matching type. */
final class OrcRows {
  private static final Set<CompressionKind> CODECS =
      Set.of(CompressionKind.NONE, CompressionKind.ZLIB, CompressionKind.SNAPPY);

  private OrcRows() {}

  /** Fields go into columns by position. */
  static void load(Path file, List<Column> columns, Loader loader) {
    Configuration settings = new Configuration(false);
    try (RawLocalFileSystem disk = new RawLocalFileSystem()) {
      disk.initialize(URI.create("file:///"), settings);
      try (Reader reader =
              OrcFile.createReader(
                  new org.apache.hadoop.fs.Path(file.toUri()),
                  OrcFile.readerOptions(settings).filesystem(disk).useUTCTimestamp(true));
          RecordReader records = reader.rows()) {
        if (!CODECS.contains(reader.getCompressionKind())) {
          throw refused("the compression is not supported");
        }
        List<SqlType> types = types(reader.getSchema().getChildren(), columns);
        VectorizedRowBatch batch = reader.getSchema().createRowBatch();
        while (records.nextBatch(batch)) {
          for (int row = 0; row < batch.size; row++) {
            loader.add(row(batch, row, types), types);
          }
        }
      }
    } catch (IOException e) {
      throw refused(String.valueOf(e.getMessage()));
    }
  }

  private static List<SqlType> types(List<TypeDescription> fields, List<Column> columns) {
    if (fields.size() != columns.size()) {
      throw refused("the file and the table have different numbers of columns");
    }
    List<SqlType> types = new ArrayList<>();
    for (Column column : columns) {
      TypeDescription field = fields.get(types.size());
      Set<Kind> kinds = loadsInto(field);
      if (!kinds.contains(column.type().kind())) {
        throw refused(
            "ClassCastException: "
                + field
                + " cannot be cast to "
                + column.type().kind().sqlName());
      }
      types.add(kinds.contains(Kind.NVARCHAR) ? SqlType.LONG_TEXT : column.type());
    }
    return types;
  }

  private static Set<Kind> loadsInto(TypeDescription field) {
    return switch (field.getCategory()) {
      case BOOLEAN -> Set.of(Kind.BIT);
      case BYTE, SHORT -> Set.of(Kind.SMALLINT);
      case INT -> Set.of(Kind.INT);
      case LONG -> Set.of(Kind.BIGINT);
      case FLOAT -> Set.of(Kind.REAL);
      case DOUBLE -> Set.of(Kind.FLOAT);
      case DECIMAL -> Set.of(Kind.DECIMAL, Kind.NUMERIC);
      case STRING, VARCHAR, CHAR -> Set.of(Kind.NVARCHAR, Kind.NCHAR, Kind.VARCHAR, Kind.CHAR);
      case BINARY -> Set.of(Kind.VARBINARY, Kind.BINARY);
      case DATE -> Set.of(Kind.DATE);
      case TIMESTAMP -> Set.of(Kind.DATETIME2);
      default -> Set.of();
    };
  }

  private static @Nullable Object[] row(VectorizedRowBatch batch, int row, List<SqlType> types) {
    @Nullable Object[] values = new Object[types.size()];
    for (int field = 0; field < values.length; field++) {
      ColumnVector vector = batch.cols[field];
      int at = vector.isRepeating ? 0 : row;
      values[field] =
          !vector.noNulls && vector.isNull[at] ? null : value(vector, at, types.get(field));
    }
    return values;
  }

  private static Object value(ColumnVector vector, int at, SqlType type) {
    return switch (type.family()) {
      case WHOLE -> ((LongColumnVector) vector).vector[at];
      case FLOATING -> ((DoubleColumnVector) vector).vector[at];
      case EXACT -> ((DecimalColumnVector) vector).vector[at].getHiveDecimal().bigDecimalValue();
      case BYTES -> bytes((BytesColumnVector) vector, at);
      case TEMPORAL ->
          vector instanceof TimestampColumnVector times
              ? times.asScratchTimestamp(at).toInstant().atOffset(ZoneOffset.UTC)
              : LocalDate.ofEpochDay(((LongColumnVector) vector).vector[at])
                  .atStartOfDay()
                  .atOffset(ZoneOffset.UTC);
      default -> new String(bytes((BytesColumnVector) vector, at), UTF_8);
    };
  }

  private static byte[] bytes(BytesColumnVector vector, int at) {
    return vector.length[at] == 0
        ? new byte[0]
        : Arrays.copyOfRange(
            vector.vector[at], vector.start[at], vector.start[at] + vector.length[at]);
  }

  private static SqlError refused(String why) {
    return new SqlError(
        106000,
        "HdfsBridge::recordReaderFillBuffer - Unexpected error encountered filling record reader buffer: "
            + why
            + ".");
  }
}
