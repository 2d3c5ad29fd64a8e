package io.tableferry.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A proxy on loopback that limits and delays the bytes in each direction, and counts them. */
final class Throttle implements AutoCloseable {
  static final double FULL_SPEED = 1e12;
  private static final Pattern LOOPBACK = Pattern.compile("127\\.0\\.0\\.1:(\\d+)");
  private static final int CHUNK = 1 << 16;
  private static final int CHUNKS_IN_FLIGHT = 256;

  private final ServerSocket listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final AtomicLong sent = new AtomicLong();
  private final AtomicLong received = new AtomicLong();
  private final AtomicLong requests = new AtomicLong();
  private final long delayNanos;
  private final String url;

  /**
   * What has passed, as the client sees it.
   *
   * @param requests how often a client has spoken first, or after an answer
   */
  record Traffic(long sent, long received, long requests) {}

  /** Bytes on their way. An empty chunk is the end of the stream. */
  private static final class Chunk {
    final byte[] bytes;
    final long arrivesAt;

    Chunk(byte[] bytes, long arrivesAt) {
      this.bytes = bytes;
      this.arrivesAt = arrivesAt;
    }
  }

  Throttle(String serverUrl, double bytesPerSecond, boolean shared) throws IOException {
    this(serverUrl, bytesPerSecond, shared, Duration.ZERO);
  }

  /** If the limit is shared, it applies to all connections together. */
  Throttle(String serverUrl, double bytesPerSecond, boolean shared, Duration roundTrip)
      throws IOException {
    Matcher address = LOOPBACK.matcher(serverUrl);
    if (!address.find()) {
      throw new IllegalArgumentException("Only a server on 127.0.0.1 can be throttled");
    }
    int port = Integer.parseInt(address.group(1));
    url = address.replaceFirst("127.0.0.1:" + listener.getLocalPort());
    delayNanos = roundTrip.toNanos() / 2;
    RateLimit up = new RateLimit(bytesPerSecond);
    RateLimit down = new RateLimit(bytesPerSecond);
    threads.execute(
        () -> {
          try {
            while (true) {
              join(
                  listener.accept(),
                  new Socket(InetAddress.getLoopbackAddress(), port),
                  shared ? up : new RateLimit(bytesPerSecond),
                  shared ? down : new RateLimit(bytesPerSecond));
            }
          } catch (IOException e) {
            // The listener was closed.
          }
        });
  }

  /**
   * Unlike a token bucket, this allows no burst after an idle time. Neither does a network link.
   */
  private static final class RateLimit {
    private static final long SLACK_NANOS = 2_000_000;
    private final double nanosPerByte;
    private long freeAt = System.nanoTime();

    RateLimit(double bytesPerSecond) {
      nanosPerByte = 1e9 / bytesPerSecond;
    }

    synchronized long nanosToWait(int bytes) {
      long now = System.nanoTime();
      freeAt = Math.max(freeAt, now - SLACK_NANOS) + (long) (bytes * nanosPerByte);
      return freeAt - now;
    }
  }

  private void join(Socket client, Socket server, RateLimit up, RateLimit down) {
    AtomicBoolean answered = new AtomicBoolean(true);
    carry(
        client,
        server,
        up,
        length -> {
          sent.addAndGet(length);
          requests.addAndGet(answered.getAndSet(false) ? 1 : 0);
        });
    carry(
        server,
        client,
        down,
        length -> {
          received.addAndGet(length);
          answered.set(true);
        });
  }

  /** One thread reads and another writes, so that the delay does not limit the rate. */
  private void carry(Socket from, Socket to, RateLimit limit, IntConsumer count) {
    BlockingQueue<Chunk> inFlight = new ArrayBlockingQueue<>(CHUNKS_IN_FLIGHT);
    threads.execute(
        () -> {
          byte[] buffer = new byte[CHUNK];
          try {
            int length;
            do {
              length = read(from, buffer);
              LockSupport.parkNanos(limit.nanosToWait(length));
              inFlight.put(
                  new Chunk(Arrays.copyOf(buffer, length), System.nanoTime() + delayNanos));
            } while (length > 0);
          } catch (InterruptedException e) {
            // The proxy was closed.
          }
        });
    threads.execute(
        () -> {
          try (from;
              to) {
            to.setTcpNoDelay(true);
            for (Chunk chunk = inFlight.take(); chunk.bytes.length > 0; chunk = inFlight.take()) {
              while (chunk.arrivesAt - System.nanoTime() > 0) {
                LockSupport.parkNanos(chunk.arrivesAt - System.nanoTime());
              }
              count.accept(chunk.bytes.length);
              to.getOutputStream().write(chunk.bytes);
            }
          } catch (IOException | InterruptedException e) {
            // One end has gone, which is how every connection ends.
          }
        });
  }

  /** Returns 0 at the end of the stream, however it has ended. */
  private static int read(Socket from, byte[] buffer) {
    try {
      return Math.max(0, from.getInputStream().read(buffer));
    } catch (IOException e) {
      return 0;
    }
  }

  String url() {
    return url;
  }

  /** The traffic since the last call. */
  Traffic takeTraffic() {
    return new Traffic(sent.getAndSet(0), received.getAndSet(0), requests.getAndSet(0));
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }
}
