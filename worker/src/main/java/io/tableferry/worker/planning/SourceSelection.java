package io.tableferry.worker.planning;

import io.tableferry.api.FilesSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.SourceTable;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * One table as the source has it, and as the spec wants it read.
 *
 * @param ownShape the table's columns and indexes, without the spec's expressions
 * @param shape the same, with the spec's expressions applied
 */
public record SourceSelection(
    SourceRelation relation, SourceTable ownShape, SourceTable shape, ColumnSettings settings) {

  public List<Column> columnsToRead() {
    return shape.columns().stream().filter(column -> !settings.omits(column.name())).toList();
  }

  public static SourceSelection of(
      StepContext context, TableSearch.Wanted table, PlanFindings findings) {
    FilesSpec files = table.selector().files();
    if (files != null) {
      return new FileTablePlanner(context, table).plan(files, findings);
    }
    Source source = context.source();
    String query = table.selector().query();
    SourceTable own =
        source.catalog().describe(new SourceRelation(table.source(), query, Map.of()));
    List<String> names =
        Stream.concat(own.columns().stream().map(Column::name), own.unsupported().keySet().stream())
            .toList();
    TableMigrationSpec spec = context.migration().spec();
    ColumnSettings settings =
        new ColumnSettings(
            table.selector(),
            HiddenColumns.ofWildcards(spec.tables(), table.source(), source),
            spec,
            names);
    boolean only = query == null && new Inheritance(context, table, findings).readsOnlyItsOwnRows();
    SourceRelation relation =
        new SourceRelation(table.source(), query, settings.expressions(), null, only);
    return new SourceSelection(
        relation,
        own,
        relation.expressions().isEmpty() ? own : source.catalog().describe(relation),
        settings);
  }
}
