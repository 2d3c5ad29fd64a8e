package io.tableferry.testkit.tds.tsql;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import io.tableferry.testkit.tds.tsql.Column.Trait;
import io.tableferry.testkit.tds.values.Collation;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.Kind.Family;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** CREATE TABLE, and ALTER TABLE of columns and constraints. */
public final class TableDefinition {
  private static final String[] CONSTRAINTS = {
    "CONSTRAINT", "PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "REFERENCES", "CHECK"
  };

  private final Tokens tokens;
  private final Session session;
  private final Backend backend;
  private final ObjectName name;
  private final int id;
  private final List<Column> columns;

  /** Constraints and computed columns. They are added last, since they may name later columns. */
  private final List<Runnable> later = new ArrayList<>();

  private boolean checksRows = true;

  private TableDefinition(
      Tokens tokens, Session session, ObjectName name, int id, List<Column> columns) {
    this.tokens = tokens;
    this.session = session;
    this.backend = session.backend();
    this.name = name;
    this.id = id;
    this.columns = new ArrayList<>(columns);
  }

  /** Makes an empty table with no keys or defaults, for statements such as CREATE TABLE AS. */
  public static Table create(Session session, ObjectName name, List<Column> columns) {
    int id = session.catalog().add(name, "U", 0);
    session.catalog().addColumns(id, columns);
    session
        .backend()
        .execute(
            columns.stream()
                .map(TableDefinition::stored)
                .collect(joining(", ", "CREATE TABLE t" + id + " (", ")")));
    return session.catalog().table(name);
  }

  static long create(Tokens tokens, Session session) {
    ObjectName name = tokens.objectName();
    if (name.isTemporary() && !session.personality().hasTemporaryTables()) {
      throw SqlError.unknown("temporary tables");
    }
    TableDefinition definition =
        new TableDefinition(tokens, session, name, session.catalog().add(name, "U", 0), List.of());
    tokens.expect("(");
    definition.elements("CREATE TABLE t" + definition.id + " ()");
    tokens.expect(")");
    session.personality().tableCreated(definition.table(), tokens, session);
    return Handler.NO_COUNT;
  }

  static long alter(Tokens tokens, Session session) {
    TableDefinition definition = existing(tokens, session);
    if (Enforcement.accept(tokens, definition.backend, definition.id)) {
      return Handler.NO_COUNT;
    }
    if (tokens.accept("DROP CONSTRAINT")) {
      return ForeignKeyRules.drop(tokens, definition.backend, definition.id);
    }
    if (tokens.accept("DROP COLUMN")) {
      return ColumnChanges.drop(tokens, session, definition.table());
    }
    if (tokens.accept("ALTER COLUMN")) {
      return ColumnChanges.alter(tokens, session, definition.table());
    }
    definition.checksRows = !tokens.accept("WITH NOCHECK");
    tokens.expect("ADD");
    int start = tokens.position();
    String name = tokens.accept("CONSTRAINT") ? tokens.name() : null;
    if (tokens.accept("DEFAULT")) {
      definition.rules().addDefault(name, definition.table());
      return Handler.NO_COUNT;
    }
    tokens.moveTo(start);
    definition.elements("LOCK TABLE t" + definition.id);
    return Handler.NO_COUNT;
  }

  private static TableDefinition existing(Tokens tokens, Session session) {
    ObjectName name = tokens.objectName();
    Table table = session.catalog().table(name);
    return new TableDefinition(tokens, session, name, table.id(), table.columns());
  }

  private Table table() {
    return new Table(id, name.name(), columns, "t" + id, true);
  }

  private void elements(String firstSql) {
    int old = columns.size();
    StringBuilder sql = new StringBuilder(firstSql);
    do {
      if (tokens.accept("PERIOD FOR SYSTEM_TIME")) {
        tokens.skip();
      } else if (Arrays.stream(CONSTRAINTS).anyMatch(tokens::at)) {
        constraint(null);
      } else {
        sql.append(column());
      }
    } while (tokens.accept(","));
    if (columns.size() > 1024) {
      throw new SqlError(
          1702, "CREATE TABLE failed because it exceeds the maximum of 1024 columns.");
    }
    backend.execute(sql.toString());
    int end = tokens.position();
    later.forEach(Runnable::run);
    tokens.moveTo(end);
    if (columns.size() > old) {
      session.catalog().addColumns(id, columns.subList(old, columns.size()));
    }
  }

