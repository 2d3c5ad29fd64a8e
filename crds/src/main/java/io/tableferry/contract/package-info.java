/** The data that the operator or the command line exchanges with a migration's steps. */
@NullMarked
package io.tableferry.contract;

import org.jspecify.annotations.NullMarked;
