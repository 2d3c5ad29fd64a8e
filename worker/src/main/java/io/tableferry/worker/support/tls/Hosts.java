package io.tableferry.worker.support.tls;

import com.google.common.base.Ascii;
import com.google.common.net.InetAddresses;

/** Recognizes loopback hosts, which need no TLS, without a DNS lookup. */
public final class Hosts {
  private Hosts() {}

  public static boolean isLoopback(String host) {
    String bare = host.replaceAll("^\\[|]$", "");
    return InetAddresses.isInetAddress(bare)
        ? InetAddresses.forString(bare).isLoopbackAddress()
        : Ascii.equalsIgnoreCase(host, "localhost");
  }
}
