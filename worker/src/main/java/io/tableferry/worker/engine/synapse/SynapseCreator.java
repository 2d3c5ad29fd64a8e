package io.tableferry.worker.engine.synapse;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.support.tsql.KeyColumns;
import java.util.Optional;

/**
 * Chooses the key columns' collation in a new Synapse table. The table gets no keys: a pool trusts
 * keys without checking them, and cannot later replace a table that has keys, indexes or an
 * identity. {@link LoadPlanner} checks the user's database permissions; those on a schema cannot be
 * checked in advance.
 */
final class SynapseCreator implements TableCreator {
  /**
   * Uses a binary collation, so that keys that differ in the source stay distinct. If the source
   * column ignores letter case, the pool's default is kept, since it ignores only that.
   */
  @Override
  public Column keyColumn(ColumnMapping.Pair column, boolean mayNarrow) {
    boolean ignoresCase = KeyColumns.ignoresCase(column.source()).orElse(false);
    return ignoresCase ? column.target() : KeyColumns.collated(column.target(), Optional.empty());
  }
}
