/** What Synapse and Fabric share: loading from staged files, publishing, and applying changes. */
@NullMarked
package io.tableferry.worker.support.warehouse;

import org.jspecify.annotations.NullMarked;
