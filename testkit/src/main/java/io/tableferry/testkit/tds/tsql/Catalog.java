package io.tableferry.testkit.tds.tsql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import com.google.common.io.Resources;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.tds.tsql.Column.Trait;
import io.tableferry.testkit.tds.values.Collation;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.Kind.Family;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import io.tableferry.testkit.tds.values.Storage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The names and types of a database's objects. They are kept in the tables of catalog.sql, so that
 * DDL is transactional. A table's rows are in {@code t<object ID>}, in the columns {@code c1},
 * {@code c2} and so on.
 */
public final class Catalog {
  private static final String TABLE_AND_COLUMNS =
      """
      WITH o AS MATERIALIZED (
        SELECT object_id, (SELECT definition FROM sys.sql_modules WHERE object_id = o.object_id) AS view,
          NOT EXISTS (SELECT FROM sys.triggers WHERE parent_id = o.object_id AND is_disabled = 0)
            AND NOT EXISTS (SELECT FROM sys.security_predicates WHERE target_object_id = o.object_id) AS plain
        FROM sys.objects o
        WHERE schema_id = (SELECT schema_id FROM sys.schemas WHERE name = ?) AND name = ?)
      SELECT object_id, name, column_id, user_type_id, max_length, precision, scale, collation_name,
        is_nullable, is_identity, is_computed, default_object_id, (SELECT view FROM o) AS view,
        generated_always_type = 0 AND (SELECT plain FROM o) AS plain
      FROM sys.columns WHERE object_id = (SELECT object_id FROM o)
      ORDER BY column_id""";

  private static final Map<String, Trait> TRAIT_FLAGS =
      Map.of(
          "is_identity", Trait.IDENTITY,
          "is_computed", Trait.COMPUTED,
          "default_object_id", Trait.DEFAULT);

  private static final Map<Integer, Kind> KINDS =
      Arrays.stream(Kind.values())
          .filter(kind -> kind != Kind.CONDITION)
          .collect(toMap(kind -> kind.id, kind -> kind));

  /** The system views of each database by name. Their columns never change. */
  private static final Map<Database, Map<String, Table>> SYSTEM_VIEWS = new ConcurrentHashMap<>();

  private final Session session;
  private final Backend backend;

  /** The schema of this session's temporary tables. It stands for tempdb. */
  private final String temporarySchema = "#" + UUID.randomUUID();

  private boolean hasTemporarySchema;

  Catalog(Session session, Backend backend) {
    this.session = session;
    this.backend = backend;
  }

