package io.tableferry.worker.support.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Strings;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.parquet.VersionParser;
import org.apache.parquet.VersionParser.ParsedVersion;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.SeekableInputStream;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** A Parquet file whose footer has been read. It keeps no stream open. */
public final class ParquetFile {
  /** The declaration of a column that holds only NULL. */
  public static final String NO_TYPE = "UNKNOWN";

  static final String NESTED = "nested ";
  private static final String MAGIC = "PAR1";
  private static final int TAIL_BYTES = 8;
  private static final int MAX_FOOTER_BYTES = 64 << 20;

  private final InputFile input;
  private final String name;
  private final ParquetMetadata footer;
  private final Map<String, ColumnDecoder> decoders = new LinkedHashMap<>();
  private final Map<String, String> unsupported = new LinkedHashMap<>();

  private ParquetFile(InputFile input, String name, ParquetMetadata footer) {
    this.input = input;
    this.name = name;
    this.footer = footer;
    ParquetCalendar calendar = ParquetCalendar.of(metadata());
    for (Type field : schema().getFields()) {
      if (decoders.containsKey(field.getName()) || unsupported.containsKey(field.getName())) {
        throw unreadable(name, "it has two columns named " + field.getName());
      }
      ColumnDecoder.of(field, calendar)
          .ifPresentOrElse(
              decoder -> decoders.put(field.getName(), decoder),
              () -> unsupported.put(field.getName(), ColumnDecoder.declaration(field)));
    }
  }

