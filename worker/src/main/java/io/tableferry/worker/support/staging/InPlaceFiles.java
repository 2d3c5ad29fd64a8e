package io.tableferry.worker.support.staging;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import io.tableferry.api.ConnectionType;
import io.tableferry.api.Consistency;
import io.tableferry.api.FilesSpec.Format;
import io.tableferry.api.LoadMethod;
import io.tableferry.api.Loss;
import io.tableferry.api.Verify;
import io.tableferry.contract.Migration;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.FileList;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Family;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.support.storage.BlobStore;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A table's source files, which a warehouse reads directly, without staging.
 *
 * @param store the source's store, which has the credential
 * @param landing a column for each of the plan's columns, with its name in the files and a SQL type
 *     that holds its values exactly
 */
public record InPlaceFiles(BlobStore store, Format format, List<Column> landing) {
  /** The most files that Microsoft recommends for one COPY INTO. */
  private static final int MAX_FILES = 5000;

  private static final int MAX_ROW_BYTES = 1_000_000;
  private static final int MAX_UNITS = 4000;
  private static final int MAX_PRECISION = 38;

  /** File names that the warehouse would read as a pattern, a list or an escape, or would skip. */
  private static final Pattern ODD_NAME = Pattern.compile("[^\\w/.=-]|(^|/)[_.]");

  /** What a warehouse's COPY INTO supports: ORC, nvarchar, and its most precise timestamp type. */
  public record Reader(boolean readsOrc, boolean hasNvarchar, String finestTimestamp) {}

  /** The plan must have no {@link #problem}. */
  public static InPlaceFiles of(
      Migration migration, Reader reader, TablePlan plan, Secrets secrets) {
    FileList files = requireNonNull(plan.reading().relation().files());
    BlobStore store = new BlobStore(migration.source(), secrets);
    return new InPlaceFiles(
        store,
        files.format(),
        plan.mapping().columns().stream()
            .map(
                pair ->
                    new Column(
                        pair.source().name(),
                        pair.source().type(),
                        true,
                        requireNonNull(landingType(pair, reader))))
            .toList());
  }

  /** A sentence that says why the warehouse cannot safely read the files itself, or else empty. */
  public static Optional<String> problem(
      Migration migration, Reader reader, FileList files, ColumnMapping mapping) {
    ConnectionType warehouse = migration.target().type();
    LoadMethod method = migration.spec().target().loadMethod();
    boolean orc = files.format() == Format.Orc;
    Map<String, Boolean> problems = new LinkedHashMap<>();
    problems.put("the target is " + warehouse, orc && !reader.readsOrc());
    problems.put("files.inPlace is false", Boolean.FALSE.equals(files.spec().inPlace()));
    problems.put(
        "the warehouse cannot reach a Directory",
        !migration.source().type().has(ConnectionType.Trait.BlobStorage));
    problems.put(
        "the spec has no staging connection, which holds the receipts",
        migration.staging() == null);
    problems.put(
        "target.method is " + method, method != LoadMethod.Auto && method != LoadMethod.CopyInto);
    problems.put("sampleRows takes only some rows", migration.spec().sampleRows() != null);
    problems.put(
        "it is not documented how the warehouse reads empty strings and blank lines in text",
        files.format() == Format.Delimited);
    problems.put("verify is Checksum", orc && migration.spec().verify() != Verify.Count);
    problems.put(
        "verify: Count would not show a misreading",
        !orc
            && migration.spec().verify() == Verify.Count
            && mapping.sourceColumns().stream().anyMatch(InPlaceFiles::dated));
    problems.put(
        "under PerPartition and verify: Count, a file could change unnoticed",
        migration.spec().consistency() == Consistency.PerPartition
            && migration.spec().verify() == Verify.Count);
    problems.put("maxRejectedRows lets rows be left out", mapping.maxRejectedRows() > 0);
    problems.put(
        "not all of the files' columns are copied",
        !files.unsupported().isEmpty() || !files.columns().equals(mapping.sourceColumns()));
    problems.put("a column is in the names of folders", !files.folderColumns().isEmpty());
    problems.put(
        "the files differ in the order, spelling or encoding of their columns", !files.alike());
    problems.put("there are more than " + MAX_FILES + " files", files.entries().size() > MAX_FILES);
    problems.put(
        "a file's name starts with _ or a dot, or has a character other than letters, digits and /._=-",
        files.entries().stream().anyMatch(file -> ODD_NAME.matcher(file.name()).find()));
    problems.put(
        "the rows are wider than 1 MB",
        files.entries().stream()
            .anyMatch(file -> file.rows() > 0 && file.bytes() / file.rows() > MAX_ROW_BYTES));
    return problems.entrySet().stream()
        .filter(Map.Entry::getValue)
        .map(Map.Entry::getKey)
        .findFirst()
        .or(
            () ->
                mapping.columns().stream()
                    .flatMap(
                        pair ->
                            problem(pair, warehouse, reader, orc).stream()
                                .map(why -> "column " + pair.source().name() + " " + why))
                    .findFirst());
  }

