package io.tableferry.testkit.tds.wire;

import io.tableferry.testkit.Certificates;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLSocket;

/**
 * The first exchange of a connection. TLS is used only if the client asks for it, so that a proxy
 * can read the other connections.
 */
public final class Prelogin {
  private static final int ENCRYPTION = 1;
  private static final int HEADER = 8;

  private Prelogin() {}

  /** Returns the socket to use from now on, which is a TLS socket if the client asked for one. */
  public static Socket negotiate(Socket socket, int sessionId) throws IOException {
    ByteBuffer options = Packet.read(new DataInputStream(socket.getInputStream())).body();
    boolean encrypt = false;
    for (int at = 0; at + 5 <= options.limit() && options.get(at) != -1; at += 5) {
      encrypt |= options.get(at) == ENCRYPTION && (options.get(options.getChar(at + 1)) & 1) != 0;
    }
    new Response(socket.getOutputStream(), sessionId).preloginAnswer(encrypt);
    if (!encrypt) {
      return socket;
    }
    Carrier carrier = new Carrier(socket);
    SSLSocket secure =
        (SSLSocket)
            Certificates.shared()
                .serverContext()
                .getSocketFactory()
                .createSocket(carrier, null, true);
    secure.setEnabledProtocols(new String[] {"TLSv1.2"});
    secure.startHandshake();
    carrier.send();
    carrier.handshaking = false;
    return secure;
  }

  /** Before TDS 8, TLS handshake records are wrapped in PRELOGIN packets. Later records are not. */
  private static final class Carrier extends Socket {
    private final Socket socket;
    private final ByteArrayOutputStream unsent = new ByteArrayOutputStream();
    private ByteBuffer unread = ByteBuffer.allocate(0);
    private boolean handshaking = true;

    Carrier(Socket socket) {
      this.socket = socket;
    }

    private void send() throws IOException {
      if (unsent.size() > 0) {
        int length = HEADER + unsent.size();
        socket
            .getOutputStream()
            .write(
                ByteBuffer.allocate(length)
                    .put((byte) Packet.PRELOGIN)
                    .put((byte) 1)
                    .putShort((short) length)
                    .putInt(0)
                    .put(unsent.toByteArray())
                    .array());
        unsent.reset();
      }
    }

    @Override
    public InputStream getInputStream() {
      return new InputStream() {
        @Override
        public int read() throws IOException {
          byte[] one = new byte[1];
          return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }

        @Override
        public int read(byte[] into, int from, int length) throws IOException {
          if (!handshaking) {
            return socket.getInputStream().read(into, from, length);
          }
          while (!unread.hasRemaining()) {
            send();
            unread = Packet.read(new DataInputStream(socket.getInputStream())).body();
          }
          int count = Math.min(length, unread.remaining());
          unread.get(into, from, count);
          return count;
        }
      };
    }

    @Override
    public OutputStream getOutputStream() {
      return new OutputStream() {
        @Override
        public void write(int value) throws IOException {
          write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int from, int length) throws IOException {
          (handshaking ? unsent : socket.getOutputStream()).write(bytes, from, length);
        }
      };
    }

    @Override
    public boolean isConnected() {
      return true;
    }

    @Override
    public synchronized void close() throws IOException {
      socket.close();
    }
  }
}
