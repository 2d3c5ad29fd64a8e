/** The ledger as tables in a SQL target. */
@NullMarked
package io.tableferry.worker.support.jdbc.ledger;

import org.jspecify.annotations.NullMarked;
