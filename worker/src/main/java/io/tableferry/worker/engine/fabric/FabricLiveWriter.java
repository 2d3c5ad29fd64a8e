package io.tableferry.worker.engine.fabric;

import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.TSqlLiveWriter;
import java.util.Optional;

/** Compares text in one of the two collations that a warehouse has. */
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
