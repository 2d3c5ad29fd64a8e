package io.tableferry.worker.engine.db2;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import com.google.common.base.Strings;
import io.tableferry.worker.expression.SqlLanguage;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.spi.SchemaObject;
import io.tableferry.worker.spi.SequenceReader;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.JdbcDefinitions;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Reads a source table's keys and indexes from JDBC's metadata. Checks, triggers and unenforced
 * constraints come from each platform's own catalog.
 */
final class Db2Definitions extends JdbcDefinitions {
  /** One platform's catalog queries. Each takes a schema and a table as parameters. */
  private record Platform(String checks, String triggers, String unenforced) {}

  private static final Map<Db2Platform, Platform> PLATFORMS =
      Map.of(
          Db2Platform.LUW,
              new Platform(
                  "SELECT CONSTNAME FROM SYSCAT.CHECKS WHERE TABSCHEMA = ? AND TABNAME = ? AND TYPE = 'C'",
                  "SELECT TRIGNAME FROM SYSCAT.TRIGGERS WHERE TABSCHEMA = ? AND TABNAME = ?",
                  "SELECT CONSTNAME FROM SYSCAT.TABCONST WHERE TABSCHEMA = ? AND TABNAME = ? AND ENFORCED = 'N'"),
          Db2Platform.ZOS,
              new Platform(
                  "SELECT CHECKNAME FROM SYSIBM.SYSCHECKS WHERE TBOWNER = ? AND TBNAME = ?",
                  "SELECT DISTINCT NAME FROM SYSIBM.SYSTRIGGERS WHERE TBOWNER = ? AND TBNAME = ?",
                  "SELECT RELNAME FROM SYSIBM.SYSRELS WHERE CREATOR = ? AND TBNAME = ? AND ENFORCED = 'N'"),
          Db2Platform.IBM_I,
              new Platform(
                  "SELECT CONSTRAINT_NAME FROM QSYS2.SYSCST WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND CONSTRAINT_TYPE = 'CHECK'",
                  "SELECT TRIGGER_NAME FROM QSYS2.SYSTRIGGERS WHERE EVENT_OBJECT_SCHEMA = ? AND EVENT_OBJECT_TABLE = ?",
                  "SELECT CONSTRAINT_NAME FROM QSYS2.SYSCST WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND (ENABLED = 'NO' OR CHECK_PENDING = 'YES')"));

  private record Field(
      String name, boolean identity, boolean generated, String defaultText, String comment) {}

  Db2Definitions(Session session) {
    super(session);
  }

  @Override
  public Map<String, String> formulas(TableName table) {
    if (Db2Platform.of(session) != Db2Platform.LUW) {
      return Map.of(); // on z/OS and IBM i, no column is generated from another
    }
    String sql =
        "SELECT COLNAME, TEXT FROM SYSCAT.COLUMNS WHERE TABSCHEMA = ? AND TABNAME = ? AND TEXT IS NOT NULL";
    // The fallback, JDBC's metadata, shows which columns are generated, but not their formulas.
    return Session.ifAvailable(() -> session.pairs(sql, table.schema(), table.name()))
        .orElseGet(
            () ->
                fields(table).stream()
                    .filter(Field::generated)
                    .collect(toMap(Field::name, field -> "")));
  }

