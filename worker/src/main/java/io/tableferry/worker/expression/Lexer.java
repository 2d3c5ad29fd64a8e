package io.tableferry.worker.expression;

import static io.tableferry.worker.expression.SqlLanguage.DB2;
import static io.tableferry.worker.expression.SqlLanguage.POSTGRESQL;
import static io.tableferry.worker.expression.SqlLanguage.TSQL;

import com.google.common.base.Ascii;
import io.tableferry.worker.expression.Node.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Splits an expression into tokens by its own server's rules. JSqlParser has one set of rules for
 * all engines, which differs from each in its quotes, escapes, keywords and operators.
 */
final class Lexer {
  static final int MAX_LENGTH = 32_000;

  private static final String IN_QUOTES = "\"(?:[^\"]++|\"\")++\"";
  private static final String PG_NAME = "(?:" + IN_QUOTES + "|[a-z_][a-z0-9_]*+)";
  private static final Pattern SPACE = Pattern.compile("[ \\t\\r\\n]++");
  private static final Pattern DB2_COMMENT = Pattern.compile("--[^\\r\\n\\u0085]*+");
  private static final Pattern TEXT = Pattern.compile("([NnGg]?)'((?:[^']++|'')*+)'");
  private static final Pattern NUMBER =
      Pattern.compile("\\$?(?:\\d++\\.?+\\d*+|\\.\\d++)(?:[eE][-+]?\\d{1,3})?+(?![\\w.])");
  private static final Pattern TSQL_BYTES = Pattern.compile("0x(\\p{XDigit}*+)(?!\\w)");
  private static final Pattern DB2_BYTES = Pattern.compile("(?i)B?X'(\\p{XDigit}*+)'");
  private static final Pattern QUOTED = Pattern.compile(IN_QUOTES);
  private static final Pattern BRACKETED = Pattern.compile("\\[(?:[^]]++|]])++]");
  private static final Pattern WORD = Pattern.compile("[A-Za-z_][\\w$#@]*+");
  private static final String ANY_NAME = "(?:" + IN_QUOTES + "|\\[[^]]++]|[A-Za-z_]\\w*+)";
  private static final Pattern FUNCTION =
      Pattern.compile("(" + ANY_NAME + "(?:\\." + ANY_NAME + "){0,2}+)\\s*+(?=\\()");
  private static final Pattern PG_FUNCTION =
      Pattern.compile(
          "(ANY(?= )|ALL(?= )|[A-Z_]++(?! )|" + PG_NAME + "(?:\\." + PG_NAME + ")?+) ?(?=\\()");
  private static final Pattern COLLATION = Pattern.compile(ANY_NAME + "(?:\\." + ANY_NAME + ")?+");
  private static final Pattern PG_TYPE =
      Pattern.compile(
          PG_NAME
              + "(?:\\."
              + PG_NAME
              + ")?+(?: (?:varying|precision|year|month|day|hour|minute|second|to)\\b){0,3}+"
              + "(?:\\(\\d++(?:,-?\\d++)?\\))?+(?: with(?:out)? time zone)?+(?:\\[])?+");
  private static final Pattern TYPE =
      Pattern.compile(
          "(?i)(?:\\[\\w++]|\\w++)(?:\\s*+\\(\\s*+(?:max|\\d++(?:, ?\\d++)?)\\s*+\\))?+");
  private static final Pattern PG_OPERATOR = Pattern.compile("[-+*/<>=~!@#%^&|`?]++|::?");
  private static final Pattern OPERATOR =
      Pattern.compile("<>|[<>!]=|\\|\\||--|/\\*|[-+*/%<>=~&|^]");
  private static final Pattern PUNCTUATION = Pattern.compile("[(),\\[\\]]");

  private static final String KEYWORDS =
      "(?:IS (?:NOT )?(?:NULL|TRUE|FALSE|UNKNOWN|DISTINCT FROM)|AT TIME ZONE"
          + "|(?:NOT )?(?:IN|LIKE|BETWEEN)|AND|OR|NOT|CASE|WHEN|THEN|ELSE|END|COLLATE|%s)(?![\\w$#@])";

