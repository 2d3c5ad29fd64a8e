package io.tableferry.worker.planning;

import com.google.common.collect.Iterables;
import io.tableferry.api.Loss;
import io.tableferry.worker.expression.ExpressionTranslator;
import io.tableferry.worker.expression.Translation;
import io.tableferry.worker.model.Collations;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.SpecialIndex;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.TableCreator;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Plans one filtered, expression or other special index of a new table. */
final class SpecialIndexPlanner {
  private static final Set<String> KINDS =
      Set.of(SpecialIndex.PLAIN, SpecialIndex.UNIQUE, SpecialIndex.OPTIONS);

  private final PartPlanning planning;
  private final TableCreator creator;
  private final TableDefinitionBuilder draft;
  private final TablePart part;
  private final SpecialIndex index;
  private final boolean sameEngine;

  /** The source's names of the columns that the keys and the filter read. */
  private final Set<String> read = new TreeSet<>();

  /** The keys that are plain columns. */
  private final List<ColumnMapping.Pair> keyColumns = new ArrayList<>();

  /** Says why the index is left behind. */
  private static final class Unfit extends RuntimeException {
    private final String why;

    Unfit(String why) {
      super(why, null, false, false);
      this.why = why;
    }
  }

  private SpecialIndexPlanner(PartPlanning planning, TableDefinitionBuilder draft, TablePart part) {
    this.planning = planning;
    this.creator = planning.context().target().creator();
    this.draft = draft;
    this.part = part;
    this.index = SpecialIndex.of(part);
    this.sameEngine = planning.from() == planning.to();
  }

  static void plan(PartPlanning planning) {
    for (TableDefinitionBuilder draft : planning.drafts()) {
      for (TablePart part : draft.definition.parts()) {
        if (KINDS.contains(part.kind())) {
          try {
            new SpecialIndexPlanner(planning, draft, part).plan();
          } catch (Unfit unfit) {
            draft.omit(part, unfit.why);
          }
        }
      }
    }
  }

  private void plan() {
    if (part.has(SpecialIndex.UNFIT)) {
      throw new Unfit(part.trait(SpecialIndex.UNFIT).orElseThrow());
    } else if (!sameEngine && part.kind().equals(SpecialIndex.OPTIONS)) {
      return;
    } else if (!sameEngine && index.method() != null) {
      throw new Unfit("the target has no " + index.method() + " indexes");
    } else if (planning.fit(part).isEmpty()) {
      throw new Unfit("the target has no indexes on expressions");
    }
    List<SpecialIndex.Key> keys = index.keys().stream().map(this::key).toList();
    String filter = index.filter() == null ? null : filter(index.filter());
    if (part.kind().equals(SpecialIndex.OPTIONS)) {
      addOptions(keys);
      return;
    }
    List<String> included = included();
    SpecialIndex planned =
        new SpecialIndex(
            planning.names().give(draft, KeyBuilder.Named.PlainIndex, index.name()),
            index.unique(),
            index.method(),
            keys,
            included,
            filter,
            index.unique() && index.nullsDistinct(),
            read.stream().map(column -> draft.pair(column).target().name()).toList(),
            sameEngine ? draft.definition.compression().indexes().get(index.name()) : null);
    if (index.unique()) {
      keyColumns.forEach(this::keepValuesDistinct);
    }
    TablePart inTarget = planned.asPart();
    for (String column : Iterables.concat(planned.columns(), included)) {
      inTarget = Rules.using(inTarget, column);
    }
    draft.carry(part, inTarget);
  }

  /** The ordinary index is planned already, and stays a key that foreign keys can refer to. */
  private void addOptions(List<SpecialIndex.Key> keys) {
    List<String> names = planning.names().givenFor(draft, index.name());
    for (Index ordinary : draft.indexes) {
      if (names.contains(ordinary.name())) {
        SpecialIndex whole =
            new SpecialIndex(
                ordinary.name(),
                ordinary.unique(),
                null,
                keys,
                ordinary.included(),
                null,
                ordinary.nullsDistinct(),
                ordinary.columns(),
                null);
        draft.carry(part, whole.asPart(SpecialIndex.OPTIONS));
      }
    }
  }

