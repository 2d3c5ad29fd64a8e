package io.tableferry.worker.support.jdbc;

import static java.util.Map.entry;

import com.google.common.base.Splitter;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Explains database errors without showing a row's values. */
public final class ErrorTexts {
  private static final Pattern QUOTED = Pattern.compile("([\"'])(.*?)\\1", Pattern.DOTALL);
  private static final Pattern LETTER = Pattern.compile("\\p{L}");

  /** The cause of an error, by its SQLSTATE or by the SQLSTATE's first two characters. */
  private static final Map<String, String> CAUSES =
      Map.ofEntries(
          entry("21", "A subquery or a join gave several rows where one is allowed."),
          entry("22", "A value is not valid for its type or function."),
          entry("22001", "A text is too long for its type."),
          entry("22003", "A number is too large for its type."),
          entry("22004", "A value is NULL where that is not allowed."),
          entry("22007", "A text is not a valid date or time."),
          entry("22008", "A date or time is out of range."),
          entry("22012", "A division by zero occurred."),
          entry("22018", "A text cannot be converted to the type that is asked for."),
          entry("22P02", "A text cannot be converted to the type that is asked for."),
          entry("23", "A value breaks a constraint."),
          entry("27", "A trigger changed a row that the statement changes too."),
          entry("3D", "A function or a value names a database that does not exist."),
          entry("3F", "A function or a value names a schema that does not exist."),
          entry("42", "A function or a value gave a name or SQL that is not valid."),
          entry("54", "A value or a row exceeds a limit of the server."),
          entry("XX001", "A table is damaged on disk."),
          entry("XX002", "An index is damaged on disk."));

  private ErrorTexts() {}

  /**
   * Describes an error whose own message cannot be shown, because it may quote a row.
   *
   * @param code how the engine's manual names the error, such as {@code SQLSTATE 22012}
   */
  public static String withheld(String sqlState, String code) {
    String cause = CAUSES.getOrDefault(sqlState, CAUSES.get(sqlState.substring(0, 2)));
    return "a statement failed (%s).%s The server's own message may quote a row, and is left out. Check the rows, and the where, query, expression, view, default or trigger that uses them"
        .formatted(code, cause == null ? "" : " " + cause);
  }

  /**
   * Describes an error that a user's function or trigger raised, whose message could be anything.
   */
  public static String raised(String code) {
    return "a function, a trigger or a script raised an error (%s). Its message may quote a row, and is left out. Check the rows, and the code that raised it"
        .formatted(code);
  }

  /**
   * Whether the message quotes names, and all of them occur in the statement. Otherwise it must not
   * be shown: a cast or dynamic SQL may have made a name from a row's value.
   */
  public static boolean quotesOnlyFrom(String message, String statement) {
    List<String> names =
        QUOTED
            .matcher(message)
            .results()
            .flatMap(quoted -> Splitter.on('.').splitToStream(quoted.group(2)))
            .toList();
    return !names.isEmpty() && names.stream().allMatch(name -> isWordOf(name, statement));
  }

  private static boolean isWordOf(String name, String statement) {
    return LETTER.matcher(name).find()
        && Pattern.compile(
                "(?<!\\w)" + Pattern.quote(name) + "(?!\\w)",
                Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CHARACTER_CLASS)
            .matcher(statement)
            .find();
  }
}
