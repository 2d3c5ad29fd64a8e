package io.tableferry.worker.engine.postgres;

import com.google.common.base.Ascii;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.SqlText;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Refuses a user's SQL if it calls a function that has side effects even in a read-only
 * transaction, such as set_config, dblink_exec or pg_terminate_backend. In the catalog, these are
 * the volatile functions that are written in C.
 */
final class SideEffects {
  private static final Pattern HARMLESS =
      Pattern.compile(
          "random(_normal)?|gen_random_(uuid|bytes)|uuid_generate_\\w+|uuidv\\d|gen_salt|pgp_\\w+"
              + "|clock_timestamp|timeofday|pg_sleep|lo_get|pg_\\w+_size|system|bernoulli");

  /**
   * These functions of extensions run SQL that is passed as text, although they are marked stable.
   */
  private static final Pattern RUNS_TEXT = Pattern.compile("crosstab\\d?|connectby|xpath_table");

  private SideEffects() {}

  static void refuse(Session session, SqlText text) {
    for (int index = 0; index < text.tokens().size(); index++) {
      if (text.at(index - 2, "U &") && text.tokens().get(index).kind() == SqlText.Kind.NAME) {
        throw text.invalid(
            "%s spells a name with U& escapes, which could hide a function. Spell it out.");
      }
    }
    List<String> called = calledNames(text);
    for (String function : called) {
      if (RUNS_TEXT.matcher(function).matches()) {
        throw text.invalid(
            "%s calls %s, which runs SQL that cannot be checked. Put it in a view.", function);
      }
    }
    if (called.isEmpty()) {
      return;
    }
    for (String function :
        session.strings(
            """
            SELECT p.proname FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang
            WHERE p.proname = ANY (?::name[]) AND p.provolatile = 'v' AND l.lanname IN ('internal', 'c')
            ORDER BY 1""",
            (Object) called.toArray(String[]::new))) {
      if (!HARMLESS.matcher(function).matches()) {
        throw text.invalid(
            "%s calls %s, which could change something, and the source is only read. Remove it.",
            function);
      }
    }
  }

  /** The names that may be function calls. PostgreSQL reads {@code (x).f} as {@code f(x)}. */
  static List<String> calledNames(SqlText text) {
    return IntStream.range(0, text.tokens().size())
        .filter(index -> text.at(index + 1, "(") || text.at(index - 1, "."))
        .mapToObj(text.tokens()::get)
        .filter(SqlText.Token::isName)
        .map(
            name -> name.kind() == SqlText.Kind.WORD ? Ascii.toLowerCase(name.text()) : name.text())
        .distinct()
        .toList();
  }
}
