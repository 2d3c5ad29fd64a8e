package io.tableferry.worker.support.tsql;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Catalog queries that both the source and the target need. */
public final class TSqlCatalog {
  // Selects c.*, because the flag columns of sys.columns differ between server versions.
  private static final String COLUMNS =
      """
      SELECT c.*, t.name AS declared_type,
        CASE WHEN t.is_user_defined = 1 OR t.name = 'sysname' THEN b.name ELSE t.name END AS base_type
      FROM sys.columns c JOIN sys.types t ON t.user_type_id = c.user_type_id
      LEFT JOIN sys.types b ON b.user_type_id = c.system_type_id
      WHERE c.object_id = ? ORDER BY c.column_id""";

  /** The kinds of column that cannot be copied whatever their type, by their flag. */
  private static final Map<String, String> SPECIAL =
      Map.of(
          "encryption_type", "Always Encrypted",
          "is_column_set", "column set",
          "vector_base_type", "float16",
          "graph_type", "internal to a graph table");

  private static final Set<String> TRIMMABLE = Set.of("varchar", "varbinary");

  private static final int MAX_NAME_LENGTH = 128;
  private static final int MAX_COLUMNS = 1024;

  private final Session session;
  private @Nullable UnaryOperator<String> fold;
  private boolean serverHasRowSecurity;

  /**
   * A table, a view or any other object in a schema.
   *
   * @param type {@code U} for a table, {@code V} for a view, and otherwise empty
   */
  public record Found(int id, String type) {}

  /**
   * A row of sys.columns.
   *
   * @param declared the name of the declared type, which may be an alias type
   * @param column the column with its base type; empty if that type is not supported
   * @param unwritable why an INSERT cannot store a given value in the column, if it cannot
   */
  public record Attribute(
      String name,
      String declared,
      Optional<Column> column,
      Optional<String> unwritable,
      boolean generated,
      boolean required,
      boolean hasDefault,
      boolean identity,
      boolean masked,
      boolean versioned) {}

  public TSqlCatalog(Session session) {
    this.session = session;
  }

  /** The table or view that these rows come from. Empty for a query. */
  public Optional<Found> find(RowSelection rows) {
    return rows.relation().query() == null ? find(rows.table()) : Optional.empty();
  }

  public Optional<Found> find(TableName table) {
    String name = session.dialect().quote(table);
    return session
        .first(
            "SELECT OBJECT_ID(?), OBJECT_ID(?, 'U'), OBJECT_ID(?, 'V')",
            row ->
                new Found(row.getInt(1), row.getInt(2) != 0 ? "U" : row.getInt(3) != 0 ? "V" : ""),
            name,
            name,
            name)
        .filter(found -> found.id() != 0);
  }

  public Optional<String> idOf(TableName table) {
    long id = session.number("SELECT OBJECT_ID(?)", session.dialect().quote(table));
    return id == 0 ? Optional.empty() : Optional.of(String.valueOf(id));
  }

  /** Whether a flag column of a catalog view is set for an object. False if it does not exist. */
  public boolean flagged(String view, int objectId, String flag) {
    return session
        .query(
            "SELECT * FROM sys." + view + " WHERE object_id = ?",
            row -> flags(row).contains(flag),
            objectId)
        .contains(true);
  }

  public boolean schemaExists(String schema) {
    return session.number("SELECT SCHEMA_ID(?)", schema) != 0;
  }

  /**
   * The statement that creates a schema. dbo is the best owner, but only a user who controls the
   * database may name it.
   */
  public String createSchema(String schema) {
    return "CREATE SCHEMA "
        + session.dialect().quote(schema)
        + (may("CONTROL") ? " AUTHORIZATION dbo" : "");
  }

  public static Set<String> generated(List<Attribute> attributes) {
    return attributes.stream()
        .filter(Attribute::generated)
        .map(Attribute::name)
        .collect(Collectors.toSet());
  }

  public List<Attribute> attributes(int objectId) {
    return session.query(COLUMNS, TSqlCatalog::attribute, objectId);
  }

  private static Attribute attribute(ResultSet row) throws SQLException {
    Set<String> flags = flags(row);
    String name = row.getString("name");
    String base = requireNonNullElse(row.getString("base_type"), "");
    boolean nullable = flags.contains("is_nullable");
    boolean rowversion = base.equals("timestamp") || base.equals("rowversion");
    boolean generated =
        rowversion || flags.contains("is_computed") || flags.contains("generated_always_type");
    String special =
        SPECIAL.entrySet().stream()
            .filter(kind -> flags.contains(kind.getKey()))
            .map(kind -> " (" + kind.getValue() + ")")
            .findAny()
            .orElse("");
    Optional<Column> column =
        !special.isEmpty()
            ? Optional.empty()
            : TSqlTypes.read(
                name,
                nullable,
                base,
                row.getInt("max_length"),
                row.getInt("precision"),
                row.getInt("scale"),
                row.getString("collation_name"));
    String declared = row.getString("declared_type") + special;
    String unwritable = null;
    if (rowversion) {
      unwritable = "the target table cannot take column %s, which is a rowversion there.";
    } else if (generated) {
      unwritable = "the target table cannot take column %s, which is computed there.";
    } else if (column.isEmpty()) {
      unwritable =
          "the target table cannot take column %s, which has the unsupported type %s there.";
    } else if (flags.contains("xml_collection_id")) {
      unwritable =
          "the target table cannot take column %s, which is typed XML there, and rewrites values.";
    } else if (TRIMMABLE.contains(base) && !flags.contains("is_ansi_padded")) {
      unwritable =
          "the target table cannot take column %s, which was made with ANSI_PADDING OFF there, and trims values.";
    }
    boolean identity = flags.contains("is_identity");
    boolean hasDefault = flags.contains("default_object_id");
    boolean required = !nullable && !generated && !identity && !hasDefault;
    return new Attribute(
        name,
        declared,
        column,
        Optional.ofNullable(unwritable).map(message -> message.formatted(name, declared)),
        generated,
        required,
        hasDefault,
        identity,
        flags.contains("is_masked"),
        flags.contains("generated_always_type"));
  }