  /** PostgreSQL prints keywords in upper case, and quotes every name that has a capital. */
  private static final Pattern PG_KEYWORD =
      keywords(
          "ARRAY|(?:BOTH|LEADING|TRAILING)(?: FROM)?|FROM|FOR|PLACING|VARIADIC|OVERLAPS"
              + "|IS (?:NOT )?(?:JSON(?: OBJECT| ARRAY| SCALAR)?|(?:NFK?[CD] )?NORMALIZED)",
          0);

  private static final Pattern KEYWORD = keywords("CAST|AS|ESCAPE", Pattern.CASE_INSENSITIVE);
  private static final Pattern DB2_CONCAT = Pattern.compile("(?i)CONCAT(?![\\w$#@])");
  private static final Pattern DB2_CLOCK =
      Pattern.compile("(?i)CURRENT\\s++(DATE|TIMESTAMP|TIME)(?![\\w$#@])");
  private static final Set<String> STANDARD_OPERATORS =
      Set.of("+", "-", "*", "/", "%", "=", "<>", "<", ">", "<=", ">=", "::");
  private static final Pattern VALUE_WORD =
      Pattern.compile(
          "NULL|TRUE|FALSE|(?:(?:CURRENT|SESSION|SYSTEM)_)?USER|CURRENT_(?:DATE|TIME|TIMESTAMP)");

  private final SqlLanguage language;
  private final String text;
  private final Matcher matcher;
  private final List<Token> tokens = new ArrayList<>();
  private int position;

  private Lexer(SqlLanguage language, String text) {
    this.language = language;
    this.text = text;
    this.matcher = SPACE.matcher(text);
  }

  static List<Token> split(SqlLanguage language, String text) {
    if (text.length() > MAX_LENGTH) {
      throw new Refusal("it is longer than " + MAX_LENGTH + " characters");
    } else if (text.indexOf(0) >= 0) {
      throw Refusal.syntax();
    }
    Lexer lexer = new Lexer(language, text);
    while (lexer.position < text.length()) {
      if (!lexer.takes(SPACE) && !(language == DB2 && lexer.takes(DB2_COMMENT))) {
        lexer.tokens.add(lexer.next());
      }
    }
    return lexer.tokens;
  }

  private static Pattern keywords(String more, int flags) {
    return Pattern.compile(KEYWORDS.formatted(more).replace(" ", "\\s++"), flags);
  }

  private boolean takes(Pattern pattern) {
    boolean found = matcher.usePattern(pattern).region(position, text.length()).lookingAt();
    if (found) {
      position = matcher.end();
    }
    return found;
  }

  private Token back(int distance) {
    return tokens.size() < distance ? Token.syntax("", "") : tokens.get(tokens.size() - distance);
  }

