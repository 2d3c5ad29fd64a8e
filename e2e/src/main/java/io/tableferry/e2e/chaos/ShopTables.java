package io.tableferry.e2e.chaos;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import io.tableferry.testkit.Database;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The tables that are migrated, and what a target must hold before and after. They can be small,
 * because the proxy holds a connection until its fault is injected.
 */
record ShopTables(Database target, Mode mode) {
  enum Mode {
    Create,
    Replace,
    Append,
    Upsert
  }

  static final List<String> TABLES = List.of("shop.orders", "shop.customers");
  static final String SELECTORS =
      "[{schema: shop, name: orders, partitioning: {column: id, count: 3}}, {schema: shop, name: customers}]";

  private static final String COLUMNS = "id int NOT NULL%s, amount int, note varchar(40)";

  /** The target's rows before the migration. Some have the same keys as rows of the source. */
  private static final List<Row> OLD_ROWS =
      IntStream.rangeClosed(-2, 3).mapToObj(id -> new Row(id, 7, "old")).toList();

  private record Row(int id, int amount, String note) {
    String values() {
      return "(%d, %d, '%s')".formatted(id, amount, note);
    }
  }

  static void fillSource(Database source) {
    source.execute("CREATE SCHEMA shop");
    for (String table : TABLES) {
      create(source, table, " PRIMARY KEY", sourceRows(table), 500);
    }
  }

  /**
   * The target's tables have no key, because a key would refuse a duplicate row before the test
   * could see it.
   */
  void fillTarget() {
    if (mode != Mode.Create) {
      target.execute("CREATE SCHEMA shop");
      TABLES.forEach(table -> create(target, table, "", OLD_ROWS, 1));
    }
  }

  /** A query whose one row tells a table's states apart. */
  static String summaryQuery(String table) {
    return "SELECT COUNT(*), SUM(amount) FROM " + table;
  }

  Optional<String> summaryBefore() {
    return mode == Mode.Create ? Optional.empty() : Optional.of(summaryOf(OLD_ROWS));
  }

  String summaryAfter(String table) {
    return summaryOf(rowsAfter(table));
  }

  void assertEveryRowArrivedOnce() {
    for (String table : TABLES) {
      Multiset<String> expected =
          HashMultiset.create(Lists.transform(rowsAfter(table), Row::values));
      Multiset<String> found =
          HashMultiset.create(
              Lists.transform(
                  target.query("SELECT id, amount, note FROM " + table),
                  row -> "(%s, %s, '%s')".formatted(row.toArray())));
      if (!found.equals(expected)) {
        throw new AssertionError(
            "%s has lost %d rows, and has %d too many"
                .formatted(
                    table,
                    Multisets.difference(expected, found).size(),
                    Multisets.difference(found, expected).size()));
      }
    }
  }

  /** All of the target's tables but the shop's and the ledger's own. */
  List<String> workTables() {
    String tables =
        target.type().equals("PostgreSQL")
            ? "SELECT schemaname, tablename FROM pg_tables WHERE tableowner = current_user"
            : "SELECT s.name, t.name FROM sys.tables t JOIN sys.schemas s ON s.schema_id = t.schema_id";
    return target.query(tables).stream()
        .map(row -> row.get(0) + "." + row.get(1))
        .filter(name -> !TABLES.contains(name) && !name.matches("tableferry\\.[a-z]+"))
        .toList();
  }

  private List<Row> rowsAfter(String table) {
    Stream<Row> kept =
        switch (mode) {
          case Create, Replace -> Stream.empty();
          case Append -> OLD_ROWS.stream();
          case Upsert -> OLD_ROWS.stream().filter(row -> row.id() < 1);
        };
    return Stream.concat(kept, sourceRows(table).stream()).toList();
  }

  private static List<Row> sourceRows(String table) {
    // From 5,000 rows, a publish spreads its work over threads.
    return IntStream.rangeClosed(1, table.equals("shop.orders") ? 5100 : 100)
        .mapToObj(id -> new Row(id, id * 37 % 1000, table + " " + id))
        .toList();
  }

  private static String summaryOf(List<Row> rows) {
    return rows.size() + " " + rows.stream().mapToInt(Row::amount).sum();
  }

  private static void create(
      Database in, String table, String key, List<Row> rows, int rowsPerInsert) {
    Stream<String> inserts =
        Lists.partition(rows, rowsPerInsert).stream()
            .map(
                some ->
                    some.stream()
                        .map(Row::values)
                        .collect(joining(", ", "INSERT INTO " + table + " VALUES ", "")));
    in.execute(
        Stream.concat(
                Stream.of("CREATE TABLE " + table + " (" + COLUMNS.formatted(key) + ")"), inserts)
            .toArray(String[]::new));
  }
}
