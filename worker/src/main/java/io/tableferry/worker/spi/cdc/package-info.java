/**
 * What an engine implements for a sync: capturing changes in a source, and applying them to a
 * target.
 */
@NullMarked
package io.tableferry.worker.spi.cdc;

import org.jspecify.annotations.NullMarked;
