package io.tableferry.worker.engine.sqlserver;

import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.PartitionScheme;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePartition;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.spi.LayoutReader;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.PartDdl;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads and creates partition functions and schemes. A function gives every value a partition, so a
 * table takes all rows even after the source has split or merged its ranges.
 */
record SqlServerLayouts(Session session, TSqlCatalog catalog) implements LayoutReader, PartDdl {

  private static final String OF_TABLE =
      """
      SELECT s.name, f.name, c.name FROM sys.indexes i
      JOIN sys.partition_schemes s ON s.data_space_id = i.data_space_id
      JOIN sys.partition_functions f ON f.function_id = s.function_id
      JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id AND k.partition_ordinal = 1
      JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
      WHERE i.object_id = ? AND i.index_id < 2 AND c.is_computed = 0""";

  /** Each index that is not partitioned like its table, and whether it is partitioned at all. */
  private static final String UNALIGNED =
      """
      SELECT i.name, CASE WHEN k.column_id IS NULL THEN 0 ELSE 1 END FROM sys.indexes i
      JOIN sys.indexes t ON t.object_id = i.object_id AND t.index_id < 2
      JOIN sys.index_columns p ON p.object_id = t.object_id AND p.index_id = t.index_id AND p.partition_ordinal = 1
      LEFT JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id AND k.partition_ordinal = 1
      WHERE i.object_id = OBJECT_ID(?) AND i.type = 2
        AND (k.column_id IS NULL OR k.column_id <> p.column_id OR i.data_space_id <> t.data_space_id) ORDER BY i.name""";

  private static final String FUNCTION =
      """
      SELECT f.function_id, f.boundary_value_on_right, f.fanout, y.name, p.max_length, p.precision, p.scale, p.collation_name
      FROM sys.partition_functions f JOIN sys.partition_parameters p ON p.function_id = f.function_id
      JOIN sys.types y ON y.user_type_id = p.system_type_id WHERE f.name = ?""";

  private static final String COLLATION =
      "SELECT CAST(DATABASEPROPERTYEX(DB_NAME(), 'Collation') AS nvarchar(128))";

  /**
   * A partition function.
   *
   * @param boundaries null if they cannot be read exactly
   */
  private record Function(
      String type, String collation, boolean right, @Nullable List<String> boundaries) {}

  @Override
  public Optional<PartitionScheme> scheme(TableName table) {
    record Names(String scheme, String function, String column) {}
    int id = catalog.find(table).map(TSqlCatalog.Found::id).orElse(0);
    Names names =
        session
            .first(
                OF_TABLE,
                row -> new Names(row.getString(1), row.getString(2), row.getString(3)),
                id)
            .orElse(null);
    Function function = names == null ? null : function(names.function()).orElse(null);
    if (names == null || function == null || function.boundaries() == null) {
      return Optional.empty();
    }
    return Optional.of(
        new PartitionScheme(
            names.scheme(),
            names.function(),
            names.column(),
            function.type(),
            function.collation(),
            function.right(),
            function.boundaries(),
            session.strings(UNALIGNED, session.dialect().quote(table))));
  }

  @Override
  public List<Omission> ofSinglePartitions(TableName table) {
    return session.pairs(UNALIGNED, session.dialect().quote(table)).entrySet().stream()
        .filter(index -> index.getValue().equals("1"))
        .map(index -> new Omission("partitioning of indexes that are not aligned", index.getKey()))
        .toList();
  }

  private Optional<Function> function(String name) {
    record Found(int id, boolean right, int fanout, String base, String type, String collate) {}
    return session
        .first(
            FUNCTION,
            row -> {
              String base = row.getString(4);
              String size =
                  switch (base) {
                    case "char", "varchar", "binary", "varbinary" -> "(" + row.getInt(5) + ")";
                    case "nchar", "nvarchar" -> "(" + row.getInt(5) / 2 + ")";
                    case "decimal", "numeric" -> "(" + row.getInt(6) + ", " + row.getInt(7) + ")";
                    case "time", "datetime2", "datetimeoffset" -> "(" + row.getInt(7) + ")";
                    default -> "";
                  };
              String collation = row.getString(8);
              return new Found(
                  row.getInt(1),
                  row.getBoolean(2),
                  row.getInt(3),
                  base,
                  base + size,
                  collation == null ? "" : collation);
            },
            name)
        .map(
            found -> {
              List<String> values = boundaries(found.id(), found.base(), found.type());
              return new Function(
                  found.type(),
                  found.collate(),
                  found.right(),
                  values != null && values.size() == found.fanout() - 1 ? values : null);
            });
  }

