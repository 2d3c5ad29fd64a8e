package io.tableferry.worker.expression;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import io.tableferry.worker.expression.Value.Length;
import io.tableferry.worker.expression.Value.Text;
import io.tableferry.worker.expression.Value.Text.Form;
import io.tableferry.worker.model.ColumnMapping.Pair;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Kind;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Text across engines. PostgreSQL compares text exactly, Db2 ignores trailing spaces, and SQL
 * Server also ignores what the column's collation does. The SQL that is written here makes the
 * target ignore what the source ignores.
 */
final class Texts {
  /** Above this length, SQL Server cuts off a concatenation unless a part of it is (max). */
  private static final int MAX_UNITS = 4000;

  private static final long ANY_LENGTH = Integer.MAX_VALUE;
  private static final String BINARY = " COLLATE Latin1_General_100_BIN2";
  private static final CharMatcher SPACE = CharMatcher.is(' ');
  private static final CharMatcher PRINTABLE = CharMatcher.inRange(' ', '~');
  private static final Pattern TYPE =
      Pattern.compile("(?:text|bpchar|character varying|n?varchar)(?:\\((max|\\d{1,8})\\))?");

  /** The collations in which each ASCII character equals only itself or its other case. */
  private static final Pattern LATIN =
      Pattern.compile("(SQL_)?Latin1_General_(\\w+_)?C[IS]_AS(_\\w+)?");

  private final Scope scope;

  Texts(Scope scope) {
    this.scope = scope;
  }

  /** Whether the target's column is ordinary text that can hold every character. */
  boolean isOrdinary(Pair pair) {
    return pair.target()
        .declaration()
        .matches(scope.toTSql() ? "n(var)?char\\(.*" : "(text|character( varying)?)([( ].*)?");
  }

  Text column(String sql, Pair pair) {
    ColumnType source = pair.source().type();
    boolean padded = source.kind() == Kind.CHAR;
    Refusal.unless(
        !scope.losesCollation(pair), "the collation of the column " + pair.source().name());
    if (!isOrdinary(pair)
        || (!padded && (source.kind() != Kind.VARCHAR || pair.target().type().kind() == Kind.CHAR))
        || (scope.toTSql() && scope.from == SqlLanguage.TSQL)) {
      throw Scope.changed(pair.source().name());
    }
    long length = source.bounded() ? source.length() : ANY_LENGTH;
    return new Text(sql, length, padded ? Form.PADDED : Form.PLAIN, pair, null);
  }

  Text constant(String value) {
    return new Text(literal(value), value.length(), Form.PLAIN, null, value);
  }

  private String literal(String value) {
    Refusal.unless(
        !scope.toTSql() || !Sql.continuesLine(value), "a backslash at the end of a line");
    return (scope.toTSql() ? "N" : "") + Sql.text(value);
  }

  static boolean isType(String type) {
    return TYPE.matcher(type).matches();
  }

  /** PostgreSQL's catalog shows every cast between text types, even where the user wrote none. */
  Text cast(Text value, String type) {
    requireRoom(value.length(), type);
    // SQL Server replaces the characters that a varchar's code page lacks.
    Refusal.unless(
        scope.from != SqlLanguage.TSQL
            || type.startsWith("n")
            || (value.constant() != null && Sql.isAscii(value.constant())),
        "a cast to a code page");
    boolean padded = type.equals("bpchar");
    if (value.constant() != null || padded == (value.form() == Form.PADDED)) {
      return value;
    } else if (padded) {
      return plain(value).with(value.sql(), Form.PADDED);
    }
    Refusal.unless(scope.from == SqlLanguage.POSTGRESQL, "the padding of a char column");
    return trim("rtrim", value);
  }

  Text ofInteger(String sql, int digits, String type) {
    requireRoom(digits + 1, type);
    String text = "CAST(" + sql + (scope.toTSql() ? " AS nvarchar(20))" : " AS text)");
    return new Text(text, digits + 1, Form.TRIMMED, null, null);
  }

  private void requireRoom(long length, String type) {
    Matcher parts = TYPE.matcher(type);
    String size = parts.matches() ? parts.group(1) : "0";
    // Without a length, a cast in SQL Server gives 30 characters.
    long room =
        size == null
            ? (scope.from == SqlLanguage.POSTGRESQL ? ANY_LENGTH : 30)
            : size.equals("max") ? ANY_LENGTH : Long.parseLong(size);
    Refusal.unless(length <= room && !type.startsWith("bpchar("), "a cast that shortens text");
  }

  /** Throws unless the SQL gives the same characters in the target as in the source. */
  static Text plain(Text value) {
    Refusal.unless(value.form() != Form.PADDED, "the padding of a char column");
    return uncased(value);
  }

