package io.tableferry.worker.engine.synapse;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.tableferry.api.WriteMode;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import io.tableferry.worker.support.tsql.TSqlCatalog.Attribute;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * An existing target table: checks whether it can be loaded, and reads the layout that a work table
 * needs for SWITCH.
 */
final class SynapseLiveTable {
  private static final String ROWSTORE_INDEX = "1";
  private static final String COLUMNSTORE_INDEX = "5";

  private final Session session;
  private final Dialect dialect;
  private final TSqlCatalog catalog;
  private final TSqlCatalog.Found table;
  private final List<Attribute> attributes;

  /** The distribution policy. It is empty for a view or an external table. */
  private final String policy;

  SynapseLiveTable(Session session, TSqlCatalog catalog, TSqlCatalog.Found table) {
    this.session = session;
    this.dialect = session.dialect();
    this.catalog = catalog;
    this.table = table;
    this.attributes = catalog.attributes(table.id());
    this.policy =
        String.join(
            "",
            strings(
                "SELECT distribution_policy_desc FROM sys.pdw_table_distribution_properties WHERE object_id = ?"));
  }

  /** An incremental table must allow both: SWITCH for a full copy, and Upsert for an increment. */
  LiveTable describe(WriteMode mode, boolean incremental) {
    if (mode == WriteMode.Append || mode == WriteMode.Upsert) {
      return describe(keys -> problemsWithInserting(mode));
    }
    return describe(
        keys -> {
          List<String> problems = problemsWithSwitching(keys);
          if (incremental) {
            problems.addAll(problemsWithInserting(WriteMode.Upsert));
          }
          return problems;
        });
  }

  /** Skips two checks: a sync uses no SWITCH, and {@link SynapseApplier} checks for dirty reads. */
  LiveTable describeForSync() {
    return describe(keys -> List.of());
  }

  /** {@code furtherProblems} gets the names of the table's keys, and returns more messages. */
  private LiveTable describe(UnaryOperator<List<String>> furtherProblems) {
    return new LiveTable(
        attributes.stream().flatMap(attribute -> attribute.column().stream()).toList(),
        Map.of(),
        Set.of(),
        attributes.stream()
            .filter(Attribute::required)
            .map(Attribute::name)
            .collect(Collectors.toCollection(LinkedHashSet::new)),
        problems(furtherProblems),
        new LiveTable.Rules(
            List.of(), distributionColumns(), Map.of(), Set.of(), List.of(), List.of(), 0));
  }

  private Set<String> distributionColumns() {
    if (!policy.equals("HASH")) {
      return Set.of();
    }
    return Set.copyOf(
        strings(
            """
  SELECT c.name FROM sys.pdw_column_distribution_properties k
  JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
  WHERE k.object_id = ? AND k.distribution_ordinal > 0"""));
  }

  private List<String> problems(UnaryOperator<List<String>> further) {
    if (!table.type().equals("U") || policy.isEmpty()) {
      return List.of(
          "the target table is a view, an external table or some other object. Choose another name with targetName.");
    }
    List<String> problems = new ArrayList<>();
    for (Attribute attribute : attributes) {

      attribute
          .unwritable()
          .ifPresent(why -> problems.add(why + " Choose another name with targetName."));
      if (attribute.identity()) {
        problems.add(
            "the target table has the column %s, which is an IDENTITY, and would generate the copied values again. Make it a plain column."
                .formatted(attribute.name()));
      } else if (attribute.masked()) {
        problems.add(
            "the target table has the column %s, which is masked. Drop the mask for the migration."
                .formatted(attribute.name()));
      }
    }
    List<String> keys =
        strings("SELECT name FROM sys.objects WHERE parent_object_id = ? AND type IN ('PK', 'UQ')");
    for (String key : keys) {
      problems.add(
          "the target table has the key %s, which the pool trusts but does not check, so a duplicate would make queries wrong. Drop it for the migration."
              .formatted(key));
    }
    if (catalog.hasRowSecurity(table.id())) {
      problems.add(
          "the target table has row security, which hides rows even from its owner. Turn its policy off for the migration.");
    }
    problems.addAll(further.apply(keys));
    return problems;
  }

  private List<String> problemsWithInserting(WriteMode mode) {
    return dirtyReadFix(session, catalog).stream()
        .map(
            fix ->
                "the target table would show readers half of an %s, since the pool reads uncommitted rows. In master, run: %s."
                    .formatted(mode, fix))
        .toList();
  }

