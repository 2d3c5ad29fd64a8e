package io.tableferry.worker.support.csv;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Reader;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Lets the CSV parser split text that has backslash escapes or its own row terminator, neither of
 * which it knows. Each row ends in a line feed, and a character that must not split a row becomes
 * an octal escape, which {@link #unescape} restores.
 */
final class EscapedText extends Reader {
  private static final Pattern ESCAPE =
      Pattern.compile("\\\\(?:([0-7]{1,3})|x(\\p{XDigit}{1,2})|(.))", Pattern.DOTALL);

  /** A backslash that COPY would have doubled, as in a Windows path. */
  private static final Pattern PLAIN_BACKSLASH = Pattern.compile("\\\\[^bfnrtvN]|\\b[A-Za-z]:\\\\");

  private final BufferedReader text;
  private final @Nullable String terminator;
  private final boolean escapes;
  private String pending = "";
  private int pendingAt;

  EscapedText(BufferedReader text, TextOptions options) {
    this.text = text;
    this.terminator = options.spec.rowTerminator();
    this.escapes = options.escapes;
  }

  @Override
  public int read(char[] into, int from, int length) throws IOException {
    int count = 0;
    while (count < length) {
      int next = pendingAt < pending.length() ? pending.charAt(pendingAt++) : translateNext();
      if (next < 0) {
        return count == 0 ? -1 : count;
      }
      into[from + count++] = (char) next;
    }
    return count;
  }

  private int translateNext() throws IOException {
    int next = text.read();
    if (terminator != null && next == terminator.charAt(0) && skipRestOf(terminator)) {
      return '\n';
    }
    if (escapes && next == '\\') {
      int escaped = text.read();
      return escaped < 0
          ? backslashAnd(octal(next))
          : backslashAnd(
              escaped < 128 && !Character.isLetterOrDigit(escaped)
                  ? octal(escaped)
                  : String.valueOf((char) escaped));
    }
    return terminator != null && (next == '\\' || next == '\n' || next == '\r')
        ? backslashAnd(octal(next))
        : next;
  }

  private boolean skipRestOf(String end) throws IOException {
    text.mark(end.length());
    for (int at = 1; at < end.length(); at++) {
      if (text.read() != end.charAt(at)) {
        text.reset();
        return false;
      }
    }
    return true;
  }

  private int backslashAnd(String rest) {
    pending = rest;
    pendingAt = 0;
    return '\\';
  }

  private static String octal(int character) {
    return "" + (character >> 6) + ((character >> 3) & 7) + (character & 7);
  }

  /** Reads escapes as PostgreSQL's COPY does. An escaped byte above ASCII counts as undecoded. */
  static String unescape(String field) {
    return field.indexOf('\\') < 0
        ? field
        : ESCAPE
            .matcher(field)
            .replaceAll(
                escape -> {
                  if (escape.group(3) != null) {
                    int known = "bfnrtv".indexOf(escape.group(3));
                    return known < 0
                        ? Matcher.quoteReplacement(escape.group(3))
                        : "\b\f\n\r\t\013".substring(known, known + 1);
                  }
                  int code =
                      escape.group(1) != null
                          ? Integer.parseInt(escape.group(1), 8)
                          : Integer.parseInt(escape.group(2), 16);
                  return code < 128
                      ? Matcher.quoteReplacement(Character.toString(code))
                      : TextFile.BAD_BYTES;
                });
  }

  /** Whether the rows really end in more than the terminator. The last one may be incomplete. */
  static boolean cutsLineBreaks(String terminator, List<String> rows) {
    if (rows.size() < 2) {
      return false;
    }
    return (terminator.startsWith("\n")
            && rows.stream().limit(rows.size() - 1).allMatch(row -> row.endsWith("\\015")))
        || (!terminator.endsWith("\n")
            && rows.stream()
                .skip(1)
                .filter(row -> row.length() >= "\\012".length())
                .map(row -> row.startsWith("\\012") || row.startsWith("\\015"))
                .reduce(Boolean::logicalAnd)
                .orElse(false));
  }

  /** Whether COPY could have written every backslash in the text. */
  static boolean mayBeEscaped(String text) {
    return !PLAIN_BACKSLASH.matcher(text.replace("\\\\", "")).find();
  }

  @Override
  public void close() throws IOException {
    text.close();
  }
}
