package io.tableferry.e2e.chaos;

import io.tableferry.e2e.OperatorProcess;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Runs migrations, and starts their workers again when they die. */
public interface Runner {
  /** Starts a migration. The name must be new each time, and valid as a namespace's name. */
  Run start(String name, String manifests) throws IOException;

  /** The operator's leader, if there is one. */
  Optional<OperatorProcess> leader();

  /** One migration. */
  interface Run extends AutoCloseable {
    /**
     * Whether the migration has succeeded and all its processes have ended. Throws if it has failed
     * permanently.
     */
    boolean finished() throws IOException;

    /** The migration's processes that would be restarted if they died. */
    List<ProcessHandle> workers();

    /** Starts a second process with this worker's task, unless the task has ended. */
    Optional<Process> duplicate(ProcessHandle worker) throws IOException;

    /** The output of all the migration's processes. */
    String log() throws IOException;

    /** Ends whatever still runs. */
    @Override
    void close();
  }
}
