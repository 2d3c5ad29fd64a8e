package io.tableferry.testkit.tds.wire;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.BlockingQueue;

/** One message from the client, read as its packets arrive. Numbers are little-endian. */
public final class Request {
  private final BlockingQueue<Packet> packets;
  private Packet packet;

  /** Waits for the next message. */
  public Request(BlockingQueue<Packet> packets) throws EOFException {
    this.packets = packets;
    this.packet = take(packets);
  }

  private static Packet take(BlockingQueue<Packet> packets) throws EOFException {
    Packet next = Uninterruptibles.takeUninterruptibly(packets);
    if (next.type() == Packet.END.type()) {
      throw new EOFException();
    }
    return next;
  }

  public int type() {
    return packet.type();
  }

  public boolean hasMore() throws IOException {
    while (!packet.body().hasRemaining() && !packet.isLast()) {
      packet = take(packets);
    }
    if (packet.withdrawsRequest()) {
      throw new SqlError(3621, "The statement has been terminated.");
    }
    return packet.body().hasRemaining();
  }

  private ByteBuffer body() throws IOException {
    if (!packet.body().hasRemaining() && !hasMore()) {
      throw new SqlError(4002, "The incoming tabular data stream (TDS) ended unexpectedly.");
    }
    return packet.body();
  }

  public int peek() throws IOException {
    ByteBuffer body = body();
    return body.get(body.position()) & 0xFF;
  }

  public int u8() throws IOException {
    return body().get() & 0xFF;
  }

  public int u16() throws IOException {
    return (int) unsigned(2);
  }

  public long unsigned(int length) throws IOException {
    long value = 0;
    for (int i = 0; i < length; i++) {
      value |= (long) u8() << (8 * i);
    }
    return value;
  }

  public long signed(int length) throws IOException {
    int unused = 64 - 8 * length;
    return (unsigned(length) << unused) >> unused;
  }

  public byte[] bytes(int length) throws IOException {
    byte[] bytes = new byte[length];
    for (int done = 0; done < length; ) {
      ByteBuffer body = body();
      int count = Math.min(length - done, body.remaining());
      body.get(bytes, done, count);
      done += count;
    }
    return bytes;
  }

  public String text(int units) throws IOException {
    return SqlType.NAME.decode(bytes(2 * units));
  }

  public byte[] rest() throws IOException {
    ByteArrayOutputStream rest = new ByteArrayOutputStream();
    while (hasMore()) {
      rest.writeBytes(bytes(packet.body().remaining()));
    }
    return rest.toByteArray();
  }

  /** Skips the rest of the message. The client reads no reply until it has sent everything. */
  public void drain() throws EOFException {
    while (!packet.isLast()) {
      packet = take(packets);
    }
  }
}
