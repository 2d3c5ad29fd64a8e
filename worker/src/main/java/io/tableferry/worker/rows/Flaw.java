package io.tableferry.worker.rows;

import io.tableferry.api.Loss;
import org.jspecify.annotations.Nullable;

/**
 * A field of text that could not be parsed exactly as its column's type.
 *
 * @param badValue a noun phrase for messages, such as "a value that is not a UUID"
 * @param allowedBy the loss that produced the value in the vector; null if no value could be parsed
 */
record Flaw(String text, String badValue, @Nullable Loss allowedBy) {}
