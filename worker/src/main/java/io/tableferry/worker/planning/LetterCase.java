package io.tableferry.worker.planning;

import io.tableferry.worker.model.Collations;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.StepContext;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** Finds the text that the target compares with letter case and the source without, or reverse. */
public final class LetterCase {
  private LetterCase() {}

  /**
   * One note for all tables. It covers only created tables: whoever made another table chose its
   * collations. Files compare nothing, so they get no note.
   */
  public static Optional<String> note(StepContext context, Collection<TablePlan> plans) {
    if (context.source().fileTables().isPresent()) {
      return Optional.empty();
    }
    List<String> stops = new ArrayList<>();
    List<String> starts = new ArrayList<>();
    for (TablePlan plan : plans) {
      CreateSpec creation = plan.creation();
      for (ColumnMapping.Pair pair : plan.mapping().columns()) {
        if (creation != null
            && plan.transform() == null
            && isText(pair.source())
            && isText(pair.target())) {
          boolean before = context.source().catalog().ignoresCase(pair.source());
          Column created = Collations.applied(pair.target(), creation);
          if (context.target().types().ignoresCase(created).orElse(before) != before) {
            (before ? stops : starts).add(plan.target() + "." + pair.target().name());
          }
        }
      }
    }
    List<String> sentences = new ArrayList<>();
    if (!stops.isEmpty()) {
      sentences.add(
          "Text stops ignoring case in %s: a search for 'abc' no longer finds 'ABC', and a unique key accepts both."
              .formatted(columns(stops)));
    }
    if (!starts.isEmpty()) {
      sentences.add(
          "Text starts ignoring case in %s: a search for 'abc' also finds 'ABC', and GROUP BY takes them as one."
              .formatted(columns(starts)));
    }
    return sentences.isEmpty()
        ? Optional.empty()
        : Optional.of(
            String.join(" ", sentences)
                + " Check the application's queries. See docs/reference/created-tables.md#letter-case.");
  }

  private static boolean isText(Column column) {
    ColumnType type = column.type();
    return type.plain()
        && (type.kind() == ColumnType.Kind.CHAR || type.kind() == ColumnType.Kind.VARCHAR);
  }

  private static String columns(List<String> names) {
    return Numbers.count(names.size(), "column")
        + " ("
        + PlanFindings.listed(names.stream().sorted().toList())
        + ")";
  }
}
