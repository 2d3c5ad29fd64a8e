/** Plans and other records. Ledgers store them as JSON, so component names must not change. */
@NullMarked
package io.tableferry.worker.model;

import org.jspecify.annotations.NullMarked;
