/** What SQL Server, Synapse and Fabric share: T-SQL's types, catalog, errors and bulk load. */
@NullMarked
package io.tableferry.worker.support.tsql;

import org.jspecify.annotations.NullMarked;
