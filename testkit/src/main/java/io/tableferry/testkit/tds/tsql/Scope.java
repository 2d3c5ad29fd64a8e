package io.tableferry.testkit.tds.tsql;

import static java.util.Objects.requireNonNull;

import io.tableferry.testkit.tds.values.SqlError;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The tables whose columns an expression may name. */
public final class Scope {
  record Source(String alias, String stored, Table table) {
    Expr column(Column column) {
      return Expr.of(
          stored.isEmpty() ? column.stored() : stored + "." + column.stored(), column.type());
    }
  }

  private final @Nullable Scope outer;
  private final int depth;
  private final List<Source> sources = new ArrayList<>();

  private final Map<String, Table> defined = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  public Scope() {
    this(null);
  }

  Scope(@Nullable Scope outer) {
    this.outer = outer;
    this.depth = outer == null ? 0 : outer.depth + 1;
  }

  /**
   * The scope of a check, an index filter or a computed column, where PostgreSQL allows no alias.
   */
  static Scope within(Table table) {
    Scope scope = new Scope();
    scope.sources.add(new Source(table.name(), "", table));
    return scope;
  }

  /** Returns the alias to give the table in PostgreSQL. */
  String add(String alias, Table table) {
    Source source = new Source(alias, "a" + depth + "_" + sources.size(), table);
    sources.add(source);
    return source.stored();
  }

  /** Adds a table that a WITH clause defines. */
  void define(Table table) {
    defined.put(table.name(), table);
  }

  Optional<Table> defined(String name) {
    return Optional.ofNullable(defined.get(name))
        .or(() -> outer == null ? Optional.empty() : outer.defined(name));
  }

  List<Source> sources() {
    return sources;
  }

  Expr column(@Nullable String alias, String name) {
    List<Expr> found = new ArrayList<>();
    for (Source source : sources) {
      if (alias == null || source.alias().equalsIgnoreCase(alias)) {
        source.table().find(name).ifPresent(column -> found.add(source.column(column)));
      }
    }
    if (found.size() > 1) {
      throw new SqlError(209, "Ambiguous column name '" + name + "'.");
    } else if (found.isEmpty() && outer == null) {
      throw new SqlError(207, "Invalid column name '" + name + "'.");
    }
    return found.isEmpty() ? requireNonNull(outer).column(alias, name) : found.get(0);
  }
}
