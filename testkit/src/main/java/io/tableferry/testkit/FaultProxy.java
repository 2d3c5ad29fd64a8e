package io.tableferry.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.tableferry.testkit.tds.wire.Packet;
import io.tableferry.testkit.tds.wire.Prelogin;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A TCP proxy on loopback that pauses one connection at a chosen moment. A test can then kill the
 * client, or let another worker overtake it.
 *
 * <p>The proxy knows no protocol. A request is what a client sends between two replies, and a
 * statement is found by its text, in UTF-8 or UTF-16.
 */
public final class FaultProxy implements AutoCloseable {
  private static final Pattern LOOPBACK = Pattern.compile("(?:127\\.0\\.0\\.1|localhost):(\\d+)");
  private static final int KEPT_BYTES = 1 << 16;

  private final ServerSocket listener;
  private final String url;
  private final int serverPort;
  private final boolean endsTls;
  private final List<Link> links = new CopyOnWriteArrayList<>();
  private final List<Hold> holds = new CopyOnWriteArrayList<>();
  private volatile Tap tap = passage -> {};
  private volatile boolean refusing;

  /**
   * Sees all traffic. It runs on the connection's thread, so the traffic waits until it returns.
   */
  public interface Tap {
    void see(Passage passage) throws InterruptedException;
  }

  /** One client's connection to the server. */
  public interface Line {
    /**
     * False once the proxy has seen the client or the server disconnect, or has cut the connection.
     */
    boolean open();

    void cut();
  }

  /** Part of a request or of a reply, before it is forwarded. Each character is one byte. */
  public record Passage(Line line, boolean request, String bytes) {
    public boolean mentions(String text) {
      return occurrences(text, bytes) > 0;
    }
  }

  /** A proxy for the server of a JDBC or HTTP URL. The server must be on loopback. */
  public FaultProxy(String serverUrl) {
    this(serverUrl, false);
  }

  /**
   * The SQL Server driver encrypts every connection that logs in with a token. The proxy then
   * terminates TLS, so that it can read the statements.
   */
  public FaultProxy(Database server) {
    this(server.url(), server.entra() && server.url().startsWith("jdbc:sqlserver:"));
  }