  private static Text uncased(Text value) {
    Refusal.unless(
        value.form() != Form.UPPER && value.form() != Form.LOWER, "a change of letter case");
    return value;
  }

  Text trim(String function, Text value) {
    String sql = uncased(value).sql();
    if (function.equals("ltrim")) {
      return value.with("LTRIM(" + sql + ")", value.form());
    }
    return value.with(
        function.equals("rtrim") ? "RTRIM(" + sql + ")" : "LTRIM(RTRIM(" + sql + "))",
        Form.TRIMMED);
  }

  /** The engines change the case of different letters, so the result can only be compared. */
  Text cased(boolean upper, Text value) {
    return uncased(value).with(value.sql(), upper ? Form.UPPER : Form.LOWER);
  }

  Text concatenated(Text left, Text right) {
    long length = Math.min(ANY_LENGTH, plain(left).length() + plain(right).length());
    Refusal.unless(
        scope.from != SqlLanguage.TSQL
            || length <= MAX_UNITS
            || Math.max(left.length(), right.length()) == ANY_LENGTH,
        "a concatenation this long");
    String sql =
        scope.toTSql()
            ? "(" + roomy(left.sql(), length) + " + " + right.sql() + ")"
            : "(" + left.sql() + " || " + right.sql() + ")";
    return new Text(sql, length, Form.PLAIN, commonColumn(left, right), null);
  }

  /** A character can take two of SQL Server's units. */
  private static String roomy(String sql, long length) {
    return 2 * length <= MAX_UNITS ? sql : "CAST(" + sql + " AS nvarchar(max))";
  }

  /** The type of a CASE or a COALESCE that gives either of these. */
  Text either(String sql, Text one, Text other) {
    long length = Math.max(plain(one).length(), plain(other).length());
    return new Text(sql, length, Form.PLAIN, commonColumn(one, other), null);
  }

  private @Nullable Pair commonColumn(Text one, Text other) {
    if (one.column() == null || other.column() == null) {
      return one.column() == null ? other.column() : one.column();
    }
    // SQL Server refuses to mix two collations.
    Refusal.unless(
        collation(one).equals(collation(other))
            && (!scope.toTSql()
                || Sql.collation(one.column().target())
                    .equals(Sql.collation(other.column().target()))),
        "text in two collations");
    return one.column();
  }

  /** The collation in SQL Server as the source. Empty in the other engines. */
  private String collation(Text value) {
    Pair column = value.column();
    return column == null || scope.from != SqlLanguage.TSQL ? "" : Sql.collation(column.source());
  }

  private boolean isExact(Text value) {
    return scope.from != SqlLanguage.TSQL || collation(value).matches(".*_BIN2?(_UTF8)?");
  }

  /** Compares text by =, &lt;&gt;, IN or NOT IN. */
  String equality(Text subject, String operator, List<Text> others) {
    boolean pads = scope.from != SqlLanguage.POSTGRESQL || subject.form() == Form.PADDED;
    if (others.stream().anyMatch(other -> other.constant() == null)) {
      Text other = others.get(0);
      Refusal.unless(
          others.size() == 1 && isExact(uncased(subject)) && isExact(uncased(other)),
          "a comparison of two texts");
      return exact(subject.sql(), subject, pads)
          + " "
          + operator
          + " "
          + listed(operator, exact(other.sql(), other, pads));
    }
    List<String> constants =
        others.stream()
            .map(other -> requireNonNull(other.constant()))
            .map(constant -> pads ? SPACE.trimTrailingFrom(constant) : constant)
            .toList();
    if (scope.comparesAsTarget && subject.form() != Form.UPPER && subject.form() != Form.LOWER) {
      String values = constants.stream().map(this::literal).collect(joining(", "));
      return subject.sql() + " " + operator + " " + listed(operator, values);
    }
    boolean folds = folds(subject, constants);
    // Trailing spaces cannot matter if there is none, or if the column has no room for one.
    boolean spaces =
        constants.stream()
            .anyMatch(
                constant ->
                    constant.endsWith(" ")
                        || (subject.form() != Form.TRIMMED
                            && constant.codePointCount(0, constant.length()) < subject.length()));
    String sql = inCase(subject, folds);
    boolean padsAlready =
        subject.form() == Form.PADDED
            && !folds
            && subject.column() != null
            && subject.column().target().type().kind() == Kind.CHAR
            && sql.equals(Sql.name(scope.to, subject.column().target().name()));
    String end = spaces && scope.toTSql() && !pads ? "." : "";
    return (spaces && !padsAlready ? exact(sql, subject, pads) : collated(sql, subject))
        + " "
        + operator
        + " "
        + listed(
            operator,
            constants.stream()
                .map(constant -> literal((folds ? Ascii.toUpperCase(constant) : constant) + end))
                .collect(joining(", ")));
  }

