package io.tableferry.worker.engine.sqlserver;

import com.google.common.base.Strings;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.changetable.ChangeTable;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row of cdc.change_tables. A source table can have two capture instances, each with its own
 * change table.
 *
 * @param id the object ID of the change table
 * @param start the lowest LSN that is retained. It is zero until the capture job has set it, and
 *     for a user who is not in the gating role.
 * @param missingRole the gating role, if this user is not a member of it
 */
record CaptureInstance(
    TableName table,
    int tableId,
    int id,
    String name,
    String created,
    String start,
    @Nullable String missingRole,
    boolean allowsSwitch) {
  private static final String ALL =
      """
      SELECT OBJECT_SCHEMA_NAME(source_object_id), OBJECT_NAME(source_object_id), source_object_id, object_id, capture_instance,
        CONVERT(varchar(23), create_date, 126), sys.fn_cdc_get_min_lsn(capture_instance),
        CASE WHEN IS_MEMBER(role_name) = 1 OR IS_MEMBER('db_owner') = 1 OR USER_NAME() = 'dbo' THEN NULL ELSE role_name END,
        partition_switch
      FROM cdc.change_tables""";

  /** All capture instances of the database, oldest first. */
  static List<CaptureInstance> all(Session session) {
    return session.query(ALL + " ORDER BY create_date", CaptureInstance::read);
  }

  static List<CaptureInstance> of(Session session, TableName table) {
    return session.query(
        ALL + " WHERE source_object_id = OBJECT_ID(?) ORDER BY create_date",
        CaptureInstance::read,
        session.dialect().quote(table));
  }

  private static CaptureInstance read(ResultSet row) throws SQLException {
    return new CaptureInstance(
        new TableName(Strings.nullToEmpty(row.getString(1)), Strings.nullToEmpty(row.getString(2))),
        row.getInt(3),
        row.getInt(4),
        row.getString(5),
        row.getString(6),
        SqlServerCapture.LSNS.of(row.getBytes(7)),
        row.getString(8),
        row.getBoolean(9));
  }

  /** The ID that a sync stores. It changes if the instance is recreated with the same name. */
  String identity() {
    return id + " " + created;
  }

  /** The ID of the instance that a change table belongs to, taken from its {@link #identity}. */
  static int id(ChangeTable table) {
    return Integer.parseInt(table.capture().substring(0, table.capture().indexOf(' ')));
  }

  boolean started() {
    return !start.equals(SqlServerCapture.LSNS.zero());
  }

  String retainedAfter() {
    return SqlServerCapture.LSNS.previous(start);
  }

  TableName changeTable() {
    return new TableName("cdc", name + "_CT");
  }
}
