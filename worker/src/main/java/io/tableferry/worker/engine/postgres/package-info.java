/** PostgreSQL as a source and as a target. Rows are read and loaded with COPY. */
@NullMarked
package io.tableferry.worker.engine.postgres;

import org.jspecify.annotations.NullMarked;
