/** Runs a step inside a pod. It uses no Kubernetes client library, so that it starts quickly. */
@NullMarked
package io.tableferry.worker.pod;

import org.jspecify.annotations.NullMarked;
