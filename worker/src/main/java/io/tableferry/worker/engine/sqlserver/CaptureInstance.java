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
 * One of the at most two ways in which the server captures a table.
 *
 * @param id of its change table
 * @param start the first LSN that it has; zero until the server has set that, or for a user outside
 *     its role
 * @param closedRole its gating role, if this user is not in it
 */
record CaptureInstance(
    TableName table,
    int tableId,
    int id,
    String name,
    String created,
    String start,
    @Nullable String closedRole,
    boolean allowsSwitch) {
  private static final String ALL =
      """
      SELECT OBJECT_SCHEMA_NAME(source_object_id), OBJECT_NAME(source_object_id), source_object_id, object_id, capture_instance,
        CONVERT(varchar(23), create_date, 126), sys.fn_cdc_get_min_lsn(capture_instance),
        CASE WHEN IS_MEMBER(role_name) = 1 OR IS_MEMBER('db_owner') = 1 OR USER_NAME() = 'dbo' THEN NULL ELSE role_name END,
        partition_switch
      FROM cdc.change_tables""";

  /** The oldest first. */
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

  /** Differs for an instance that is made anew under the same name. */
  String identity() {
    return id + " " + created;
  }

  /** The id of the instance that is read. */
  static int id(ChangeTable table) {
    return Integer.parseInt(table.capture().substring(0, table.capture().indexOf(' ')));
  }

  boolean started() {
    return !start.equals(SqlServerCapture.LSNS.zero());
  }

  String keptAfter() {
    return SqlServerCapture.LSNS.plus(start, -1);
  }

  TableName changeTable() {
    return new TableName("cdc", name + "_CT");
  }
}
