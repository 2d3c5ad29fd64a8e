package io.tableferry.worker.spi;

import io.tableferry.worker.rows.Column;
import java.util.List;

/** Describes a {@code transform}: a SELECT over the verified rows, whose result is published. */
public interface TransformDescriber {
  /** The result's columns, given the columns of the verified rows. Throws if the SQL is invalid. */
  SourceTable describeTransform(String sql, List<Column> staged);
}
