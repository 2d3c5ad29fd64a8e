/** The staged files that carry rows to a warehouse or to a file target. */
@NullMarked
package io.tableferry.worker.support.staging;

import org.jspecify.annotations.NullMarked;
