package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.tableferry.api.ColumnSpec;
import io.tableferry.api.FilesSpec;
import io.tableferry.api.Partitioning;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.FileList;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.FileTables;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.SourceTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Works out the relation of a table that is read from files. */
final class FileTablePlanner {
  private static final int NAMES_SHOWN = 5;

  private final StepContext context;
  private final TableSearch.Wanted table;
  private final TableSelector selector;

  FileTablePlanner(StepContext context, TableSearch.Wanted table) {
    this.context = context;
    this.table = table;
    this.selector = table.selector();
  }

  SourceSelection plan(FilesSpec spec, PlanFindings findings) {
    refuseSql();
    Optional<LiveTable> live = context.target().catalog().describe(table.target());
    List<Column> liveColumns = live.map(LiveTable::columns).orElse(List.of());
    List<String> named = selector.columns().stream().map(ColumnSpec::name).toList();
    List<String> existing = liveColumns.stream().map(Column::name).toList();
    FileList files =
        context
            .source()
            .fileTables()
            .orElseThrow()
            .list(
                spec,
                Stream.concat(named.stream(), existing.stream()).distinct().toList(),
                positions(spec, named, existing),
                note -> findings.note(table.source(), note));
    ColumnSettings settings =
        new ColumnSettings(
            selector,
            List.of(),
            context.migration().spec().typeRules(),
            Stream.concat(
                    files.columns().stream().map(Column::name),
                    files.unsupported().keySet().stream())
                .toList());
    SourceRelation relation =
        new SourceRelation(
            table.source(),
            null,
            Map.of(),
            files.withColumns(typed(files, settings, live.isPresent(), liveColumns)),
            false);
    SourceTable shape = context.source().catalog().describe(relation);
    return new SourceSelection(relation, shape, shape, settings);
  }

  /**
   * Without a header, the fields are the spec's columns if those cover the live table, or else the
   * table's.
   */
  private List<String> positions(FilesSpec spec, List<String> named, List<String> existing) {
    if (!Boolean.FALSE.equals(spec.header())) {
      return List.of();
    }
    boolean ownNames =
        selector.columns().stream()
            .anyMatch(column -> column.omit() || column.targetName() != null);
    List<String> positions = existing.isEmpty() || ownNames ? named : existing;
    if (positions.isEmpty()) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "text without a header needs a target table, or all its fields under columns, in order, each with a targetType.");
    }
    return positions;
  }

  private void refuseSql() {
    Partitioning cut = requireNonNullElse(selector.partitioning(), Partitioning.AUTOMATIC);
    Map<String, Boolean> given =
        new TreeMap<>(
            Map.of(
                "where",
                selector.where() != null,
                "query",
                selector.query() != null,
                "expression",
                selector.columns().stream().anyMatch(column -> column.expression() != null),
                "partitioning.column",
                cut.column() != null));
    given.values().removeIf(isGiven -> !isGiven);
    if (!given.isEmpty()) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "files run no SQL, and are partitioned by file. Remove %s."
              .formatted(String.join(" and ", given.keySet())));
    }
  }

  /**
   * Text is parsed as what its target column holds. Whether a value fits there is judged later, as
   * for any source.
   */
  private List<Column> typed(
      FileList files, ColumnSettings settings, boolean exists, List<Column> live) {
    List<Column> typed = new ArrayList<>();
    List<String> untyped = new ArrayList<>();
    for (Column column : files.columns()) {
      if (!column.declaration().equals(FileList.TEXT)) {
        typed.add(column);
        continue;
      }
      List<String> spellings =
          NameMatcher.spellings(
              settings.targetName(column), live.stream().map(Column::name).toList());
      Optional<Column> target =
          exists
              ? live.stream().filter(each -> spellings.contains(each.name())).findFirst()
              : settings
                  .targetType(column)
                  .flatMap(
                      type -> context.target().types().columnDeclared(column.name(), type, true));
      if (!exists
          && !files.folderColumns().contains(column.name())
          && !settings.omits(column.name())
          && settings.targetType(column).isEmpty()) {
        untyped.add(column.name());
      }
      typed.add(
          target
              .map(
                  found ->
                      new Column(column.name(), widened(found.type()), true, column.declaration()))
              .orElse(column));
    }
    if (!untyped.isEmpty()) {
      // Until something is known to be in it, the first line may be a row.
      String which =
          selector.columns().isEmpty()
              ? "its columns"
              : untyped.stream()
                  .limit(NAMES_SHOWN)
                  .collect(
                      joining(", ", "", untyped.size() > NAMES_SHOWN ? " and the others" : ""));
      throw new MigrationException(
          Reason.InvalidSpec,
          "text has no types, and none is guessed. Create the target table first, or under columns give %s a targetType."
              .formatted(which));
    }
    return typed;
  }

  private static ColumnType widened(ColumnType type) {
    return switch (type.family()) {
      case INTEGER -> ColumnType.of(ColumnType.Kind.BIGINT);
      case TIME, TIMESTAMP, TIMESTAMP_TZ -> ColumnType.temporal(type.kind(), 9);
      case TEXT -> type.resized(ColumnType.UNBOUNDED, 0);
      default -> ColumnType.of(type.kind());
    };
  }

  /** Files that no worker can read have no other way into a target than a load in place. */
  static void requireLoadable(StepContext context, SourceSelection side, ColumnMapping mapping) {
    FileList files = side.relation().files();
    if (files == null) {
      return;
    }
    FileTables source = context.source().fileTables().orElseThrow();
    if (!source.canRead(files)) {
      Optional<String> problem =
          context
              .target()
              .planner()
              .inPlaceLoader()
              .map(loader -> loader.problem(files, mapping))
              .orElse(Optional.of("the target is " + context.migration().target().type()));
      if (problem.isPresent()) {
        throw source.unreadable(problem.get());
      }
    }
  }
}
