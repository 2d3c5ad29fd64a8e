package io.tableferry.worker.model;

import io.tableferry.worker.rows.Column;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** A range of a column's values, as numbers. {@code from} is included; a null end is open. */
public record KeyRange(
    Column column,
    @Nullable BigDecimal from,
    @Nullable BigDecimal to,
    boolean includesTo,
    boolean includesNull)
    implements Slice {}
