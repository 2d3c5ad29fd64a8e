package io.tableferry.worker.contract;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * One line of a test's table of types, as a column in the source. Types share a table, so that one
 * run copies them all. The column's name shows its type, for the message of a run that fails.
 *
 * @param fields the line, split at each |. The first field is the type
 */
public record TypeColumn(String table, String name, List<String> fields) {
  /** A large type changes how its whole table is laid out and read, so it gets its own table. */
  private static final Pattern LARGE = Pattern.compile("max|text|xml|image|json|bytea");

  /**
   * Creates and fills the source tables. Each value has its own row, where the other columns are
   * NULL. One more row is NULL in every column.
   *
   * @param table the name of the shared table, and the start of the other tables' names
   * @param valuesField the index of the field that lists the values, with "; " between them
   */
  public static List<TypeColumn> create(Scenario it, String table, String lines, int valuesField) {
    List<TypeColumn> columns = new ArrayList<>();
    for (String line : lines.lines().toList()) {
      List<String> fields = Splitter.on('|').trimResults().splitToList(line);
      String type = fields.get(0);
      String name = type.replaceFirst(" .*", "").replaceAll("\\W", "_") + "_" + columns.size();
      columns.add(
          new TypeColumn(LARGE.matcher(type).find() ? table + "_" + name : table, name, fields));
    }
    columns.stream()
        .collect(groupingBy(TypeColumn::table))
        .forEach((name, own) -> fill(it, name, own, valuesField));
    return columns;
  }

  private static void fill(Scenario it, String table, List<TypeColumn> columns, int valuesField) {
    it.sourceTable(
        table,
        columns.stream().map(column -> column.name + " " + column.type()).collect(joining(", ")));
    // One by one, since the rows of one VALUES are first converted to a common type.
    String insert = "INSERT INTO %s (%s) VALUES (%s)";
    List<String> inserts = new ArrayList<>();
    for (TypeColumn column : columns) {
      for (String value : Splitter.on("; ").split(column.fields.get(valuesField))) {
        inserts.add(insert.formatted(it.inSource(table), column.name, value));
      }
    }
    inserts.add(insert.formatted(it.inSource(table), columns.get(0).name, "NULL"));
    it.source.database().execute(inserts.toArray(String[]::new));
  }

  public String type() {
    return fields.get(0);
  }

  /** Asserts that the expression gives this text in one row of the copy, and NULL in the others. */
  public void assertOnlyValue(Scenario it, String expression, String text) {
    assertThat(
            it.target.database().column(in("SELECT " + expression + " FROM ") + it.inTarget(table)))
        .as(type())
        .hasSize((int) sourceRows(it))
        .filteredOn(Objects::nonNull)
        .containsExactly(text);
  }

  public long sourceRows(Scenario it) {
    return it.source.database().number("SELECT COUNT(*) FROM " + it.inSource(table));
  }

  /** The SQL with this column's name in place of {@code v}. */
  public String in(String sql) {
    return sql.replaceAll("\\bv\\b", name);
  }
}
