package io.tableferry.testkit.tds.tsql;

import com.google.common.base.Splitter;
import io.tableferry.testkit.tds.values.SqlError;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The tokens of a batch, and a position in them. */
public final class Tokens {
  public enum Type {
    WORD,
    QUOTED,
    STRING,
    UNICODE_STRING,
    BINARY,
    NUMBER,
    VARIABLE,
    SYMBOL,
    END
  }

  /** The text of a string or a quoted name is without its quotes. */
  public record Token(Type type, String text) {
    public boolean is(String word) {
      return !isQuoted() && text.equalsIgnoreCase(word);
    }

    private boolean isQuoted() {
      return type == Type.QUOTED || type == Type.STRING || type == Type.UNICODE_STRING;
    }

    public String upper() {
      return text.toUpperCase(Locale.ROOT);
    }
  }

  private static final Pattern TOKEN =
      Pattern.compile(
          "(?<space>\\s+|--[^\\n]*|/\\*.*?\\*/)|(?<quote>N?'|[\\[\"])|(?<BINARY>0x\\p{XDigit}*)"
              + "|(?<NUMBER>(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][+-]?\\d+)?)|(?<VARIABLE>@[@\\w]+)"
              + "|(?<WORD>[\\p{L}_#][\\p{L}\\w#$@]*)|(?<SYMBOL><>|<=|>=|!=|::|[-+*/%=<>(),.;])",
          Pattern.DOTALL);
  private static final int QUOTE_GROUP = 2;

  /** The types of the groups that follow the quote's. */
  private static final List<Type> GROUP_TYPES =
      List.of(Type.BINARY, Type.NUMBER, Type.VARIABLE, Type.WORD, Type.SYMBOL);

  private static final Set<String> STARTS =
      words(
          "ALTER BEGIN COMMIT CREATE DBCC DELETE DROP EXEC EXECUTE GRANT IF INSERT KILL ROLLBACK SELECT SET TRUNCATE UPDATE");
  private static final Set<String> RESERVED =
      words(
          "ADD ALL AND AS ASC BETWEEN BY CASE CHECK COLLATE COLUMN CONSTRAINT CROSS CURRENT DEFAULT DESC DISTINCT ELSE END"
              + " EXCEPT EXISTS FILE FOR FOREIGN FROM FULL GROUP HAVING IDENTITY IN INDEX INNER INTERSECT INTO IS JOIN KEY LEFT"
              + " LIKE NOT NULL OF ON OPTION OR ORDER OUTER OVER PERCENT PLAN PRIMARY PUBLIC READ REFERENCES RIGHT ROWCOUNT RULE"
              + " SCHEMA TABLE TABLESAMPLE THEN TO TOP UNION UNIQUE USER VALUES VIEW WHEN WHERE WITH");

  private final String source;
  private final List<Token> tokens = new ArrayList<>();
  private final List<Integer> offsets = new ArrayList<>();
  private int position;

  public Tokens(String source) {
    this.source = source;
    Matcher match = TOKEN.matcher(source);
    for (int at = 0; at < source.length(); ) {
      char first = source.charAt(at);
      if (first == ' ' || first == '\n') {
        at++;
      } else {
        at = read(at, match);
      }
    }
    offsets.add(source.length());
    tokens.add(new Token(Type.END, ""));
  }

  /** Reads one token, and returns its end. The most common ones skip the pattern, which is slow. */
  private int read(int at, Matcher match) {
    char first = source.charAt(at);
    if (first == '[' || first == '\'') {
      offsets.add(at);
      return quoted(String.valueOf(first), at + 1);
    } else if ("(),=;".indexOf(first) >= 0) {
      return add(Type.SYMBOL, at, at + 1);
    } else if (Character.isLetter(first) && !source.startsWith("N'", at)) {
      int end = at + 1;
      while (end < source.length() && continuesWord(source.codePointAt(end))) {
        end += Character.charCount(source.codePointAt(end));
      }
      return add(Type.WORD, at, end);
    } else if (!match.region(at, source.length()).lookingAt()) {
      throw new SqlError(102, "Incorrect syntax near '" + first + "'.");
    } else if (match.start(QUOTE_GROUP) >= 0) {
      offsets.add(at);
      return quoted(match.group(), match.end());
    }
    for (int i = 0; i < GROUP_TYPES.size(); i++) {
      if (match.start(QUOTE_GROUP + 1 + i) >= 0) {
        return add(GROUP_TYPES.get(i), at, match.end());
      }
    }
    return match.end(); // a space or a comment
  }

  private static boolean continuesWord(int c) {
    return Character.isLetter(c) || (c >= '0' && c <= '9') || "_#$@".indexOf(c) >= 0;
  }

  private int add(Type type, int start, int end) {
    offsets.add(start);
    tokens.add(new Token(type, source.substring(start, end)));
    return end;
  }

  private static Set<String> words(String words) {
    return Set.copyOf(Splitter.on(' ').splitToList(words));
  }

