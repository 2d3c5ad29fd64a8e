package io.tableferry.worker.engine.fabric;

import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.TSqlLiveWriter;
import java.util.Optional;

/** Writes a live Fabric table. Compares text exactly by using Fabric's binary collation. */
final class FabricLiveWriter extends TSqlLiveWriter {
  FabricLiveWriter(Session session, String label) {
    super(session, () -> label);
  }

  @Override
  public Optional<String> exactly(Column column, String reference) {
    return column.type().family() == ColumnType.Family.TEXT
        ? Optional.of(
            "(CAST(" + reference + " AS varchar(max)) + '.') COLLATE " + FabricTypes.EXACT)
        : super.exactly(column, reference);
  }
}
