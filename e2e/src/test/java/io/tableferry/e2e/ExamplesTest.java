package io.tableferry.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.e2e.demo.DemoServers;
import io.tableferry.e2e.demo.DemoServers.Example;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("cluster")
class ExamplesTest {
  @RegisterExtension final Namespace namespace = new Namespace();

  /** A dry run, since these files name hosts that are not ours to dial. */
  @Test
  void theApiServerAcceptsEveryFile() throws IOException {
    Path examples = Sandbox.ROOT.resolve("examples");
    String output =
        namespace.kubectl("", "apply", "--dry-run=server", "-f", examples.toString()).orThrow();

    try (Stream<Path> files = Files.list(examples)) {
      assertThat(output.lines().filter(line -> line.contains(".tableferry.io/")))
          .hasSize((int) files.count());
    }
  }

  @Test
  void theDemosExamplesMoveTheirRows() throws IOException {
    try (DemoServers servers = new DemoServers()) {
      servers.generate(8000);
      namespace.apply(servers.runtime().all());
      for (Example example : servers.examples()) {
        namespace.apply(Files.readString(example.path()));
      }
      for (Example example : servers.examples()) {
        namespace.awaitReason(example.migration(), "Succeeded");
        example
            .tables()
            .forEach(
                (table, sameInSource) ->
                    assertThat(example.target().column("SELECT id FROM " + table + " ORDER BY id"))
                        .isNotEmpty()
                        .isEqualTo(
                            servers
                                .source()
                                .column("SELECT id FROM " + sameInSource + " ORDER BY id")));
      }
    }
  }
}