  private int quoted(String opening, int start) {
    String close = opening.equals("[") ? "]" : opening.substring(opening.length() - 1);
    int end = source.indexOf(close, start);
    while (end >= 0 && source.startsWith(close, end + 1)) {
      end = source.indexOf(close, end + 2);
    }
    if (end < 0) {
      throw new SqlError(105, "Unclosed quotation mark.");
    }
    Type type =
        !close.equals("'")
            ? Type.QUOTED
            : opening.length() == 2 ? Type.UNICODE_STRING : Type.STRING;
    tokens.add(new Token(type, source.substring(start, end).replace(close + close, close)));
    return end + 1;
  }

  public Token peek() {
    return peek(0);
  }

  public Token peek(int ahead) {
    return tokens.get(Math.min(position + ahead, tokens.size() - 1));
  }

  public Token next() {
    Token token = peek();
    if (atEnd()) {
      throw unexpected();
    }
    position++;
    return token;
  }

  public boolean atEnd() {
    return peek().type() == Type.END;
  }

  public int position() {
    return position;
  }

  public void moveTo(int other) {
    position = other;
  }

  /** The source text from an earlier position up to this one. */
  public String textSince(int start) {
    return source.substring(offsets.get(start), offsets.get(position));
  }

  /** Whether these words or symbols, with spaces between them, come next. */
  public boolean at(String phrase) {
    return lengthOf(phrase) > 0;
  }

  /** How many tokens the phrase has, or 0 if it does not come next. */
  private int lengthOf(String phrase) {
    int ahead = 0;
    for (int start = 0; start <= phrase.length(); ahead++) {
      Token token = peek(ahead);
      int end = start + token.text().length();
      if (end > phrase.length()
          || (end < phrase.length() && phrase.charAt(end) != ' ')
          || !phrase.regionMatches(true, start, token.text(), 0, end - start)
          || token.isQuoted()) {
        return 0;
      }
      start = end + 1;
    }
    return ahead;
  }

  /** Moves past the phrase, if it comes next. */
  public boolean accept(String phrase) {
    int length = lengthOf(phrase);
    position += length;
    return length > 0;
  }

  /** Moves past the first of the phrases that comes next, and returns it. */
  public @Nullable String acceptAny(String... phrases) {
    for (String phrase : phrases) {
      if (accept(phrase)) {
        return phrase;
      }
    }
    return null;
  }

  public String expect(String... phrases) {
    String found = acceptAny(phrases);
    if (found == null) {
      throw unexpected();
    }
    return found;
  }

  public boolean atName() {
    Token token = peek();
    return token.type() == Type.QUOTED
        || (token.type() == Type.WORD
            && !RESERVED.contains(token.upper())
            && !STARTS.contains(token.upper()));
  }

  public String name() {
    if (!atName()) {
      throw unexpected();
    } else if (peek().text().length() > 128) {
      throw new SqlError(103, "The identifier is too long. Maximum length is 128.");
    }
    return next().text();
  }

  public ObjectName objectName() {
    String first = name();
    return accept(".") ? new ObjectName(first, name()) : new ObjectName("dbo", first);
  }

  public String string() {
    return next(Type.STRING, Type.UNICODE_STRING);
  }

  public int integer() {
    return (accept("-") ? -1 : 1) * Integer.parseInt(next(Type.NUMBER));
  }

  public String next(Type... types) {
    if (!List.of(types).contains(peek().type())) {
      throw unexpected();
    }
    return next().text();
  }

  /** One or more items with commas between them. */
  public <T> List<T> list(Supplier<T> item) {
    List<T> items = new ArrayList<>();
    do {
      items.add(item.get());
    } while (accept(","));
    return items;
  }

  public <T> List<T> listInParentheses(Supplier<T> item) {
    return inParentheses(() -> list(item));
  }

  public <T> T inParentheses(Supplier<T> inner) {
    expect("(");
    T result = inner.get();
    expect(")");
    return result;
  }

  /** Moves past one token, or past everything up to the matching parenthesis. */
  public void skip() {
    if (next().is("(")) {
      while (!accept(")")) {
        skip();
      }
    }
  }

  /** Returns the source text up to the phrase, and moves past the phrase. */
  public String textUpTo(String phrase) {
    int start = position;
    while (!at(phrase)) {
      skip();
    }
    String text = textSince(start);
    expect(phrase);
    return text;
  }

  public void skipToEnd() {
    position = tokens.size() - 1;
  }

  public boolean atStatementEnd() {
    return atEnd() || at(";") || (peek().type() == Type.WORD && STARTS.contains(peek().upper()));
  }

  public void expectStatementEnd() {
    if (!atStatementEnd()) {
      throw unexpected();
    }
  }

  public SqlError unexpected() {
    return new SqlError(
        102,
        "Incorrect syntax near '" + peek().text() + "', or the TDS stand-in does not know it.");
  }
}
