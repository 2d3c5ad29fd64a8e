/** The programs that Tableferry is measured against. Each runs as a process of its own. */
@NullMarked
package io.tableferry.bench.baselines;

import org.jspecify.annotations.NullMarked;