  @Override
  public Definition of(TableName table) {
    List<Omission> omissions = new ArrayList<>();
    List<Field> fields = fields(table);
    Map<String, String> defaults = new LinkedHashMap<>();
    fields.stream()
        .filter(field -> !field.defaultText().equals("NULL"))
        .forEach(field -> defaults.put(field.name(), field.defaultText()));
    List<TablePart> parts = new ArrayList<>(Db2Rules.defaults(session, table, defaults));
    if (fields.stream().anyMatch(Field::generated)) {
      formulas(table)
          .forEach((column, text) -> parts.add(new TablePart(Rules.FORMULAS, column, text)));
    }
    fields.stream()
        .filter(field -> !field.comment().isBlank())
        .forEach(field -> parts.add(new TablePart(COLUMN_COMMENTS, field.name(), field.comment())));
    Db2Objects.Traits traits = Db2Objects.traits(session, table);
    parts.addAll(Db2Objects.comments(session, table, traits));
    if (traits.partitioned()) {
      omissions.add(new Omission(PARTITIONING, ""));
    }
    List<String> checks = names(table, Platform::checks, omissions);
    names(table, Platform::triggers, omissions)
        .forEach(name -> omissions.add(new Omission("triggers", name)));
    List<String> unenforced = names(table, Platform::unenforced, omissions);
    parts.addAll(
        Db2Rules.checks(
            session, table, checks.stream().filter(name -> !unenforced.contains(name)).toList()));
    parts.replaceAll(
        part ->
            part.withIf(
                !traits.comparesExactly()
                    && List.of(Rules.CHECKS, Rules.FORMULAS).contains(part.kind()),
                Rules.INEXACT_TEXT));
    unenforced.forEach(
        name -> omissions.add(new Omission("constraints that the source does not enforce", name)));
    if (Db2Source.metadata(
            session,
            catalog -> catalog.getTablePrivileges(null, table.schema(), table.name()),
            row ->
                isOf(table, row)
                    && !Objects.equals(row.getString("GRANTOR"), "SYSIBM")
                    && !Objects.equals(row.getString("GRANTOR"), row.getString("GRANTEE")))
        .contains(true)) {
      omissions.add(new Omission("grants", ""));
    }

    List<String> columns = fields.stream().map(Field::name).toList();
    List<Index> indexes = new ArrayList<>();
    for (Index index : indexes(table)) {
      if (!columns.containsAll(index.columns())) {
        omissions.add(
            new Omission(index.unique() ? SPECIAL_UNIQUE_INDEXES : SPECIAL_INDEXES, index.name()));
      } else if (!unenforced.contains(index.name())) {
        indexes.add(index);
      }
    }
    return new Definition(
            indexes,
            foreignKeys(table).stream().filter(key -> !unenforced.contains(key.name())).toList(),
            omissions)
        .with(parts);
  }

  @Override
  public List<SchemaObject> schemaObjects(List<String> schemas) {
    // Db2 pads short schema names in its catalog.
    return schemaObjects(Db2Objects.query(Db2Platform.of(session)), schemas).stream()
        .map(
            each ->
                new SchemaObject(each.schema().stripTrailing(), each.kind().strip(), each.name()))
        .toList();
  }

  @Override
  public Optional<SqlLanguage> language() {
    return Optional.of(SqlLanguage.DB2);
  }

  @Override
  public SequenceReader sequences() {
    return new Db2Sequences(
        session, table -> fields(table).stream().filter(Field::identity).map(Field::name).toList());
  }

  private List<Field> fields(TableName table) {
    return Db2Source.columns(
        session,
        table,
        row -> {
          boolean identity = "YES".equals(row.getString("IS_AUTOINCREMENT"));
          boolean generated = Db2Source.isGenerated(row);
          String defaultText =
              identity || generated
                  ? "NULL"
                  : requireNonNullElse(row.getString("COLUMN_DEF"), "NULL");
          return new Field(
              row.getString("COLUMN_NAME"),
              identity,
              generated,
              defaultText,
              Strings.nullToEmpty(row.getString("REMARKS")));
        });
  }

  /** Whether a metadata row is about this table. JDBC may return tables with similar names too. */
  private static boolean isOf(TableName table, ResultSet row) throws SQLException {
    return table.equals(new TableName(row.getString("TABLE_SCHEM"), row.getString("TABLE_NAME")));
  }

