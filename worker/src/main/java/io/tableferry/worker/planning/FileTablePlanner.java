package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.api.ColumnSpec;
import io.tableferry.api.FilesSpec;
import io.tableferry.api.Partitioning;
import io.tableferry.api.TableMigrationSpec;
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
import io.tableferry.worker.spi.TargetPlanner;
import io.tableferry.worker.spi.TargetTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** Finds the files, columns and column types of a table that is read from files. */
final class FileTablePlanner {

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
    FileTables source = context.source().fileTables().orElseThrow();
    Function<List<String>, FileList> listing =
        expected ->
            source.list(
                spec,
                expected,
                positions(spec, named, existing),
                note -> findings.note(table.source(), note));
    FileList files;
    try {
      files = listing.apply(Stream.concat(named.stream(), existing.stream()).distinct().toList());
    } catch (MigrationException e) {
      if (!selector.hasWildcard() || named.isEmpty()) {
        throw e;
      }
      // The columns of a wildcard may all belong to other files, so this header need not name one.
      files = listing.apply(existing);
    }
    List<String> names = new ArrayList<>(files.columns().stream().map(Column::name).toList());
    names.addAll(files.unsupported().keySet());
    TableMigrationSpec migration = context.migration().spec();
    ColumnSettings settings =
        new ColumnSettings(
            selector,
            HiddenColumns.ofWildcards(migration.tables(), table.source(), context.source()),
            migration,
            names);
    FileList typed = files.withColumns(typed(files, settings, live.isPresent(), liveColumns));
    SourceRelation relation = new SourceRelation(table.source(), null, Map.of(), typed, false);
    SourceTable shape = context.source().catalog().describe(relation);
    return new SourceSelection(relation, shape, shape, settings);
  }

  /**
   * Names the fields of a text file that has no header. The spec's columns are used if there is no
   * target table, or if one of them is omitted or renamed. Otherwise the target's columns are.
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
          "a source of files cannot run SQL, and is partitioned by file. Remove %s."
              .formatted(String.join(" and ", given.keySet())));
    }
  }

  /**
   * Gives each text field the type of its target column, widened. Whether a value fits the column
   * is checked later, as for any source.
   */
  private List<Column> typed(
      FileList files, ColumnSettings settings, boolean exists, List<Column> live) {
    List<Column> typed = new ArrayList<>();
    List<String> untyped = new ArrayList<>();
    for (Column column : files.columns()) {
      List<String> spellings =
          NameMatcher.spellings(
              settings.targetName(column), live.stream().map(Column::name).toList());
      TargetTypes types = context.target().types();
      Optional<Column> target =
          exists
              ? live.stream().filter(each -> spellings.contains(each.name())).findFirst()
              : settings
                  .targetType(column)
                  .flatMap(type -> types.columnDeclared(column.name(), type, true));
      if (!column.declaration().equals(FileList.TEXT)) {
        FileTables source = context.source().fileTables().orElseThrow();
        typed.add(target.map(each -> source.adapted(files, column, each)).orElse(column));
        continue;
      }
      if (!exists
          && !files.folderColumns().contains(column.name())
          && !settings.omits(column.name())
          && settings.targetType(column).isEmpty()) {
        untyped.add(column.name());
      }
      typed.add(
          target.isEmpty()
              ? column
              : new Column(
                  column.name(), widened(target.get().type()), true, column.declaration()));
    }
    if (!untyped.isEmpty()) {
      // Until the spec names a column, the header may really be a data row, so do not show it.
      String which =
          selector.columns().isEmpty() || selector.hasWildcard()
              ? "its columns"
              : PlanFindings.listed(untyped);
      throw new MigrationException(
          Reason.InvalidSpec,
          "a text file has no column types, and Tableferry does not guess them. Create the target table first, or under columns give %s a targetType."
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

  /** Throws if neither the worker nor the target itself can read the table's files. */
  static void requireLoadable(StepContext context, SourceSelection side, ColumnMapping mapping) {
    FileList files = side.relation().files();
    if (files == null) {
      return;
    }
    FileTables source = context.source().fileTables().orElseThrow();
    if (!source.canRead(files)) {
      TargetPlanner target = context.target().planner();
      Optional<String> problem =
          target
              .inPlaceLoader()
              .map(loader -> loader.problem(files, mapping))
              .orElse(Optional.of("the target is " + context.migration().target().type()));
      if (problem.isPresent()) {
        throw source.unreadable(problem.get());
      }
    }
  }
}
