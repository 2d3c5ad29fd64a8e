package io.tableferry.worker.cli;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * Parses a file's YAML documents. It refuses input that would take minutes or all memory to parse.
 * The limits are higher than those that Kubernetes has for a resource.
 */
final class YamlFile {
  private static final int MAX_FILE_BYTES = 16 << 20;

  /** Refused before parsing, because the parser takes quadratic time on one very long word. */
  private static final int MAX_LINE_BYTES = 1536 << 10;

  private static final int MAX_DEPTH = 50;

  /** The most values in a file, counted with all aliases expanded. */
  private static final int MAX_VALUES = 1_000_000;

  private int values;

  private YamlFile() {}

  /** Throws {@link YAMLException} for bad syntax, and a MigrationException above a limit. */
  static Iterable<Node> documents(InputStream in) throws IOException {
    byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
    if (bytes.length > MAX_FILE_BYTES) {
      throw Manifests.invalid(
          "the file is too large for a manifest: more than 16 MiB. Check that it is the right file, or split it.");
    }
    requireShortLines(bytes);
    // Count the values before merge keys are applied, which loops forever on a recursive alias.
    YamlFile file = new YamlFile();
    compose(bytes, false).forEach(document -> file.count(document, 0));
    return compose(bytes, true);
  }

  private static void requireShortLines(byte[] bytes) {
    int line = 1;
    int start = 0;
    for (int at = 0; at < bytes.length; at++) {
      if (bytes[at] == '\n') {
        line++;
        start = at;
      } else if (at - start > MAX_LINE_BYTES) {
        throw Manifests.invalid(
            "line %d is too large for a manifest: more than 1.5 MiB. Shorten the value, or break the line."
                .formatted(line));
      }
    }
  }

  private static Iterable<Node> compose(byte[] bytes, boolean merge) {
    LoaderOptions options = new LoaderOptions();
    options.setMergeOnCompose(merge);
    options.setNestingDepthLimit(MAX_DEPTH);
    return new Yaml(options).composeAll(new UnicodeReader(new ByteArrayInputStream(bytes)));
  }

  private void count(Node node, int depth) {
    if (depth > MAX_DEPTH || ++values > MAX_VALUES) {
      throw Manifests.invalid(
          "the file is nested too deeply or has too many values, once its aliases are expanded. Remove the aliases that repeat or contain themselves, or split it.");
    }
    if (node instanceof SequenceNode sequence) {
      sequence.getValue().forEach(item -> count(item, depth + 1));
    } else if (node instanceof MappingNode mapping) {
      for (NodeTuple entry : mapping.getValue()) {
        count(entry.getKeyNode(), depth + 1);
        count(entry.getValueNode(), depth + 1);
      }
    }
  }
}
