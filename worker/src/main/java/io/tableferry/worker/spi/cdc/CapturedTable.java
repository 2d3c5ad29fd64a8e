package io.tableferry.worker.spi.cdc;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import java.util.List;

/**
 * A source table whose changes are wanted.
 *
 * @param columns those that are copied, as {@code SourceCatalog.describe} gives them, in the order
 *     in which events are to have them
 * @param key the names of those that tell one row from another
 */
public record CapturedTable(TableName table, List<Column> columns, List<String> key) {}
