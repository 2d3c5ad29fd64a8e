/** What SQL targets share: work tables, publishing, and applying changes. */
@NullMarked
package io.tableferry.worker.support.jdbc.write;

import org.jspecify.annotations.NullMarked;