  private FaultProxy(String serverUrl, boolean endsTls) {
    this.endsTls = endsTls;
    Matcher address = LOOPBACK.matcher(serverUrl);
    if (!address.find()) {
      throw new IllegalArgumentException("Faults are for servers on loopback only");
    }
    serverPort = Integer.parseInt(address.group(1));
    try {
      listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    url = address.replaceFirst("127.0.0.1:" + listener.getLocalPort());
    background(
        () -> {
          while (!listener.isClosed()) {
            Link link = new Link(listener.accept());
            links.add(link);
            if (refusing) {
              link.cut();
            } else {
              background(link::run);
            }
          }
        });
  }

  /** The URL that reaches the server through this proxy. */
  public String url() {
    return url;
  }

  /**
   * Pauses a request before the server gets it.
   *
   * @param requestsLater 0 for the first request that contains the text, 1 for the next request on
   *     the same connection, and so on
   */
  public Hold holdRequest(String text, int requestsLater) {
    return add(new Hold(text, requestsLater, -1));
  }

  /**
   * Chooses a request as {@link #holdRequest} does, and forwards it. Pauses its reply once {@code
   * afterBytes} bytes have reached the client.
   */
  public Hold holdReply(String text, int requestsLater, int afterBytes) {
    return add(new Hold(text, requestsLater, afterBytes));
  }

  /** How often clients have sent a text, within the first 64 KiB of each connection. */
  public int timesSent(String text) {
    return links.stream().mapToInt(link -> link.timesSent(text)).sum();
  }

  public void tap(Tap newTap) {
    tap = newTap;
  }

  /** How many connections have been opened, including those that are closed by now. */
  public int connections() {
    return links.size();
  }

  /** Cuts every connection, and each new one until the returned Runnable is run. */
  public Runnable refuse() {
    refusing = true;
    links.forEach(Link::cut);
    return () -> refusing = false;
  }

  @Override
  public void close() throws IOException {
    listener.close();
    holds.forEach(Hold::release);
    links.forEach(Link::cut);
  }

  private Hold add(Hold hold) {
    holds.add(hold);
    return hold;
  }

  /** A pause of one connection at one chosen moment. */
  public static final class Hold {
    private final String text;
    private final int requestsLater;
    private final int replyBytes;
    private final CountDownLatch reached = new CountDownLatch(1);
    private final CountDownLatch released = new CountDownLatch(1);
    private @Nullable Link link;
    private int request;
    private @Nullable String uncounted;
    private int lastSeen;

    private Hold(String text, int requestsLater, int replyBytes) {
      this.text = text;
      this.requestsLater = requestsLater;
      this.replyBytes = replyBytes;
    }

    /** Requests that contain {@code otherText} do not count towards {@code requestsLater}. */
    public synchronized Hold notCounting(String otherText) {
      uncounted = otherText;
      return this;
    }

    public boolean reached() {
      return reached.getCount() == 0;
    }

    /** Waits for the pause. Fails if it never comes, because the test would then prove nothing. */
    public void awaitReached() throws InterruptedException {
      if (!reached.await(5, TimeUnit.MINUTES)) {
        throw new AssertionError("No connection came to " + text);
      }
    }

    public void release() {
      released.countDown();
    }

    /** Closes the paused connection, and drops the bytes that were waiting. */
    public synchronized void cut() {
      requireNonNull(link).cut();
      release();
    }

    private synchronized void see(Link from, int requestNumber, String bytes) {
      if (link == null && occurrences(text, bytes) > 0) {
        link = from;
        request = requestNumber + requestsLater;
        lastSeen = requestNumber;
      } else if (from == link
          && requestNumber > lastSeen
          && requestNumber <= request
          && uncounted != null
          && occurrences(uncounted, bytes) > 0) {
        request++;
        lastSeen = requestNumber;
      }
    }

    /**
     * The position is -1 for a request, and otherwise the number of reply bytes that have passed.
     */
    private void stopIfDue(Link at, int requestNumber, long position) throws InterruptedException {
      synchronized (this) {
        boolean due = replyBytes < 0 ? position < 0 : position >= replyBytes;
        if (at != link || requestNumber != request || !due) {
          return;
        }
      }
      reached.countDown();
      released.await();
    }
  }

  private final class Link implements Line {
    private final Socket client;
    private final Socket server = new Socket();
    private final ByteArrayOutputStream sent = new ByteArrayOutputStream();
    private final AtomicInteger request = new AtomicInteger();
    private final AtomicLong repliedBytes = new AtomicLong(1);

    Link(Socket client) {
      this.client = client;
    }

    void run() throws IOException, InterruptedException {
      try {
        server.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), serverPort));
        client.setTcpNoDelay(true);
        server.setTcpNoDelay(true);
        Socket readable = endsTls ? endTls() : client;
        background(() -> forwardReplies(readable));
        forwardRequests(readable);
      } finally {
        cut();
      }
    }

    private Socket endTls() throws IOException {
      // A PRELOGIN packet with no options, which asks for no encryption.
      server.getOutputStream().write(HexFormat.of().parseHex("1201000900000000ff"));
      Packet.read(new DataInputStream(server.getInputStream()));
      return Prelogin.negotiate(client, 0);
    }

    private void forwardRequests(Socket from) throws IOException, InterruptedException {
      byte[] buffer = new byte[KEPT_BYTES];
      for (int length; (length = from.getInputStream().read(buffer)) > 0; ) {
        if (repliedBytes.getAndSet(0) > 0) {
          request.incrementAndGet();
        }
        String bytes = new String(buffer, 0, length, StandardCharsets.ISO_8859_1);
        if (sent.size() < KEPT_BYTES) {
          sent.write(buffer, 0, length);
        }
        for (Hold hold : holds) {
          hold.see(this, request.get(), bytes);
          hold.stopIfDue(this, request.get(), -1);
        }
        tap.see(new Passage(this, true, bytes));
        server.getOutputStream().write(buffer, 0, length);
      }
    }

    private void forwardReplies(Socket to) throws IOException, InterruptedException {
      try {
        byte[] buffer = new byte[KEPT_BYTES];
        for (int length; (length = server.getInputStream().read(buffer)) > 0; ) {
          for (Hold hold : holds) {
            hold.stopIfDue(this, request.get(), repliedBytes.get());
          }
          tap.see(
              new Passage(this, false, new String(buffer, 0, length, StandardCharsets.ISO_8859_1)));
          repliedBytes.addAndGet(length);
          to.getOutputStream().write(buffer, 0, length);
        }
      } finally {
        cut();
      }
    }

    int timesSent(String text) {
      return occurrences(text, sent.toString(StandardCharsets.ISO_8859_1));
    }

    @Override
    public boolean open() {
      return !client.isClosed();
    }

    @Override
    public void cut() {
      try (client;
          server) {
        // try-with-resources closes both sockets.
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static int occurrences(String text, String bytes) {
    return Stream.of(UTF_8, StandardCharsets.UTF_16LE)
        .map(charset -> new String(text.getBytes(charset), StandardCharsets.ISO_8859_1))
        .mapToInt(needle -> (bytes.length() - bytes.replace(needle, "").length()) / needle.length())
        .sum();
  }

  private interface Pump {
    void run() throws IOException, InterruptedException;
  }

  private static void background(Pump pump) {
    Thread thread =
        new Thread(
            () -> {
              try {
                pump.run();
              } catch (IOException | InterruptedException e) {
                // The client or the server disconnected, which is the normal end of a connection.
              }
            },
            "fault-proxy");
    thread.setDaemon(true);
    thread.start();
  }
}
