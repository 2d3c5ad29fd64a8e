/**
 * Plans and the records that ledgers store. Their JSON is a stored format: see {@link LedgerJson}.
 */
@NullMarked
package io.tableferry.worker.model;

import org.jspecify.annotations.NullMarked;
