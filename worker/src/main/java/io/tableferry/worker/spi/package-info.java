/** What an engine implements. Planning, loading and sync see engines only through these types. */
@NullMarked
package io.tableferry.worker.spi;

import org.jspecify.annotations.NullMarked;
