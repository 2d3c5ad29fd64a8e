package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.tsql.Column.Trait;
import io.tableferry.testkit.tds.values.Kind.Family;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Creates indexes, including those of primary and unique keys. It does not limit a key's size. */
final class Indexes {
  private Indexes() {}

  enum Purpose {
    PRIMARY_KEY,
    UNIQUE_KEY,
    UNIQUE,
    PLAIN
  }

  /** One key column of an index. */
  record Part(String column, boolean descending) {}

  /**
   * An index as it was asked for.
   *
   * @param layout CLUSTERED, NONCLUSTERED, or null for the default
   * @param filter PostgreSQL's WHERE clause, or empty
   */
  record Index(
      String name,
      Purpose purpose,
      @Nullable String layout,
      List<Part> parts,
      List<String> included,
      String filter,
      OptionalInt compression,
      boolean aligned) {}

  static List<Part> parts(Tokens tokens) {
    return tokens.listInParentheses(
        () -> new Part(tokens.name(), "DESC".equals(tokens.acceptAny("ASC", "DESC"))));
  }

  /** Runs CREATE INDEX. The caller has already read those words. */
  static long create(Tokens tokens, Session session, boolean unique, @Nullable String layout) {
    String name = tokens.name();
    tokens.expect("ON");
    Table table = session.catalog().table(tokens.objectName());
    List<Part> parts = parts(tokens);
    List<String> included =
        tokens.accept("INCLUDE") ? tokens.listInParentheses(tokens::name) : List.of();
    int where = tokens.position();
    String filter = new Expressions(tokens, session, Scope.within(table)).where();
    String written = filter.isEmpty() ? "" : tokens.textSince(where + 1).strip();
    if ("CLUSTERED".equals(layout) && (!included.isEmpty() || !filter.isEmpty())) {
      throw new SqlError(
          10601, "A clustered index can have neither included columns nor a filter.");
    }
    add(
        session.backend(),
        table,
        new Index(
            name,
            unique ? Purpose.UNIQUE : Purpose.PLAIN,
            layout,
            parts,
            included,
            filter,
            DataCompression.read(tokens),
            Partitioning.readAligned(tokens)));
    if (!filter.isEmpty()) {
      // The real server rewrites the text, with names in brackets and numbers in parentheses.
      session
          .backend()
          .execute(
              "UPDATE sys.indexes SET filter_definition = %s WHERE object_id = %d AND name = %s"
                  .formatted(
                      Catalog.literal("(" + written + ")"), table.id(), Catalog.literal(name)));
    }
    return Handler.NO_COUNT;
  }

  /** Runs DROP INDEX. The caller has already read those words. */
  static long drop(Tokens tokens, Session session) {
    tokens.expect("IF EXISTS");
    String name = tokens.name();
    tokens.expect("ON");
    int table = session.catalog().table(tokens.objectName()).id();
    if (session
        .backend()
        .first(
            "SELECT 1 FROM sys.objects WHERE parent_object_id = %d AND name = %s AND type IN ('PK', 'UQ')"
                .formatted(table, Catalog.literal(name)))
        .isPresent()) {
      throw new SqlError(3723, "An explicit DROP INDEX is not allowed on index '" + name + "'.");
    }
    remove(session.backend(), table, name);
    return Handler.NO_COUNT;
  }

  static void remove(Backend backend, int table, String name) {
    backend
        .first(
            "DELETE FROM sys.indexes WHERE object_id = %d AND name = %s RETURNING index_id"
                .formatted(table, Catalog.literal(name)))
        .ifPresent(
            number ->
                backend.execute(
                    "DELETE FROM sys.index_columns WHERE object_id = %1$d AND index_id = %2$s; DELETE FROM data_compression WHERE object_id = %1$d AND index_id = %2$s; DROP INDEX IF EXISTS index_%1$d_%2$s, key_%1$d_%2$s"
                        .formatted(table, number)));
  }

  static void add(Backend backend, Table table, Index index) {
    String own = " FROM sys.indexes WHERE object_id = " + table.id();
    boolean primary = index.purpose() == Purpose.PRIMARY_KEY;
    boolean hasClustered = backend.first("SELECT 1" + own + " AND index_id = 1").isPresent();
    boolean clustered =
        index.layout() == null ? primary && !hasClustered : index.layout().equals("CLUSTERED");
    if (clustered && hasClustered) {
      throw new SqlError(1902, "Cannot create more than one clustered index on a table.");
    } else if (backend
        .first("SELECT 1" + own + " AND name = " + Catalog.literal(index.name()))
        .isPresent()) {
      throw new SqlError(
          1913, "An index with name '" + index.name() + "' already exists on the table.");
    }
    int number =
        clustered
            ? 1
            : Integer.parseInt(
                backend.first("SELECT greatest(max(index_id), 1) + 1" + own).orElseThrow());
    boolean unique = index.purpose() != Purpose.PLAIN;
    backend.execute(
        "INSERT INTO sys.indexes (object_id, name, index_id, type, is_unique, is_primary_key, is_unique_constraint, has_filter) VALUES (%d, %s, %d, %d, %d, %d, %d, %d)"
            .formatted(
                table.id(),
                Catalog.literal(index.name()),
                number,
                clustered ? 1 : 2,
                bit(unique),
                bit(primary),
                bit(index.purpose() == Purpose.UNIQUE_KEY),
                bit(!index.filter().isEmpty())));
    index.compression().ifPresent(level -> DataCompression.record(backend, table, number, level));
    String addColumn =
        "INSERT INTO sys.index_columns (object_id, index_id, column_id, key_ordinal, is_descending_key, is_included_column) VALUES (%d, %d, %s, %d, %d, %d)";
    List<String> order = new ArrayList<>();
    for (Part part : index.parts()) {
      Column column = table.column(part.column());
      if (column.type().size() == SqlType.MAX) {
        throw new SqlError(
            1919,
            "Column '"
                + column.name()
                + "' is of a type that is invalid for use as a key column in an index.");
      }
      // bpchar ignores trailing spaces.
      order.add(column.stored() + (column.type().family() == Family.TEXT ? " bpchar_ops" : ""));
      backend.execute(
          addColumn.formatted(
              table.id(),
              number,
              column.stored().substring(1),
              order.size(),
              bit(part.descending()),
              0));
      if (primary && !column.is(Trait.NOT_NULL)) {
        column.traits().add(Trait.NOT_NULL);
        backend.execute(
            "ALTER TABLE t" + table.id() + " ALTER " + column.stored() + " SET NOT NULL");
      }
    }
    index
        .included()
        .forEach(
            column ->
                backend.execute(
                    addColumn.formatted(
                        table.id(), number, table.column(column).stored().substring(1), 0, 0, 1)));
    Partitioning.place(backend, table, number, index);
    try {
      // Backend chooses between errors 2601 and 2627 by the prefix of the index's name.
      backend.execute(
          "CREATE %s INDEX %s_%d_%d ON t%d (%s) NULLS NOT DISTINCT%s"
              .formatted(
                  unique ? "UNIQUE" : "",
                  index.purpose() == Purpose.UNIQUE ? "index" : "key",
                  table.id(),
                  number,
                  table.id(),
                  String.join(", ", order),
                  index.filter()));
    } catch (SqlError e) {
      throw e.number() == 2601 || e.number() == 2627
          ? new SqlError(
              1505,
              "The CREATE UNIQUE INDEX statement terminated because a duplicate key was found. "
                  + e.getMessage())
          : e;
    }
  }

  private static int bit(boolean set) {
    return set ? 1 : 0;
  }
}