  /** PostgreSQL's SQL that gives an empty database its catalog. */
  public static String script(String databaseName) {
    try {
      return Resources.toString(Resources.getResource(Catalog.class, "catalog.sql"), UTF_8)
          + Arrays.stream(Kind.values())
              .filter(kind -> kind != Kind.CONDITION)
              .map(
                  kind ->
                      "("
                          + literal(kind.sqlName())
                          + ", "
                          + systemType(kind)
                          + ", "
                          + kind.id
                          + ")")
              .collect(joining(", ", "INSERT INTO sys.types VALUES ", ";"))
          + "INSERT INTO sys.databases VALUES ("
          + literal(databaseName)
          + ");";
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static int systemType(Kind kind) {
    if (kind == Kind.VECTOR) {
      return Kind.VARBINARY.id;
    }
    return kind.family == Family.OPAQUE && kind != Kind.SQL_VARIANT ? 240 : kind.id;
  }

  public static String literal(String text) {
    return Storage.literal(text, SqlType.NAME);
  }

  public Optional<Integer> schemaId(String name) {
    return id("SELECT schema_id FROM sys.schemas WHERE name = ?", name);
  }

  private Optional<Integer> id(String sql, Object... parameters) {
    return first(sql, parameters).map(Integer::valueOf);
  }

  /** The first value of a query that reads only tables whose changes {@link CatalogCache} sees. */
  public Optional<String> first(String sql, Object... parameters) {
    return backend
        .cache()
        .get(List.of(sql, List.of(parameters)), () -> backend.lookUpFirst(sql, parameters));
  }

  public int requireSchema(String name) {
    return schemaId(name)
        .orElseThrow(
            () ->
                new SqlError(
                    2760,
                    "The specified schema name \""
                        + name
                        + "\" either does not exist or you do not have permission to use it."));
  }

  /** The ID of an object of a type such as {@code U}. An empty type matches any object. */
  public Optional<Integer> objectId(ObjectName name, String type) {
    if (name.schema().equals("sys")) {
      return backend
          .first(
              "SELECT -(to_regclass('sys.' || quote_ident("
                  + literal(name.name())
                  + "))::oid::int4)")
          .map(Integer::valueOf);
    }
    return id(
        "SELECT object_id FROM sys.objects o JOIN sys.schemas s USING (schema_id) WHERE s.name = ? AND o.name = ? AND ? IN ('', type)",
        schemaOf(name),
        name.name(),
        type);
  }

  /** Adds an object to the catalog, and returns its ID. {@code parent} is 0 if it has no parent. */
  public int add(ObjectName name, String type, int parent) {
    if (name.isTemporary() && schemaId(temporarySchema).isEmpty()) {
      backend.execute("INSERT INTO sys.schemas VALUES (" + literal(temporarySchema) + ")");
      hasTemporarySchema = true;
    }
    return Integer.parseInt(
        backend
            .first(
                "INSERT INTO sys.objects (name, schema_id, type, parent_object_id) VALUES (%s, %d, '%s', nullif(%d, 0)) RETURNING object_id"
                    .formatted(literal(name.name()), requireSchema(schemaOf(name)), type, parent))
            .orElseThrow());
  }

  private String schemaOf(ObjectName name) {
    return name.isTemporary() ? temporarySchema : name.schema();
  }

  /** Called when the session ends. */
  void dropTemporaryTables() {
    if (!hasTemporarySchema) {
      return;
    }
    backend.end(false);
    String own = " WHERE schema_id = " + schemaId(temporarySchema).orElse(0);
    backend
        .first(
            "SELECT string_agg('t' || object_id, ', ') FROM sys.objects" + own + " AND type = 'U'")
        .ifPresent(tables -> backend.execute("DROP TABLE " + tables));
    backend.execute("DELETE FROM sys.objects" + own + "; DELETE FROM sys.schemas" + own);
    backend.end(true);
  }

  void addColumns(int id, List<Column> columns) {
    backend.execute(
        columns.stream()
            .map(column -> row(id, column))
            .collect(joining(", ", "INSERT INTO sys.columns VALUES ", "")));
  }

  private static String row(int id, Column column) {
    SqlType type = column.type();
    Kind kind = type.kind();
    boolean pointer = kind == Kind.TEXT || kind == Kind.NTEXT || kind == Kind.IMAGE;
    boolean exact = kind.family == Family.EXACT;
    return Stream.<Object>of(
            id,
            literal(column.name()),
            column.stored().substring(1),
            systemType(kind),
            kind.id,
            pointer ? 16 : exact ? 17 : type.maxBytes(),
            exact ? type.size() : 0,
            type.scale(),
            kind.family == Family.TEXT && kind != Kind.XML && kind != Kind.JSON
                ? literal(type.collation().name())
                : "NULL",
            1 - bit(column, Trait.NOT_NULL),
            bit(column, Trait.IDENTITY),
            bit(column, Trait.COMPUTED),
            bit(column, Trait.DEFAULT),
            bit(column, Trait.MASKED),
            bit(column, Trait.PERIOD))
        .map(String::valueOf)
        .collect(joining(", ", "(", ")"));
  }

  private static int bit(Column column, Trait trait) {
    return column.is(trait) ? 1 : 0;
  }

  public Table table(ObjectName name) {
    Optional<Table> found =
        name.schema().equalsIgnoreCase("sys")
            ? system(name.name().toLowerCase(Locale.ROOT))
            : user(name);
    return found
        .filter(table -> !table.columns().isEmpty())
        .orElseThrow(() -> new SqlError(208, "Invalid object name '" + name + "'."));
  }

  public Table writableTable(ObjectName name) {
    Table table = table(name);
    if (!table.writable()) {
      throw SqlError.unknown(
          "how to write to a view, or to a table with triggers, row security or system versioning");
    }
    return table;
  }

  private Optional<Table> user(ObjectName name) {
    List<Found> found =
        backend
            .cache()
            .get(List.of(TABLE_AND_COLUMNS, schemaOf(name), name.name()), () -> readColumns(name));
    if (found.isEmpty()) {
      return Optional.empty();
    }
    List<Column> columns = found.stream().map(Found::column).toList();
    int id = found.get(0).id();
    String view = found.get(0).view();
    if (view != null) {
      // A view finds its tables by name at each use, so renaming a table breaks the view.
      String sql = Query.parse(new Tokens(view), session).derived(name.name()).stored();
      return Optional.of(new Table(id, name.name(), columns, sql, false));
    }
    return Optional.of(
        new Table(id, name.name(), columns, "t" + id, found.stream().allMatch(Found::plain)));
  }

  private record Found(int id, @Nullable String view, boolean plain, Column column) {}

  /** One query reads all that a statement needs, since the tests look up tables very often. */
  private List<Found> readColumns(ObjectName name) {
    List<Found> found = new ArrayList<>();
    backend.lookUp(
        TABLE_AND_COLUMNS,
        row -> {
          while (row.next()) {
            found.add(
                new Found(
                    row.getInt("object_id"),
                    row.getString("view"),
                    row.getBoolean("plain"),
                    column(row)));
          }
        },
        schemaOf(name),
        name.name());
    return found;
  }

  private static Column column(ResultSet row) throws SQLException {
    Set<Trait> traits = EnumSet.noneOf(Trait.class);
    for (Map.Entry<String, Trait> flag : TRAIT_FLAGS.entrySet()) {
      if (row.getInt(flag.getKey()) != 0) {
        traits.add(flag.getValue());
      }
    }
    if (row.getInt("is_nullable") == 0) {
      traits.add(Trait.NOT_NULL);
    }
    String name = String.valueOf(Storage.read(row, row.findColumn("name"), SqlType.NAME));
    return new Column(name, type(row), "c" + row.getInt("column_id"), traits);
  }

  private static SqlType type(ResultSet row) throws SQLException {
    Kind kind = requireNonNull(KINDS.get(row.getInt("user_type_id")));
    int bytes = row.getInt("max_length");
    int size =
        kind.isUnordered() && kind != Kind.VECTOR
            ? SqlType.of(kind).size()
            : kind.family == Family.EXACT
                ? row.getInt("precision")
                : kind.isUnicode() && bytes > 0 ? bytes / 2 : bytes;
    String collation = row.getString("collation_name");
    return new SqlType(
        kind,
        size,
        row.getInt("scale"),
        collation == null ? Collation.DEFAULT : Collation.named(collation));
  }

  private Optional<Table> system(String name) {
    if (name.equals("dm_exec_sessions")) {
      return Optional.of(session.peers().view());
    } else if (name.equals("dm_tran_locks")) {
      return Optional.of(session.peers().locks());
    }
    return Optional.of(
        SYSTEM_VIEWS
            .computeIfAbsent(session.database().postgres(), database -> new ConcurrentHashMap<>())
            .computeIfAbsent(name, this::readSystemView));
  }

  private Table readSystemView(String name) {
    List<Column> columns = new ArrayList<>();
    backend.lookUp(
        "SELECT attname, typname FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attnum > 0 AND attrelid = to_regclass('sys.' || quote_ident(?)) ORDER BY attnum",
        row -> {
          while (row.next()) {
            SqlType type =
                switch (row.getString(2)) {
                  case "int2" -> SqlType.of(Kind.BIT);
                  case "int4" -> SqlType.INT;
                  case "int8" -> SqlType.BIGINT;
                  default -> SqlType.of(Kind.NVARCHAR, 4000, 0);
                };
            columns.add(new Column(row.getString(1), type, '"' + row.getString(1) + '"', Set.of()));
          }
        },
        name);
    return new Table(0, name, columns, "sys." + name, false);
  }
}
