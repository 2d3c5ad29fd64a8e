package io.tableferry.api;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The rules that relate one field to another. In a cluster, the API server enforces them from the
 * CEL on each class. This class enforces the same rules for the command line.
 */
public final class SpecRules {
  static final String TARGET_NAME_NEEDS_ONE_TABLE =
      "targetName needs an entry that names one table, not a wildcard";
  static final String QUERY_NEEDS_ONE_NAME = "query needs a plain name, not a wildcard";
  static final String TRANSFORM_NEEDS_ONE_NAME = "transform needs a plain name, not a wildcard";
  static final String ONE_SCHEMA_NEEDED =
      "query, files and transform need a plain schema, not a wildcard";
  static final String OMIT_STANDS_ALONE = "a column that is omitted can have no other settings";
  static final String DRY_RUN_OR_SAMPLE = "choose dryRun or sampleRows, not both";
  static final String SCHEDULE_OR_SYNC = "choose schedule or sync, not both";
  static final String INTERVAL_NEEDS_BATCH = "interval needs mode: Batch";
  static final String RELOAD_NEEDS_SYNC =
      "a table's reload needs sync; without it, a new runId copies tables again";
  static final String SCHEMA_CHANGE_NEEDS_REPEATS =
      "target.onSchemaChange needs schedule, sync or an incremental table";
  static final String SYNC_NEEDS_MIRRORING_MODE = "sync needs target.mode Create or Replace";
  static final String SYNC_REJECTS_NO_ROWS = "sync leaves no row behind; remove maxRejectedRows";
  static final String SYNC_NEEDS_WHOLE_TABLES =
      "sync follows whole tables; remove where, query, files, transform, incremental and inRangeOnly from tables";
  static final String EXCLUDE_NEEDS_WILDCARD = "exclude needs a name with a * in it";
  static final String BOUNDS_NEED_COLUMN =
      "lowerBound and upperBound need the column that they bound";
  static final String IN_RANGE_ONLY_NEEDS_BOUNDS =
      "inRangeOnly needs both lowerBound and upperBound";
  static final String CONNECTION_NAMES_DIFFER = "each connection needs a name of its own";
  static final String DURATION =
      "^[1-9][0-9]{0,4}(h([0-9]{1,2}m)?([0-9]{1,2}s)?|m([0-9]{1,2}s)?|s)$";
  static final String OBJECT_NAME = "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$";
  static final String CONNECTION_NAME = "^[A-Za-z0-9]([-_A-Za-z0-9]*[A-Za-z0-9])?$";

  private SpecRules() {}

  /** Says what a field with this pattern must be, in words for the patterns that are typed most. */
  public static String demandOf(String pattern) {
    return switch (pattern) {
      case DURATION -> "must be a duration such as 30s, 5m or 1h30m";
      case ByteSizes.PATTERN -> "must be a size such as 500Mi or 10Gi";
      case OBJECT_NAME ->
          "may have only a to z, digits, - and ., and must start and end with a letter or digit";
      case CONNECTION_NAME ->
          "may have only A to Z, a to z, digits, - and _, and must start and end with a letter or digit";
      default -> "must match the regular expression " + pattern;
    };
  }

  /** The messages of the rules that this part of a spec breaks. Nested parts are not checked. */
  public static List<String> brokenBy(Object part) {
    Map<String, Boolean> holds = new LinkedHashMap<>();
    if (part instanceof TableMigrationSpec spec) {
      holds.put(DRY_RUN_OR_SAMPLE, !spec.dryRun() || spec.sampleRows() == null);
      boolean syncs = spec.sync() != null;
      WriteMode mode = spec.target().mode();
      List<TableSelector> tables = spec.tables();
      holds.put(SCHEDULE_OR_SYNC, !syncs || spec.schedule() == null);
      holds.put(
          RELOAD_NEEDS_SYNC, syncs || tables.stream().allMatch(table -> table.reload() == null));
      holds.put(
          SCHEMA_CHANGE_NEEDS_REPEATS,
          spec.target().onSchemaChange() == null || syncs || spec.repeats());
      holds.put(
          SYNC_NEEDS_MIRRORING_MODE,
          !syncs || mode == WriteMode.Create || mode == WriteMode.Replace);
      holds.put(SYNC_REJECTS_NO_ROWS, !syncs || spec.maxRejectedRows() == 0);
      holds.put(SYNC_NEEDS_WHOLE_TABLES, !syncs || tables.stream().allMatch(SpecRules::isWhole));
    } else if (part instanceof SyncSpec sync) {
      holds.put(
          INTERVAL_NEEDS_BATCH, sync.interval() == null || sync.mode() == SyncSpec.Mode.Batch);
    } else if (part instanceof ColumnSpec column) {
      holds.put(
          OMIT_STANDS_ALONE,
          !column.omit()
              || column.equals(new ColumnSpec(column.name(), null, true, null, null, List.of())));
    } else if (part instanceof TableSelector table) {
      boolean plainName = !table.name().contains("*");
      holds.put(
          ONE_SCHEMA_NEEDED,
          (table.query() == null && table.files() == null && table.transform() == null)
              || !table.hasSchemaWildcard());
      holds.put(QUERY_NEEDS_ONE_NAME, table.query() == null || plainName);
      holds.put(TRANSFORM_NEEDS_ONE_NAME, table.transform() == null || plainName);
      holds.put(TARGET_NAME_NEEDS_ONE_TABLE, table.targetName() == null || plainName);
      holds.put(EXCLUDE_NEEDS_WILDCARD, table.exclude().isEmpty() || table.hasWildcard());
    } else if (part instanceof Partitioning cut) {
      boolean lower = cut.lowerBound() != null;
      boolean upper = cut.upperBound() != null;
      holds.put(BOUNDS_NEED_COLUMN, cut.column() != null || (!lower && !upper));
      holds.put(IN_RANGE_ONLY_NEEDS_BOUNDS, !cut.inRangeOnly() || (lower && upper));
    } else if (part instanceof ConnectionSpec connection) {
      ConnectionRules.all()
          .forEach(rule -> holds.put(rule.message(), rule.holds().test(connection)));
    } else if (part instanceof IntegrationRuntimeSpec runtime) {
      long names = runtime.connections().stream().map(ConnectionSpec::name).distinct().count();
      holds.put(CONNECTION_NAMES_DIFFER, names == runtime.connections().size());
    }
    return holds.entrySet().stream()
        .filter(rule -> !rule.getValue())
        .map(Map.Entry::getKey)
        .toList();
  }

  private static boolean isWhole(TableSelector table) {
    return table.where() == null
        && table.query() == null
        && table.files() == null
        && table.transform() == null
        && table.incremental() == null
        && (table.partitioning() == null || !table.partitioning().inRangeOnly());
  }
}
