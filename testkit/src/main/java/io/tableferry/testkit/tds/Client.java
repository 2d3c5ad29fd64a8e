package io.tableferry.testkit.tds;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.testkit.tds.tsql.Account;
import io.tableferry.testkit.tds.tsql.HostedDatabase;
import io.tableferry.testkit.tds.tsql.Session;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import io.tableferry.testkit.tds.wire.Login;
import io.tableferry.testkit.tds.wire.Packet;
import io.tableferry.testkit.tds.wire.Prelogin;
import io.tableferry.testkit.tds.wire.Request;
import io.tableferry.testkit.tds.wire.Response;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One client's connection. A separate thread reads the socket, so that a cancel request (a TDS
 * attention) or a disconnect can stop a statement that waits for a lock.
 */
final class Client {
  /** The account that has logged in, and its database. */
  record Admission(Account account, HostedDatabase database) {}

  private final Socket socket;
  private final int id;
  private final Function<Login, Admission> authenticate;
  private final BlockingQueue<Packet> packets = new ArrayBlockingQueue<>(256);

  // The two threads wait for each other at a cancel request, so that it cannot stop the next
  // request.
  private final Semaphore stopped = new Semaphore(0);
  private final Semaphore resumed = new Semaphore(0);

  private volatile @Nullable Session current;
  private volatile boolean finished;

  Client(Socket socket, int id, Function<Login, Admission> authenticate) {
    this.socket = socket;
    this.id = id;
    this.authenticate = authenticate;
  }

  /** Queues packets until the connection ends. */
  private void listen(Socket channel) {
    try {
      DataInputStream in =
          new DataInputStream(new BufferedInputStream(channel.getInputStream(), 1 << 16));
      while (true) {
        Packet packet = Packet.read(in);
        queue(packet);
        if (packet.type() == Packet.ATTENTION) {
          interruptUntilStopped();
        }
      }
    } catch (IOException e) {
      queue(Packet.END);
      interruptUntilStopped();
    }
  }

  private void queue(Packet packet) {
    try {
      while (!finished && !packets.offer(packet, 50, TimeUnit.MILLISECONDS)) {
        Thread.onSpinWait();
      }
    } catch (InterruptedException e) {
      disconnect();
    }
  }

  /** Interrupts repeatedly, because a statement can start just after one interrupt. */
  private void interruptUntilStopped() {
    Session session = current;
    while (!finished
        && !Uninterruptibles.tryAcquireUninterruptibly(stopped, Duration.ofMillis(50))) {
      if (session != null) {
        session.interrupt(true);
      }
    }
    if (session != null) {
      session.interrupt(false);
    }
    resumed.release();
  }

  /** Logs the client in, and answers its requests. */
  void serve(Executor threads) {
    try (socket) {
      socket.setTcpNoDelay(true);
      Socket channel = Prelogin.negotiate(socket, id);
      threads.execute(() -> listen(channel));
      Response out = new Response(channel.getOutputStream(), id);
      Login login = Login.read(new Request(packets));
      try {
        converse(login, authenticate.apply(login), out);
      } catch (SqlError e) {
        fail(out, e);
        out.end();
      }
    } catch (IOException | UncheckedIOException e) {
      LoggerFactory.getLogger(Client.class).debug("Session {} hung up", id, e);
    } finally {
      finished = true;
      stopped.release();
    }
  }

  private void converse(Login login, Admission admission, Response out) throws IOException {
    HostedDatabase database = admission.database();
    try (Session session = new Session(id, admission.account(), database, out)) {
      current = session;
      database.peers().join(session, login, this::disconnect);
      try {
        out.loginAnswer(database.name(), login, database.personality() instanceof AzureSql);
        Procedures procedures = new Procedures(session, out);
        while (true) {
          Request request = new Request(packets);
          try {
            answer(request, session, procedures, out);
          } catch (SqlError e) {
            fail(out, e);
          }
          request.drain();
          out.end();
        }
      } finally {
        database.peers().leave(session);
      }
    }
  }

  private void answer(Request request, Session session, Procedures procedures, Response out)
      throws IOException {
    switch (request.type()) {
      case Packet.BATCH -> {
        skipHeaders(request);
        String batch = SqlType.LONG_TEXT.decode(request.rest());
        if (batch.isBlank() || procedures.unprepares(batch)) {
          out.done(Response.DONE, 0, 0, 0);
        } else {
          session.run(batch, Map.of(), Response.DONE);
        }
      }
      case Packet.RPC -> {
        skipHeaders(request);
        procedures.answer(request);
      }
      case Packet.BULK -> session.bulkLoad(request);
      case Packet.ATTENTION -> {
        stopped.release();
        resumed.acquireUninterruptibly();
        out.done(Response.DONE, Response.ATTENDED, 0, 0);
      }
      default -> throw SqlError.unknown("messages of type " + request.type());
    }
  }

  private static void skipHeaders(Request request) throws IOException {
    request.bytes((int) request.unsigned(4) - 4);
  }

  /** A request that the client cancelled (error 3621) ends with no error message. */
  private static void fail(Response out, SqlError error) throws IOException {
    if (error.number() != 3621) {
      out.error(error);
    }
    out.done(Response.DONE, Response.FAILED, 0, 0);
  }

  void disconnect() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