  /** The values as literals that mean the same in every language and date format. */
  private @Nullable List<String> boundaries(int function, String base, String type) {
    String style =
        switch (base) {
          case "date", "time", "datetime2", "datetimeoffset" -> ", 121";
          case "datetime", "smalldatetime" -> ", 126";
          case "money", "smallmoney" -> ", 2";
          case "binary", "varbinary" -> ", 1";
          case "bit", "tinyint", "smallint", "int", "bigint", "decimal", "numeric" -> "";
          case "char", "varchar", "nchar", "nvarchar", "uniqueidentifier" -> "";
          default -> null;
        };
    if (style == null) {
      return null;
    }
    // A cast to char would use the database's code page, which may not be the function's.
    String cast = base.endsWith("char") ? "nvarchar(4000)" : type;
    return session.query(
        "SELECT CONVERT(nvarchar(4000), CAST(value AS %s)%s) FROM sys.partition_range_values WHERE function_id = ? ORDER BY boundary_id"
            .formatted(cast, style),
        row -> literal(row.getString(1), base),
        function);
  }

  private static String literal(@Nullable String value, String base) {
    if (value == null) {
      return "NULL";
    }
    String bare = base.endsWith("binary") ? "0x\\p{XDigit}*" : "-?\\d+";
    return base.matches(".*(int|binary)") && value.matches(bare)
        ? value
        : "N" + Dialect.string(value);
  }

  /** Why this target cannot have the scheme, if it cannot. */
  Optional<String> problem(PartitionScheme scheme) {
    return Session.ifAvailable(() -> findProblem(scheme))
        .orElse(Optional.of("the target's partition functions cannot be read"));
  }

  private Optional<String> findProblem(PartitionScheme scheme) {
    Function wanted =
        new Function(scheme.type(), scheme.collation(), scheme.right(), scheme.boundaries());
    Optional<Function> function = function(scheme.function());
    List<String> usesIt =
        session.strings(
            """
            SELECT CASE WHEN f.name = ? THEN 1 ELSE 0 END FROM sys.partition_schemes s
            JOIN sys.partition_functions f ON f.function_id = s.function_id WHERE s.name = ?""",
            scheme.function(),
            scheme.name());
    if (session.number("SELECT CAST(SERVERPROPERTY('Babelfish') AS int)") == 1) {
      return Optional.of("Babelfish cannot bulk load a partitioned table");
    } else if (function.isPresent() && !function.get().equals(wanted)) {
      return Optional.of("the target has a different partition function " + scheme.function());
    } else if (usesIt.contains("0")) {
      return Optional.of("the target has a different partition scheme " + scheme.name());
    } else if (session.exists("SELECT name FROM sys.filegroups WHERE name = ?", scheme.name())) {
      return Optional.of("the target has a filegroup named " + scheme.name());
    } else if (usesIt.isEmpty() && !catalog.may("ALTER ANY DATASPACE")) {
      return Optional.of("the target's user lacks ALTER ANY DATASPACE");
    } else if (function.isEmpty()
        && !scheme.collation().isEmpty()
        && !scheme.collation().equals(session.string(COLLATION))) {
      // A new function gets the database's collation, and the column must have the same.
      return Optional.of("its column does not have the target's default collation");
    }
    return Optional.empty();
  }

  @Override
  public List<Prerequisite> beforeTable(TablePart part, TablePlan plan) {
    PartitionScheme scheme = PartitionScheme.of(part);
    Dialect dialect = session.dialect();
    String filegroup =
        session.string("SELECT name FROM sys.filegroups WHERE is_default = 1 AND type = 'FG'");
    return List.of(
        new Prerequisite(
            plan.target().schema(),
            "SELECT 1 FROM sys.partition_functions WHERE name = N"
                + Dialect.string(scheme.function()),
            "CREATE PARTITION FUNCTION %s (%s) AS RANGE %s FOR VALUES (%s)"
                .formatted(
                    dialect.quote(scheme.function()),
                    scheme.type(),
                    scheme.right() ? "RIGHT" : "LEFT",
                    String.join(", ", scheme.boundaries()))),
        new Prerequisite(
            plan.target().schema(),
            "SELECT 1 FROM sys.partition_schemes WHERE name = N" + Dialect.string(scheme.name()),
            "CREATE PARTITION SCHEME %s AS PARTITION %s ALL TO (%s)"
                .formatted(
                    dialect.quote(scheme.name()),
                    dialect.quote(scheme.function()),
                    dialect.quote(filegroup))));
  }

  @Override
  public String afterColumns(TablePart part) {
    PartitionScheme scheme = PartitionScheme.of(part);
    return " ON %s (%s)"
        .formatted(
            session.dialect().quote(scheme.name()), session.dialect().quote(scheme.column()));
  }

  /**
   * The clause that ends an index's DDL. Without one, the index is aligned, which a unique index
   * can be only if its key has the partitioning column.
   */
  static String placement(String index, boolean unique, List<String> key, CreateSpec creation) {
    return creation.partsOf(TablePartition.KIND).stream()
            .map(PartitionScheme::of)
            .anyMatch(
                scheme ->
                    scheme.unaligned().contains(index)
                        || (unique && !key.contains(scheme.column())))
        ? " ON [default]"
        : "";
  }
}
