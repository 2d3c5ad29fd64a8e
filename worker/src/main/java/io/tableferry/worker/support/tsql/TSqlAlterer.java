package io.tableferry.worker.support.tsql;

import static io.tableferry.worker.support.tsql.TSqlTypes.COLLATE;
import static io.tableferry.worker.support.tsql.TSqlTypes.typeName;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.TableAlterer;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Checks and writes ALTER TABLE statements in T-SQL. */
public class TSqlAlterer implements TableAlterer {

  protected final Session session;
  protected final TSqlCatalog catalog;
  protected final ColumnUses uses;
  private final Dialect dialect;

  public TSqlAlterer(Session session) {
    this.session = session;
    this.catalog = new TSqlCatalog(session);
    this.uses = new ColumnUses(session);
    this.dialect = session.dialect();
  }

  /** The type name must match too: varchar cannot hold all that a shorter nvarchar can. */
  @Override
  public boolean widens(Column from, Column to) {
    return TableAlterer.isWider(from.type(), to.type())
        && (from.type().family() == ColumnType.Family.INTEGER
            || typeName(from).equals(typeName(to)));
  }

  @Override
  public Alteration arranged(TableName table, Alteration wanted) {
    Alteration arranged = wanted.retyping(TSqlAlterer::keepingCollation);
    if (arranged.allRemoved().isEmpty()) {
      return arranged;
    }
    // A user may have dropped a default, which must then not come back.
    List<String> constraints =
        session.strings("SELECT name FROM sys.objects WHERE parent_object_id = ?", idOf(table));
    return arranged.removing(
        arranged.allRemoved().stream()
            .filter(rule -> constraints.stream().anyMatch(constraintOf(rule)::equalsIgnoreCase))
            .filter(rule -> isDefault(rule) || isBlockedBy(rule, arranged))
            .map(
                rule -> rule.withIf(isDefault(rule) && !arranged.invalidates(rule), Rules.RESTORED))
            .toList());
  }

  /** A column of a check may grow in length, and nothing else. */
  private static boolean isBlockedBy(TablePart check, Alteration alteration) {
    return alteration.invalidates(check)
        || alteration.retyped().stream()
            .filter(change -> Rules.uses(check, change.from().name()))
            .anyMatch(
                change ->
                    new ColumnUses.Use(change.from().name(), "a check", ColumnUses.Allows.GROWTH)
                        .forbids(change));
  }

  private static boolean isDefault(TablePart rule) {
    return rule.kind().equals(Rules.DEFAULTS);
  }

  private static String constraintOf(TablePart rule) {
    return rule.trait(Rules.CONSTRAINT).orElse(rule.name());
  }

  /** The clause of ALTER TABLE that adds a default. */
  public static String addDefault(Dialect dialect, TablePart part) {
    return "ADD CONSTRAINT %s DEFAULT (%s) FOR %s"
        .formatted(dialect.quote(constraintOf(part)), part.text(), dialect.quote(part.name()));
  }

  @Override
  public List<String> problems(TableName table, Alteration alteration) {
    List<String> problems = new ArrayList<>(viewsAtRisk(table, alteration));
    if (alteration.replaces() != null
        || (alteration.dropped().isEmpty() && alteration.retyped().isEmpty())) {
      return problems;
    }
    for (ColumnUses.Use use : usesOf(idOf(table))) {
      if (isRemoved(use, alteration)) {
        continue;
      }
      if (alteration.dropped().stream().anyMatch(use::isOf)) {
        problems.add(
            "The target table cannot lose column %s while %s uses it. Drop that first."
                .formatted(use.column(), use.by()));
      } else if (alteration.retyped().stream().anyMatch(use::forbids)) {
        problems.add(
            "The target table cannot change column %s while %s uses it. Drop that first, or give the column its present type as targetType."
                .formatted(use.column(), use.by()));
      }
    }
    return problems;
  }

  /** Whether the alteration first drops the object that uses a column. */
  protected boolean isRemoved(ColumnUses.Use use, Alteration alteration) {
    return use.by().equals(ColumnUses.A_DEFAULT)
        && alteration.allRemoved().stream()
            .anyMatch(rule -> isDefault(rule) && rule.name().equals(use.column()));
  }

  protected List<ColumnUses.Use> usesOf(int table) {
    return Stream.of(
            uses.indexes(table), uses.filters(table), uses.foreignKeys(table), uses.defaults(table))
        .flatMap(List::stream)
        .toList();
  }

  /** Refuses if views use the table: after a column is dropped or changed, they may be wrong. */
  private List<String> viewsAtRisk(TableName table, Alteration alteration) {
    if (alteration.rebuilt().isEmpty()) {
      return List.of();
    }
    List<String> views =
        session.strings(
            "SELECT v.name FROM sys.objects v JOIN sys.sql_expression_dependencies d ON d.referencing_id = v.object_id WHERE v.type = 'V' AND d.referenced_id = ? ORDER BY v.name",
            idOf(table));
    return views.isEmpty()
        ? List.of()
        : List.of(
            "The target table is in use by view %s, which this could break. Drop the view first, or alter both yourself."
                .formatted(views.stream().distinct().collect(joining(", "))));
  }

  @Override
  public List<String> statements(TableName table, Alteration alteration) {
    List<String> clauses = new ArrayList<>();
    alteration
        .allRemoved()
        .forEach(
            rule -> clauses.add("DROP CONSTRAINT IF EXISTS " + dialect.quote(constraintOf(rule))));
    // Columns are added first, because a table's last column cannot be dropped.
    alteration.added().forEach(column -> clauses.add("ADD " + definition(column)));
    alteration
        .dropped()
        .forEach(column -> clauses.add("DROP COLUMN " + dialect.quote(column.name())));
    alteration.retyped().forEach(change -> clauses.add("ALTER COLUMN " + definition(change.to())));
    alteration.allRemoved().stream()
        .filter(rule -> rule.has(Rules.RESTORED))
        .forEach(rule -> clauses.add(addDefault(dialect, rule)));
    return clauses.stream()
        .map(clause -> "ALTER TABLE " + dialect.quote(table) + " " + clause)
        .toList();
  }

  protected final int idOf(TableName table) {
    return catalog.find(table).orElseThrow(Ledger::lostRace).id();
  }

  private String definition(Column column) {
    return dialect.quote(column.name())
        + " "
        + column.declaration()
        + (column.nullable() ? " NULL" : " NOT NULL");
  }

  /**
   * Keeps the column's present collation when its type changes. Another collation would compare
   * differently, and its code page may lack characters that the column holds.
   */
  private static Alteration.Retyped keepingCollation(Alteration.Retyped change) {
    Column to = change.to();
    String from = change.from().declaration();
    boolean kept =
        from.contains(COLLATE)
            && typeName(change.from()).equals(typeName(to))
            && change.from().type().unit() == to.type().unit()
            && (change.widens() || !to.declaration().contains(COLLATE));
    if (!kept) {
      return change;
    }
    String declaration =
        Splitter.on(COLLATE).splitToList(to.declaration()).get(0)
            + from.substring(from.indexOf(COLLATE));
    return new Alteration.Retyped(
        change.from(),
        new Column(to.name(), to.type(), to.nullable(), declaration),
        change.widens());
  }
}
