package io.tableferry.worker.spi;

import io.tableferry.worker.rows.Column;
import java.util.List;

/**
 * Describes a {@code transform}: a SELECT over a table's verified rows, which is published in their
 * place.
 */
public interface TransformDescriber {
  /** The result's columns, if the verified rows have these. Throws if the SQL is refused. */
  SourceTable describeTransform(String sql, List<Column> staged);
}
