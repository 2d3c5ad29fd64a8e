package io.tableferry.worker.support.azure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.Proxy;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OutboundProxyTest {
  @ParameterizedTest
  @CsvSource({
    "https://lake.example.com, true",
    "https://lake.corp.example, false",
    "https://CORP.example, false",
    "https://notcorp.example, true",
    "https://10.0.0.5, false",
    "https://127.0.0.1, false",
    "http://lake.example.com, false"
  })
  void onlyHttpsToOtherHostsGoesThroughIt(URI address, boolean through) {
    OutboundProxy proxy =
        OutboundProxy.of(
                Map.of(
                    "https_proxy",
                    "me:p%40ss@proxy.example:3128",
                    "NO_PROXY",
                    ".corp.example, 10.0.0.5"))
            .orElseThrow();

    assertThat(proxy.select(address).get(0).type())
        .isEqualTo(through ? Proxy.Type.HTTP : Proxy.Type.DIRECT);
    assertThat(proxy.authorizationFor(address))
        .isEqualTo(through ? Optional.of("Basic bWU6cEBzcw==") : Optional.empty());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "socks5://me:hunter2@proxy.example",
        "http://me:hunter2 @proxy.example",
        "http://me:hunter2@proxy.example:99999"
      })
  void aBadAddressIsRefusedWithoutItsPassword(String address) {
    assertThatThrownBy(() -> OutboundProxy.of(Map.of("HTTPS_PROXY", address)))
        .hasMessageContaining("Write it as")
        .hasMessageNotContaining("hunter2");
  }
}
