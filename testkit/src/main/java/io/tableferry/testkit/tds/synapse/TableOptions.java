package io.tableferry.testkit.tds.synapse;

import io.tableferry.testkit.tds.tsql.Backend;
import io.tableferry.testkit.tds.tsql.Column;
import io.tableferry.testkit.tds.tsql.Session;
import io.tableferry.testkit.tds.tsql.Table;
import io.tableferry.testkit.tds.tsql.Tokens;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.util.ArrayList;
import java.util.List;

/** Reads the WITH clause of CREATE TABLE, and refuses the tables that Synapse refuses. */
final class TableOptions {
  private static final int HEAP = 0;
  private static final int CLUSTERED = 1;
  private static final int COLUMNSTORE = 5;
  private static final String LEVEL_50 =
      "SELECT 1 FROM sys.database_scoped_configurations WHERE name = 'DW_COMPATIBILITY_LEVEL' AND value::int4 >= 50";

  private final Table table;
  private final Tokens tokens;
  private final Backend backend;
  private String distribution = "ROUND_ROBIN";
  private int index = COLUMNSTORE;
  private int partitions = 1;

  private TableOptions(Table table, Tokens tokens, Backend backend) {
    this.table = table;
    this.tokens = tokens;
    this.backend = backend;
  }

  static void apply(Table table, Tokens tokens, Session session) {
    TableOptions options = new TableOptions(table, tokens, session.backend());
    if (tokens.accept("WITH (")) {
      do {
        options.read();
      } while (tokens.accept(","));
      tokens.expect(")");
    }
    options.check();
    options.record();
  }

  private void read() {
    switch (tokens.expect(
        "DISTRIBUTION =",
        "HEAP",
        "CLUSTERED COLUMNSTORE INDEX",
        "CLUSTERED INDEX",
        "PARTITION (")) {
      case "DISTRIBUTION =" -> {
        distribution = tokens.expect("ROUND_ROBIN", "REPLICATE", "HASH");
        if (distribution.equals("HASH")) {
          int hashed = columns("sys.pdw_column_distribution_properties VALUES (%d, %s, %d)").size();
          if (hashed > (backend.first(LEVEL_50).isPresent() ? 8 : 1)) {
            throw Synapse.unsupported("a hash of this many columns");
          }
        }
      }
      case "HEAP" -> index = HEAP;
      case "CLUSTERED INDEX" -> {
        index = CLUSTERED;
        columns(
            "sys.index_columns (object_id, index_id, column_id, key_ordinal, is_descending_key) VALUES (%d, 1, %s, %d, %d)");
      }
      case "PARTITION (" -> {
        table.column(tokens.name());
        tokens.expect("RANGE LEFT FOR VALUES", "RANGE RIGHT FOR VALUES");
        partitions += tokens.listInParentheses(tokens::next).size();
        tokens.expect(")");
      }
      default -> {
        if (tokens.accept("ORDER")
            && columns(
                    "sys.index_columns (object_id, index_id, column_id, key_ordinal, column_store_order_ordinal) VALUES (%d, 1, %s, 0, %d)")
                .stream()
                .anyMatch(column -> column.type().kind().sqlName().endsWith("char"))) {
          throw Synapse.unsupported("a columnstore that is ordered by text");
        }
      }
    }
  }

  /**
   * Reads a list of columns, and runs the insert for each. Its format arguments are the table ID,
   * the column ID, the position in the list, and 1 for DESC or else 0.
   */
  private List<Column> columns(String insert) {
    tokens.expect("(");
    List<Column> listed = new ArrayList<>();
    do {
      Column column = table.column(tokens.name());
      if (column.type().size() == SqlType.MAX) {
        throw new SqlError(
            1919, "Column '" + column.name() + "' is of a type that is invalid for use as a key.");
      }
      String id = column.stored().substring(1);
      int descending = "DESC".equals(tokens.acceptAny("ASC", "DESC")) ? 1 : 0;
      listed.add(column);
      backend.execute("INSERT INTO " + insert.formatted(table.id(), id, listed.size(), descending));
    } while (tokens.accept(","));
    tokens.expect(")");
    return listed;
  }

  private void check() {
    for (Column column : table.columns()) {
      if (column.type().kind().isUnordered() || column.isGenerated()) {
        throw Synapse.unsupported("the type of column " + column.name() + ", or a computed column");
      } else if (index == COLUMNSTORE && column.type().size() == SqlType.MAX) {
        throw new SqlError(
            35343,
            "Column '"
                + column.name()
                + "' has a data type that cannot participate in a columnstore index.");
      }
    }
    if (backend
        .first("SELECT 1 FROM sys.objects WHERE type <> 'D' AND parent_object_id = " + table.id())
        .isPresent()) {
      throw Synapse.unsupported("enforced keys, foreign keys or checks");
    }
  }

  private void record() {
    backend.execute(
        """
        INSERT INTO sys.pdw_table_distribution_properties VALUES (%1$d, '%2$s');
        INSERT INTO sys.indexes (object_id, index_id, type, is_unique, is_primary_key) VALUES (%1$d, %3$d, %4$d, 0, 0);
        INSERT INTO sys.partitions SELECT %1$d, generate_series(1, %5$d)"""
            .formatted(table.id(), distribution, index == HEAP ? 0 : 1, index, partitions));
  }
}
