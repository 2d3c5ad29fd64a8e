/**
 * A Microsoft Fabric Warehouse as a target. See docs/internals/publish-protocols.md#fabric-publish.
 */
@NullMarked
package io.tableferry.worker.engine.fabric;

import org.jspecify.annotations.NullMarked;
