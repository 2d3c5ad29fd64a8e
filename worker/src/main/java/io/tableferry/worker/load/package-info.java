/** The steps of a copy after planning: hold a snapshot, copy, verify and publish. */
@NullMarked
package io.tableferry.worker.load;

import org.jspecify.annotations.NullMarked;
