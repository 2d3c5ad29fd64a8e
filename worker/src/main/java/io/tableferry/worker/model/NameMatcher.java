package io.tableferry.worker.model;

import com.google.common.base.Splitter;
import io.tableferry.worker.rows.Column;
import java.text.Normalizer;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Matches a name or pattern from the spec against the names in a catalog. */
public final class NameMatcher {
  private NameMatcher() {}

  /** The exact match, or else all names that differ only in case or Unicode normalization. */
  public static List<String> spellings(String wanted, Collection<String> known) {
    return known.contains(wanted)
        ? List.of(wanted)
        : known.stream()
            .filter(name -> composed(name).equalsIgnoreCase(composed(wanted)))
            .sorted()
            .toList();
  }

  /** A sentence that suggests the nearest name, after a space. Empty if no name is near. */
  public static String suggestion(String wanted, Collection<String> known) {
    String typed = letters(wanted);
    LevenshteinDistance near = new LevenshteinDistance(Math.min(3, (typed.length() + 1) / 3));
    ToIntFunction<String> distance = name -> near.apply(typed, letters(name));
    return known.stream()
        .filter(name -> distance.applyAsInt(name) >= 0)
        .min(Comparator.comparingInt(distance).thenComparing(Comparator.naturalOrder()))
        .map(name -> " Did you mean " + name + "?")
        .orElse("");
  }

  public static String columnSuggestion(String wanted, List<Column> columns) {
    return suggestion(wanted, columns.stream().map(Column::name).toList());
  }

  private static String letters(String name) {
    return composed(name).toLowerCase(Locale.ROOT).replaceAll("[ _-]", "");
  }

  /** The column with this name. Empty if no column matches, or several do. */
  public static Optional<Column> column(String wanted, List<Column> columns) {
    List<String> names = spellings(wanted, columns.stream().map(Column::name).toList());
    return columns.stream().filter(column -> names.equals(List.of(column.name()))).findFirst();
  }

  /**
   * The names that match the pattern and no exclusion, ignoring letter case. But if an exclusion
   * matches some names in exact case, it removes only those names.
   */
  public static List<String> matching(
      String pattern, List<String> exclusions, Collection<String> known) {
    List<String> matched = filter(pattern, true, known);
    Set<String> kept = new TreeSet<>(matched);
    for (String exclusion : exclusions) {
      List<String> asSpelt = filter(exclusion, false, matched);
      (asSpelt.isEmpty() ? filter(exclusion, true, matched) : asSpelt).forEach(kept::remove);
    }
    return List.copyOf(kept);
  }

  /** Whether a name matches a pattern, including letter case. */
  public static boolean matchesAsSpelt(String pattern, String name) {
    return !filter(pattern, false, List.of(name)).isEmpty();
  }

  private static List<String> filter(String pattern, boolean ignoreCase, Collection<String> names) {
    // Atomic groups prevent backtracking, so no pattern can be slow.
    List<String> parts =
        Splitter.on('*').splitToStream(composed(pattern)).map(Pattern::quote).toList();
    StringBuilder regex = new StringBuilder(parts.get(0));
    for (int index = 1; index < parts.size(); index++) {
      regex.append(
          index == parts.size() - 1 ? ".*" + parts.get(index) : "(?>.*?" + parts.get(index) + ")");
    }
    int flags = Pattern.DOTALL | (ignoreCase ? Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE : 0);
    Pattern compiled = Pattern.compile(regex.toString(), flags);
    return names.stream().filter(name -> compiled.matcher(composed(name)).matches()).toList();
  }

  private static String composed(String text) {
    return Normalizer.normalize(text, Normalizer.Form.NFC);
  }
}
