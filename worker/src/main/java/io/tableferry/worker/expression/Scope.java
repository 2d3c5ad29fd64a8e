package io.tableferry.worker.expression;

import io.tableferry.worker.model.ColumnMapping.Pair;
import io.tableferry.worker.rows.ColumnType;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Resolves the names in one expression, and records what the expression depends on. */
final class Scope {
  /** Where an expression stands. */
  enum Use {
    DEFAULT,
    FORMULA,
    CHECK,
    FILTER,
    KEY,
    DOMAIN
  }

  final SqlLanguage from;
  final SqlLanguage to;
  final Use use;

  /** Whether text is compared by the target's own rules, and not by the source's. */
  boolean comparesAsTarget;

  private final ExpressionTranslator translator;
  private final Set<String> columns = new LinkedHashSet<>();
  private final Set<String> types = new LinkedHashSet<>();
  private final Set<String> replaced = new LinkedHashSet<>();
  private boolean varies;

  Scope(ExpressionTranslator translator, Use use) {
    this.from = translator.from();
    this.to = translator.to();
    this.use = use;
    this.translator = translator;
  }

  boolean toTSql() {
    return to == SqlLanguage.TSQL;
  }

  /** The column that the expression belongs to. */
  Pair owner(String name) {
    return translator.columns().stream()
        .filter(pair -> pair.source().name().equals(name))
        .findFirst()
        .orElseThrow(() -> changed(name));
  }

  /** A column that the expression reads. */
  Pair read(String written) {
    String name = spelling(written);
    columns.add(name);
    return owner(name);
  }

  /** SQL Server keeps a name as it was typed, which may be in another case than the column's. */
  private String spelling(String written) {
    List<String> matches =
        translator.sourceNames().stream().filter(written::equalsIgnoreCase).toList();
    return from == SqlLanguage.TSQL && matches.size() == 1 ? matches.get(0) : written;
  }

  boolean losesCollation(Pair pair) {
    return translator.recollated().contains(pair.source().name());
  }

  List<Pair> columnsRead() {
    return columns.stream().map(this::owner).toList();
  }

  static Refusal changed(String column) {
    return new Refusal("it needs the column " + column + ", which is not copied as it is");
  }

  /** Whether the target's column has the source's type, in the same language. */
  boolean keepsType(Pair pair) {
    if (from != to) {
      return false;
    } else if (toTSql()) {
      return pair.source().declaration().equals(pair.target().declaration());
    }
    String source = Sql.type(pair.source());
    String target = Sql.type(pair.target());
    String element = source.replaceFirst("\\[]$", "");
    return source.equals(target)
        || translator
            .types()
            .apply(element)
            .filter(name -> target.equals(name + source.substring(element.length())))
            .isPresent();
  }

  /** The target's name for an enum or a domain. */
  String userType(String name) {
    types.add(name);
    return translator
        .types()
        .apply(name)
        .orElseThrow(
            () -> new Refusal("it needs the type " + name + ", which is not carried over"));
  }

  /** Whether the source's type is an enum, or a domain over text. Either is copied as text. */
  boolean isEnum(String type) {
    return translator.columns().stream()
        .map(Pair::source)
        .anyMatch(
            column ->
                column.declaration().equals(type)
                    && column.type().plain()
                    && column.type().kind() == ColumnType.Kind.VARCHAR);
  }

  Optional<String> collation(String name) {
    return translator.collations().apply(name);
  }

  /** Notes that the result depends on more than the row. */
  void varies(String cause) {
    if (use == Use.FILTER || use == Use.KEY) {
      throw new Refusal("it depends on " + cause + ", which an index cannot");
    }
    varies = true;
  }

  /** Notes a function of the source that the target does not call. */
  void replaces(String function) {
    replaced.add(function);
  }

  Translation.Carried carried(String sql) {
    return new Translation.Carried(
        sql,
        Collections.unmodifiableSet(columns),
        Collections.unmodifiableSet(types),
        varies,
        Collections.unmodifiableSet(replaced));
  }
}
