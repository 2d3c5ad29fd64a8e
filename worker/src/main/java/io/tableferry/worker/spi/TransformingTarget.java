package io.tableferry.worker.spi;

import io.tableferry.worker.rows.Column;
import java.util.List;

/** A target that can publish the result of a SELECT over a table's verified rows. */
public interface TransformingTarget extends Target {
  /** The result's columns, if the verified rows have these. Throws if the SQL is refused. */
  SourceTable describeTransform(String sql, List<Column> staged);
}
