/** Reads delimited text files. */
@NullMarked
package io.tableferry.worker.support.csv;

import org.jspecify.annotations.NullMarked;
