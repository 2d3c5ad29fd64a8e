/** Files in Blob storage or a mounted folder, as a source and as a target (a lake). */
@NullMarked
package io.tableferry.worker.engine.files;

import org.jspecify.annotations.NullMarked;
