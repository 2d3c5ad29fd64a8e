/**
 * A Microsoft Fabric Warehouse as a target. docs/internals/publish-protocols.md#fabric-publish
 * gives its protocol.
 */
@NullMarked
package io.tableferry.worker.engine.fabric;

import org.jspecify.annotations.NullMarked;
