package io.tableferry.worker.engine.sqlserver;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Multimap;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.SqlText;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import io.tableferry.worker.support.tsql.TSqlQueries;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tables that a selection reads besides its own. It looks up each name in the user's SQL,
 * and in the views and functions (modules) that this SQL uses. An alias that equals an object's
 * name also counts, so it may find too many tables.
 */
final class QueryDependencies {
  /** The selection's own table or view. Empty for a query. */
  final Optional<TSqlCatalog.Found> own;

  /** The IDs of the tables that the user's SQL names directly. */
  final Set<Integer> namedTables = new HashSet<>();

  /** The IDs of {@link #namedTables}, and of the tables read through views and functions. */
  final Set<Integer> tables = new HashSet<>();

  /** Every name in the spec's expressions, in upper case. */
  final Set<String> expressionNames = new HashSet<>();

  /** Names with three or four parts, which may refer to another database. A part may be empty. */
  final Set<List<String>> outsideNames = new HashSet<>();

  private final Session session;
  private final Multimap<String, Named> objects = ArrayListMultimap.create();
  private final Set<Integer> readModules = new HashSet<>();
  private final Set<String> schemas = new HashSet<>();
  private boolean leavesDatabase;

  /** A row of sys.objects, with its schema's name in upper case. */
  private record Named(String schema, int id, String type) {}

  QueryDependencies(Session session, RowSelection rows) {
    this.session = session;
    own = new TSqlCatalog(session).find(rows);
    List<String> texts =
        Stream.concat(
                Stream.of(rows.relation().query(), rows.where()),
                rows.relation().expressions().values().stream())
            .filter(Objects::nonNull)
            .toList();
    Optional<TSqlCatalog.Found> view = own.filter(found -> !found.type().equals("U"));
    if (texts.isEmpty() && view.isEmpty()) {
      return;
    }
    session.strings("SELECT name FROM sys.schemas").forEach(schema -> schemas.add(upper(schema)));
    session.query(
        "SELECT o.name, s.name, o.object_id, o.type FROM sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id WHERE o.type IN ('U', 'V', 'IF', 'TF', 'FN', 'SN')",
        row ->
            objects.put(
                upper(row.getString(1)),
                new Named(upper(row.getString(2)), row.getInt(3), row.getString(4).strip())));
    texts.forEach(text -> follow(text, null));
    view.ifPresent(
        found -> follow(new Named(upper(rows.table().schema()), found.id(), found.type()), false));
    for (String sql : rows.relation().expressions().values()) {
      tokens(sql).stream()
          .filter(SqlText.Token::isName)
          .forEach(name -> expressionNames.add(upper(name.text())));
    }
  }

  boolean usesModules() {
    return !readModules.isEmpty();
  }

  /** Whether the SQL may read another database or server, or refers to this database by name. */
  boolean leavesDatabase() {
    return leavesDatabase;
  }

  /** Looks up each name in the SQL. {@code module} is its view or function; null for user SQL. */
  private void follow(String sql, @Nullable Named module) {
    List<SqlText.Token> tokens = tokens(sql);
    for (int index = 0; index < tokens.size(); index++) {
      if (tokens.get(index).isName()) {
        String name = upper(tokens.get(index).text());
        // Three parts mean another database, unless they are schema.table.column.
        leavesDatabase |=
            dot(tokens, index + 1)
                && (dot(tokens, index + 2) || (dot(tokens, index + 3) && !schemas.contains(name)));
        if (index == 0 || !dot(tokens, index - 1)) {
          List<String> parts = partsAt(tokens, index);
          if (parts.size() == 3 || parts.size() == 4) {
            outsideNames.add(parts);
          }
        }
        String qualifier =
            index >= 2 && dot(tokens, index - 1) && tokens.get(index - 2).isName()
                ? upper(tokens.get(index - 2).text())
                : null;
        for (Named object : objects.get(name)) {
          if (qualifier == null
              ? meansUnqualified(tokens.get(index).text(), object, module)
              : object.schema().equals(qualifier)) {
            follow(object, module == null);
          }
        }
      }
    }
  }

  /**
   * Whether a name without a schema can mean this object. The server looks in the module's schema,
   * or the user's default schema, and then in dbo.
   */
  private boolean meansUnqualified(String name, Named object, @Nullable Named module) {
    return object.schema().equals("DBO")
        || (module != null
            ? object.schema().equals(module.schema())
            : session.number("SELECT OBJECT_ID(?)", session.dialect().quote(name)) == object.id());
  }

  private void follow(Named object, boolean namedByUser) {
    if (object.type().equals("U")) {
      tables.add(object.id());
      if (namedByUser) {
        namedTables.add(object.id());
      }
    } else if (readModules.add(object.id())) {
      boolean synonym = object.type().equals("SN");
      leavesDatabase |= synonym;
      String query =
          synonym
              ? "SELECT base_object_name FROM sys.synonyms WHERE object_id = ?"
              : "SELECT definition FROM sys.sql_modules WHERE object_id = ? AND definition IS NOT NULL";
      session.strings(query, object.id()).forEach(text -> follow(text, object));
    }
  }

  private List<SqlText.Token> tokens(String sql) {
    try {
      return new SqlText("it", sql, TSqlQueries.SYNTAX).tokens();
    } catch (MigrationException e) {
      leavesDatabase = true; // a module that cannot be tokenised may read anything
      return List.of();
    }
  }

  private static List<String> partsAt(List<SqlText.Token> tokens, int first) {
    List<String> parts = new ArrayList<>(List.of(tokens.get(first).text()));
    for (int index = first + 1; dot(tokens, index); index++) {
      boolean named = index + 1 < tokens.size() && tokens.get(index + 1).isName();
      parts.add(named ? tokens.get(++index).text() : "");
    }
    return parts;
  }

  private static boolean dot(List<SqlText.Token> tokens, int index) {
    return index < tokens.size() && tokens.get(index).is(".");
  }

  static String upper(String name) {
    return name.toUpperCase(Locale.ROOT);
  }
}
