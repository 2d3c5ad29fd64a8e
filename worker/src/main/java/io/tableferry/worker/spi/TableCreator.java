package io.tableferry.worker.spi;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Optional;

/** What a target can give its tables besides their rows. Its questions change nothing. */
public interface TableCreator {
  /**
   * What this user lacks to create tables in a schema, which may be missing; such as "CREATE on
   * schema x".
   */
  List<String> missingRights(String schema);

  /**
   * The target's column, as it must be to keep apart the keys that the source does.
   *
   * @param mayNarrow whether to shorten a type that is too long for an index
   */
  Column keyColumn(ColumnMapping.Pair column, boolean mayNarrow);

  /** Empty for a target that enforces no keys, and so gets none. */
  Optional<KeyBuilder> keys();

  /** Empty for a target that has no sequences, and none of whose identities is copied into. */
  default Optional<TargetSequences> sequences() {
    return Optional.empty();
  }
}