  private SpecialIndex.Key key(SpecialIndex.Key key) {
    String collation = key.collation();
    if (!sameEngine && (key.operatorClass() != null || collation != null)) {
      throw new Unfit("the target lacks its operator class or collation");
    } else if (collation != null) {
      String wanted = collation;
      collation =
          planning
              .collation(wanted, part.trait(wanted).orElse(""))
              .orElseThrow(() -> new Unfit("the target lacks the collation " + wanted));
    }
    Column column = key.expression() ? null : column(key);
    return new SpecialIndex.Key(
        column == null ? sql(planning.translator(draft).key(key.text())) : column.name(),
        key.expression(),
        column == null || column.nullable(),
        collation,
        key.operatorClass(),
        key.descending(),
        sameEngine && key.nullsReversed());
  }

  private Column column(SpecialIndex.Key key) {
    String name = key.text();
    if (!draft.copies(name)) {
      throw new Unfit("column " + name + " is not copied");
    }
    ColumnMapping.Pair pair = draft.pair(name);
    boolean sameType = pair.source().type().equals(pair.target().type());
    boolean needsType =
        index.method() != null || key.operatorClass() != null || key.collation() != null;
    // Rounding and cutting change nothing in a column of the same type.
    boolean sameValues =
        draft.keeps(name)
            && (draft.mayRetype(name) || (sameType && !pair.allowed().contains(Loss.ToNull)));
    if (needsType && !sameType) {
      throw new Unfit("column " + name + " has another type");
    } else if (index.unique() && !sameValues) {
      throw new Unfit("column " + name + " has an expression, a targetType or an allowed loss");
    }
    read.add(name);
    keyColumns.add(pair);
    return pair.target();
  }

  private String filter(String text) {
    ExpressionTranslator translator = planning.translator(draft);
    return sql(index.unique() ? translator.filter(text) : translator.plainFilter(text));
  }

  private String sql(Translation translation) {
    if (translation instanceof Translation.Refused refused) {
      throw new Unfit(refused.reason());
    }
    Translation.Carried carried = (Translation.Carried) translation;
    read.addAll(carried.columns());
    return carried.sql();
  }

  /** Applies the target's limits on an index's columns, and returns those that it may include. */
  private List<String> included() {
    List<String> wanted =
        index.included().stream()
            .filter(draft::copies)
            .map(column -> draft.pair(column).target().name())
            .toList();
    List<Column> columns = keyColumns.stream().map(ColumnMapping.Pair::target).toList();
    Index onColumns =
        new Index(
            index.name(),
            index.unique() ? Index.Kind.UniqueIndex : Index.Kind.Plain,
            columns.stream().map(column -> new Index.Part(column.name(), false)).toList(),
            wanted,
            false,
            false);
    boolean proven =
        sameEngine
            && keyColumns.stream()
                .allMatch(pair -> pair.source().type().equals(pair.target().type()));
    List<String> included =
        creator
            .keys()
            .orElseThrow()
            .fit(onColumns, columns, proven)
            .orElseThrow(() -> new Unfit("its columns are too large for the target's indexes"))
            .included();
    if (included.size() < wanted.size()) {
      draft.omit("included columns of indexes", index.name());
    }
    return included;
  }

  /**
   * Gives a column the collation of a key. That is planned as a part and not as another type, so
   * that a copy which was begun without this index can resume.
   */
  private void keepValuesDistinct(ColumnMapping.Pair pair) {
    Column exact = creator.keyColumn(pair, /* mayNarrow= */ false);
    if (!exact.equals(pair.target()) && !CollationPlanner.declared(draft, exact.name())) {
      draft.parts.add(0, new TablePart(Collations.KIND, exact.name(), exact.declaration()));
    }
  }
}
