/** Connections to SQL servers: sessions, logins, timeouts, errors, and the checks of users' SQL. */
@NullMarked
package io.tableferry.worker.support.jdbc;

import org.jspecify.annotations.NullMarked;
