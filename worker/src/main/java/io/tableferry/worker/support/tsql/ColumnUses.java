package io.tableferry.worker.support.tsql;

import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.support.jdbc.Session;
import java.util.List;
import java.util.Set;

/**
 * Finds the indexes, constraints and other objects that depend on a table's columns. The server
 * refuses to drop a column that one of them uses, and limits how it can be altered.
 */
public final class ColumnUses {
  static final String A_DEFAULT = "a default";

  private static final String INDEX = "index ";
  private static final String FILTER = "the filter of index ";
  private static final Set<String> VARYING = Set.of("varchar", "nvarchar", "varbinary");

  private final Session session;

  /** What ALTER COLUMN may still change. Each level includes the levels before it. */
  public enum Allows {
    NOTHING,
    NULLS,
    GROWTH,
    ANY_SIZE
  }

  /** A column, and the object that uses it, such as "index by_name". */
  public record Use(String column, String by, Allows allows) {
    public boolean isOf(Column other) {
      return other.name().equals(column);
    }

    public boolean isByIndex(String name) {
      return by.equals(INDEX + name) || by.equals(FILTER + name);
    }

    public boolean forbids(Alteration.Retyped change) {
      Column from = change.from();
      Column to = change.to();
      String type = TSqlTypes.typeName(from);
      if (!isOf(from)) {
        return false;
      } else if (!type.equals(TSqlTypes.typeName(to))) {
        return true;
      } else if (from.declaration().equals(to.declaration())) {
        return allows == Allows.NOTHING;
      }
      boolean toMax = to.declaration().contains("(max)");
      boolean grows = change.widens() && VARYING.contains(type);
      return toMax || allows.compareTo(grows ? Allows.GROWTH : Allows.ANY_SIZE) < 0;
    }
  }

  ColumnUses(Session session) {
    this.session = session;
  }

  /** Includes keys. Skips a clustered columnstore index (type 5), which blocks no ALTER. */
  public List<Use> indexes(int table) {
    return session.query(
"""
SELECT c.name, i.name, i.is_primary_key FROM sys.indexes i
JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
WHERE i.object_id = ? AND i.type <> 5 ORDER BY i.index_id, c.column_id""",
        row ->
            row.getBoolean(3)
                ? new Use(row.getString(1), "its primary key", Allows.NOTHING)
                : new Use(row.getString(1), INDEX + row.getString(2), Allows.GROWTH),
        table);
  }

  /** The columns in the filters of indexes. The catalog writes each name in brackets. */
  List<Use> filters(int table) {
    return session
        .query(
            "SELECT c.name, i.name, i.filter_definition FROM sys.indexes i JOIN sys.columns c ON c.object_id = i.object_id WHERE i.object_id = ? AND i.filter_definition IS NOT NULL",
            row -> {
              Use use = new Use(row.getString(1), FILTER + row.getString(2), Allows.NOTHING);
              return row.getString(3).contains(session.dialect().quote(use.column()))
                  ? List.of(use)
                  : List.<Use>of();
            },
            table)
        .stream()
        .flatMap(List::stream)
        .toList();
  }

  List<Use> foreignKeys(int table) {
    return query(
        table,
        "a foreign key",
        Allows.NULLS,
"""
sys.foreign_key_columns k ON (k.parent_object_id = c.object_id AND k.parent_column_id = c.column_id)
OR (k.referenced_object_id = c.object_id AND k.referenced_column_id = c.column_id)""");
  }

  public List<Use> defaults(int table) {
    return query(
        table,
        A_DEFAULT,
        Allows.ANY_SIZE,
        "sys.default_constraints k ON k.parent_object_id = c.object_id AND k.parent_column_id = c.column_id");
  }

  /** Finds the columns listed in a catalog view. The condition refers to the view as {@code k}. */
  public List<Use> in(int table, String view, String by, Allows allows, String condition) {
    return query(
        table,
        by,
        allows,
        "sys."
            + view
            + " k ON k.object_id = c.object_id AND k.column_id = c.column_id AND "
            + condition);
  }

  private List<Use> query(int table, String by, Allows allows, String join) {
    return session.query(
        "SELECT DISTINCT c.name FROM sys.columns c JOIN " + join + " WHERE c.object_id = ?",
        row -> new Use(row.getString(1), by, allows),
        table);
  }
}
