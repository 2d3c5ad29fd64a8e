/** Applies a source's changes to published tables, for any engine. See docs/internals/cdc.md. */
@NullMarked
package io.tableferry.worker.sync;

import org.jspecify.annotations.NullMarked;