  private static String stored(Column column) {
    SqlType type = column.type();
    return column.stored()
        + " "
        + type.kind().stored
        + (type.family() == Family.TEXT ? " COLLATE " + type.collation().stored() : "")
        + (column.is(Trait.NOT_NULL) ? " NOT NULL" : "");
  }

  /** Returns PostgreSQL's statements that add the column. */
  private String column() {
    String column = tokens.name();
    int number =
        1
            + columns.stream()
                .mapToInt(each -> Integer.parseInt(each.stored().substring(1)))
                .max()
                .orElse(0);
    String stored = "c" + number;
    if (tokens.accept("AS")) {
      computed(column, stored);
      return "";
    }
    SqlType type = TypeNames.parse(tokens);
    Set<Trait> traits = EnumSet.noneOf(Trait.class);
    String before = "";
    String after = "";
    String fallback = type.kind() == Kind.TIMESTAMP ? " DEFAULT sys.next_rowversion()" : "";
    while (true) {
      if (tokens.accept("COLLATE")) {
        type = type.collate(Collation.named(tokens.name()));
      } else if (tokens.accept("NOT NULL")) {
        traits.add(Trait.NOT_NULL);
      } else if (tokens.accept("DEFAULT")) {
        traits.add(Trait.DEFAULT);
        fallback = " DEFAULT " + rules().readDefault(null, number, type);
      } else if (tokens.accept("IDENTITY")) {
        traits.addAll(Set.of(Trait.IDENTITY, Trait.NOT_NULL));
        List<Integer> seed =
            tokens.at("(") ? tokens.listInParentheses(tokens::integer) : List.of(1, 1);
        before =
            "; CREATE SEQUENCE t%d_identity START %d INCREMENT %d MINVALUE %d MAXVALUE %d"
                .formatted(id, seed.get(0), seed.get(1), Long.MIN_VALUE, Long.MAX_VALUE);
        fallback = " DEFAULT nextval('t" + id + "_identity')";
        after = "; ALTER SEQUENCE t%1$d_identity OWNED BY t%1$d.%2$s".formatted(id, stored);
      } else if (tokens.accept("MASKED WITH")) {
        traits.add(Trait.MASKED);
        tokens.skip();
      } else if (tokens.acceptAny("GENERATED ALWAYS AS ROW START", "GENERATED ALWAYS AS ROW END")
          != null) {
        traits.add(Trait.PERIOD);
      } else if (Arrays.stream(CONSTRAINTS).anyMatch(tokens::at)) {
        constraint(column);
      } else if (!tokens.accept("NULL")) {
        break;
      }
    }
    Column added = new Column(column, type, stored, traits);
    columns.add(added);
    return before + "; ALTER TABLE t" + id + " ADD " + stored(added) + fallback + after;
  }

  private ColumnRules rules() {
    return new ColumnRules(tokens, session, name.schema(), id);
  }

  private void computed(String column, String stored) {
    int index = columns.size();
    columns.add(new Column(column, SqlType.INT, stored, Set.of()));
    int start = tokens.position();
    while (!tokens.at("PERSISTED")
        && !tokens.at(",")
        && !tokens.at(")")
        && !tokens.atStatementEnd()) {
      tokens.skip();
    }
    String text = "(" + tokens.textSince(start).strip() + ")";
    boolean persisted = tokens.accept("PERSISTED");
    Set<Trait> traits =
        persisted && tokens.accept("NOT NULL")
            ? Set.of(Trait.COMPUTED, Trait.NOT_NULL)
            : Set.of(Trait.COMPUTED);
    backend.execute(
        "INSERT INTO sys.computed_columns VALUES (%d, %s, %s, %d)"
            .formatted(id, Catalog.literal(column), Catalog.literal(text), persisted ? 1 : 0));
    later.add(
        () -> {
          tokens.moveTo(start);
          Expr value = new Expressions(tokens, session, Scope.within(table())).value();
          columns.set(index, new Column(column, value.type(), stored, traits));
          backend.execute(
              "ALTER TABLE t"
                  + id
                  + " ADD "
                  + stored(columns.get(index))
                  + " GENERATED ALWAYS AS ("
                  + value.sql()
                  + ") STORED");
        });
  }

