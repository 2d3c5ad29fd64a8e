package io.tableferry.worker.support.jdbc;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Splits a user's SQL into the same tokens as its server would. Servers differ on where a comment
 * ends, so comments are replaced by spaces and never sent.
 */
public final class SqlText {
  private static final Pattern NUMBER =
      Pattern.compile("0[xX]\\p{XDigit}*+|\\d[\\d_]*+\\.?+[\\d_]*+(?:[eE][+-]?\\d++)?+");
  private static final Pattern WORD = Pattern.compile("[\\p{L}_@#][\\p{L}\\p{N}_@#$]*+");
  private static final String LETTER = "A-Za-z_\\x{80}-\\x{10FFFF}";
  private static final Pattern POSTGRES_WORD =
      Pattern.compile("[" + LETTER + "][" + LETTER + "\\d$]*+");
  private static final Pattern DOLLAR_TAG =
      Pattern.compile("\\$(?:[" + LETTER + "][" + LETTER + "\\d]*+)?\\$");

  /** A NAME is quoted, and a WORD is not. */
  public enum Kind {
    WORD,
    NAME,
    LITERAL,
    SYMBOL
  }

  /**
   * One token of the SQL.
   *
   * @param text a word in upper case, a name without its quotes, or a symbol
   * @param depth how many pairs of parentheses enclose it; a pair does not enclose itself
   */
  public record Token(Kind kind, String text, int start, int end, int depth) {
    public boolean is(String wordOrSymbol) {
      return (kind == Kind.WORD || kind == Kind.SYMBOL) && text.equals(wordOrSymbol);
    }

    public boolean isName() {
      return kind == Kind.WORD || kind == Kind.NAME;
    }
  }

  private final String subject;
  private final String source;
  private final SqlSyntax syntax;
  private final boolean postgres;
  private final char[] blanked;
  private final List<Token> tokens = new ArrayList<>();
  private int depth;
  private boolean afterEscapeString;

  /**
   * Throws unless all quotes, comments and parentheses are closed.
   *
   * @param subject the field that holds the SQL, for error messages
   */
  public SqlText(String subject, String source, SqlSyntax syntax) {
    this.subject = subject;
    this.source = source;
    this.syntax = syntax;
    postgres = syntax.has(SqlSyntax.Feature.POSTGRES_TOKENS);
    blanked = source.toCharArray();
    if (source.indexOf('\0') >= 0) {
      throw invalid("%s has the character U+0000. Remove it.");
    }
    for (int at = 0; at < source.length(); ) {
      at = scan(at);
    }
    if (depth > 0) {
      throw invalid("%s has a parenthesis that is never closed. Close it.");
    }
  }

  public List<Token> tokens() {
    return tokens;
  }

  /** Whether the tokens from this index on are the phrase's space-separated words or symbols. */
  public boolean at(int index, String phrase) {
    for (String word : Splitter.on(' ').split(phrase)) {
      if (index < 0 || index >= tokens.size() || !tokens.get(index++).is(word)) {
        return false;
      }
    }
    return true;
  }

  public boolean contains(String phrase) {
    return IntStream.range(0, tokens.size()).anyMatch(index -> at(index, phrase));
  }

  /** The SQL without comments, from token {@code first} up to but not including {@code end}. */
  String between(int first, int end) {
    int start = tokens.get(first).start();
    return new String(blanked, start, tokens.get(end - 1).end() - start);
  }

  /** Makes an error. The format's first %s is the spec's field with the SQL, such as "where". */
  public MigrationException invalid(String format, Object... details) {
    return new MigrationException(
        Reason.InvalidSpec, format.formatted(Lists.asList(subject, details).toArray()));
  }

  /** Reads the token, comment or space that starts at this position, and returns where it ends. */
  private int scan(int at) {
    char c = source.charAt(at);
    if (c <= ' ') {
      return at + 1;
    } else if (source.startsWith("--", at)) {
      int end = CharMatcher.anyOf("\r\n").indexIn(source, at);
      return blank(at, end < 0 ? source.length() : end);
    } else if (source.startsWith("/*", at)) {
      return blank(at, afterBlockComment(at));
    } else if (c == '\'') {
      if (afterEscapeString) {
        // After a line break, PostgreSQL would continue the E'' string, with its backslash escapes.
        throw invalid("%s has a string right after an E'' string. Join them with ||.");
      }
      return add(Kind.LITERAL, "", at, afterQuoted(at + 1, '\'', false));
    }
    afterEscapeString = false;
    if (c == '"' || (c == '[' && syntax.has(SqlSyntax.Feature.BRACKETED_NAMES))) {
      String close = c == '[' ? "]" : "\"";
      int end = afterQuoted(at + 1, close.charAt(0), false);
      return add(
          Kind.NAME, source.substring(at + 1, end - 1).replace(close + close, close), at, end);
    } else if (postgres && (source.startsWith("E'", at) || source.startsWith("e'", at))) {
      afterEscapeString = true;
      return add(Kind.LITERAL, "", at, afterQuoted(at + 2, '\'', true));
    } else if (postgres && endOf(DOLLAR_TAG, at) > at) {
      String tag = source.substring(at, endOf(DOLLAR_TAG, at));
      int close = source.indexOf(tag, at + tag.length());
      if (close < 0) {
        throw invalid("%s has a dollar quote that is never closed. Close it.");
      }
      return add(Kind.LITERAL, "", at, close + tag.length());
    }
    return unquoted(at, c);
  }

  private int unquoted(int at, char c) {
    Pattern word = postgres ? POSTGRES_WORD : WORD;
    int end = endOf(word, at);
    if (end > at) {
      return add(Kind.WORD, Ascii.toUpperCase(source.substring(at, end)), at, end);
    }
    end = endOf(NUMBER, at);
    if (end > at) {
      // Refuse text such as 1from, because servers differ on where its number ends.
      if (endOf(word, end) > end || source.startsWith("$", end)) {
        throw invalid(
            "%s has a number that runs into a word. Put a space between them, or quote the name.");
      }
      return add(Kind.LITERAL, "", at, end);
    }
    if (c == ')' && --depth < 0) {
      throw invalid("%s closes a parenthesis that it did not open. Remove that.");
    }
    end = add(Kind.SYMBOL, String.valueOf(c), at, at + 1);
    depth += c == '(' ? 1 : 0;
    return end;
  }

  private int endOf(Pattern pattern, int at) {
    Matcher match = pattern.matcher(source).region(at, source.length());
    return match.lookingAt() ? match.end() : at;
  }

  private int afterQuoted(int from, char close, boolean backslashEscapes) {
    for (int at = from; at < source.length(); ) {
      char c = source.charAt(at);
      boolean doubled = c == close && at + 1 < source.length() && source.charAt(at + 1) == close;
      if (c == close && !doubled) {
        return at + 1;
      }
      at += doubled || (backslashEscapes && c == '\\') ? 2 : 1;
    }
    throw invalid("%s has a quote that is never closed. Close it with %s.", close);
  }

  private int afterBlockComment(int from) {
    int open = 0;
    for (int at = from; at < source.length(); ) {
      int change = source.startsWith("/*", at) ? 1 : source.startsWith("*/", at) ? -1 : 0;
      at += change == 0 ? 1 : 2;
      open += change;
      if (open == 0) {
        return at;
      }
    }
    throw invalid("%s has a comment that is never closed. Close it with */.");
  }

  private int blank(int start, int end) {
    Arrays.fill(blanked, start, end, ' ');
    return end;
  }

  private int add(Kind kind, String text, int start, int end) {
    tokens.add(new Token(kind, text, start, end, depth));
    return end;
  }
}
