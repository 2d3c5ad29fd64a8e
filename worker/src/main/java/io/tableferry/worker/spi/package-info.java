/**
 * The interfaces that an engine implements. Planning, loading and sync see engines only through
 * them. Start with {@link Engine}, then {@link Source} and {@link Target}. A method that returns an
 * Optional of another interface is a capability that an engine may leave out.
 */
@NullMarked
package io.tableferry.worker.spi;

import org.jspecify.annotations.NullMarked;
