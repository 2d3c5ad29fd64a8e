package io.tableferry.worker.engine.sqlserver;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.SpecialIndex;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.spi.SourceDefinitions.Definition;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.SpecialIndexDdl;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Reads and creates filtered indexes. */
final class SqlServerIndexes extends SpecialIndexDdl {
  /**
   * Whether the index {@code i} has a filter. Babelfish reports has_filter as 0 for every index,
   * and shows a filter in is_padded instead. In SQL Server, that property is NULL.
   */
  static final String FILTERED =
      "(i.has_filter = 1 OR (i.is_padded = 1 AND SERVERPROPERTY('Babelfish') IS NOT NULL))";

  private static final String COLUMNS =
      """
      SELECT i.name, i.is_unique, i.filter_definition, c.name, k.is_descending_key, k.is_included_column FROM sys.indexes i
      JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id AND (k.key_ordinal > 0 OR k.is_included_column = 1)
      JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
      WHERE i.object_id = ? AND i.type = 2 AND i.is_disabled = 0 AND i.is_hypothetical = 0 AND %s
      ORDER BY i.index_id, k.key_ordinal, k.column_id"""
          .formatted(FILTERED);

  private final Dialect dialect;

  SqlServerIndexes(Dialect dialect) {
    this.dialect = dialect;
  }

  static List<TablePart> read(Session session, int table, Definition definition) {
    Map<String, SpecialIndex> indexes = new LinkedHashMap<>();
    if (definition.lists(SpecialIndex.PLAIN) || definition.lists(SpecialIndex.UNIQUE)) {
      session.query(COLUMNS, row -> add(row, indexes), table);
    }
    return indexes.values().stream().map(SpecialIndex::asPart).toList();
  }

  private static boolean add(ResultSet row, Map<String, SpecialIndex> indexes) throws SQLException {
    String name = row.getString(1);
    boolean unique = row.getBoolean(2);
    String filter = requireNonNullElse(row.getString(3), "");
    SpecialIndex index =
        indexes.computeIfAbsent(
            name,
            first ->
                new SpecialIndex(
                    name,
                    unique,
                    null,
                    new ArrayList<>(),
                    new ArrayList<>(),
                    filter,
                    false,
                    List.of(),
                    null));
    String column = row.getString(4);
    boolean descending = row.getBoolean(5);
    return row.getBoolean(6)
        ? index.included().add(column)
        : index
            .keys()
            .add(new SpecialIndex.Key(column, false, true, null, null, descending, false));
  }

  @Override
  protected boolean indexesExpressions() {
    return false;
  }

  @Override
  protected String placement(SpecialIndex index, TablePlan plan) {
    return SqlServerLayouts.placement(
        index.name(),
        index.unique(),
        index.keys().stream().map(SpecialIndex.Key::text).toList(),
        requireNonNull(plan.creation()));
  }

  @Override
  public String create(TableName table, SpecialIndex index) {
    // A unique index allows several NULLs only if its filter leaves them out.
    Stream<String> withoutNulls =
        index.keys().stream()
            .filter(key -> index.nullsDistinct() && key.nullable())
            .map(key -> dialect.quote(key.text()) + " IS NOT NULL");
    String filter =
        Stream.concat(Stream.ofNullable(index.filter()), withoutNulls)
            .distinct()
            .collect(joining(" AND "));
    return "CREATE %sNONCLUSTERED INDEX %s ON %s %s%s%s%s"
        .formatted(
            index.unique() ? "UNIQUE " : "",
            dialect.quote(index.name()),
            dialect.quote(table),
            index.keys().stream()
                .map(key -> dialect.quote(key.text()) + (key.descending() ? " DESC" : ""))
                .collect(joining(", ", "(", ")")),
            index.included().isEmpty()
                ? ""
                : " INCLUDE (" + dialect.join(index.included(), "%s", ", ") + ")",
            filter.isEmpty() ? "" : " WHERE " + filter,
            index.compression() == null
                ? ""
                : " WITH (DATA_COMPRESSION = " + index.compression() + ")");
  }
}
