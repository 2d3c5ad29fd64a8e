/** Logins to Azure: Entra tokens, storage credentials and the outbound proxy. */
@NullMarked
package io.tableferry.worker.support.azure;

import org.jspecify.annotations.NullMarked;
