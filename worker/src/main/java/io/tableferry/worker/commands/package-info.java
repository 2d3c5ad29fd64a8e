/** The entry points that the command and the pod share: run a step, preview, clean up, probe. */
@NullMarked
package io.tableferry.worker.commands;

import org.jspecify.annotations.NullMarked;