  /** JDBC does not show whether a unique index allows several NULLs, so we assume that it does. */
  List<Index> indexes(TableName table) {
    // JDBC sorts a primary key's columns by name, so they are sorted by KEY_SEQ here.
    List<Index> primary =
        joinIndexes(
            Db2Source.metadata(
                    session,
                    catalog -> catalog.getPrimaryKeys(null, table.schema(), table.name()),
                    row ->
                        Map.entry(
                            row.getInt("KEY_SEQ"),
                            indexPart(
                                Strings.nullToEmpty(row.getString("PK_NAME")),
                                Index.Kind.PrimaryKey,
                                new Index.Part(row.getString("COLUMN_NAME"), false),
                                false,
                                true,
                                true)))
                .stream()
                .sorted(Map.Entry.comparingByKey())
                .map(Map.Entry::getValue)
                .toList());
    List<Db2IndexFacts> facts = Db2IndexFacts.of(session, table);
    List<Index> parts = new ArrayList<>();
    Db2Source.metadata(
        session,
        catalog -> catalog.getIndexInfo(null, table.schema(), table.name(), false, true),
        row ->
            row.getShort("TYPE") != DatabaseMetaData.tableIndexStatistic
                && parts.add(indexColumn(row, facts)));
    return Stream.concat(
            primary.stream(),
            joinIndexes(parts).stream()
                .filter(
                    index ->
                        primary.stream().noneMatch(key -> key.columns().equals(index.columns()))))
        .toList();
  }

  private static Index indexColumn(ResultSet row, List<Db2IndexFacts> facts) throws SQLException {
    Index.Kind kind = kind(false, false, !row.getBoolean("NON_UNIQUE"));
    // An index on IBM i may have a filter. Without a column, it is not taken for a key.
    boolean filtered = !Strings.nullToEmpty(row.getString("FILTER_CONDITION")).isBlank();
    String column = filtered ? "" : Strings.nullToEmpty(row.getString("COLUMN_NAME"));
    Index.Part part = new Index.Part(column, "D".equals(row.getString("ASC_OR_DESC")));
    String name = row.getString("INDEX_NAME");
    int position = row.getInt("ORDINAL_POSITION");
    // An INCLUDE column in the key would make the target's index accept duplicates.
    boolean included =
        facts.stream()
            .anyMatch(
                index ->
                    index.name().equals(name)
                        && index.keyColumns() > 0
                        && position > index.keyColumns());
    return indexPart(name, kind, part, included, true, false);
  }

  private List<ForeignKey> foreignKeys(TableName table) {
    return joinForeignKeys(
        Db2Source.metadata(
            session,
            catalog -> catalog.getImportedKeys(null, table.schema(), table.name()),
            row ->
                new ForeignKey(
                    row.getString("FK_NAME"),
                    List.of(row.getString("FKCOLUMN_NAME")),
                    new TableName(row.getString("PKTABLE_SCHEM"), row.getString("PKTABLE_NAME")),
                    List.of(row.getString("PKCOLUMN_NAME")),
                    action(row.getInt("DELETE_RULE")),
                    action(row.getInt("UPDATE_RULE")),
                    ForeignKey.Timing.Immediate)));
  }

  private static ForeignKey.Action action(int rule) {
    return switch (rule) {
      case DatabaseMetaData.importedKeyCascade -> ForeignKey.Action.Cascade;
      case DatabaseMetaData.importedKeySetNull -> ForeignKey.Action.SetNull;
      case DatabaseMetaData.importedKeySetDefault -> ForeignKey.Action.SetDefault;
      default -> ForeignKey.Action.None;
    };
  }

  /**
   * Runs a catalog query. Each catalog table needs its own grant, and a missing one should not stop
   * a copy. So a permanent error is only added to the list of what is not copied.
   */
  private List<String> names(
      TableName table, Function<Platform, String> query, List<Omission> omissions) {
    Platform platform = requireNonNull(PLATFORMS.get(Db2Platform.of(session)));
    Optional<List<String>> names =
        Session.ifAvailable(
            () -> session.strings(query.apply(platform), table.schema(), table.name()));
    if (names.isEmpty()) {
      omissions.add(
          new Omission("any checks and triggers, as Db2's catalog could not be read", ""));
    }
    return names.orElse(List.of());
  }

  /** Db2 ignores trailing spaces when it compares text. Appending a dot makes them count. */
  @Override
  protected String exactly(String expression) {
    return "(" + expression + " || '.')";
  }
}
