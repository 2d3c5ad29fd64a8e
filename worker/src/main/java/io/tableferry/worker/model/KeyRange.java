package io.tableferry.worker.model;

import io.tableferry.worker.rows.Column;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of a column's {@link KeyAxis}; an end that is null is open.
 *
 * @param from included
 */
public record KeyRange(
    Column column,
    @Nullable BigDecimal from,
    @Nullable BigDecimal to,
    boolean includesTo,
    boolean includesNull)
    implements Slice {}