  private static String listed(String operator, String values) {
    return operator.endsWith("IN") ? "(" + values + ")" : values;
  }

  /** Whether the source ignores letter case. Throws if it may ignore more in these constants. */
  private boolean folds(Text subject, List<String> constants) {
    String all = String.join("", constants);
    boolean cased = subject.form() == Form.UPPER || subject.form() == Form.LOWER;
    Refusal.unless(
        (!cased && scope.from != SqlLanguage.TSQL) || PRINTABLE.matchesAllOf(all),
        "a comparison with text that is not ASCII");
    Refusal.unless(
        all.isEmpty() || isExact(subject) || LATIN.matcher(collation(subject)).matches(),
        "a comparison in the collation " + collation(subject));
    return collation(subject).contains("_CI_") && all.matches(".*[A-Za-z].*");
  }

  /** PostgreSQL's collation "C" changes the case of ASCII letters only, in every locale. */
  private String inCase(Text value, boolean folds) {
    String function =
        folds || value.form() == Form.UPPER ? "UPPER" : value.form() == Form.LOWER ? "LOWER" : "";
    return function.isEmpty()
        ? value.sql()
        : function + "(" + value.sql() + (scope.toTSql() ? BINARY : " COLLATE \"C\"") + ")";
  }

  /** Makes trailing spaces count, or not. In SQL Server, a dot after them makes them count. */
  private String exact(String sql, Text value, boolean pads) {
    if (!scope.toTSql()) {
      return pads ? "RTRIM(" + sql + ")" : sql;
    }
    return collated(pads ? sql : "(" + roomy(sql, value.length() + 1) + " + N'.')", value);
  }

  private String collated(String sql, Text value) {
    Pair column = value.column();
    boolean binary = column != null && Sql.collation(column.target()).endsWith("_BIN2");
    return scope.toTSql() && !binary ? sql + BINARY : sql;
  }

  /**
   * A pattern whose only wildcard is %. The engines differ in what _ and a class match, in their
   * escape character, and in whether the end of a pattern matches trailing spaces.
   */
  String like(Text subject, String operator, Text pattern) {
    String constant = pattern.constant();
    Refusal.unless(
        constant != null && CharMatcher.anyOf("_[\\").matchesNoneOf(constant), "this LIKE pattern");
    String text = requireNonNull(constant);
    boolean blindToSpaces = text.matches("(?s)(.*[^ %])?%+");
    Refusal.unless(
        blindToSpaces || (scope.from != SqlLanguage.TSQL && !mayBePadded(subject)),
        "LIKE on text with trailing spaces");
    boolean folds = folds(subject, List.of(text));
    String sql = inCase(subject, folds);
    String end = scope.toTSql() && !blindToSpaces ? "." : "";
    return (end.isEmpty() ? collated(sql, subject) : exact(sql, subject, false))
        + " "
        + operator
        + " "
        + literal((folds ? Ascii.toUpperCase(text) : text) + end);
  }

  /** In Db2, a char keeps its padding through UPPER and LOWER. */
  private boolean mayBePadded(Text value) {
    return value.form() == Form.PADDED
        || (scope.from == SqlLanguage.DB2
            && (value.form() == Form.UPPER || value.form() == Form.LOWER));
  }

  /**
   * The length in the source's unit.
   *
   * @param againstZero whether it is only compared with zero, so that the unit does not matter
   */
  String length(Length length, boolean againstZero) {
    Text text = uncased(length.text());
    // PostgreSQL leaves out the padding of a char, and Db2 counts it.
    Refusal.unless(
        scope.from != SqlLanguage.DB2 || (againstZero && text.form() != Form.PADDED),
        "a length in bytes");
    boolean trims = length.withoutTrailingSpaces() || text.form() == Form.PADDED;
    String sql = trims && text.form() != Form.TRIMMED ? "RTRIM(" + text.sql() + ")" : text.sql();
    if (scope.toTSql()) {
      return againstZero
          ? "DATALENGTH(" + sql + ")"
          : "(LEN((%s + N'.') COLLATE Latin1_General_100_CI_AS_SC) - 1)"
              .formatted(roomy(sql, text.length() + 1));
    }
    // SQL Server counts a character such as an emoji twice, unless the collation is one with _SC.
    boolean twice =
        !againstZero
            && scope.from == SqlLanguage.TSQL
            && !collation(text).matches(".*_(SC|140)(_.*)?");
    return twice
        ? "length(regexp_replace(" + sql + ", '[\\U00010000-\\U0010FFFF]', '..', 'g'))"
        : "length(" + sql + ")";
  }
}
