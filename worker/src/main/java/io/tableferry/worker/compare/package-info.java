/** Finds the rows that differ between source and target, unsorted and in limited memory. */
@NullMarked
package io.tableferry.worker.compare;

import org.jspecify.annotations.NullMarked;
