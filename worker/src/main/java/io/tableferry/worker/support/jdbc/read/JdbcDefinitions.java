package io.tableferry.worker.support.jdbc.read;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import io.tableferry.worker.model.Comments;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.SpecialIndex;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.SchemaObject;
import io.tableferry.worker.spi.SourceDefinitions;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Base class for reading a source table's keys and indexes from an engine's catalog. */
public abstract class JdbcDefinitions implements SourceDefinitions {
  protected static final String DEFAULTS = Omission.DEFAULTS;
  protected static final String SPECIAL_INDEXES = SpecialIndex.PLAIN;
  protected static final String SPECIAL_UNIQUE_INDEXES = SpecialIndex.UNIQUE;
  protected static final String TABLE_COMMENT = Comments.TABLE;
  protected static final String COLUMN_COMMENTS = Comments.COLUMNS;
  protected static final String PARTITIONING = "partitioning";
  protected static final String UNVALIDATED = "foreign keys that the source has not validated";

  protected final Session session;

  protected JdbcDefinitions(Session session) {
    this.session = session;
  }

  /**
   * Runs a catalog query for some schemas. Servers limit a statement's parameters, so a very long
   * list is split.
   *
   * @param all a query with the columns in_schema, kind and name
   */
  protected final List<SchemaObject> schemaObjects(String all, List<String> schemas) {
    return Lists.partition(schemas, 500).stream()
        .flatMap(
            some ->
                session
                    .query(
                        "SELECT in_schema, kind, name FROM (%s) objects WHERE in_schema IN (%s)"
                            .formatted(
                                all, String.join(", ", Collections.nCopies(some.size(), "?"))),
                        row ->
                            new SchemaObject(row.getString(1), row.getString(2), row.getString(3)),
                        some.toArray())
                    .stream())
        .toList();
  }

  /** Wraps a text expression so that comparisons respect case, accents and trailing spaces. */
  protected abstract String exactly(String expression);

  /** A query that returns a row if {@code FROM rest} has any. */
  protected String anyRow(String rest) {
    return "SELECT 1 FROM " + rest + " FETCH FIRST 1 ROWS ONLY";
  }

  @Override
  public boolean matchesLoosely(TableName table, ForeignKey key, List<Match> texts) {
    Dialect dialect = session.dialect();
    StringJoiner joined = new StringJoiner(" AND ");
    for (int index = 0; index < key.columns().size(); index++) {
      String child = dialect.quote(key.columns().get(index));
      joined.add("c." + child + " = p." + dialect.quote(key.parentColumns().get(index)));
    }
    String differs =
        texts.stream()
            .map(
                match ->
                    copied("c.", match.child(), match.parent())
                        + " <> "
                        + copied("p.", match.parent(), match.parent()))
            .collect(joining(" OR "));
    return session.exists(
        anyRow(
            "%s c JOIN %s p ON %s WHERE %s"
                .formatted(dialect.quote(table), dialect.quote(key.parent()), joined, differs)));
  }

  /**
   * A key column's value as it will be copied. CHAR padding is trimmed, because it is not copied,
   * and because a CHAR parent key ignores trailing spaces on every engine.
   */
  private String copied(String alias, Column column, Column parent) {
    String value = alias + session.dialect().quote(column.name());
    boolean padded =
        column.type().kind() == ColumnType.Kind.CHAR
            || parent.type().kind() == ColumnType.Kind.CHAR;
    return exactly(padded ? "RTRIM(" + value + ")" : value);
  }

  /** Merges catalog rows, one for each index column and in key order, into whole indexes. */
  protected static List<Index> joinIndexes(List<Index> parts) {
    Map<String, Index> byName = new LinkedHashMap<>();
    for (Index part : parts) {
      byName.merge(
          part.name(),
          part,
          (start, next) ->
              new Index(
                  start.name(),
                  start.kind(),
                  concat(start.parts(), next.parts()),
                  concat(start.included(), next.included()),
                  start.nullsDistinct(),
                  start.clustered()));
    }
    return List.copyOf(byName.values());
  }

  /** An index with just one column, to be merged by {@link #joinIndexes}. */
  protected static Index indexPart(
      String name,
      Index.Kind kind,
      Index.Part part,
      boolean included,
      boolean nullsDistinct,
      boolean clustered) {
    return new Index(
        name,
        kind,
        included ? List.of() : List.of(part),
        included ? List.of(part.column()) : List.of(),
        nullsDistinct,
        clustered);
  }

  protected static Index.Kind kind(boolean primary, boolean constraint, boolean unique) {
    return primary
        ? Index.Kind.PrimaryKey
        : constraint ? Index.Kind.UniqueKey : unique ? Index.Kind.UniqueIndex : Index.Kind.Plain;
  }

  /** Merges catalog rows, one for each key column and in key order, into whole foreign keys. */
  protected static List<ForeignKey> joinForeignKeys(List<ForeignKey> parts) {
    Map<String, ForeignKey> byName = new TreeMap<>();
    for (ForeignKey part : parts) {
      byName.merge(
          part.name(),
          part,
          (start, next) ->
              new ForeignKey(
                  start.name(),
                  concat(start.columns(), next.columns()),
                  start.parent(),
                  concat(start.parentColumns(), next.parentColumns()),
                  start.onDelete(),
                  start.onUpdate(),
                  start.timing(),
                  start.restricts()));
    }
    return List.copyOf(byName.values());
  }

  private static <T> List<T> concat(List<T> first, List<T> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