  private Token next() {
    boolean postgres = language == POSTGRESQL;
    String last = back(1).leaf() == null ? back(1).text() : "";
    boolean converts =
        last.equals("(") && back(2).leaf() == Kind.CALL && back(2).text().matches("(try_)?convert");
    if (postgres && last.equals("::") && takes(PG_TYPE)) {
      return Token.leaf(Kind.TYPE, matcher.group());
    } else if (!postgres && (converts || (last.equals("AS") && tokens.size() > 1)) && takes(TYPE)) {
      return Token.leaf(
          Kind.TYPE, Ascii.toLowerCase(matcher.group()).replaceAll("[\\[\\]\\s]", ""));
    } else if (last.equals("COLLATE") && takes(COLLATION)) {
      return Token.leaf(Kind.COLLATION, matcher.group());
    } else if (takes(TEXT)) {
      return constant(matcher.group(1), matcher.group(2).replace("''", "'"));
    } else if (!postgres && takes(language == TSQL ? TSQL_BYTES : DB2_BYTES)) {
      return Token.leaf(Kind.BYTES, matcher.group(1));
    } else if (takes(NUMBER)) {
      return Token.leaf(Kind.NUMBER, matcher.group());
    } else if (takes(postgres ? PG_KEYWORD : KEYWORD)) {
      return keyword(Ascii.toUpperCase(matcher.group()).replaceAll("\\s+", " "));
    } else if (language == DB2 && back(1).endsValue() && takes(DB2_CONCAT)) {
      return operator("||");
    } else if (language == DB2 && takes(DB2_CLOCK)) {
      return Token.leaf(Kind.WORD, "CURRENT_" + Ascii.toUpperCase(matcher.group(1)));
    } else if (takes(postgres ? PG_FUNCTION : FUNCTION)) {
      String name = matcher.group(1);
      return new Token(
          Token.FUNCTION,
          postgres || !WORD.matcher(name).matches() ? name : Ascii.toLowerCase(name),
          Kind.CALL);
    } else if (takes(QUOTED) || (language == TSQL && takes(BRACKETED))) {
      String name = matcher.group();
      String quote = name.substring(name.length() - 1);
      return Token.leaf(
          Kind.COLUMN, name.substring(1, name.length() - 1).replace(quote + quote, quote));
    } else if (takes(WORD)) {
      return word(matcher.group());
    } else if (takes(postgres ? PG_OPERATOR : OPERATOR)) {
      return operator(matcher.group().equals("!=") ? "<>" : matcher.group());
    } else if (takes(PUNCTUATION)) {
      return punctuation(matcher.group());
    }
    throw Refusal.syntax();
  }

  /**
   * JSqlParser fails on some expressions in brackets. So it reads an array as a call, and a
   * subscript as an operator with parentheses after it.
   */
  private Token punctuation(String mark) {
    if (mark.equals("[") && back(1).endsValue() && language == POSTGRESQL) {
      tokens.add(Token.syntax(Token.OPERATOR, ""));
    } else if (mark.equals("[") && !back(1).equals(Token.ARRAY)) {
      throw Refusal.syntax();
    }
    return Token.syntax(mark.replace('[', '(').replace(']', ')'), mark);
  }

  private Token constant(String prefix, String value) {
    // T-SQL removes a backslash and the line break after it.
    if ((language == TSQL && Sql.continuesLine(value))
        || (language == POSTGRESQL && !prefix.isEmpty())
        || (language == TSQL && Ascii.equalsIgnoreCase(prefix, "G"))) {
      throw Refusal.syntax();
    }
    return Token.leaf(prefix.isEmpty() ? Kind.TEXT : Kind.NATIONAL_TEXT, value);
  }

  private Token word(String word) {
    String upper = Ascii.toUpperCase(word);
    boolean keyword =
        language == POSTGRESQL
            ? !word.equals(Ascii.toLowerCase(word)) || word.equals("true") || word.equals("false")
            : VALUE_WORD.matcher(upper).matches();
    return Token.leaf(keyword ? Kind.WORD : Kind.COLUMN, keyword || language == DB2 ? upper : word);
  }

  private Token keyword(String words) {
    if (words.startsWith("IS ") && !words.endsWith(" FROM")) {
      return Token.syntax(Token.POSTFIX, words);
    } else if (words.equals("ARRAY")) {
      return Token.ARRAY;
    }
    return words.matches("(NOT )?(IN|LIKE|BETWEEN)|AND|OR|NOT|CASE|WHEN|THEN|ELSE|END|CAST|AS")
        ? Token.syntax(words.replace("NOT ", ""), words)
        : operator(words);
  }

  private Token operator(String operator) {
    if (operator.contains("--") || operator.contains("/*")) {
      throw Refusal.syntax();
    } else if (!back(1).endsValue()) {
      return Token.syntax(Token.PREFIX, operator);
    }
    return Token.syntax(
        STANDARD_OPERATORS.contains(operator) ? operator : Token.OPERATOR, operator);
  }
}
