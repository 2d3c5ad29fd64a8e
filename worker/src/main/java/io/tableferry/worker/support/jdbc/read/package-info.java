/** What SQL sources share: describing, sampling, partitioning and reading tables. */
@NullMarked
package io.tableferry.worker.support.jdbc.read;

import org.jspecify.annotations.NullMarked;
