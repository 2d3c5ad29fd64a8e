package io.tableferry.worker.cli;

import com.google.common.base.Ascii;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * A value in a manifest, possibly absent. It reports errors with its file, line and path. Scalars
 * are read as typed, so a password 0123 or a table named "on" is not converted.
 */
final class YamlValue {
  private final @Nullable Node node;
  private final String file;
  private final int line;
  private final String path;
  private final Set<String> errors;

  private YamlValue(@Nullable Node node, String file, int line, String path, Set<String> errors) {
    this.node = node == null || node.getTag().equals(Tag.NULL) ? null : node;
    this.file = file;
    this.line = line;
    this.path = path;
    this.errors = errors;
  }

  static YamlValue root(Node document, String file, Set<String> errors) {
    return new YamlValue(document, file, lineOf(document), "", errors);
  }

  boolean absent() {
    return node == null;
  }

  int errorCount() {
    return errors.size();
  }

  void reject(String complaint) {
    String error =
        "%s:%d: %s %s%s"
            .formatted(
                file,
                line,
                path.isEmpty() ? "the document" : path,
                complaint,
                complaint.endsWith("?") ? "" : ".");
    errors.add(error);
  }

  boolean expectMapping() {
    if (!(node instanceof MappingNode)) {
      reject(absent() ? "is required" : "must be a set of fields, each written as name: value");
    }
    return node instanceof MappingNode;
  }

  Map<String, YamlValue> fields() {
    Map<String, YamlValue> fields = new LinkedHashMap<>();
    if (!absent() && expectMapping() && node instanceof MappingNode mapping) {
      for (NodeTuple entry : mapping.getValue()) {
        String key = entry.getKeyNode() instanceof ScalarNode scalar ? scalar.getValue() : "?";
        YamlValue value =
            new YamlValue(
                entry.getValueNode(), file, lineOf(entry.getKeyNode()), pathTo(key), errors);
        if (fields.putIfAbsent(key, value) != null) {
          value.reject("is given twice. Keep one, or put --- between two resources");
        }
      }
    }
    return fields;
  }

  YamlValue field(String name) {
    return fields().getOrDefault(name, new YamlValue(null, file, line, pathTo(name), errors));
  }

  /** Reports an error for each unknown field, and returns whether there was none. */
  boolean allowOnly(List<String> known) {
    Map<String, YamlValue> unknown = fields();
    known.forEach(unknown::remove);
    unknown.forEach((name, value) -> value.reject("is not a field. " + suggestion(name, known)));
    return unknown.isEmpty();
  }

  List<YamlValue> items() {
    if (node instanceof SequenceNode sequence) {
      List<Node> items = sequence.getValue();
      return IntStream.range(0, items.size())
          .mapToObj(
              index ->
                  new YamlValue(
                      items.get(index),
                      file,
                      lineOf(items.get(index)),
                      path + "[" + index + "]",
                      errors))
          .toList();
    }
    if (!absent()) {
      reject("must be a list, with - before each entry");
    }
    return List.of();
  }

  Optional<String> text() {
    // YAML reads an unquoted !secret as a tag with an empty value, so it is rejected.
    if (node instanceof ScalarNode scalar && !scalar.getTag().getValue().startsWith("!")) {
      return Optional.of(scalar.getValue());
    }
    if (!absent()) {
      reject("must be a single value. If it is one, put it in quotes");
    }
    return Optional.empty();
  }

  /** Returns the text. If the value is absent, reports an error and returns "". */
  String requiredText() {
    if (absent()) {
      reject("is required");
    }
    return text().orElse("");
  }

  private static String suggestion(String typed, List<String> known) {
    LevenshteinDistance near = new LevenshteinDistance(2);
    return known.stream()
        .filter(name -> near.apply(Ascii.toLowerCase(typed), Ascii.toLowerCase(name)) >= 0)
        .findFirst()
        .map(name -> "Did you mean " + name + "?")
        .orElse("The fields here are " + String.join(", ", known));
  }

  private String pathTo(String name) {
    return path.isEmpty() ? name : path + "." + name;
  }

  private static int lineOf(Node node) {
    return node.getStartMark().getLine() + 1;
  }
}
