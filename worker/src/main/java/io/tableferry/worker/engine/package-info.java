/** Each engine has a package below this one, and imports no other engine. */
@NullMarked
package io.tableferry.worker.engine;

import org.jspecify.annotations.NullMarked;
