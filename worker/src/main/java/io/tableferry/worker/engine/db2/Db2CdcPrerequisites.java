package io.tableferry.worker.engine.db2;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.support.jdbc.Session;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a table and its registration must be like for a sync, and the statements that make them so.
 * None is ever run here.
 */
final class Db2CdcPrerequisites {
  private static final String REINIT =
      " Then have the Capture program reinitialize, by asnccmd … reinit.";

  private static final String HISTORY = "SYSIBMADM.DB_HISTORY";

  private final Session session;
  private final String schema;

  Db2CdcPrerequisites(Session session, String schema) {
    this.session = session;
    this.schema = schema;
  }

  List<String> ofTable(CapturedTable table) {
    Map<String, String> types = types(table.table());
    List<String> obstacles = new ArrayList<>();
    types.forEach(
        (name, type) -> {
          if (type.startsWith("BOOLEAN ")) {
            obstacles.add(
                "column "
                    + name
                    + " is BOOLEAN, and SQL Replication captures no table that has one. Change it to SMALLINT, or exclude the table.");
          }
        });
    for (Column column : table.columns()) {
      if (column.type().isLarge()) {
        obstacles.add(
            "column %1$s is %2$s, whose values the Capture program does not keep. Leave it out with columns: [{name: %1$s, omit: true}]."
                .formatted(column.name(), column.declaration()));
      }
    }
    AsnRegistration found = AsnRegistration.of(session, schema, table.table()).orElse(null);
    if (found == null) {
      obstacles.add(
          "is not registered for capture in schema %s. %s"
              .formatted(schema, register(table.table(), false)));
    } else {
      obstacles.addAll(ofRegistration(table, found, types));
    }
    return obstacles;
  }

  private List<String> ofRegistration(
      CapturedTable table, AsnRegistration found, Map<String, String> types) {
    List<String> obstacles = new ArrayList<>();
    TableName name = table.table();
    if (!found.logged()) {
      obstacles.add(
          "its changes are not logged in full. Run: ALTER TABLE "
              + session.dialect().quote(name)
              + " DATA CAPTURE CHANGES;");
    }
    if (found.extendedRows()) {
      obstacles.add(
          "its rows may be wider than a page, and values outside the page are not known to be captured. Move it to a table space with larger pages, or exclude it.");
    }
    if (!found.splitsUpdates()) {
      obstacles.add(
          "its registration would hide changes of key, or those that an Apply program makes. Run: UPDATE %s SET CHG_UPD_TO_DEL_INS = 'Y', RECAPTURE = 'Y' WHERE %s;"
                  .formatted(control("REGISTER"), where(name))
              + REINIT);
    }
    if (!found.active() || found.started() == null) {
      obstacles.add(
          "the Capture program has not started on it, or has stopped. Run: " + start(name));
    }
    if (!found.pruned().equals(Db2Capture.LSNS.zero())) {
      obstacles.add(
          "its changes are pruned as soon as another subscriber has applied them. Register it in a capture schema ASNCDC that has no subscribers.");
    }
    Map<String, String> kept = types(found.changeTable());
    table.columns().stream()
        .filter(
            column ->
                !column.type().isLarge()
                    && (!kept.containsKey(column.name())
                        || !kept.get(column.name()).equals(types.get(column.name()))))
        .findFirst()
        .ifPresent(
            column ->
                obstacles.add(
                    "its change table %s lacks column %s, or has it with another type. %s"
                        .formatted(found.changeTable(), column.name(), register(name, true))));
    String changeTable = session.dialect().quote(found.changeTable());
    if (!mayRead(changeTable)) {
      obstacles.add("its change table cannot be read. Run: " + grant(changeTable));
    }
    return obstacles;
  }

  List<String> rights() {
    return Stream.of("REGISTER", "PRUNCNTL", "PRUNE_SET", "CAPPARMS")
        .map(this::control)
        .filter(table -> !mayRead(table))
        .map(
            table ->
                "the user may not read a control table of the Capture program. Run: "
                    + grant(table))
        .toList();
  }

