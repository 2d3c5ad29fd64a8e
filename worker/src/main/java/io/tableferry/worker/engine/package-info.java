/** The list of engines. Each has a package below this one, and none imports another. */
@NullMarked
package io.tableferry.worker.engine;

import org.jspecify.annotations.NullMarked;
