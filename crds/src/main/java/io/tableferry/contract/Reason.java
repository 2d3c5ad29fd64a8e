package io.tableferry.contract;

/** Why a step failed. Scripts may compare these names. */
public enum Reason {
  InvalidSpec(false),
  SecretIncomplete(false),
  AuthenticationFailed(false),
  PermissionDenied(false),
  TableNotFound(false),
  UnsupportedType(false),
  /** A source's file is damaged, or not laid out as the spec says. */
  UnreadableFile(false),
  /**
   * The target table cannot take the source's columns, or cannot be written without side effects.
   */
  TargetIncompatible(false),
  TargetNotEmpty(false),
  /** The target or the staging folder has run out of space. */
  TargetFull(false),
  /** Copying would overwrite published rows. A new runId confirms that this is intended. */
  NewRunIdNeeded(false),
  /** A later plan has replaced this copy of the table, and has fenced its workers. */
  Superseded(false),
  ValueDoesNotFit(false),
  SourceChanged(false),
  /** The source is being written to, and offers no snapshot to read from. */
  SourceChanging(false),
  TargetChanged(false),
  /** A source table's columns have changed since the schedule or the sync began. */
  SchemaChanged(false),
  /** CDC is not enabled for a source table, or does not capture all of its changes. */
  NotCaptured(false),
  /** Some of a table's changes are gone from the source's log, so it must be loaded again. */
  ChangesLost(false),
  VerificationFailed(false),
  LedgerIncompatible(false),
  /** A server refused a statement, and no more specific reason applies. */
  StatementFailed(false),
  OutOfMemory(false),
  InternalError(false),
  ConnectionFailed(true),
  /** A deadlock, or a lock that was not granted in time. */
  ServerBusy(true),
  /** Another transaction holds a needed lock, and waiting for it would block other sessions. */
  Blocked(true),
  /** The server says that it is failing over, resuming or throttling, which can take minutes. */
  ServerUnavailable(true),
  /** A Synapse pool or a Fabric capacity is paused until someone resumes it. */
  ServerPaused(true),
  /** Nobody resumed the paused pool or capacity while the step waited for it. */
  PausedTooLong(false),
  /** The run took longer than spec.timeout. */
  TimedOut(false),
  /** The worker ended without a report. */
  WorkerLost(true);

  private final boolean isTransient;

  Reason(boolean isTransient) {
    this.isTransient = isTransient;
  }

  /** Whether trying again, with nothing changed, may succeed. */
  public boolean isTransient() {
    return isTransient;
  }

  /**
   * Whether one table can have this failure while the others can still be copied. The other reasons
   * concern a whole connection, or the run itself.
   */
  public boolean canConcernOneTable() {
    return switch (this) {
      case SecretIncomplete,
          AuthenticationFailed,
          TargetFull,
          NewRunIdNeeded,
          Superseded,
          LedgerIncompatible,
          PausedTooLong,
          TimedOut ->
          false;
      default -> !isTransient;
    };
  }
}
