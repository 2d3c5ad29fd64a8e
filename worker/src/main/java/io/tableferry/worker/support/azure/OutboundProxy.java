package io.tableferry.worker.support.azure;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.net.InetAddresses;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.support.tls.Hosts;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The proxy that HTTPS_PROXY and NO_PROXY describe. Plain HTTP never goes through it, because a
 * managed identity's token is fetched that way. The Azure SDK's own proxy support is not used: with
 * a proxy password, Java 17 drops each request's Authorization header.
 */
final class OutboundProxy extends ProxySelector {
  private final Proxy proxy;
  private final Optional<String> authorization;
  private final List<String> exceptions;

  private OutboundProxy(URI address, String exceptions) {
    proxy =
        new Proxy(
            Proxy.Type.HTTP,
            InetSocketAddress.createUnresolved(
                address.getHost(), address.getPort() < 0 ? 80 : address.getPort()));
    authorization =
        Optional.ofNullable(address.getUserInfo())
            .map(login -> "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
    this.exceptions =
        Splitter.on(',')
            .trimResults()
            .omitEmptyStrings()
            .splitToStream(Ascii.toLowerCase(exceptions))
            .map(name -> name.replaceFirst("^\\*?\\.", ""))
            .toList();
  }

  static Optional<OutboundProxy> of(Map<String, String> variables) {
    return variable(variables, "HTTPS_PROXY")
        .map(text -> new OutboundProxy(address(text), variable(variables, "NO_PROXY").orElse("")));
  }

  private static Optional<String> variable(Map<String, String> variables, String name) {
    return Stream.of(name, Ascii.toLowerCase(name))
        .map(key -> variables.getOrDefault(key, "").strip())
        .filter(text -> !text.isEmpty())
        .findFirst();
  }

  private static URI address(String text) {
    try {
      URI address = new URI(text.contains("://") ? text : "http://" + text);
      if ("http".equals(address.getScheme())
          && address.getHost() != null
          && address.getPort() < 1 << 16) {
        return address;
      }
    } catch (URISyntaxException expected) {
      // The exception's message would quote the password, so the message below replaces it.
    }
    throw new MigrationException(
        Reason.InvalidSpec,
        "HTTPS_PROXY is not the address of an HTTP proxy. Write it as http://host:port or http://user:password@host:port, with special characters percent-encoded.");
  }

  /** The value of Proxy-Authorization, if a request for this address needs one. */
  Optional<String> authorizationFor(URI address) {
    return authorization.filter(value -> isProxied(address));
  }

  private boolean isProxied(URI address) {
    String host = Ascii.toLowerCase(Strings.nullToEmpty(address.getHost()));
    return "https".equals(address.getScheme())
        && !Hosts.isLoopback(host)
        && exceptions.stream()
            .noneMatch(
                name ->
                    name.equals("*")
                        || host.equals(name)
                        || (!InetAddresses.isInetAddress(host) && host.endsWith("." + name)));
  }

  @Override
  public List<Proxy> select(URI address) {
    return List.of(isProxied(address) ? proxy : Proxy.NO_PROXY);
  }

  @Override
  public void connectFailed(URI address, SocketAddress tried, IOException error) {
    // There is no other proxy to fall back to.
  }
}
