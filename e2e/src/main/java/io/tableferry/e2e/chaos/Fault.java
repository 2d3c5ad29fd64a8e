package io.tableferry.e2e.chaos;

/** What can be done to a migration, while the proxy holds one of its connections. */
public enum Fault {
  /** SIGKILL of a worker. The held bytes are delivered late, as if its machine had been lost. */
  Kill,
  /** SIGSTOP of a worker, and SIGCONT some seconds later. */
  Freeze,
  /** A second process with the same task as a worker, so that the two race. */
  Duplicate,
  /** A worker is frozen while its duplicate does its task, and then woken. */
  FreezeAndDuplicate,
  /** The connection is closed, and the held bytes are lost. */
  Cut,
  /** The connection carries nothing for some seconds. */
  Stall,
  RestartSource,
  RestartTarget,
  RestartAzurite,
  /** SIGKILL of the operator that leads, and the start of another. */
  RestartLeader
}
