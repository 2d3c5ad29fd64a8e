package io.tableferry.worker.engine.synapse;

import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.TypeTable;
import io.tableferry.worker.support.tsql.TSqlTypes;
import java.util.Set;

/** A dedicated pool has SQL Server's types, but for these. */
public final class SynapseTypes {
  private static final Set<String> LACKING =
      Set.of(
          "text",
          "ntext",
          "image",
          "xml",
          "json",
          "hierarchyid",
          "geometry",
          "geography",
          "vector");

  private SynapseTypes() {}

  /** SQL Server's columns stay as they are if they can, but text gets the pool's collation. */
  public static Column columnFor(Column source, TypeTable sourceTypes) {
    boolean kept =
        sourceTypes == TSqlTypes.TABLE
            && source.type().family() != ColumnType.Family.TEXT
            && has(source);
    return kept ? source : TSqlTypes.create(source.name(), source.type(), source.nullable());
  }

  static boolean has(Column column) {
    return !LACKING.contains(TSqlTypes.typeName(column));
  }
}
