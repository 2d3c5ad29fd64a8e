package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An index that {@link Index} cannot describe. It is stored as the text of a {@link TablePart}, so
 * that nothing takes it for a key of the table.
 *
 * @param method PostgreSQL's access method; null for a B-tree
 * @param filter null if the index has all rows; empty if the catalog hides the condition
 * @param columns in a plan: all columns that the keys and the filter read
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record SpecialIndex(
    String name,
    boolean unique,
    @Nullable String method,
    List<Key> keys,
    List<String> included,
    @Nullable String filter,
    boolean nullsDistinct,
    List<String> columns,
    Compression.@Nullable Level compression) {
  public static final String PLAIN = "filtered, expression or special indexes";
  public static final String UNIQUE = "unique " + PLAIN;

  /** The kind that adds these options to the ordinary index of the same name. */
  public static final String OPTIONS = "NULLS FIRST, NULLS LAST and COLLATE of indexes";

  /** A trait of a source's part: the reason why no target can have the index. */
  public static final String UNFIT = "unfit";

  /**
   * One key.
   *
   * @param text a column's name, or an expression
   * @param collation null unless it differs from the column's
   * @param operatorClass the name of a built-in one; null for the type's default
   * @param nullsReversed whether NULLs sort as the smallest values, against PostgreSQL's default
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Key(
      String text,
      boolean expression,
      boolean nullable,
      @Nullable String collation,
      @Nullable String operatorClass,
      boolean descending,
      boolean nullsReversed) {}

  public static SpecialIndex of(TablePart part) {
    return LedgerJson.read(part.text(), SpecialIndex.class);
  }

  /** Whether the part is an index of its own, and not the options of an ordinary one. */
  public static boolean isOne(TablePart part) {
    return part.kind().equals(PLAIN) || part.kind().equals(UNIQUE);
  }

  /** The whole description of an ordinary index that has {@link #OPTIONS}. */
  public static Optional<SpecialIndex> withOptions(Index index, CreateSpec creation) {
    return creation.partsOf(OPTIONS).stream()
        .filter(part -> part.name().equals(index.name()))
        .findFirst()
        .map(SpecialIndex::of)
        .map(whole -> index.unique() ? whole : whole.withoutUniqueness());
  }

  public TablePart asPart(String kind) {
    return new TablePart(kind, name, LedgerJson.write(this));
  }

  public TablePart asPart() {
    return asPart(unique ? UNIQUE : PLAIN);
  }

  public SpecialIndex withoutUniqueness() {
    return new SpecialIndex(
        name, false, method, keys, included, filter, false, columns, compression);
  }
}
