package io.tableferry.worker.engine.db2;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Strings;
import com.google.common.collect.ImmutableMap;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.SequenceReader;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.JdbcDefinitions;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Keys and indexes from JDBC's metadata, and the rest from each platform's own catalog. */
final class Db2Definitions extends JdbcDefinitions {
  /** Queries that take a schema and a table. */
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

  private record Field(String name, boolean identity, boolean hasDefault) {}

  Db2Definitions(Session session) {
    super(session);
  }

  @Override
  public Map<String, String> formulas(TableName table) {
    if (Db2Platform.of(session) == Db2Platform.LUW) {
      try {
        return ImmutableMap.copyOf(
            session.query(
                "SELECT COLNAME, TEXT FROM SYSCAT.COLUMNS WHERE TABSCHEMA = ? AND TABNAME = ? AND TEXT IS NOT NULL",
                row -> Map.entry(row.getString(1), row.getString(2)),
                table.schema(),
                table.name()));
      } catch (MigrationException e) {
        if (e.reason().isTransient()) {
          throw e;
        }
      }
    } else {
      return Map.of(); // on z/OS and IBM i, no column is generated from another
    }
    // JDBC's metadata says which columns are generated, but not from what.
    Map<String, String> unknown = new HashMap<>();
    metadata(
        catalog -> catalog.getColumns(null, table.schema(), table.name(), "%"),
        row -> {
          if (isOf(table, row)
              && "YES".equals(row.getString("IS_GENERATEDCOLUMN"))
              && !"YES".equals(row.getString("IS_AUTOINCREMENT"))) {
            unknown.put(row.getString("COLUMN_NAME"), "");
          }
          return true;
        });
    return ImmutableMap.copyOf(unknown);
  }

  @Override
  public Definition of(TableName table) {
    List<Omission> rest = new ArrayList<>();
    List<Field> fields = fields(table);
    fields.stream()
        .filter(Field::hasDefault)
        .forEach(field -> rest.add(new Omission(DEFAULTS, field.name())));
    names(table, Platform::checks, rest).forEach(name -> rest.add(new Omission("checks", name)));
    names(table, Platform::triggers, rest)
        .forEach(name -> rest.add(new Omission("triggers", name)));
    List<String> unenforced = names(table, Platform::unenforced, rest);
    unenforced.forEach(
        name -> rest.add(new Omission("constraints that the source does not enforce", name)));
    if (metadata(
            catalog -> catalog.getTablePrivileges(null, table.schema(), table.name()),
            row ->
                isOf(table, row)
                    && !Objects.equals(row.getString("GRANTOR"), "SYSIBM")
                    && !Objects.equals(row.getString("GRANTOR"), row.getString("GRANTEE")))
        .contains(true)) {
      rest.add(new Omission("grants", ""));
    }

    List<String> columns = fields.stream().map(Field::name).toList();
    List<Index> indexes = new ArrayList<>();
    for (Index index : indexes(table)) {
      if (!columns.containsAll(index.columns())) {
        rest.add(new Omission(SPECIAL_INDEXES, index.name()));
      } else if (!unenforced.contains(index.name())) {
        indexes.add(index);
      }
    }
    return new Definition(
        indexes,
        foreignKeys(table).stream().filter(key -> !unenforced.contains(key.name())).toList(),
        rest);
  }

  @Override
  public SequenceReader sequences() {
    return new Db2Sequences(
        session, table -> fields(table).stream().filter(Field::identity).map(Field::name).toList());
  }

  private List<Field> fields(TableName table) {
    return metadata(
            catalog -> catalog.getColumns(null, table.schema(), table.name(), "%"),
            row -> {
              boolean identity = "YES".equals(row.getString("IS_AUTOINCREMENT"));
              boolean hasDefault =
                  !identity
                      && !"YES".equals(row.getString("IS_GENERATEDCOLUMN"))
                      && !requireNonNullElse(row.getString("COLUMN_DEF"), "NULL").equals("NULL");
              return isOf(table, row)
                  ? Optional.of(new Field(row.getString("COLUMN_NAME"), identity, hasDefault))
                  : Optional.<Field>empty();
            })
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }

  /** Names are patterns to JDBC, and may match other tables too. */
  private static boolean isOf(TableName table, ResultSet row) throws SQLException {
    return table.equals(new TableName(row.getString("TABLE_SCHEM"), row.getString("TABLE_NAME")));
  }

  /** JDBC does not show whether a unique index leaves NULLs out, so each is taken to. */
  private List<Index> indexes(TableName table) {
    // It lists a key's columns by name, not in the key's order.
    List<Index> primary =
        joinIndexes(
            metadata(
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
    List<Index> parts =
        metadata(
                catalog -> catalog.getIndexInfo(null, table.schema(), table.name(), false, true),
                row ->
                    row.getShort("TYPE") == DatabaseMetaData.tableIndexStatistic
                        ? Optional.<Index>empty()
                        : Optional.of(
                            indexPart(
                                row.getString("INDEX_NAME"),
                                kind(false, false, !row.getBoolean("NON_UNIQUE")),
                                new Index.Part(
                                    Strings.nullToEmpty(row.getString("COLUMN_NAME")),
                                    "D".equals(row.getString("ASC_OR_DESC"))),
                                false,
                                true,
                                false)))
            .stream()
            .flatMap(Optional::stream)
            .toList();
    return Stream.concat(
            primary.stream(),
            joinIndexes(parts).stream()
                .filter(
                    index ->
                        primary.stream().noneMatch(key -> key.columns().equals(index.columns()))))
        .toList();
  }

  private List<ForeignKey> foreignKeys(TableName table) {
    return joinForeignKeys(
        metadata(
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
   * Each catalog table takes a grant of its own, and none of these is worth stopping a copy for.
   */
  private List<String> names(
      TableName table, Function<Platform, String> query, List<Omission> rest) {
    Platform platform = requireNonNull(PLATFORMS.get(Db2Platform.of(session)));
    try {

      return session.strings(query.apply(platform), table.schema(), table.name());
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
    }
    rest.add(new Omission("any checks and triggers, as Db2's catalog could not be read", ""));
    return List.of();
  }

  private <R> List<R> metadata(
      Session.Call<DatabaseMetaData, ResultSet> question, Session.Call<ResultSet, R> mapper) {
    return session.call(
        connection -> Session.all(question.apply(connection.getMetaData()), mapper));
  }

  /** The dot makes trailing spaces count. */
  @Override
  protected String exactly(String expression) {
    return "(" + expression + " || '.')";
  }
}
