/**
 * A Synapse dedicated SQL pool as a target. docs/internals/publish-protocols.md gives its load
 * methods and protocols.
 */
@NullMarked
package io.tableferry.worker.engine.synapse;

import org.jspecify.annotations.NullMarked;
