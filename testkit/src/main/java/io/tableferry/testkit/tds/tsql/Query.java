package io.tableferry.testkit.tds.tsql;

import static java.util.stream.Collectors.joining;

import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A SELECT, translated to PostgreSQL's SQL.
 *
 * @param sql returns the columns {@code c1}, {@code c2} and so on. {@link #read} then applies any
 *     steps that only Java can do
 */
public record Query(String sql, List<Output> outputs) {
  /** A column of the result; the name may be empty. */
  public record Output(String name, Expr value, Set<Column.Trait> traits) {}

  /** Receives each row of a result. */
  public interface RowConsumer {
    void accept(@Nullable Object[] row) throws IOException;
  }

  /** Parses a query. The next token must be SELECT. */
  public static Query parse(Tokens tokens, Session session) {
    return parse(tokens, session, null);
  }

  static Query parse(Tokens tokens, Session session, @Nullable Scope outer) {
    return new Select(tokens, session, outer).query();
  }

  public void read(Session session, RowConsumer consumer) {
    if (isRowOfIntegers()) {
      try {
        consumer.accept(outputs.stream().map(output -> output.value().value()).toArray());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      return;
    }
    session
        .backend()
        .query(
            sql,
            rows -> {
              while (rows.next()) {
                session.stopIfInterrupted();
                @Nullable Object[] row = new Object[outputs.size()];
                for (int i = 0; i < row.length; i++) {
                  row[i] = outputs.get(i).value().read(rows, i + 1);
                }
                consumer.accept(row);
              }
            });
  }

  /** True for a query such as SELECT OBJECT_ID('t'), whose answer is known once it is parsed. */
  private boolean isRowOfIntegers() {
    return outputs.stream()
            .map(Output::value)
            .allMatch(value -> value.isConstant() && value.type().equals(SqlType.INT))
        && sql.equals("SELECT " + selectList(outputs));
  }

  static String selectList(List<Output> outputs) {
    return IntStream.range(0, outputs.size())
        .mapToObj(i -> outputs.get(i).value().fetchSql() + " AS c" + (i + 1))
        .collect(joining(", "));
  }

  /** The result as a table to select from. */
  public Table derived(String name) {
    if (outputs.stream().anyMatch(output -> output.value().needsJava())) {
      throw SqlError.unknown("this conversion or function outside the outermost select list");
    }
    return new Table(0, name, columns(), "(" + sql + ")", false);
  }

  /** The columns of a table that would hold the result. */
  public List<Column> columns() {
    return IntStream.range(0, outputs.size())
        .mapToObj(
            i ->
                new Column(
                    outputs.get(i).name(), outputs.get(i).value().type(), "c" + (i + 1), Set.of()))
        .toList();
  }
}
