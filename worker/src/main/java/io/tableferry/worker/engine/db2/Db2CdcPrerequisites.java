package io.tableferry.worker.engine.db2;

import com.google.common.collect.ImmutableMap;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Checks that a table and its registration with the Capture program are set up for a sync. Each
 * problem comes with the statements that fix it, which the DBA runs.
 */
record Db2CdcPrerequisites(Session session, String schema) {
  private static final String HISTORY = "SYSIBMADM.DB_HISTORY";

  List<String> ofTable(CapturedTable table) {
    Map<String, String> types = types(table.table());
    List<String> problems = new ArrayList<>();
    types.forEach(
        (name, type) -> {
          if (type.startsWith("BOOLEAN ")) {
            problems.add(
                "column %s is BOOLEAN, and SQL Replication cannot capture a table with such a column. Change it to SMALLINT, or exclude the table."
                    .formatted(name));
          }
        });
    for (Column column : table.columns()) {
      if (column.type().isLarge()) {
        problems.add(
            "column %1$s has type %2$s, whose values the Capture program does not store. Leave it out with columns: [{name: %1$s, omit: true}]."
                .formatted(column.name(), column.declaration()));
      }
    }
    AsnRegistration found = AsnRegistration.of(session, schema, table.table()).orElse(null);
    if (found == null) {
      problems.add(
          "the table is not registered for capture in schema %s. %s"
              .formatted(schema, register(table.table(), false)));
    } else {
      problems.addAll(ofRegistration(table, found, types));
    }
    return problems;
  }

  private List<String> ofRegistration(
      CapturedTable table, AsnRegistration found, Map<String, String> types) {
    List<String> problems = new ArrayList<>();
    TableName name = table.table();
    if (!found.logged()) {
      problems.add(
          "the table's changes are not logged in full. Run: ALTER TABLE "
              + session.dialect().quote(name)
              + " DATA CAPTURE CHANGES;");
    }
    if (found.extendedRows()) {
      problems.add(
          "the table's rows may be wider than a page, and values outside the page are not known to be captured. Move the table to a table space with larger pages, or exclude it.");
    }
    if (!found.splitsUpdates()) {
      problems.add(
          "the table's registration would hide key changes, or changes that an Apply program makes. Run: UPDATE %s SET CHG_UPD_TO_DEL_INS = 'Y', RECAPTURE = 'Y' WHERE %s; Then reinitialize the Capture program with asnccmd … reinit."
              .formatted(control("REGISTER"), where(name)));
    }
    if (!found.active() || found.started() == null) {
      problems.add(
          "the Capture program has not started capturing the table, or has stopped. Run: "
              + start(name));
    }
    if (!found.pruned().equals(Db2Capture.LSNS.zero())) {
      problems.add(
          "the table's changes are pruned as soon as another subscriber has applied them. Register the table in a capture schema ASNCDC that has no subscribers.");
    }
    Map<String, String> stored = types(found.changeTable());
    for (Column column : table.columns()) {
      String type = stored.get(column.name());
      if (!column.type().isLarge() && (type == null || !type.equals(types.get(column.name())))) {
        problems.add(
            "change table %s lacks column %s, or has it with another type. %s"
                .formatted(found.changeTable(), column.name(), register(name, true)));
        break;
      }
    }
    String changeTable = session.dialect().quote(found.changeTable());
    if (!mayRead(changeTable)) {
      problems.add("the user may not read the change table. Run: " + grant(changeTable));
    }
    return problems;
  }

  List<String> missingGrants() {
    return Stream.of("REGISTER", "PRUNCNTL", "PRUNE_SET", "CAPPARMS")
        .map(this::control)
        .filter(table -> !mayRead(table))
        .map(
            table ->
                "the user may not read a control table of the Capture program. Run: "
                    + grant(table))
        .toList();
  }

  Optional<String> missingHistoryGrant() {
    return mayRead(HISTORY)
        ? Optional.empty()
        : Optional.of("the user may not see which tables LOAD has filled. Run: " + grant(HISTORY));
  }

  /** The type, length, scale and code page of each column, as text that can be compared. */
  private Map<String, String> types(TableName table) {
    return ImmutableMap.copyOf(
        session.query(
            "SELECT COLNAME, TYPENAME, LENGTH, SCALE, CODEPAGE FROM SYSCAT.COLUMNS WHERE TABSCHEMA = ? AND TABNAME = ? ORDER BY COLNO",
            row ->
                Map.entry(
                    row.getString(1),
                    "%s %s %s %s"
                        .formatted(row.getString(2), row.getLong(3), row.getInt(4), row.getInt(5))),
            table.schema(),
            table.name()));
  }

  private boolean mayRead(String table) {
    return session.mayRun("SELECT 1 FROM " + table + " WHERE 1 = 0");
  }

  private String grant(String table) {
    return "GRANT SELECT ON "
        + table
        + " TO USER "
        + session.dialect().quote(session.string("VALUES SESSION_USER").strip())
        + ";";
  }

  /** How to register a table. Only schema ASNCDC has the procedures ADDTABLE and REMOVETABLE. */
  private String register(TableName table, boolean again) {
    if (!schema.equals("ASNCDC")) {
      return "Register the table%s, with all its columns and with updates as deletes and inserts, and start a subscription to it."
          .formatted(again ? " again" : "");
    }
    String name = Dialect.string(table.schema()) + ", " + Dialect.string(table.name());
    String remove = again ? "CALL ASNCDC.REMOVETABLE(%s); ".formatted(name) : "";
    return "Run: %sCALL ASNCDC.ADDTABLE(%s); %s".formatted(remove, name, start(table));
  }

  /**
   * The statements that start capture. The CAPSTART signal makes the Capture program record its
   * start LSN, which is the only proof that it has started.
   */
  private String start(TableName table) {
    // ADDTABLE leaves quotes in the change table's name, and creates no subscription set.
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
    return "SOURCE_OWNER = "
        + Dialect.string(table.schema())
        + " AND SOURCE_TABLE = "
        + Dialect.string(table.name());
  }
}
