/** Runs a connector in the embedded Debezium engine. */
@NullMarked
package io.tableferry.worker.support.debezium;

import org.jspecify.annotations.NullMarked;
