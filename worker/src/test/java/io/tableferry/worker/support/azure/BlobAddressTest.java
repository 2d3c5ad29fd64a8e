package io.tableferry.worker.support.azure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tableferry.api.ConnectionType;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.contract.ConnectionSpecs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Only parses: nothing here is dialled. */
class BlobAddressTest {
  private static BlobAddress of(String url) {
    return BlobAddress.of(
        ConnectionSpecs.withSecret("lake", ConnectionType.valueOf("AzureBlob"), url, "lake"));
  }

  @Test
  void findsTheAccountTheContainerAndTheFolder() {
    assertThat(of("https://lake.blob.example.com/staging/a/b_1/"))
        .isEqualTo(
            new BlobAddress("lake", "https://lake.blob.example.com/staging", "a/b_1/", true));
    assertThat(of("https://lake.dfs.example.com/staging/_raw/year=2024/a%20b"))
        .isEqualTo(
            new BlobAddress(
                "lake", "https://lake.blob.example.com/staging", "_raw/year=2024/a b/", true));
    assertThat(of("http://127.0.0.1:10000/ferry/staging"))
        .isEqualTo(new BlobAddress("ferry", "http://127.0.0.1:10000/ferry/staging", "", false));
  }

  @ParameterizedTest
  @CsvSource({
    "http://lake.example.com/staging, unencrypted",
    "http://127.0.0.1.example.com/ferry/staging, unencrypted",
    "http://192.0.2.1/ferry/staging, unencrypted",
    "https://lake.example.com/, no container",
    "https://lake.example.com/Staging, lower case",
    "https://lake.example.com/staging?sv=1, sasToken",
    "https://lake.example.com/staging/../other, folder",
    "https://lake.example.com/a b, not valid"
  })
  void refuses(String url, String words) {
    assertThatThrownBy(() -> of(url))
        .isInstanceOf(MigrationException.class)
        .hasMessageContaining(words);
  }
}
