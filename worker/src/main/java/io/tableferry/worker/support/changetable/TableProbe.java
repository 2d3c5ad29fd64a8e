package io.tableferry.worker.support.changetable;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.spi.cdc.KeyProbe;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.SelectedColumn;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds a key in a table by its index, and in the change table by a range of LSNs. The server
 * narrows the rows down, and they are compared exactly here, whatever the collation.
 */
public final class TableProbe implements KeyProbe {
  /** A writer may hold a row for hours, and all tables wait meanwhile. */
  private static final int LOCK_PATIENCE_SECONDS = 2;

  /** Cancelled between two rows, or chosen to give way in a deadlock. */
  private static final Set<String> GAVE_UP = Set.of("HY008", "57014", "40001");

  private final Session session;
  private final ChangeLog log;
  private final ChangeTable table;
  private final Syntax syntax;
  private final List<Column> key;
  private final List<SelectedColumn> values;
  private final String selected;
  private final String source;
  private final String matches;
  private final Batch scratch = new Batch(1);

  /**
   * How an engine spells the queries.
   *
   * @param alias by which {@link ChangeTable#values} name their table
   * @param lsn the change table's column of commit LSNs
   * @param sign 1 for a change row that has a row as it came to be, and -1 for one that has it as
   *     it was
   * @param firstRow makes what follows SELECT a query of one row
   * @param parameter a marker that the column's index can be searched by
   */
  public record Syntax(
      String alias, String lsn, String sign, String firstRow, Function<Column, String> parameter) {}

  TableProbe(Session session, ChangeLog log, ChangeTable table, Syntax syntax) {
    this.session = session;
    this.log = log;
    this.table = table;
    this.syntax = syntax;
    List<Column> columns = table.source().columns();
    List<Integer> places =
        table.source().key().stream()
            .map(columns.stream().map(Column::name).toList()::indexOf)
            .toList();
    key = places.stream().map(columns::get).toList();
    values = places.stream().map(table.values()::get).toList();
    selected = values.stream().map(SelectedColumn::expression).collect(joining(", "));
    source = " FROM " + session.dialect().quote(table.name()) + " " + syntax.alias();
    matches =
        key.stream()
            .map(column -> name(column) + " = " + syntax.parameter().apply(column))
            .collect(joining(" AND "));
  }

  @Override
  public Optional<Boolean> has(List<String> wanted) {
    return briefly("SELECT " + selected + source + " WHERE " + matches, parameters(wanted))
        .map(found -> found.contains(wanted));
  }

  /**
   * By the first column alone, since the index may have the others in any direction. A key counts
   * only if it finds its row again.
   */
  @Override
  public Optional<Set<List<String>>> ends() {
    Set<List<String>> ends = new LinkedHashSet<>();
    for (String direction : List.of("", " DESC")) {
      Optional<List<List<String>>> rows =
          briefly(
              syntax
                  .firstRow()
                  .formatted(selected + source + " ORDER BY " + name(key.get(0)) + direction),
              List.of());
      if (direction.isEmpty() && rows.filter(List::isEmpty).isPresent()) {
        return Optional.of(Set.of());
      }
      rows.orElse(List.of()).stream()
          .filter(end -> !end.isEmpty() && has(end).orElse(false))
          .forEach(ends::add);
    }
    return ends.isEmpty() ? Optional.empty() : Optional.of(ends);
  }

  @Override
  public List<Integer> balances(List<String> wanted, LogPosition after, LogPosition upTo) {
    String sql =
        "SELECT " + syntax.lsn() + ", " + syntax.sign() + ", " + selected + changes(matches);
    return session.callPatiently(
        connection -> {
          try (PreparedStatement statement = connection.prepareStatement(sql);
              ResultSet rows = run(statement, range(after, upTo, parameters(wanted)))) {
            List<Integer> balances = new ArrayList<>();
            byte[] last = null;
            while (rows.next()) {
              byte[] lsn = rows.getBytes(1);
              int sign = rows.getInt(2);
              if (read(rows, 3).equals(wanted)) {
                balances.add(
                    sign + (Arrays.equals(lsn, last) ? balances.remove(balances.size() - 1) : 0));
                last = lsn;
              }
            }
            return balances;
          }
        });
  }

  @Override
  public Optional<List<String>> firstWritten(LogPosition after, LogPosition upTo) {
    return session
        .query(
            syntax.firstRow().formatted(selected + changes(syntax.sign() + " = 1")),
            row -> read(row, 1),
            range(after, upTo, List.of()).toArray())
        .stream()
        .findFirst();
  }

  @Override
  public LogPosition earliest(LogPosition position) {
    return Lsns.isAfter(table.keptAfter(), log.lsn(position))
        ? log.position(table.keptAfter(), position)
        : position;
  }

  @Override
  public boolean keeps(LogPosition after) {
    return log.losses(Map.of(table.name(), new StartOffset(after, table.capture()))).isEmpty();
  }

  private String name(Column column) {
    return syntax.alias() + "." + session.dialect().quote(column.name());
  }

  private String changes(String condition) {
    return " FROM %s %s WHERE %s > ? AND %3$s <= ? AND %s ORDER BY %3$s"
        .formatted(table.sqlName(), syntax.alias(), syntax.lsn(), condition);
  }

  private List<Object> range(LogPosition after, LogPosition upTo, List<Object> more) {
    return Stream.concat(
            Stream.of(after, upTo).map(position -> Lsns.bytes(log.lsn(position))), more.stream())
        .toList();
  }

  private List<Object> parameters(List<String> texts) {
    return IntStream.range(0, key.size())
        .mapToObj(index -> KeyTexts.parameter(key.get(index).type(), texts.get(index)))
        .toList();
  }

  /** Empty if the answer takes long. */
  private Optional<List<List<String>>> briefly(String sql, List<Object> parameters) {
    return session.call(
        connection -> {
          try (PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setQueryTimeout(LOCK_PATIENCE_SECONDS);
            return Optional.of(Session.all(run(statement, parameters), row -> read(row, 1)));
          } catch (SQLException e) {
            if (e instanceof SQLTimeoutException
                || GAVE_UP.contains(String.valueOf(e.getSQLState()))) {
              return Optional.empty();
            }
            throw e;
          }
        });
  }

  private static ResultSet run(PreparedStatement statement, List<Object> parameters)
      throws SQLException {
    for (int index = 0; index < parameters.size(); index++) {
      statement.setObject(index + 1, parameters.get(index));
    }
    return statement.executeQuery();
  }

  /** No texts, if one of the values cannot be read exactly. */
  private List<String> read(ResultSet row, int firstField) throws SQLException {
    List<String> texts = new ArrayList<>();
    int field = firstField;
    for (int index = 0; index < key.size(); index++) {
      scratch.clear();
      ColumnVector value = scratch.column(0);
      try {
        values.get(index).getter().get(row, field, value);
      } catch (IllegalArgumentException | DateTimeException e) {
        return List.of();
      }
      field += values.get(index).getter().width();
      KeyTexts.of(key.get(index).type(), value).ifPresent(texts::add);
    }
    return texts.size() == key.size() ? texts : List.of();
  }
}
