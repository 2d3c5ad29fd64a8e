package io.tableferry.worker.engine;

import io.tableferry.testkit.Database;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.SocketFactory;

/** Counts a driver's open sockets, exactly: a server learns of a closed one only a moment later. */
public final class CountedSockets extends SocketFactory {
  private static final Map<String, Count> COUNTS = new ConcurrentHashMap<>();
  private final Count count;

  public CountedSockets(String key) {
    count = COUNTS.get(key);
  }

  /** The sockets of one URL. */
  public static final class Count {
    public final Database database;
    private int open;
    private int most;

    public Count(Database counted) {
      String key = UUID.randomUUID().toString();
      COUNTS.put(key, this);
      String options =
          counted.type().equals("PostgreSQL")
              ? (counted.url().contains("?") ? "&" : "?") + "socketFactory=%s&socketFactoryArg=%s"
              : ";socketFactoryClass=%s;socketFactoryConstructorArg=%s";
      database =
          counted.withUrl(counted.url() + options.formatted(CountedSockets.class.getName(), key));
    }

    synchronized void add(int sockets) {
      open += sockets;
      most = Math.max(most, open);
    }

    /** The most at once since the last call. */
    public synchronized int takeMost() {
      int taken = most;
      most = open;
      return taken;
    }
  }

  @Override
  public Socket createSocket() {
    count.add(1);
    return new Socket() {
      @Override
      public synchronized void close() throws IOException {
        if (!isClosed()) {
          count.add(-1);
        }
        super.close();
      }
    };
  }

  @Override
  public Socket createSocket(String host, int port) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Socket createSocket(InetAddress host, int port) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress local, int localPort) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) {
    throw new UnsupportedOperationException();
  }
}