  /** Reads the footer. The name is used only in messages. */
  public static ParquetFile open(InputFile input, String name) {
    byte[] footer;
    try (SeekableInputStream stream = input.newStream()) {
      footer = footerBytes(stream, input.getLength(), name);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    ParquetMetadata parsed;
    try {
      parsed =
          new ParquetMetadataConverter()
              .fromParquetMetadata(Util.readFileMetaData(new ByteArrayInputStream(footer)));
    } catch (IOException | RuntimeException e) {
      // The library's message may quote the footer, whose statistics contain values from rows.
      throw unreadable(name, "its footer is damaged");
    }
    return new ParquetFile(input, name, parsed);
  }

  private static byte[] footerBytes(SeekableInputStream stream, long size, String name)
      throws IOException {
    byte[] tail = new byte[TAIL_BYTES];
    if (size >= MAGIC.length() + TAIL_BYTES) {
      stream.seek(size - TAIL_BYTES);
      stream.readFully(tail);
    }
    String magic = new String(tail, Integer.BYTES, MAGIC.length(), UTF_8);
    if (!magic.equals(MAGIC)) {
      throw unreadable(
          name,
          magic.equals("PARE")
              ? "it is encrypted"
              : "it has no footer, so it is of another format, cut short or still being written");
    }
    int length = ByteBuffer.wrap(tail).order(ByteOrder.LITTLE_ENDIAN).getInt();
    if (length <= 0 || length > size - TAIL_BYTES || length > MAX_FOOTER_BYTES) {
      throw unreadable(
          name, "its footer is damaged, or larger than %d MB".formatted(MAX_FOOTER_BYTES >> 20));
    }
    byte[] footer = new byte[length];
    stream.seek(size - TAIL_BYTES - length);
    stream.readFully(footer);
    return footer;
  }

  /** Whether a column from {@link #withNested} is a list, a map or a struct. */
  public static boolean isNested(Column column) {
    return column.declaration().startsWith(NESTED);
  }

  /** Like {@link #columns}, with the lists, maps and structs that can be read as JSON. */
  public List<Column> withNested() {
    return schema().getFields().stream()
        .flatMap(
            field ->
                Optional.ofNullable(decoders.get(field.getName()))
                    .map(ColumnDecoder::column)
                    .or(() -> nested(field.getName()).map(NestedColumn::column))
                    .stream())
        .toList();
  }

  private Optional<NestedColumn> nested(String column) {
    return NestedColumn.of(schema().getType(column), ParquetCalendar.of(metadata()));
  }

  /** The names of the flat columns that hold only NULL, by their type or their statistics. */
  public Set<String> allNull() {
    Set<String> names = new HashSet<>(decoders.keySet());
    for (BlockMetaData group : rowGroups()) {
      for (ColumnChunkMetaData chunk : group.getColumns()) {
        Statistics<?> statistics = chunk.getStatistics();
        if (group.getRowCount() > 0
            && (statistics == null || statistics.getNumNulls() != group.getRowCount())) {
          names.remove(chunk.getPath().toArray()[0]);
        }
      }
    }
    columns().stream()
        .filter(column -> column.declaration().equals(NO_TYPE))
        .forEach(column -> names.add(column.name()));
    return names;
  }

  /** The flat columns of supported types, in the file's order. */
  public List<Column> columns() {
    return decoders.values().stream().map(ColumnDecoder::column).toList();
  }

  /** The columns that are not in {@link #columns}: each one's Parquet type, by column name. */
  public Map<String, String> unsupported() {
    return Collections.unmodifiableMap(unsupported);
  }

  public MessageType schema() {
    return footer.getFileMetaData().getSchema();
  }

  public Map<String, String> metadata() {
    return footer.getFileMetaData().getKeyValueMetaData();
  }

  public List<BlockMetaData> rowGroups() {
    return footer.getBlocks();
  }

  public long rowCount() {
    return rowsOf(rowGroups());
  }

  private static long rowsOf(List<BlockMetaData> groups) {
    return groups.stream().mapToLong(BlockMetaData::getRowCount).sum();
  }

  /** Reads all rows. The column names must match exactly. */
  public RowReader read(List<String> columns) {
    return read(columns, 0, rowGroups().size());
  }

  /** Reads a range of the {@link #rowGroups}, which excludes {@code toGroup}. */
  public RowReader read(List<String> columns, int fromGroup, int toGroup) {
    List<Column> chosen = new ArrayList<>();
    for (String column : columns) {
      ColumnDecoder decoder = decoders.get(column);
      if (decoder == null) {
        throw noColumn(column);
      }
      chosen.add(decoder.column());
    }
    return readAs(chosen, fromGroup, toGroup);
  }

  /**
   * Reads a range of row groups as these columns, which may have wider types than the file's. A
   * column that the file lacks is NULL. A list is read as an array if the wanted type is one.
   */
  public RowReader readAs(List<Column> columns, int fromGroup, int toGroup) {
    List<ParquetRows.Source> chosen = columns.stream().map(this::source).toList();
    try {
      return new ParquetRows(
          input.newStream(),
          name,
          chosen,
          rowGroups().subList(fromGroup, toGroup),
          rowsOf(rowGroups().subList(0, fromGroup)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private ParquetRows.Source source(Column wanted) {
    ColumnDecoder flat = decoders.get(wanted.name());
    if (flat != null) {
      return ParquetRows.flat(flat.descriptor(), Widening.decoder(flat, wanted.type()), writer());
    }
    if (!unsupported.containsKey(wanted.name())) {
      return group -> ColumnVector::setNull;
    }
    NestedColumn nested = nested(wanted.name()).orElseThrow(() -> noColumn(wanted.name()));
    String array = wanted.type().ownName();
    if (!array.isEmpty()
        && nested.element().filter(element -> NestedText.fits(element, array)).isEmpty()) {
      throw new MigrationException(
          Reason.UnsupportedType,
          "%s has column %s as a list of %s, which the target's %s may not hold exactly. Give the column an array of that type, or json."
              .formatted(
                  name,
                  wanted.name(),
                  nested.element().map(Column::declaration).orElse("maps or structs"),
                  array));
    }
    return ParquetRows.nested(
        nested,
        array.isEmpty() ? NestedText::json : NestedText::array,
        footer.getFileMetaData().getCreatedBy());
  }

  private MigrationException noColumn(String column) {
    return unreadable(name, "it has no column %s of a type that can be read".formatted(column));
  }

  /** The program that wrote the file. The library needs it to work around bugs of old writers. */
  private @Nullable ParsedVersion writer() {
    try {
      return VersionParser.parse(Strings.nullToEmpty(footer.getFileMetaData().getCreatedBy()));
    } catch (VersionParser.VersionParseException e) {
      return null;
    }
  }

  static MigrationException unreadable(String name, String cause) {
    return new MigrationException(
        Reason.UnreadableFile,
        "%s cannot be read as Parquet: %s. Write the file again, or leave it out."
            .formatted(name, cause));
  }
}
