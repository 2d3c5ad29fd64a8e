package io.tableferry.testkit;

import static java.util.stream.Collectors.joining;

import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.testkit.tds.values.Temporals;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Simulates SQL Server's capture and cleanup jobs in a database of the TDS stand-in. The CDC tables
 * are real tables with the documented columns, so a wrong query of them fails. The test supplies
 * the change rows, so this proves nothing about what a real server writes there.
 */
public final class CdcStandIn {
  private final Database database;

  /** The PostgreSQL database behind the stand-in. T-SQL cannot write the views of schema sys. */
  private final Database storage;

  private final String schema;
  private final Map<String, Instance> instances = new LinkedHashMap<>();
  private long lsn = 0x7f; // near 0x80, to catch a signed comparison of bytes
  private int command;
  private OffsetDateTime now =
      OffsetDateTime.parse("2001-02-03T04:05:06Z"); // far from any worker's clock

  private record Instance(String name, String table, long id, List<String> columns) {}

  /** Does what sp_cdc_enable_db does. The source tables are in {@code schema}. */
  public CdcStandIn(Database database, String schema) {
    this.database = database;
    this.schema = schema;
    storage = TdsServer.shared().storageOf(database);
    database.execute(
        "CREATE SCHEMA cdc",
        """
        CREATE TABLE cdc.change_tables (object_id int PRIMARY KEY, version int, source_object_id int,
          capture_instance nvarchar(128), start_lsn binary(10), end_lsn binary(10), supports_net_changes bit,
          has_drop_pending bit, role_name nvarchar(128), index_name nvarchar(128), filegroup_name nvarchar(128),
          create_date datetime, partition_switch bit)""",
        """
        CREATE TABLE cdc.captured_columns (object_id int, column_name nvarchar(128), column_id int,
          column_type nvarchar(128), column_ordinal int, is_computed bit)""",
        """
        CREATE TABLE cdc.lsn_time_mapping (start_lsn binary(10) PRIMARY KEY, tran_begin_time datetime,
          tran_end_time datetime, tran_id varbinary(10), tran_begin_lsn binary(10))""",
        """
        CREATE TABLE cdc.ddl_history (source_object_id int, object_id int, required_column_update bit,
          ddl_command nvarchar(max), ddl_lsn binary(10), ddl_time datetime)""");
    storage.execute(
        "UPDATE sys.databases SET is_cdc_enabled = 1",
        "INSERT INTO local_clock VALUES (%d)".formatted(Temporals.ticks(now)),
        "INSERT INTO sys.dm_cdc_log_scan_sessions SELECT 1, ticks, ticks, 0, 0, 1 FROM local_clock");
  }

  /** Adds a capture instance. The columns are definitions, such as {@code id int}. */
  public synchronized void enable(String table, String name, String columns) {
    String changeTable = "cdc.[" + name + "_CT]";
    database.execute(
        """
        CREATE TABLE %s ([__$start_lsn] binary(10) NOT NULL, [__$end_lsn] binary(10), [__$seqval] binary(10) NOT NULL,
          [__$operation] int NOT NULL, [__$update_mask] varbinary(128), %s, [__$command_id] int)"""
            .formatted(changeTable, columns),
        "CREATE UNIQUE CLUSTERED INDEX ix ON %s ([__$start_lsn], [__$command_id], [__$seqval], [__$operation])"
            .formatted(changeTable));
    long id = database.number("SELECT OBJECT_ID('" + changeTable + "')");
    String source = "OBJECT_ID('%s.%s')".formatted(schema, table);
    lsn += 2;
    database.execute(
        """
        INSERT INTO cdc.change_tables (object_id, source_object_id, capture_instance, start_lsn, create_date, partition_switch)
        VALUES (%d, %s, '%s', 0x%020x, %s, 0)"""
            .formatted(id, source, name, lsn, datetime(now.plusSeconds(lsn))),
        """
        INSERT INTO cdc.captured_columns (object_id, column_name, column_id)
        SELECT k.object_id, s.name, s.column_id FROM sys.columns s JOIN sys.columns k ON k.name = s.name
        WHERE s.object_id = %s AND k.object_id = %d"""
            .formatted(source, id));
    List<String> names =
        new ArrayList<>(
            database.column(
                "SELECT name FROM sys.columns WHERE object_id = " + id + " ORDER BY column_id"));
    names.removeIf(column -> column.startsWith("__$"));
    instances.put(name, new Instance(name, table, id, names));
  }

  public synchronized void disable(String name) {
    String own = " WHERE object_id = OBJECT_ID('cdc.[" + name + "_CT]')";
    instances.remove(name);
    database.execute(
        "DELETE FROM cdc.change_tables" + own,
        "DELETE FROM cdc.captured_columns" + own,
        "DROP TABLE cdc.[" + name + "_CT]");
  }

  /**
   * Adds rows to the open transaction, all with one {@code __$command_id}.
   *
   * @param seqval an expression of type int, which must differ between the rows
   * @param values a select list, which may end with a FROM clause
   */
  public synchronized void log(String table, int operation, Object seqval, String values) {
    command += operation == 4 ? 0 : 1;
    for (Instance instance : of(table)) {
      database.execute(
          "INSERT INTO cdc.[%s_CT] ([__$start_lsn], [__$seqval], [__$operation], [__$command_id], %s) SELECT 0x%020x, CAST(CAST(1000000 + %s AS varchar(10)) AS binary(10)), %d, %d, %s"
              .formatted(
                  instance.name(),
                  instance.columns().stream().collect(joining("], [", "[", "]")),
                  lsn + 1,
                  seqval,
                  operation,
                  command,
                  values));
    }
  }

  public synchronized void commit() {
    database.execute(
        "INSERT INTO cdc.lsn_time_mapping (start_lsn, tran_end_time, tran_id) VALUES (0x%020x, %s, 0x01)"
            .formatted(++lsn, datetime(now)));
  }

  /** Records a DDL statement as a transaction of its own, without running it. */
  public synchronized void alter(String table, String statement) {
    for (Instance instance : of(table)) {
      database.execute(
          "INSERT INTO cdc.ddl_history (object_id, required_column_update, ddl_command, ddl_lsn) VALUES (%d, 0, '%s', 0x%020x)"
              .formatted(instance.id(), statement, lsn + 1));
    }
    commit();
  }

  /** Removes all changes before the last commit. Like the real job, it moves start_lsn first. */
  public synchronized void cleanUp() {
    String mark = "0x%020x".formatted(lsn);
    database.execute(
        "UPDATE cdc.change_tables SET start_lsn = " + mark,
        "DELETE FROM cdc.lsn_time_mapping WHERE start_lsn < " + mark);
    for (String name : instances.keySet()) {
      database.execute("DELETE FROM cdc.[%s_CT] WHERE [__$start_lsn] < %s".formatted(name, mark));
    }
  }

  /** Moves the clock that SYSDATETIME shows, which otherwise stands still. */
  public synchronized void pass(Duration time) {
    now = now.plus(time);
    storage.execute("UPDATE local_clock SET ticks = " + Temporals.ticks(now));
  }

  /** Records one more log scan by the capture job, which found no changes. */
  public synchronized void scan() {
    storage.execute(
        "UPDATE sys.dm_cdc_log_scan_sessions SET end_time = ticks, empty_scan_count = empty_scan_count + 1 FROM local_clock");
  }

  private List<Instance> of(String table) {
    return instances.values().stream().filter(instance -> instance.table().equals(table)).toList();
  }

  private static String datetime(OffsetDateTime time) {
    return "'%1$tF %1$tT.%1$tL'".formatted(time);
  }
}
