/** CDC from change tables, which SQL Server and Db2 share. */
@NullMarked
package io.tableferry.worker.support.changetable;

import org.jspecify.annotations.NullMarked;
