package io.tableferry.api;

import java.util.Locale;
import java.util.regex.Pattern;

/** How the source's names are spelt in the target. */
public enum Names {
  Keep,
  Lower,
  SnakeCase;

  private static final Pattern SEPARATORS = Pattern.compile("[\\s\\p{Z}./-]+");

  /** The end of a word in small letters, before the next word: Order|Date, Line1|Text. */
  private static final Pattern WORD = Pattern.compile("\\p{Ll}[\\p{M}\\p{N}]*+(?=\\p{Lu})");

  /** The end of an abbreviation, before a word: XML|Data. The plural in IDs is not a word. */
  private static final Pattern ABBREVIATION =
      Pattern.compile("[\\p{Lu}\\p{N}](?=\\p{Lu}(?!s(?!\\p{Ll}))\\p{Ll})");

  /** The target's name for a source's name. Published tables are found by it, so it is fixed. */
  public String of(String name) {
    return switch (this) {
      case Keep -> name;
      case Lower -> name.toLowerCase(Locale.ROOT);
      case SnakeCase -> {
        String words = WORD.matcher(SEPARATORS.matcher(name).replaceAll("_")).replaceAll("$0_");
        yield Lower.of(ABBREVIATION.matcher(words).replaceAll("$0_"));
      }
    };
  }
}
