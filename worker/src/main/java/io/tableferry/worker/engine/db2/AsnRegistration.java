package io.tableferry.worker.engine.db2;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.changetable.Lsns;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A table's row in IBMSNAP_REGISTER, with what the catalog says of the table.
 *
 * @param started the LSN at which capture of the table started; null if it never got a CAPSTART
 *     signal
 * @param pruned all subscribers have applied the changes up to this LSN, so those may be pruned
 * @param version the times when the table was created and last altered, and when its change table
 *     was created
 */
record AsnRegistration(
    TableName table,
    TableName changeTable,
    boolean active,
    boolean splitsUpdates,
    boolean logged,
    boolean extendedRows,
    @Nullable String started,
    String pruned,
    String version) {
  private static final String ALL =
      """
      SELECT r.SOURCE_OWNER, r.SOURCE_TABLE, r.CD_OWNER, r.CD_TABLE, r.STATE, r.CHG_UPD_TO_DEL_INS, r.RECAPTURE,
        t.DATACAPTURE, t.EXTENDED_ROW_SIZE, r.CD_OLD_SYNCHPOINT,
        (SELECT MIN(s.SYNCHPOINT) FROM %1$s.IBMSNAP_PRUNCNTL p JOIN %1$s.IBMSNAP_PRUNE_SET s
          ON s.TARGET_SERVER = p.TARGET_SERVER AND s.APPLY_QUAL = p.APPLY_QUAL AND s.SET_NAME = p.SET_NAME
          WHERE p.SOURCE_OWNER = r.SOURCE_OWNER AND p.SOURCE_TABLE = r.SOURCE_TABLE AND p.SYNCHPOINT IS NOT NULL),
        CAST(t.CREATE_TIME AS VARCHAR(32)), CAST(t.ALTER_TIME AS VARCHAR(32)), CAST(c.CREATE_TIME AS VARCHAR(32))
      FROM %1$s.IBMSNAP_REGISTER r
      JOIN SYSCAT.TABLES t ON t.TABSCHEMA = r.SOURCE_OWNER AND t.TABNAME = r.SOURCE_TABLE
      JOIN SYSCAT.TABLES c ON c.TABSCHEMA = r.CD_OWNER AND c.TABNAME = r.CD_TABLE
      WHERE r.GLOBAL_RECORD = 'N' AND r.SOURCE_VIEW_QUAL = 0""";

  static List<AsnRegistration> all(Session session, String schema) {
    return session.query(ALL.formatted(session.dialect().quote(schema)), AsnRegistration::read);
  }

  static Optional<AsnRegistration> of(Session session, String schema, TableName table) {
    return session.first(
        ALL.formatted(session.dialect().quote(schema))
            + " AND r.SOURCE_OWNER = ? AND r.SOURCE_TABLE = ?",
        AsnRegistration::read,
        table.schema(),
        table.name());
  }

  private static AsnRegistration read(ResultSet row) throws SQLException {
    byte[] started = row.getBytes(10);
    return new AsnRegistration(
        name(row, 1),
        name(row, 3),
        "A".equals(row.getString(5)),
        "Y".equals(row.getString(6)) && !"N".equals(row.getString(7)),
        Set.of("Y", "L").contains(row.getString(8)),
        "Y".equals(row.getString(9)),
        started == null ? null : Db2Capture.LSNS.of(started),
        Db2Capture.LSNS.of(row.getBytes(11)),
        row.getString(12) + " " + row.getString(13) + " " + row.getString(14));
  }

  /** Reads a schema and a table name from two columns, without the spaces that Db2 pads with. */
  static TableName name(ResultSet row, int field) throws SQLException {
    return new TableName(
        row.getString(field).stripTrailing(), row.getString(field + 1).stripTrailing());
  }

  boolean capturing() {
    return active && logged && started != null;
  }

  String retainedAfter() {
    return Lsns.later(requireNonNullElse(started, pruned), pruned);
  }
}