  /** Dates must be verified by checksum: the warehouse's calendar before 1582 is unknown. */
  private static boolean dated(Column column) {
    return column.type().family() == Family.DATE || column.type().family() == Family.TIMESTAMP;
  }

  private static Optional<String> problem(
      ColumnMapping.Pair pair, ConnectionType warehouse, Reader reader, boolean orc) {
    if (landingType(pair, reader) == null) {
      return Optional.of(
          "is %s, which %s is not documented to read exactly"
              .formatted(pair.source().declaration(), warehouse));
    }
    ColumnType from = pair.source().type();
    if (from.family() != pair.target().type().family()) {
      return Optional.of(
          "is converted from %s to %s"
              .formatted(pair.source().declaration(), pair.target().declaration()));
    }
    // ORC timestamps always have nine fractional digits, and the warehouse rounds them.
    boolean rounded = orc && from.family() == Family.TIMESTAMP;
    if (!pair.allowed().equals(rounded ? List.of(Loss.Round) : List.of())) {
      return Optional.of(
          rounded
              ? "may have nanoseconds, and needs allow: [Round] and no other loss"
              : "allows a loss, which only the workers apply");
    }
    return orc && narrows(from, pair.target())
        ? Optional.of("could be altered unnoticed by the target's " + pair.target().declaration())
        : Optional.empty();
  }

  /**
   * Whether the target column could change values silently. No worker checks ORC values, and only a
   * value that is too large makes the statement fail.
   */
  private static boolean narrows(ColumnType from, Column target) {
    ColumnType to = target.type();
    String declared = Ascii.toLowerCase(target.declaration());
    return switch (from.family()) {
      case DECIMAL -> to.scale() < from.scale();
      case FLOAT -> from.kind() != to.kind() && to.kind() == ColumnType.Kind.REAL;
      case TEXT -> !declared.startsWith("nvarchar");
      case BYTES -> to.kind() == ColumnType.Kind.BINARY;
      case TIMESTAMP -> !declared.startsWith("datetime2");
      default -> false;
    };
  }

  /** The SQL type that Microsoft documents for a Parquet type. Null if none holds it exactly. */
  private static @Nullable String landingType(ColumnMapping.Pair pair, Reader reader) {
    ColumnType type = pair.source().type();
    ColumnType target = pair.target().type();
    String declared = pair.source().declaration();
    if (declared.matches("INTEGER\\(\\d+,false\\)|ENUM|UNKNOWN|BYTE")) {
      return null;
    }
    return switch (type.kind()) {
      case BOOLEAN -> "bit";
      case SMALLINT -> "smallint";
      case INTEGER -> "int";
      case BIGINT -> "bigint";
      case REAL -> "real";
      case DOUBLE -> "float";
      case DECIMAL ->
          type.length() > MAX_PRECISION
              ? null
              : "decimal(%d,%d)".formatted(type.length(), type.scale());
      case VARCHAR ->
          !reader.hasNvarchar()
              ? "varchar(max)"
              : "nvarchar("
                  + (target.bounded() && target.length() <= MAX_UNITS ? target.length() : "max")
                  + ")";
      case VARBINARY -> "varbinary(" + (target.bounded() ? target.length() : "max") + ")";
      case DATE -> "date";
      case TIMESTAMP ->
          type.scale() == 3 || declared.matches("INT96|TIMESTAMP")
              ? reader.finestTimestamp()
              : null;
      default -> null;
    };
  }
}
