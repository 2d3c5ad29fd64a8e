package io.tableferry.worker.spi;

import com.google.common.base.Splitter;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.Extreme;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Maps one SQL type to a {@link ColumnType}. docs/reference/types.md is generated from these.
 *
 * @param names the type's name, followed by its aliases
 * @param travelsAs the type in which values are copied, without sizes; null if unsupported
 * @param extremes special values of this type that some targets cannot store
 * @param remark a note for the manual
 * @param warning shown in the plan for a column whose type is not preserved
 */
public record TypeMapping(
    List<String> names,
    @Nullable ColumnType travelsAs,
    Sizes sizes,
    List<Extreme> extremes,
    String remark,
    String warning) {

  /** The meaning of the numbers in parentheses after a type's name. */
  public enum Sizes {
    NONE,
    LENGTH,
    /** Precision and scale. */
    DIGITS,
    /** The number of digits in fractional seconds. */
    FRACTION
  }

  /** {@code names} holds the type's name and its aliases, separated by commas. */
  public static TypeMapping mapped(String names, ColumnType travelsAs, Sizes sizes) {
    return new TypeMapping(split(names), travelsAs, sizes, List.of(), "", "");
  }

  public static TypeMapping mapped(String names, ColumnType travelsAs) {
    return mapped(names, travelsAs, Sizes.NONE);
  }

  public static TypeMapping mapped(String names, ColumnType.Kind kind) {
    return mapped(names, ColumnType.of(kind));
  }

  public static TypeMapping mapped(String names, ColumnType.Kind kind, Sizes sizes) {
    return mapped(names, ColumnType.of(kind), sizes);
  }

  /** A type that only one engine has. Its values are copied as text of at most this length. */
  public static TypeMapping asText(String names, int length, Sizes sizes) {
    return mapped(
        names, ColumnType.sized(ColumnType.Kind.VARCHAR, length).own(split(names).get(0)), sizes);
  }

  public static TypeMapping asText(String names, int length) {
    return asText(names, length, Sizes.NONE);
  }

  public static TypeMapping refused(String names, String why) {
    return new TypeMapping(split(names), null, Sizes.NONE, List.of(), why, "");
  }

  private static List<String> split(String names) {
    return Splitter.on(", ").splitToList(names);
  }

  public TypeMapping having(Extreme... values) {
    return new TypeMapping(names, travelsAs, sizes, List.of(values), remark, warning);
  }

  public TypeMapping remark(String text) {
    return new TypeMapping(names, travelsAs, sizes, extremes, text, warning);
  }

  public TypeMapping warning(String text) {
    return new TypeMapping(names, travelsAs, sizes, extremes, remark, text);
  }

  public String name() {
    return names.get(0);
  }

  /** The type of a column with this length and scale. Sizes that do not apply are ignored. */
  public Optional<ColumnType> type(int length, int scale) {
    return Optional.ofNullable(travelsAs)
        .map(
            type ->
                switch (sizes) {
                  case NONE -> type;
                  case LENGTH -> type.resized(length, 0);
                  case DIGITS -> type.resized(length, scale);
                  case FRACTION ->
                      type.family() == ColumnType.Family.TEXT
                          ? type
                          : type.resized(ColumnType.UNBOUNDED, scale);
                });
  }
}
