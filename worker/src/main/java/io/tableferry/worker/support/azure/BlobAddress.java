package io.tableferry.worker.support.azure;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.net.InetAddresses;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.support.tls.Hosts;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * The parts of an AzureBlob connection's URL.
 *
 * @param containerUrl the container at the blob endpoint, which also serves ADLS Gen2; no final
 *     slash
 * @param folder empty, or ending in a slash
 */
public record BlobAddress(String account, String containerUrl, String folder, boolean encrypted) {
  private static final Pattern CONTAINER = Pattern.compile("[a-z0-9][-a-z0-9]{2,62}");

  static BlobAddress of(ConnectionSpec connection) {
    URI url;
    try {
      url = new URI(connection.url());
    } catch (URISyntaxException e) {
      throw invalid(
          connection,
          "its url is not valid. Write it as https://ACCOUNT.blob.core.windows.net/CONTAINER.");
    }
    if (url.getHost() == null || url.getRawQuery() != null || url.getRawFragment() != null) {
      throw invalid(
          connection,
          "its url must be a host and a path, and nothing else. Put a SAS into the Secret's sasToken.");
    }
    String host = url.getHost().toLowerCase(Locale.ROOT);
    boolean numeric = InetAddresses.isUriInetAddress(host);
    boolean loopback = Hosts.isLoopback(host);
    boolean encrypted = "https".equals(url.getScheme());
    if (!encrypted && !loopback) {
      throw invalid(
          connection, "its url would send rows and credentials unencrypted. Use https://.");
    }

    // A path-style URL, as for an IP address or an emulator, has the account before the container.
    int containerAt = numeric || loopback ? 1 : 0;
    List<String> path = Splitter.on('/').omitEmptyStrings().splitToList(url.getPath());
    if (path.size() <= containerAt || !CONTAINER.matcher(path.get(containerAt)).matches()) {
      throw invalid(
          connection,
          "its url names no container. Add one, in lower case, as in https://ACCOUNT.blob.core.windows.net/staging.");
    }
    List<String> folders = path.subList(containerAt + 1, path.size());
    if (folders.contains(".") || folders.contains("..")) {
      throw invalid(connection, "its url has . or .. for a folder. Name the folder itself.");
    }
    return new BlobAddress(
        containerAt == 1 ? path.get(0) : Splitter.on('.').splitToList(host).get(0),
        url.getScheme()
            + "://"
            + url.getRawAuthority().toLowerCase(Locale.ROOT).replaceFirst("\\.dfs\\.", ".blob.")
            + "/"
            + String.join("/", path.subList(0, containerAt + 1)),
        folders.stream().map(name -> name + "/").collect(joining()),
        encrypted);
  }

  String dfsContainerUrl() {
    return containerUrl.replaceFirst("\\.blob\\.", ".dfs.");
  }

  private static MigrationException invalid(ConnectionSpec connection, String message) {
    return BlobErrors.failure(Reason.InvalidSpec, connection, message);
  }
}
