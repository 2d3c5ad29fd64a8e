package io.tableferry.worker.spi;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Passes connections from the steps of a run that have succeeded to the steps that follow them.
 *
 * <p>A new connection replaces an idle one of the same name, if there is any. So the idle and the
 * used connections together are never more than the steps have used at once, and maxConnections
 * holds.
 */
public final class ConnectionPool implements AutoCloseable {
  /** For a process that runs only one step. It keeps no connection. */
  public static final ConnectionPool NONE = new ConnectionPool(Duration.ZERO);

  private final Duration idleLimit;
  private final List<Idle> idle = new ArrayList<>();
  private volatile boolean open;

  /** A connection that nobody uses. */
  public interface Idle {
    /** The name of its connection in the runtime. */
    String name();

    /** Equal for connections that can replace each other. */
    Object key();

    /** Never waits for the server, and never throws. */
    void close();
  }

  /** A connection is closed when it has been idle for {@code idleLimit}. */
  public ConnectionPool(Duration idleLimit) {
    this.idleLimit = idleLimit;
    this.open = !idleLimit.isZero();
  }

  /** A retry gets only new connections, since the cause of its failure may affect all old ones. */
  public Lease lease(boolean retry) {
    return new Lease(retry);
  }

  /** What one attempt at a step may take from the pool and give to it. */
  public final class Lease {
    private final boolean retry;
    private volatile boolean succeeded;

    private Lease(boolean retry) {
      this.retry = retry;
    }

    /**
     * Takes an idle connection with this key. If there is none, makes room for a new connection.
     *
     * @param key null if the caller needs a new connection
     */
    public Optional<Idle> take(String name, @Nullable Object key) {
      synchronized (ConnectionPool.this) {
        Optional<Idle> found = remove(each -> !retry && each.key().equals(key));
        if (found.isEmpty()) {
          remove(each -> each.name().equals(name)).ifPresent(Idle::close);
        }
        return found;
      }
    }

    /** Call this when the step's work has returned, and before its sessions are closed. */
    public void succeed() {
      succeeded = true;
    }

    /** False while the step works: it closes a session only to be rid of that session's state. */
    public boolean accepts() {
      return succeeded && open;
    }

    public void give(Idle connection) {
      synchronized (ConnectionPool.this) {
        if (!accepts()) {
          connection.close();
          return;
        }
        idle.add(connection);
      }
      CompletableFuture.delayedExecutor(idleLimit.toMillis(), TimeUnit.MILLISECONDS, Runnable::run)
          .execute(() -> expire(connection));
    }
  }

  private synchronized void expire(Idle connection) {
    if (idle.remove(connection)) {
      connection.close();
    }
  }

  private Optional<Idle> remove(Predicate<Idle> which) {
    Optional<Idle> found = idle.stream().filter(which).findFirst();
    found.ifPresent(idle::remove);
    return found;
  }

  /** Closes the connections that are idle now. */
  public synchronized void clear() {
    idle.forEach(Idle::close);
    idle.clear();
  }

  @Override
  public synchronized void close() {
    open = false;
    clear();
  }
}
