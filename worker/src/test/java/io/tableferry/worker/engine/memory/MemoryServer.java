package io.tableferry.worker.engine.memory;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.testkit.Database;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.TypeMapping;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Holds the tables, and makes them from the declarations and literals that the contract gives. */
final class MemoryServer implements TestServer {
  static final MemoryServer SERVER = new MemoryServer();

  private static final String NAME = "\"((?:[^\"]|\"\")*)\"";
  private static final Pattern TABLE = Pattern.compile(NAME + "\\." + NAME);
  private static final Pattern COLUMN =
      Pattern.compile(NAME + " ((\\w+)(?:\\((\\d+)(?:,(\\d+))?\\))?)( NOT NULL)?( PRIMARY KEY)?");
  private static final Pattern LITERAL = Pattern.compile("'((?:[^']|'')*)'|[^, ]+");

  private final Map<TableName, MemoryTable> tables = new ConcurrentHashMap<>();

  private MemoryServer() {}

  Map<TableName, MemoryTable> logIn(ConnectionSpec connection, Secrets secrets) {
    if (!secrets.require(connection, "password").equals(database().password())) {
      throw new MigrationException(
          Reason.AuthenticationFailed,
          "connection %s refused %s."
              .formatted(connection.name(), secrets.loginOrigin(connection)));
    }
    return tables;
  }

  @Override
  public Database database() {
    return new Database("Memory", "memory:tests", "reader", "memory-local-4711");
  }

  @Override
  public String unsupportedType() {
    return "polygon";
  }

  /** A schema exists while it has a table. */
  @Override
  public void createSchema(String schema) {}

  @Override
  public void createTable(String table, String declarations) {
    List<Column> columns = new ArrayList<>();
    Map<String, String> unsupported = new LinkedHashMap<>();
    List<SourceTable.Index> keys = new ArrayList<>();
    for (Matcher column = COLUMN.matcher(declarations); column.find(); ) {
      String name = unquoted(column.group(1));
      Optional<ColumnType> type =
          MemorySource.TYPES
              .named(column.group(3))
              .orElse(TypeMapping.refused(column.group(3), ""))
              .type(size(column.group(4)), size(column.group(5)));
      if (type.isPresent()) {
        columns.add(new Column(name, type.get(), column.group(6) == null, column.group(2)));
      } else {
        unsupported.put(name, column.group(2));
      }
      if (column.group(7) != null) {
        keys.add(new SourceTable.Index("", List.of(name), true, true));
      }
    }
    SourceTable shape = new SourceTable(columns, unsupported, Set.of(), keys);
    tables.put(name(table), new MemoryTable(shape, false, new ArrayList<>()));
  }

  @Override
  public void createView(String view, String column, String table) {
    MemoryTable base = tables.get(name(table));
    Column kept =
        base.shape().columns().stream()
            .filter(each -> quote(each.name()).equals(column))
            .findFirst()
            .orElseThrow();
    tables.put(
        name(view),
        new MemoryTable(
            SourceTable.ofColumns(List.of(kept), Map.of()),
            true,
            base.rows().stream().map(row -> Arrays.asList(base.value(row, kept.name()))).toList()));
  }

  @Override
  public void insert(String table, List<String> rows) {
    MemoryTable into = tables.get(name(table));
    for (String literals : rows) {
      List<Object> row = new ArrayList<>();
      for (Matcher literal = LITERAL.matcher(literals); literal.find(); ) {
        row.add(value(into.shape().columns().get(row.size()), literal));
      }
      into.rows().add(row);
    }
  }

  @Override
  public List<String> tables(String schema) {
    return tables.keySet().stream()
        .filter(table -> table.schema().equals(schema))
        .map(TableName::name)
        .toList();
  }

  private static Object value(Column column, Matcher literal) {
    if (literal.group().equals("NULL")) {
      return null;
    }
    String text = literal.group(1) == null ? literal.group() : literal.group(1).replace("''", "'");
    return KeyAxis.of(column.type())
        .<Object>map(axis -> axis.parse(text).orElseThrow())
        .orElse(text);
  }

  private static int size(String digits) {
    return digits == null ? 0 : Integer.parseInt(digits);
  }

  private static TableName name(String quoted) {
    return TABLE
        .matcher(quoted)
        .results()
        .map(parts -> new TableName(unquoted(parts.group(1)), unquoted(parts.group(2))))
        .findFirst()
        .orElseThrow();
  }

  private static String unquoted(String name) {
    return name.replace("\"\"", "\"");
  }
}
