/** Reads and writes Parquet files, without Hadoop. */
@NullMarked
package io.tableferry.worker.support.parquet;

import org.jspecify.annotations.NullMarked;
