package io.tableferry.worker.engine.synapse;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.support.tsql.KeyColumns;
import java.util.List;
import java.util.Optional;

/**
 * Chooses the key columns' collation in a new Synapse table. The table gets no keys: a pool trusts
 * keys without checking them, and cannot later replace a table that has keys, indexes or an
 * identity. {@link LoadPlanner} checks the user's database permissions.
 */
final class SynapseCreator implements TableCreator {
  /**
   * {@link LoadPlanner} checks the rights on the database. Those on a schema show only when they
   * are used.
   */
  @Override
  public List<String> missingRights(String schema) {
    return List.of();
  }

  /**
   * Keys that differ in the source must differ in joins and GROUP BY here too. A pool's default
   * collation ignores only letter case, so it suits a case-insensitive source column.
   */
  @Override
  public Column keyColumn(ColumnMapping.Pair column, boolean mayNarrow) {
    boolean ignoresCase =
        KeyColumns.collation(column.source()).filter(name -> name.contains("_CI_")).isPresent();
    return ignoresCase ? column.target() : KeyColumns.collated(column.target(), Optional.empty());
  }

  /**
   * A pool trusts keys that it does not check, and a table with keys, indexes or an identity cannot
   * be replaced later.
   */
  @Override
  public Optional<KeyBuilder> keys() {
    return Optional.empty();
  }
}
