package io.tableferry.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import io.tableferry.testkit.Database;
import io.trino.tpch.LineItem;
import io.trino.tpch.LineItemGenerator;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;

/**
 * A table of the source, in schema bench, with one index on an evenly spread key.
 *
 * @param columns as CREATE TABLE has them
 */
record SourceTable(Database source, String name, List<String> columns, String key, long rows) {
  static final int PARTITIONS = 4;
  private static final int LINE_ITEMS_PER_SCALE = 5_900_000;

  /** Sixteen columns of about 200 bytes in all. The ID is an expression of the row's number, n. */
  static SourceTable employees(Database source, String name, long rows, String id) {
    SourceTable table =
        new SourceTable(
            source,
            name + "_" + rows,
            List.of(
                "employee_id integer NOT NULL",
                "last_name varchar(20) NOT NULL",
                "first_name varchar(20) NOT NULL",
                "title varchar(30)",
                "reports_to integer",
                "birth_date date",
                "hire_date date",
                "address varchar(70)",
                "city varchar(40)",
                "state varchar(40)",
                "country varchar(40)",
                "postal_code varchar(10)",
                "phone varchar(24)",
                "fax varchar(24)",
                "email varchar(60)",
                "id bigint NOT NULL"),
            "id",
            rows);
    table.createIfMissing(
        () ->
            source.execute(
                """
        INSERT INTO %s SELECT n, 'Lastname' || h %% 50021, 'First' || h %% 4999,
          (ARRAY['General Manager', 'Sales Manager', 'Sales Support Agent', 'IT Manager', 'IT Staff'])[1 + h %% 5],
          nullif(h %% 1000, 0), date '1950-01-01' + (h %% 18000)::int, date '1995-01-01' + (h %% 11003)::int,
          h %% 99991 || ' Long Meadow Avenue NW ' || h %% 997, 'Cityville ' || h %% 1999, 'State ' || h %% 53,
          (ARRAY['Canada', 'Germany', 'Brazil', 'India', 'Japan', 'Kenya', 'Norway'])[1 + h %% 7], 'T' || 100000 + h %% 899981,
          '+1 (780) ' || 1000000 + h %% 8999993, CASE WHEN h %% 4 > 0 THEN '+1 (403) ' || 1000000 + h %% 8999981 END,
          'employee.' || n || '@example.com', %s
        FROM (SELECT n, n * 2654435761 %% 4294967291 AS h FROM generate_series(1::bigint, %d) n) numbers"""
                    .formatted(table.qualified(), id, rows)));
    return table;
  }

  static SourceTable employees(Database source, long rows) {
    return employees(source, "employee", rows, "n");
  }

  /** The first rows of TPC-H's lineitem. */
  static SourceTable lineItems(Database source, long rows) {
    SourceTable table =
        new SourceTable(
            source,
            "lineitem_" + rows,
            Stream.of(
                    "l_orderkey bigint",
                    "l_partkey integer",
                    "l_suppkey integer",
                    "l_linenumber integer",
                    "l_quantity decimal(15,2)",
                    "l_extendedprice decimal(15,2)",
                    "l_discount decimal(15,2)",
                    "l_tax decimal(15,2)",
                    "l_returnflag varchar(1)",
                    "l_linestatus varchar(1)",
                    "l_shipdate date",
                    "l_commitdate date",
                    "l_receiptdate date",
                    "l_shipinstruct varchar(25)",
                    "l_shipmode varchar(10)",
                    "l_comment varchar(44)")
                .map(column -> column + " NOT NULL")
                .toList(),
            "l_orderkey",
            rows);
    table.createIfMissing(
        () -> {
          try (Connection connection = source.connect();
              Writer copy =
                  new BufferedWriter(
                      new OutputStreamWriter(
                          new PGCopyOutputStream(
                              connection.unwrap(PGConnection.class),
                              "COPY " + table.qualified() + " FROM STDIN (DELIMITER '|')"),
                          UTF_8))) {
            for (LineItem item :
                com.google.common.collect.Iterables.limit(
                    new LineItemGenerator(
                        Math.max(0.01, (double) rows / LINE_ITEMS_PER_SCALE), 1, 1),
                    Math.toIntExact(rows))) {
              String line = item.toLine();
              copy.append(line, 0, line.length() - 1).append('\n'); // without the trailing |
            }
          } catch (SQLException | IOException e) {
            throw new IllegalStateException(e);
          }
        });
    return table;
  }

  /** Reuses a table from an earlier benchmark if it has its index, which is created last. */
  void createIfMissing(Runnable filling) {
    if (source.number("SELECT count(to_regclass('" + qualified() + "_key'))") == 0) {
      System.out.println("Making " + qualified());
      source.execute(
          "CREATE SCHEMA IF NOT EXISTS bench",
          "DROP TABLE IF EXISTS " + qualified(),
          createTable());
      filling.run();
      source.execute(createIndex(), "VACUUM (FREEZE, ANALYZE) " + qualified());
    }
  }

  SourceTable in(Database sameByAnotherWay) {
    return new SourceTable(sameByAnotherWay, name, columns, key, rows);
  }

  String qualified() {
    return "bench." + name;
  }

  String createTable() {
    return "CREATE TABLE " + qualified() + " (" + String.join(", ", columns) + ")";
  }

  String createIndex() {
    return "CREATE INDEX " + name + "_key ON " + qualified() + " (" + key + ")";
  }

  long greatestKey() {
    return source.number("SELECT max(" + key + ") FROM " + qualified());
  }

  /** One query for each partition. */
  List<String> queries() {
    long width = greatestKey() / PARTITIONS + 1;
    return IntStream.range(0, PARTITIONS)
        .mapToObj(
            part ->
                "SELECT * FROM %1$s WHERE %2$s >= %3$d AND %2$s < %4$d"
                    .formatted(qualified(), key, part * width, (part + 1) * width))
        .toList();
  }

  /**
   * The row count, and each column's sum or its minimum and maximum, as text that is the same in
   * every engine.
   */
  List<String> fingerprint(Database database, String from) {
    String length = database.type().equals("SqlServer") ? "len(%s + '.')" : "length(%s || '.')";
    List<String> terms = new ArrayList<>(List.of("count(*)"));
    for (String column : columns) {
      List<String> words = Splitter.on(' ').splitToList(column);
      terms.add(
          (words.get(1).equals("date")
                  ? "min(%1$s), max(%1$s), count(%1$s)"
                  : words.get(1).matches("varchar.*|text")
                      ? "sum(CAST(" + length + " AS bigint))"
                      : words.get(1).equals("integer") ? "sum(CAST(%s AS bigint))" : "sum(%s)")
              .formatted(words.get(0)));
    }
    return database.query("SELECT " + String.join(", ", terms) + " FROM " + from).get(0).stream()
        .map(
            value ->
                String.valueOf(value).replaceFirst("(\\.\\d*?)0*$", "$1").replaceFirst("\\.$", ""))
        .toList();
  }
}
