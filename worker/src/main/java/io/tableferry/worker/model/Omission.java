package io.tableferry.worker.model;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A source object, or a property of one, that is not created in the target.
 *
 * @param kind in the plural, such as "triggers"
 * @param name as in the source; empty if the kind alone describes it
 */
public record Omission(String kind, String name) {
  /** The kind for column defaults. The name is then the column's name. */
  public static final String DEFAULTS = "defaults";

  /** A function that makes UUIDs, in place of which the target's object calls a built-in one. */
  public static Omission ofUuids(String function, String object) {
    return new Omission("calls of " + function, object + " (now a built-in random UUID)");
  }

  /** One text for each kind, with all of its names, such as "checks [positive, short]". */
  public static List<String> byKind(List<Omission> omissions) {
    Map<String, List<String>> names =
        omissions.stream()
            .collect(
                groupingBy(Omission::kind, LinkedHashMap::new, mapping(Omission::name, toList())));
    return names.entrySet().stream()
        .map(
            kind ->
                kind.getKey() + (kind.getValue().equals(List.of("")) ? "" : " " + kind.getValue()))
        .toList();
  }

  /** The note about one table. */
  public static String note(List<Omission> omissions) {
    return "not carried over: " + String.join("; ", byKind(omissions)) + ".";
  }
}
