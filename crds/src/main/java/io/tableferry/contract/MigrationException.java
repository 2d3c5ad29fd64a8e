package io.tableferry.contract;

/** Ends a step with a {@link Failure}. */
public final class MigrationException extends RuntimeException {
  private final Reason reason;

  public MigrationException(Reason reason, String message) {
    super(message);
    this.reason = reason;
  }

  public Reason reason() {
    return reason;
  }

  public Failure failure() {
    return new Failure(reason, String.valueOf(getMessage()));
  }

  /** The same failure, with the name of a table or partition before its message. */
  public MigrationException about(Object subject) {
    String prefix = subject + ": ";
    return failure().message().startsWith(prefix)
        ? this
        : new MigrationException(reason, prefix + getMessage());
  }
}
