package io.tableferry.worker.spi.cdc;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import java.util.List;

/**
 * A source table whose changes are captured.
 *
 * @param columns the columns that are copied, as {@code SourceCatalog.describe} gives them. A
 *     change has its values in this order.
 * @param key the names of the columns that identify a row
 */
public record CapturedTable(TableName table, List<Column> columns, List<String> key) {}
