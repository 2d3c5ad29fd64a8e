package io.tableferry.worker.engine.sqlserver;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.Lineage;
import io.tableferry.worker.support.jdbc.Session;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Finds the target's tables that a source selection reads, when both are on SQL Server. */
final class SqlServerLineage implements Lineage {
  private final Session source;
  private final Session target;
  private final DatabaseOrigin sourceOrigin;
  private final DatabaseOrigin targetOrigin;
  private final boolean sameTables;

  SqlServerLineage(Session source, Session target) {
    this.source = source;
    this.target = target;
    sourceOrigin = DatabaseOrigin.of(source);
    targetOrigin = DatabaseOrigin.of(target);
    sameTables = sourceOrigin.mirrors(targetOrigin) || targetOrigin.mirrors(sourceOrigin);
  }

  @Override
  public Set<TableName> targetTablesBehind(RowSelection rows, List<Column> columns) {
    Set<TableName> tables = new HashSet<>();
    QueryDependencies used = new QueryDependencies(source, rows);
    if (sameTables) {
      tables.addAll(tablesRead(source, rows, used));
    }
    for (List<String> parts : used.outsideNames) {
      if (namesTheTarget(parts)) {
        String schema = parts.get(parts.size() - 2);
        TableName name =
            new TableName(schema.isEmpty() ? "dbo" : schema, parts.get(parts.size() - 1));
        RowSelection there = new RowSelection(SourceRelation.of(name), null, null);
        tables.addAll(tablesRead(target, there, new QueryDependencies(target, there)));
      }
    }
    return tables;
  }

  /** A linked server is recognised only if its name is the target server's own name. */
  private boolean namesTheTarget(List<String> parts) {
    String server = parts.size() == 4 ? parts.get(0) : sourceOrigin.server();
    return server.equalsIgnoreCase(targetOrigin.server())
        && parts.get(parts.size() - 3).equalsIgnoreCase(targetOrigin.name());
  }

  private static Set<TableName> tablesRead(
      Session session, RowSelection rows, QueryDependencies used) {
    Set<TableName> names = new HashSet<>();
    if (rows.relation().query() == null) {
      names.add(rows.table());
    }
    for (int id : used.tables) {
      names.addAll(
          session.query(
              "SELECT s.name, o.name FROM sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id WHERE o.object_id = ?",
              row -> new TableName(row.getString(1), row.getString(2)),
              id));
    }
    return names;
  }
}
