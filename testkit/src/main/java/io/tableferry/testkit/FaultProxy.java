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
 * A TCP proxy on loopback that holds one connection still at a chosen moment, so that a test can
 * kill or outrun the process behind it. It knows no protocol: a request is what a client sends
 * between two replies, and a statement is found by its text, in UTF-8 or UTF-16.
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

  /** Sees all that passes, on its connection's thread, which stands still until it returns. */
  public interface Tap {
    void see(Passage passage) throws InterruptedException;
  }

  /** One client's connection to the server. */
  public interface Line {
    /** Whether neither end is known to have gone. */
    boolean open();

    void cut();
  }

  /** Part of a request or of a reply, on its way; each character is one byte. */
  public record Passage(Line line, boolean request, String bytes) {
    public boolean mentions(String text) {
      return occurrences(text, bytes) > 0;
    }
  }

  /** Stands before the server of a JDBC or HTTP URL, which must be on loopback. */
  public FaultProxy(String serverUrl) {
    this(serverUrl, false);
  }

  /**
   * The driver encrypts whatever logs in by token, so the proxy then ends TLS for the TDS stand-in.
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

  /** The server's URL by way of this proxy. */
  public String url() {
    return url;
  }

  /**
   * Holds a request before the server gets it: the first with this text, or one so many after it.
   */
  public Hold holdRequest(String text, int requestsLater) {
    return add(new Hold(text, requestsLater, -1));
  }

  /** Lets such a request through, and holds its reply once so many bytes of it have passed. */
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

  /** How many connections there have been. */
  public int connections() {
    return links.size();
  }

  /** Cuts every connection, and each new one until the result is run. */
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

  /** One moment at which one connection stops. */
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

    /** Later requests with this text pass, and do not count towards the one that is held. */
    public synchronized Hold notCounting(String otherText) {
      uncounted = otherText;
      return this;
    }

    public boolean reached() {
      return reached.getCount() == 0;
    }

    /** Fails if the moment does not come: a fault that never landed proves nothing. */
    public void awaitReached() throws InterruptedException {
      if (!reached.await(5, TimeUnit.MINUTES)) {
        throw new AssertionError("No connection came to " + text);
      }
    }

    public void release() {
      released.countDown();
    }

    /** Closes the held connection, and drops what was held. */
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
        // Both are closed on the way out.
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
                // One end has gone, which is how every connection ends here.
              }
            },
            "fault-proxy");
    thread.setDaemon(true);
    thread.start();
  }
}
