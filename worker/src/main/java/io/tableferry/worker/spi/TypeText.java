package io.tableferry.worker.spi;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A type as SQL writes it, taken apart. Only these parts go on, so what a user typed never reaches
 * a statement.
 *
 * @param name its words in lower case, one space apart, such as {@code time with time zone}
 * @param sizes the numbers in its parentheses; {@link #MAX} for that word
 */
public record TypeText(String name, List<Integer> sizes, boolean array) {
  public static final int MAX = Integer.MAX_VALUE;

  private static final Pattern SYNTAX =
      Pattern.compile(
          "(?<words>\"char\"|[a-z][a-z0-9_ ]*+) ?"
              + "(?:\\( ?(?<first>max|\\d{1,9}) ?(?:, ?(?<second>-?\\d{1,9}) ?)?\\)"
              + " ?(?<zone>with(?:out)? time zone)?)?"
              + "(?<array>(?: ?\\[ ?])*+)");

  /** Empty unless the text is one type and nothing else. */
  public static Optional<TypeText> parse(String text) {
    Matcher parts = SYNTAX.matcher(Ascii.toLowerCase(text).replaceAll("\\s+", " ").strip());
    if (!parts.matches()) {
      return Optional.empty();
    }
    String name = parts.group("words").strip() + " " + Strings.nullToEmpty(parts.group("zone"));
    List<Integer> sizes =
        Stream.of("first", "second")
            .flatMap(group -> Stream.ofNullable(parts.group(group)))
            .map(size -> size.equals("max") ? MAX : Integer.parseInt(size))
            .toList();
    return Optional.of(new TypeText(name.strip(), sizes, !parts.group("array").isEmpty()));
  }

  /** The size at this place, counted from 0, or what SQL takes if it is left out. */
  public int size(int place, int otherwise) {
    return place < sizes.size() ? sizes.get(place) : otherwise;
  }
}
