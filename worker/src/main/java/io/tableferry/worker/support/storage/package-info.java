/** Files in Blob storage or a mounted folder, behind one interface. */
@NullMarked
package io.tableferry.worker.support.storage;

import org.jspecify.annotations.NullMarked;
