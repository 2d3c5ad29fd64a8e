package io.tableferry.worker.support.jdbc;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import javax.net.SocketFactory;
import jdk.net.ExtendedSocketOptions;

/**
 * Creates sockets that detect a dead peer within two minutes, and abort a write that makes no
 * progress. Java's sockets have a timeout only for reads, so a bulk load to a server that has
 * stopped reading would wait forever. Drivers load this class by its name.
 */
public final class WatchedSockets extends SocketFactory {
  /** Well below the four minutes after which Azure's gateways drop an idle connection. */
  private static final int KEEP_ALIVE_AFTER_SECONDS = 30;

  private static final int KEEP_ALIVE_EVERY_SECONDS = 10;
  private static final int KEEP_ALIVE_TRIES = 8;

  /**
   * Writes are split into pieces, so that a large value on a slow network does not look stalled.
   */
  private static final int PIECE_BYTES = 1 << 17;

  private static final ScheduledExecutorService WATCHER =
      Executors.newSingleThreadScheduledExecutor(
          new ThreadFactoryBuilder().setDaemon(true).setNameFormat("socket-watcher").build());

  private final long limitNanos;

  public WatchedSockets(String stallSeconds) {
    limitNanos = TimeUnit.SECONDS.toNanos(Long.parseLong(stallSeconds));
  }

  @Override
  public Socket createSocket() throws IOException {
    Watched socket = new Watched();
    socket.setKeepAlive(true);
    if (socket.supportedOptions().contains(ExtendedSocketOptions.TCP_KEEPIDLE)) {
      socket.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, KEEP_ALIVE_AFTER_SECONDS);
      socket.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, KEEP_ALIVE_EVERY_SECONDS);
      socket.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, KEEP_ALIVE_TRIES);
    }
    socket.watch();
    return socket;
  }

  @Override
  public Socket createSocket(String host, int port) throws IOException {
    return createSocket(InetAddress.getAllByName(host)[0], port);
  }

  @Override
  public Socket createSocket(InetAddress host, int port) throws IOException {
    Socket socket = createSocket();
    socket.connect(new InetSocketAddress(host, port));
    return socket;
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress local, int localPort)
      throws IOException {
    return createSocket(InetAddress.getAllByName(host)[0], port, local, localPort);
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort)
      throws IOException {
    Socket socket = createSocket();
    socket.bind(new InetSocketAddress(local, localPort));
    socket.connect(new InetSocketAddress(host, port));
    return socket;
  }

  private final class Watched extends Socket {
    private volatile long writeBegan;
    private volatile boolean writing;
    private volatile boolean stalled;

    @SuppressWarnings("FutureReturnValueIgnored") // the checks stop when the socket closes
    void watch() {
      if (writing && System.nanoTime() - writeBegan > limitNanos) {
        stalled = true;
        try {
          close();
        } catch (IOException expected) {
          // The socket counts as closed anyway, which wakes the blocked writer.
        }
      } else if (!isClosed()) {
        WATCHER.schedule(this::watch, 1, TimeUnit.SECONDS);
      }
    }

    @Override
    public OutputStream getOutputStream() throws IOException {
      return new FilterOutputStream(super.getOutputStream()) {
        @Override
        public void write(int value) throws IOException {
          write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int from, int length) throws IOException {
          try {
            for (int done = 0; done < length; done += PIECE_BYTES) {
              writeBegan = System.nanoTime();
              writing = true;
              out.write(bytes, from + done, Math.min(PIECE_BYTES, length - done));
            }
          } catch (IOException e) {
            throw stalled ? new SocketTimeoutException("Write timed out") : e;
          } finally {
            writing = false;
          }
        }
      };
    }
  }
}
