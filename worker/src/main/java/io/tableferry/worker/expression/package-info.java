/**
 * Parses the expressions in a source's catalog, and writes them in a target's SQL. Start with
 * {@link ExpressionTranslator}.
 */
@NullMarked
package io.tableferry.worker.expression;

import org.jspecify.annotations.NullMarked;
