/** SQL Server and Azure SQL, as a source and as a target. */
@NullMarked
package io.tableferry.worker.engine.sqlserver;

import org.jspecify.annotations.NullMarked;
