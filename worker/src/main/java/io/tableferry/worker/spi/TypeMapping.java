package io.tableferry.worker.spi;

import com.google.common.base.Splitter;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.Extreme;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One line of an engine's table of types. docs/reference/types.md is made from these.
 *
 * @param names the type's own, then its other spellings
 * @param travelsAs before any sizes are applied; null if the type is refused
 * @param extremes the values that it has and some targets lack, besides those that its sizes imply
 * @param remark for the manual
 * @param warning for the plan, about a column that does not stay what it was
 */
public record TypeMapping(
    List<String> names,
    @Nullable ColumnType travelsAs,
    Sizes sizes,
    List<Extreme> extremes,
    String remark,
    String warning) {

  /** What a type takes in parentheses. */
  public enum Sizes {
    NONE,
    LENGTH,
    /** Precision and scale. */
    DIGITS,
    /** Digits of a second. */
    FRACTION
  }

  /** The names are separated by commas. */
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

  /** A type of one engine alone, whose values travel as text of at most so many characters. */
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

  /** The type of a column with these sizes, of which it uses those that it takes. */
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
