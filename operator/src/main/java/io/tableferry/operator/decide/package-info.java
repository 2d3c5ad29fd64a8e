/** Pure functions from what was observed to the actions to take and the status to write. */
@NullMarked
package io.tableferry.operator.decide;

import org.jspecify.annotations.NullMarked;
