package io.tableferry.worker.support.debezium;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import io.debezium.config.Configuration;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.RecordChangeEvent;
import io.debezium.engine.format.ChangeEventFormat;
import io.debezium.relational.history.MemorySchemaHistory;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.support.jdbc.Session;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * An embedded engine, read as a stream. No record is ever marked as processed, so the engine
 * commits no offset, and lets the source forget nothing.
 */
public final class DebeziumStream implements AutoCloseable {
  public static final String TOPIC_PREFIX = "tableferry";

  /** Debezium makes our classes by name, and they find their stream by this setting. */
  static final String ID = "tableferry.stream";

  static final String ID_IN_SETTINGS = "database." + ID;

  private static final Map<String, DebeziumStream> OPEN = new ConcurrentHashMap<>();
  private static final Duration STOP_WAIT = Duration.ofSeconds(30);

  private final String id = UUID.randomUUID().toString();
  private final Session session;
  private final Feed feed;
  private final List<Connection> connections = new CopyOnWriteArrayList<>();
  private final BlockingQueue<List<RecordChangeEvent<SourceRecord>>> handed =
      new ArrayBlockingQueue<>(1);
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
  private final CountDownLatch started = new CountDownLatch(1);
  private final CountDownLatch ended = new CountDownLatch(1);
  private final Deque<RecordChangeEvent<SourceRecord>> records = new ArrayDeque<>();
  private @Nullable DebeziumEngine<?> engine;

  private DebeziumStream(Session session, Feed feed) {
    this.session = session;
    this.feed = feed;
  }

  /** Debezium's connections are the session's siblings; the session itself is not used. */
  public static DebeziumStream open(Session session, Feed feed) {
    DebeziumStream stream = new DebeziumStream(session, feed);
    OPEN.put(stream.id, stream);
    try {
      stream.start();
    } catch (RuntimeException e) {
      stream.fail(e);
    }
    Throwable failure = stream.failure.get();
    if (failure != null) {
      stream.close();
      throw stream.explain(failure);
    }
    return stream;
  }

  /** All that the connector is told. */
  public static Map<String, String> settings(Feed feed) {
    Map<String, String> settings = new HashMap<>();
    settings.put("name", TOPIC_PREFIX);
    settings.put("topic.prefix", TOPIC_PREFIX);
    settings.put("connector.class", feed.connector().getName());
    settings.put("offset.storage", SeededOffsets.class.getName());
    settings.put("schema.history.internal", MemorySchemaHistory.class.getName());
    settings.put("snapshot.mode", "no_data");
    settings.put("provide.transaction.metadata", "true");
    settings.put("tombstones.on.delete", "false");
    settings.put("extended.headers.enabled", "false");
    settings.put("statistics.metrics.enabled", "false");

    settings.put("database.connection.factory.class", SessionConnections.class.getName());
    // Required, and never used.
    settings.put("database.hostname", "unused.invalid");
    settings.put("database.user", "unused");
    settings.put("database.password", "unused");

    // Nothing is skipped, and nothing is tried again behind the reader's back.
    settings.put("skipped.operations", "none");
    settings.put("event.processing.failure.handling.mode", "fail");
    settings.put("event.converting.failure.handling.mode", "fail");
    settings.put("errors.max.retries", "0");

    settings.put("poll.interval.ms", "20");
    settings.put("max.batch.size", "512");
    settings.put("max.queue.size", "2048");
    settings.put("max.queue.size.in.bytes", String.valueOf(8 << 20));
    // A start reads the whole catalog. A stop has nothing to save.
    settings.put("task.management.timeout.ms", "600000");
    settings.put("executor.shutdown.timeout.ms", "200");

    settings.putAll(feed.settings());
    return settings;
  }

  /** For a connector's task, which Debezium makes by its class's name. */
  public static Feed feedOf(Configuration settings) {
    return withId(settings.getString(ID_IN_SETTINGS)).feed;
  }

  static DebeziumStream withId(String id) {
    return requireNonNull(OPEN.get(id), "the stream is closed");
  }

  Feed feed() {
    return feed;
  }

  private void start() {
    Properties settings = new Properties();
    settings.putAll(settings(feed));
    settings.put(ID_IN_SETTINGS, id);
    // Debezium would wait for a minute if another engine had its name in JMX.
    settings.put("custom.metric.tags", "stream=" + id);
    engine =
        DebeziumEngine.create(ChangeEventFormat.of(Connect.class))
            .using(settings)
            .using(
                new DebeziumEngine.ConnectorCallback() {
                  @Override
                  public void pollingStarted() {
                    started.countDown();
                  }
                })
            .using(
                (success, message, error) -> {
                  fail(error == null ? new IllegalStateException() : error);
                  started.countDown();
                  ended.countDown();
                })
            .notifying(
                (batch, committer) -> {
                  if (!batch.isEmpty()) {
                    handed.put(batch);
                  }
                })
            .build();
    Thread thread = new Thread(engine, "debezium");
    thread.setDaemon(true);
    thread.start();
    Uninterruptibles.awaitUninterruptibly(started);
  }

  Connection connect() {
    try {
      return session
          .sibling()
          .call(
              open -> {
                connections.add(open);
                return feed.adapt(open);
              });
    } catch (RuntimeException e) {
      fail(e); // while it starts, Debezium would try again for ever
      throw e;
    }
  }

  private void fail(Throwable cause) {
    if (failure.compareAndSet(null, cause)) {
      boolean unused = handed.offer(List.of()); // wakes the reader
    }
  }

  /** Null if none came in time. Once the engine has failed, it throws. */
  public @Nullable SourceRecord poll(Duration patience) {
    if (records.isEmpty()) {
      throwFailure();
      try {
        records.addAll(
            requireNonNullElse(handed.poll(patience.toNanos(), TimeUnit.NANOSECONDS), List.of()));
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new MigrationException(Reason.WorkerLost, "the worker was stopped.");
      }
      throwFailure();
    }
    return records.isEmpty() ? null : records.remove().record();
  }

  private void throwFailure() {
    Throwable cause = failure.get();
    if (cause != null) {
      throw explain(cause);
    }
  }

  /** Debezium's own messages quote rows, so only the place of its failure is told. */
  public MigrationException explain(Throwable error) {
    for (Throwable cause : Throwables.getCausalChain(error)) {
      if (cause instanceof MigrationException ours) {
        return ours;
      } else if (cause instanceof SQLException sql) {
        return session.translate(sql);
      } else if (cause instanceof OutOfMemoryError) {
        return new MigrationException(
            Reason.OutOfMemory,
            "a changed row is too large for this worker. Give the worker ten times the largest row in memory.");
      }
    }
    Throwable root = Throwables.getRootCause(error);
    return new MigrationException(
        Reason.InternalError,
        "change capture failed with %s at %s. Its message may quote a row, so it is not shown. Please report this."
            .formatted(
                root.getClass().getName(), Arrays.stream(root.getStackTrace()).limit(3).toList()));
  }

  @Override
  public void close() {
    if (OPEN.remove(id) == null) {
      return;
    }
    for (Connection connection : connections) {
      try {
        connection.abort(Runnable::run); // the engine would wait for a running statement
      } catch (SQLException expected) {
        // It was closed or broken already.
      }
    }
    if (engine != null) {
      try {
        engine.close();
      } catch (IOException | IllegalStateException expected) {
        // It has failed, and stops by itself.
      }
      boolean unused = Uninterruptibles.awaitUninterruptibly(ended, STOP_WAIT);
    }
  }
}
