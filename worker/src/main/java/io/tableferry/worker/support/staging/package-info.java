/** The files through which rows reach a warehouse or a lake. */
@NullMarked
package io.tableferry.worker.support.staging;

import org.jspecify.annotations.NullMarked;
