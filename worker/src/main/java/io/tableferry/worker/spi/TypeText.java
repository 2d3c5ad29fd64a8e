package io.tableferry.worker.spi;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A parsed SQL type declaration. Statements are built from these parts only, so text that a user
 * typed never reaches the server.
 *
 * @param name in lower case with single spaces, such as {@code time with time zone}
 * @param sizes the numbers in parentheses; the word "max" becomes {@link #MAX}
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

  /** The size at this index, counted from 0, or the given default if the declaration omits it. */
  public int size(int index, int otherwise) {
    return index < sizes.size() ? sizes.get(index) : otherwise;
  }
}
