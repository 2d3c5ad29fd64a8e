/**
 * Keeps published tables current: follows a source's changes, reduces them and applies them. It
 * knows no one engine. See docs/internals/cdc.md.
 */
@NullMarked
package io.tableferry.worker.sync;

import org.jspecify.annotations.NullMarked;
