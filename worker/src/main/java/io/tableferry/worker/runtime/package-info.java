/** What every step runs within: its connections, retries, shutdown, and the hiding of secrets. */
@NullMarked
package io.tableferry.worker.runtime;

import org.jspecify.annotations.NullMarked;
