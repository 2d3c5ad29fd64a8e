package io.tableferry.worker.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tableferry.worker.contract.Outcome;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class OversizedManifestTest {
  @TempDir Path folder;

  static Stream<Arguments> manifests() {
    String doubling =
        IntStream.range(0, 24)
            .mapToObj(
                n -> "a%d: &a%d {kind: List, items: [*a%d, *a%d]}\n".formatted(n + 1, n + 1, n, n))
            .collect(Collectors.joining("", "a0: &a0 {kind: List}\n", "kind: List\nitems: [*a24]"));
    return Stream.of(
        Arguments.of("line 2 is too large", "a: 1\nb: " + "x".repeat(3_000_000)),
        Arguments.of("Nesting Depth", "a: " + "[".repeat(100_000)),
        Arguments.of("aliases", "&a {kind: List, items: [*a]}"),
        Arguments.of("aliases", "&a {<<: *a}"),
        Arguments.of("aliases", doubling));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("manifests")
  void aManifestThatWouldNotEndIsRefused(String words, String text) throws IOException {
    Files.writeString(folder.resolve("m.yaml"), text, UTF_8);

    Outcome outcome = Outcome.ofCli("plan", "-f", folder.toString());

    assertThat(outcome.exitCode()).isNotZero();
    assertThat(outcome.err()).hasLineCount(1).contains("m.yaml", words);
  }

  @Test
  void anEndlessInputIsNotReadToItsEnd() {
    InputStream endless =
        new InputStream() {
          @Override
          public int read() {
            return 'x';
          }

          @Override
          public int read(byte[] into, int from, int length) {
            return length;
          }
        };
    assertThatThrownBy(() -> YamlFile.documents(endless)).hasMessageContaining("16 MiB");
  }
}
