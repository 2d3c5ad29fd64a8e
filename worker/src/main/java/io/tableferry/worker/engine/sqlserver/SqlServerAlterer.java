package io.tableferry.worker.engine.sqlserver;

import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.SpecialIndex;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.ColumnUses;
import io.tableferry.worker.support.tsql.TSqlAlterer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Alters a table's columns although a filtered index that Tableferry created uses them. The index
 * is dropped first. If its columns only get wider, it is built again.
 */
final class SqlServerAlterer extends TSqlAlterer {
  SqlServerAlterer(Session session) {
    super(session);
  }

  @Override
  public Alteration arranged(TableName table, Alteration wanted) {
    Alteration arranged = super.arranged(table, withoutIndexes(wanted));
    if (indexes(wanted).isEmpty()) {
      return arranged;
    }
    int id = idOf(table);
    List<ColumnUses.Use> inTheWay =
        usesOf(id).stream()
            .filter(
                use ->
                    arranged.dropped().stream().anyMatch(use::isOf)
                        || arranged.retyped().stream().anyMatch(use::forbids))
            .toList();
    List<String> unique =
        session.strings("SELECT name FROM sys.indexes WHERE object_id = ? AND is_unique = 1", id);
    List<TablePart> removed = new ArrayList<>(arranged.allRemoved());
    for (TablePart part : indexes(wanted)) {
      if (inTheWay.stream().anyMatch(use -> use.isByIndex(part.name()))) {
        // An index that the table has outgrown must not become unique again.
        SpecialIndex index = SpecialIndex.of(part);
        SpecialIndex now = unique.contains(index.name()) ? index : index.withoutUniqueness();
        removed.add(canReturn(part, arranged) ? now.asPart().with(Rules.RESTORED, "") : part);
      }
    }
    return arranged.removing(removed);
  }

  private static boolean canReturn(TablePart index, Alteration alteration) {
    return !alteration.invalidates(index)
        && alteration.retyped().stream()
            .filter(change -> Rules.uses(index, change.from().name()))
            .noneMatch(change -> change.to().declaration().contains("(max)"));
  }

  @Override
  protected boolean isRemoved(ColumnUses.Use use, Alteration alteration) {
    return super.isRemoved(use, alteration)
        || indexes(alteration).stream().anyMatch(index -> use.isByIndex(index.name()));
  }

  @Override
  public List<String> statements(TableName table, Alteration alteration) {
    Dialect dialect = session.dialect();
    List<String> statements = new ArrayList<>();
    for (TablePart index : indexes(alteration)) {
      statements.add(
          "DROP INDEX IF EXISTS " + dialect.quote(index.name()) + " ON " + dialect.quote(table));
    }
    statements.addAll(super.statements(table, withoutIndexes(alteration)));
    for (TablePart index : indexes(alteration)) {
      if (index.has(Rules.RESTORED)) {
        statements.add(new SqlServerIndexes(dialect).create(table, SpecialIndex.of(index)));
      }
    }
    return statements;
  }

  @Override
  public Optional<String> textOf(TableName table, TablePart part) {
    String query =
        part.kind().equals(Rules.CHECKS)
            ? "SELECT COALESCE(definition, '') FROM sys.check_constraints WHERE parent_object_id = ? AND name = ?"
            : "SELECT COALESCE(definition, '') FROM sys.computed_columns WHERE object_id = ? AND name = ?";
    return session.strings(query, idOf(table), part.name()).stream().findFirst();
  }

  /** SQL Server cannot alter a computed column, so a new last column takes its place. */
  @Override
  public List<String> makeOrdinary(TableName table, Column column) {
    return Stream.of(
            new Alteration(List.of(), List.of(column), List.of()),
            new Alteration(List.of(column), List.of(), List.of()))
        .flatMap(step -> statements(table, step).stream())
        .toList();
  }

  private static List<TablePart> indexes(Alteration alteration) {
    return alteration.allRemoved().stream().filter(SpecialIndex::isOne).toList();
  }

  private static Alteration withoutIndexes(Alteration alteration) {
    return alteration.removing(
        alteration.allRemoved().stream().filter(part -> !SpecialIndex.isOne(part)).toList());
  }
}
