/** A Synapse dedicated SQL pool as a target. See docs/internals/publish-protocols.md. */
@NullMarked
package io.tableferry.worker.engine.synapse;

import org.jspecify.annotations.NullMarked;
