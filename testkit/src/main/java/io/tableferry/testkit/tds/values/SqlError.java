package io.tableferry.testkit.tds.values;

import java.util.Set;

/** An error that goes to the client, under the number that SQL Server gives it. */
public final class SqlError extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final int number;

  public SqlError(int number, String message) {
    // No stack trace: only the number and the message reach the client, and errors are frequent.
    super(message, null, true, false);
    this.number = number;
  }

  /** The error for something that the stand-in does not support, although a real server may. */
  public static SqlError unknown(String what) {
    return new SqlError(102, "The TDS stand-in does not know " + what + ".");
  }

  public int number() {
    return number;
  }

  /** Failed conversions, deadlocks and snapshot conflicts roll back the whole transaction. */
  public boolean endsTransaction() {
    return Set.of(241, 245, 1205, 3960, 8114, 8169, 24556, 24706).contains(number);
  }
}
