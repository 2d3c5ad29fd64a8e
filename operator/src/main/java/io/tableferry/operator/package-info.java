/**
 * The part of the operator that talks to Kubernetes: it watches the cluster, asks for a decision,
 * and applies it.
 */
@NullMarked
package io.tableferry.operator;

import org.jspecify.annotations.NullMarked;
