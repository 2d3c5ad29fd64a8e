package io.tableferry.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A proxy on loopback that limits each connection's bytes per second, in each direction. */
final class Throttle implements AutoCloseable {
  private static final Pattern LOOPBACK = Pattern.compile("127\\.0\\.0\\.1:(\\d+)");
  private static final int CHUNK = 1 << 16;

  private final ServerSocket listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final String url;

  /** If the limit is shared, it applies to all connections together. */
  Throttle(String serverUrl, double bytesPerSecond, boolean shared) throws IOException {
    Matcher address = LOOPBACK.matcher(serverUrl);
    if (!address.find()) {
      throw new IllegalArgumentException("Only a server on 127.0.0.1 can be throttled");
    }
    int port = Integer.parseInt(address.group(1));
    url = address.replaceFirst("127.0.0.1:" + listener.getLocalPort());
    RateLimit common = new RateLimit(bytesPerSecond);
    threads.execute(
        () -> {
          try {
            while (true) {
              Socket client = listener.accept();
              Socket server = new Socket(InetAddress.getLoopbackAddress(), port);
              threads.execute(
                  () -> pump(client, server, shared ? common : new RateLimit(bytesPerSecond)));
              threads.execute(
                  () -> pump(server, client, shared ? common : new RateLimit(bytesPerSecond)));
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

  private static void pump(Socket from, Socket to, RateLimit limit) {
    byte[] buffer = new byte[CHUNK];
    try (from;
        to) {
      to.setTcpNoDelay(true);
      for (int length; (length = from.getInputStream().read(buffer)) > 0; ) {
        java.util.concurrent.locks.LockSupport.parkNanos(limit.nanosToWait(length));
        to.getOutputStream().write(buffer, 0, length);
      }
    } catch (IOException e) {
      // One end has gone, which is how every connection ends.
    }
  }

  String url() {
    return url;
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }
}