  Optional<String> historyRight() {
    return mayRead(HISTORY)
        ? Optional.empty()
        : Optional.of("the user may not see which tables LOAD has filled. Run: " + grant(HISTORY));
  }

  /** The table's columns, in order, each with all that decides how it holds a value. */
  Map<String, String> types(TableName table) {
    Map<String, String> types = new LinkedHashMap<>();
    session
        .query(
            "SELECT COLNAME, TYPENAME, LENGTH, SCALE, CODEPAGE FROM SYSCAT.COLUMNS WHERE TABSCHEMA = ? AND TABNAME = ? ORDER BY COLNO",
            row ->
                Map.entry(
                    row.getString(1),
                    row.getString(2)
                        + " "
                        + row.getLong(3)
                        + " "
                        + row.getInt(4)
                        + " "
                        + row.getInt(5)),
            table.schema(),
            table.name())
        .forEach(column -> types.put(column.getKey(), column.getValue()));
    return types;
  }

  private boolean mayRead(String table) {
    try {
      session.strings("SELECT 1 FROM " + table + " WHERE 1 = 0");
      return true;
    } catch (MigrationException e) {
      if (e.reason() != Reason.PermissionDenied) {
        throw e;
      }
      return false;
    }
  }

  private String grant(String table) {
    return "GRANT SELECT ON "
        + table
        + " TO USER "
        + session.dialect().quote(session.strings("VALUES SESSION_USER").get(0).strip())
        + ";";
  }

  /** The procedures come with Debezium's control tables. */
  private String register(TableName table, boolean again) {
    return schema.equals("ASNCDC")
        ? "Run: "
            + (again ? "CALL ASNCDC.REMOVETABLE(" + arguments(table) + "); " : "")
            + "CALL ASNCDC.ADDTABLE("
            + arguments(table)
            + "); "
            + start(table)
        : "Register it"
            + (again ? " anew" : "")
            + ", with all its columns and with updates as deletes and inserts, and start a subscription to it.";
  }

  /**
   * The signal makes the Capture program record where it starts, which is the only proof that it
   * has.
   */
  private String start(TableName table) {
    // ADDTABLE leaves quotes in the change table's name, and no set for the subscription.
    return ("UPDATE %1$s SET STATE = 'I' WHERE %4$s;"
            + " UPDATE %2$s SET SYNCHPOINT = X'%5$s', SYNCHTIME = CURRENT TIMESTAMP, PHYS_CHANGE_TABLE = (SELECT PHYS_CHANGE_TABLE FROM %1$s WHERE %4$s) WHERE %4$s;"
            + " INSERT INTO %6$s (TARGET_SERVER, APPLY_QUAL, SET_NAME, SYNCHPOINT) SELECT DISTINCT TARGET_SERVER, APPLY_QUAL, SET_NAME, X'%5$s' FROM %2$s WHERE %4$s AND (TARGET_SERVER, APPLY_QUAL, SET_NAME) NOT IN (SELECT TARGET_SERVER, APPLY_QUAL, SET_NAME FROM %6$s);"
            + " INSERT INTO %3$s (SIGNAL_TYPE, SIGNAL_SUBTYPE, SIGNAL_INPUT_IN, SIGNAL_STATE) SELECT 'CMD', 'CAPSTART', MAP_ID, 'P' FROM %2$s WHERE %4$s;")
        .formatted(
            control("REGISTER"),
            control("PRUNCNTL"),
            control("SIGNAL"),
            where(table),
            Db2Capture.LSNS.zero(),
            control("PRUNE_SET"));
  }

  String control(String table) {
    return session.dialect().quote(schema) + ".IBMSNAP_" + table;
  }

  private static String where(TableName table) {
    return "SOURCE_OWNER = " + text(table.schema()) + " AND SOURCE_TABLE = " + text(table.name());
  }

  private static String arguments(TableName table) {
    return text(table.schema()) + ", " + text(table.name());
  }

  private static String text(String value) {
    return "'" + value.replace("'", "''") + "'";
  }
}
