/** Private certificate authorities, and TLS errors. */
@NullMarked
package io.tableferry.worker.support.tls;

import org.jspecify.annotations.NullMarked;
