package io.tableferry.worker.engine.sqlserver;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Multimap;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.SqlText;
import io.tableferry.worker.support.tsql.TSqlQueries;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * Decides from the text of a query, and of the views that it uses, whether it returns the same rows
 * each time. In doubt the answer is no. A query plan would tell more, but needs SHOWPLAN.
 */
final class ViewTexts {
  private static final Pattern NONDETERMINISTIC =
      Pattern.compile(
          "TOP|OFFSET|OVER|TABLESAMPLE|FOR|GROUP|DISTINCT|SUM|AVG|STRING_AGG|NEWID|RAND|CRYPT_GEN_RANDOM"
              + "|GET(UTC)?DATE|SYS(UTC)?DATETIME(OFFSET)?|CURRENT_\\w+|OPEN(QUERY|ROWSET|DATASOURCE)|NOLOCK|READUNCOMMITTED|READPAST|@.*");

  private final Session session;

  /** The IDs of the views, functions and synonyms that are not checked yet, by upper-case name. */
  private final Multimap<String, Integer> unchecked = ArrayListMultimap.create();

  ViewTexts(Session session) {
    this.session = session;
    session.query(
        "SELECT name, object_id FROM sys.objects WHERE type IN ('V', 'IF', 'TF', 'FN', 'FS', 'FT', 'AF', 'SN')",
        row -> unchecked.put(row.getString(1).toUpperCase(Locale.ROOT), row.getInt(2)));
  }

  boolean repeatable(String sql) {
    SqlText text;
    try {
      text = new SqlText("a view", sql, TSqlQueries.SYNTAX);
    } catch (MigrationException e) {
      return false;
    }
    for (int index = 0; index < text.tokens().size(); index++) {
      SqlText.Token token = text.tokens().get(index);
      boolean otherDatabase = token.is(".") && (text.at(index + 1, ".") || text.at(index + 2, "."));
      if (otherDatabase
          || (token.kind() == SqlText.Kind.WORD
              && NONDETERMINISTIC.matcher(token.text()).matches())) {
        return false;
      }
      if (token.isName()
          && !unchecked.removeAll(token.text().toUpperCase(Locale.ROOT)).stream()
              .allMatch(this::isRepeatableView)) {
        return false;
      }
    }
    return true;
  }

  private boolean isRepeatableView(int id) {
    return session
        .strings(
            "SELECT m.definition FROM sys.sql_modules m JOIN sys.views v ON v.object_id = m.object_id WHERE m.object_id = ? AND m.definition IS NOT NULL",
            id)
        .stream()
        .anyMatch(this::repeatable);
  }
}
