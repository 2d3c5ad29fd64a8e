package io.tableferry.worker.rows;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A row that the target could not hold, and that was left out as maxRejectedRows allows.
 *
 * @param values the source's values as text, by column name
 */
public record Reject(String column, String reason, Map<String, @Nullable String> values) {}
