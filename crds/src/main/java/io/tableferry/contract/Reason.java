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
  /** Copying would overwrite a publish; a new runId says that this is meant. */
  NewRunIdNeeded(false),
  /** A later plan took the table over. */
  Superseded(false),
  ValueDoesNotFit(false),
  SourceChanged(false),
  /** The source is being written, and has no snapshot in which to read it. */
  SourceChanging(false),
  TargetChanged(false),
  /** A source table's columns are no longer those that a schedule or a sync began with. */
  SchemaChanged(false),
  /** The source does not capture a table's changes, or not all of them. */
  NotCaptured(false),
  /** Some of a table's changes are gone from the source's log, so it must be loaded again. */
  ChangesLost(false),
  VerificationFailed(false),
  LedgerIncompatible(false),
  /** A server refused a statement for a reason that has no name here. */
  StatementFailed(false),
  OutOfMemory(false),
  InternalError(false),
  ConnectionFailed(true),
  /** A deadlock, or a lock that was not granted in time. */
  ServerBusy(true),
  /** Another transaction holds a lock that is needed, and to queue for it would stop others. */
  Blocked(true),
  /** The server says that it is failing over, waking or throttling, which can take minutes. */
  ServerUnavailable(true),
  /** A pool or capacity is paused until someone resumes it. */
  ServerPaused(true),
  /** Nobody resumed it while the step waited. */
  PausedTooLong(false),
  /** The run outlasted spec.timeout. */
  TimedOut(false),
  /** The worker ended without a report. */
  WorkerLost(true);

  private final boolean passing;

  Reason(boolean passing) {
    this.passing = passing;
  }

  /** Whether trying again, with nothing changed, may succeed. */
  public boolean isTransient() {
    return passing;
  }
}