  /** Reads a constraint of the table, or of the column that is being defined. */
  private void constraint(@Nullable String column) {
    String given =
        tokens.accept("CONSTRAINT") ? tokens.name() : "C__" + id + "__" + UUID.randomUUID();
    ObjectName constraint = new ObjectName(name.schema(), given);
    String kind =
        tokens.at("REFERENCES")
            ? "FOREIGN KEY"
            : tokens.expect("PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "CHECK");
    if (kind.equals("CHECK")) {
      int start = tokens.position();
      tokens.skip();
      later.add(
          () -> {
            tokens.moveTo(start);
            rules().addCheck(given, table(), checksRows);
          });
      return;
    }
    if (kind.equals("FOREIGN KEY")) {
      foreignKey(constraint, column == null ? keyColumns() : List.of(column));
      return;
    }
    boolean primary = kind.equals("PRIMARY KEY");
    Indexes.Index index =
        new Indexes.Index(
            given,
            primary ? Indexes.Purpose.PRIMARY_KEY : Indexes.Purpose.UNIQUE_KEY,
            tokens.acceptAny("CLUSTERED", "NONCLUSTERED"),
            column == null ? Indexes.parts(tokens) : List.of(new Indexes.Part(column, false)),
            List.of(),
            "",
            DataCompression.read(tokens),
            Partitioning.readAligned(tokens));
    later.add(
        () -> {
          session.catalog().add(constraint, primary ? "PK" : "UQ", id);
          Indexes.add(backend, table(), index);
        });
  }

  private List<String> keyColumns() {
    return tokens.listInParentheses(tokens::name);
  }

  private void foreignKey(ObjectName constraint, List<String> key) {
    tokens.expect("REFERENCES");
    ObjectName parentName = tokens.objectName();
    List<String> parentKey = tokens.at("(") ? keyColumns() : List.of();
    StringBuilder actions = new StringBuilder();
    for (String event; (event = tokens.acceptAny("ON DELETE", "ON UPDATE")) != null; ) {
      actions
          .append(' ')
          .append(event)
          .append(' ')
          .append(tokens.expect("CASCADE", "SET NULL", "SET DEFAULT", "NO ACTION"));
    }
    later.add(
        () -> {
          Table parent =
              session.catalog().objectId(parentName, "U").equals(Optional.of(id))
                  ? table()
                  : session.catalog().table(parentName);
          String referenced =
              parentKey.isEmpty()
                  ? backend
                      .first(
                          "SELECT string_agg('c' || column_id, ', ' ORDER BY key_ordinal) FROM sys.index_columns JOIN sys.indexes USING (object_id, index_id) WHERE is_primary_key = 1 AND object_id = "
                              + parent.id())
                      .orElseThrow(
                          () -> new SqlError(1773, "The referenced table has no primary key."))
                  : Table.storedNames(parentKey.stream().map(parent::column).toList());
          String referring = Table.storedNames(key.stream().map(table()::column).toList());
          ForeignKeyRules.requireAlike(
              key.stream().map(table()::column).toList(),
              Splitter.on(", ")
                  .splitToStream(referenced)
                  .map(
                      stored ->
                          parent.columns().stream()
                              .filter(each -> each.stored().equals(stored))
                              .findFirst()
                              .orElseThrow())
                  .toList(),
              actions.toString().contains("SET NULL"));
          int keyId = session.catalog().add(constraint, "F", id);
          Enforcement.addForeignKey(
              backend,
              id,
              keyId,
              "FOREIGN KEY (%s) REFERENCES %s (%s)%s"
                  .formatted(referring, parent.stored(), referenced, actions));
          backend.execute(
              "INSERT INTO sys.foreign_key_columns SELECT %d, place, %d, own, %d, other FROM unnest(ARRAY[%s], ARRAY[%s]) WITH ORDINALITY k (own, other, place)"
                  .formatted(
                      keyId,
                      id,
                      parent.id(),
                      referring.replace("c", ""),
                      referenced.replace("c", "")));
          backend.execute(
              "INSERT INTO sys.foreign_keys VALUES (%d, %s, %d, %d, %d, %d)"
                  .formatted(
                      keyId,
                      Catalog.literal(constraint.name()),
                      id,
                      parent.id(),
                      action(actions.toString(), "DELETE"),
                      action(actions.toString(), "UPDATE")));
          if (actions.length() > 0) {
            ForeignKeyRules.requireSinglePaths(backend);
          }
        });
  }

  /** The code in sys.foreign_keys for a key's ON DELETE or ON UPDATE action. */
  private static int action(String actions, String event) {
    return actions.contains(event + " CASCADE")
        ? 1
        : actions.contains(event + " SET NULL")
            ? 2
            : actions.contains(event + " SET DEFAULT") ? 3 : 0;
  }
}
