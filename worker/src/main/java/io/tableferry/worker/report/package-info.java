/** The sign-off report of a migration: how it is gathered, and its HTML page. */
@NullMarked
package io.tableferry.worker.report;

import org.jspecify.annotations.NullMarked;
