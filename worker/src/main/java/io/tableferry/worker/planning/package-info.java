/** Decides what is to be copied and how, from the spec and both catalogs. */
@NullMarked
package io.tableferry.worker.planning;

import org.jspecify.annotations.NullMarked;
