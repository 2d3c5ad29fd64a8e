/** Rows in memory, their types and their checksums. All engines share them; they use no JDBC. */
@NullMarked
package io.tableferry.worker.rows;

import org.jspecify.annotations.NullMarked;