  /** The statement that turns on read committed snapshot, or empty if it is already on. */
  static Optional<String> dirtyReadFix(Session session, TSqlCatalog catalog) {
    return session.number(
                "SELECT COUNT(*) FROM sys.databases WHERE name = DB_NAME() AND is_read_committed_snapshot_on = 1")
            > 0
        ? Optional.empty()
        : Optional.of(
            "ALTER DATABASE %s SET READ_COMMITTED_SNAPSHOT ON"
                .formatted(session.dialect().quote(catalog.database())));
  }

  private List<String> problemsWithSwitching(List<String> keys) {
    List<String> problems = new ArrayList<>();
    if (session.number(
            "SELECT COUNT(*) FROM sys.partitions WHERE object_id = ? AND partition_number > 1",
            table.id())
        > 0) {
      problems.add(
          "the target table is partitioned, so no single statement can replace its rows. Choose another name with targetName, and switch partitions from there.");
    }
    for (String index :
        strings("SELECT name FROM sys.indexes WHERE object_id = ? AND index_id > 1")) {
      if (!keys.contains(index)) {
        problems.add(
            "the target table has the nonclustered index %s. Drop it for the migration."
                .formatted(index));
      }
    }
    for (String view : materializedViews()) {
      problems.add(
          "the target table feeds the materialized view %s, which forbids switching rows in. Drop the view for the migration."
              .formatted(view));
    }
    if (defaults().containsValue("")) {
      problems.add(
          "the target table has defaults that this user may not see. Grant it VIEW DEFINITION.");
    }
    return problems;
  }

  /** Reading dependencies needs an extra grant, so they are read only if some view has an index. */
  private List<String> materializedViews() {
    String views =
        " FROM sys.objects v JOIN sys.indexes i ON i.object_id = v.object_id AND v.type = 'V'";
    return session.number("SELECT COUNT(*)" + views) == 0
        ? List.of()
        : strings(
            "SELECT DISTINCT v.name"
                + views
                + " JOIN sys.sql_expression_dependencies d ON d.referencing_id = v.object_id WHERE d.referenced_id = ?");
  }

  /**
   * The layout of a table that has no problems. Defaults fill the columns that the source lacks.
   */
  TableShape shape() {
    return new TableShape(
        attributes.stream().map(attribute -> attribute.column().orElseThrow()).toList(),
        defaults(),
        distribution(),
        index());
  }

  private Map<String, String> defaults() {
    if (attributes.stream().noneMatch(Attribute::hasDefault)) {
      return Map.of();
    }
    return session
        .query(
            """
            SELECT c.name, d.definition FROM sys.default_constraints d
            JOIN sys.columns c ON c.object_id = d.parent_object_id AND c.column_id = d.parent_column_id
            WHERE d.parent_object_id = ?""",
            row -> Map.entry(row.getString(1), requireNonNullElse(row.getString(2), "")),
            table.id())
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  private String distribution() {
    return policy.equals("HASH")
        ? "HASH " + columnList("pdw_column_distribution_properties", "distribution_ordinal", "0")
        : policy;
  }

  private String index() {
    List<String> types =
        strings("SELECT type FROM sys.indexes WHERE object_id = ? AND index_id = 1");
    if (types.contains(ROWSTORE_INDEX)) {
      return "CLUSTERED INDEX " + columnList("index_columns", "key_ordinal", "k.is_descending_key");
    } else if (types.contains(COLUMNSTORE_INDEX)) {
      String order = columnList("index_columns", "column_store_order_ordinal", "0");
      return TableShape.COLUMNSTORE + (order.equals("()") ? "" : " ORDER " + order);
    }
    return TableShape.HEAP;
  }

  /** Lists the columns that have an ordinal in a catalog view, in order and in parentheses. */
  private String columnList(String view, String ordinal, String descending) {
    return session
        .query(
            ("SELECT c.name, %3$s FROM sys.%1$s k JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id"
                    + " WHERE k.object_id = ? AND k.%2$s > 0 ORDER BY k.%2$s")
                .formatted(view, ordinal, descending),
            row -> dialect.quote(row.getString(1)) + (row.getBoolean(2) ? " DESC" : ""),
            table.id())
        .stream()
        .collect(joining(", ", "(", ")"));
  }

  private List<String> strings(String queryByTable) {
    return session.strings(queryByTable, table.id());
  }
}