  /** The names of the row's columns whose value is true, or a number other than 0. */
  private static Set<String> flags(ResultSet row) throws SQLException {
    Set<String> flags = new HashSet<>();
    ResultSetMetaData fields = row.getMetaData();
    for (int field = 1; field <= fields.getColumnCount(); field++) {
      Object value = row.getObject(field);
      if (value instanceof Boolean set
          ? set
          : value instanceof Number number && number.longValue() != 0) {
        flags.add(fields.getColumnLabel(field));
      }
    }
    return flags;
  }

  /** Whether an enabled security policy filters or blocks the table's rows, even for its owner. */
  public boolean hasRowSecurity(int objectId) {
    serverHasRowSecurity =
        serverHasRowSecurity || session.number("SELECT OBJECT_ID('sys.security_predicates')") != 0;
    return serverHasRowSecurity
        && session.number(
                """
                SELECT COUNT(*) FROM sys.security_predicates p
                JOIN sys.security_policies s ON s.object_id = p.object_id
                WHERE p.target_object_id = ? AND s.is_enabled = 1""",
                objectId)
            > 0;
  }

  /** Whether this user has a permission on the whole database. */
  public boolean may(String permission) {
    return session.number(
            "SELECT CASE WHEN USER_NAME() = 'dbo' OR HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', ?) = 1 THEN 1 ELSE 0 END",
            permission)
        == 1;
  }

  /** Requires VIEW DEFINITION. Without it, the catalog silently hides tables, keys and policies. */
  public void requireFullView() {
    if (!may("VIEW DEFINITION")) {
      throw new MigrationException(
          Reason.PermissionDenied,
          "the user lacks VIEW DEFINITION on database %s, so tables, foreign keys and row security may be hidden from it. Grant that."
              .formatted(database()));
    }
  }

  public String database() {
    return session.string("SELECT DB_NAME()");
  }

  /** One message for each reason why a table with these names cannot be created. */
  public List<String> problemsWithCreating(TableName table, List<Column> columns) {
    List<String> problems = new ArrayList<>();
    Stream.concat(Stream.of(table.schema(), table.name()), columns.stream().map(Column::name))
        .filter(name -> name.length() > MAX_NAME_LENGTH)
        .map(
            "the target table cannot have the name %s, which is longer than 128 characters. Choose a shorter one with targetName, target.schema or a source view."
                ::formatted)
        .forEach(problems::add);
    if (table.name().startsWith("#")) {
      problems.add(
          "the target table would be taken for a temporary one, since its name starts with #. Choose another with targetName.");
    }
    if (columns.size() > MAX_COLUMNS) {
      problems.add(
          "the target table would have more than 1024 columns. Copy from views that split it.");
    }
    Map<String, String> seen = new HashMap<>();
    for (Column column : columns) {
      String earlier = seen.putIfAbsent(canonical(column.name()), column.name());
      if (earlier != null) {
        problems.add(
            "the target table cannot tell the columns %s and %s apart. Copy from a view that renames one."
                .formatted(earlier, column.name()));
      }
    }
    return problems;
  }

  public TableName canonical(TableName table) {
    return new TableName(canonical(table.schema()), canonical(table.name()));
  }

  /** Normalises a name, so that names which the database treats as the same become equal. */
  public String canonical(String name) {
    if (fold == null) {
      // Every database has the schema dbo, so looking up its variants shows whether the catalog's
      // collation ignores case and accents.
      List<Boolean> found =
          session.one(
              "SELECT SCHEMA_ID(?), SCHEMA_ID(?)",
              row -> List.of(row.getInt(1) != 0, row.getInt(2) != 0),
              "DBO",
              "dbó");
      boolean ignoresCase = found.get(0);
      boolean ignoresAccents = found.get(1);
      fold =
          text -> {
            String plain =
                ignoresAccents
                    ? Normalizer.normalize(text, Normalizer.Form.NFD).replaceAll("\\p{M}", "")
                    : text;
            return ignoresCase ? plain.toLowerCase(Locale.ROOT) : plain;
          };
    }
    return fold.apply(name.stripTrailing());
  }
}
