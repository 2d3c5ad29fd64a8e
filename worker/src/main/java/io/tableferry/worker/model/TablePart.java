package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.google.common.collect.ImmutableSortedMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Something that a table has besides its columns, keys and ordinary indexes, such as a check. In a
 * source's definition, it has the source's names and the catalog's text, which must never be run.
 * In a plan, it has the target's names, and text that planning has written for the target.
 *
 * @param kind in the plural, such as "checks". It is also the kind of the {@link Omission}.
 * @param name empty if the kind alone describes it. A part of one column has that column's name.
 * @param traits further properties, which each kind defines for itself
 */
public record TablePart(
    String kind,
    String name,
    String text,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, String> traits) {

  public TablePart(String kind, String name, String text, @Nullable Map<String, String> traits) {
    this.kind = kind;
    this.name = name;
    this.text = text;
    this.traits = traits == null ? Map.of() : ImmutableSortedMap.copyOf(traits);
  }

  public TablePart(String kind, String name, String text) {
    this(kind, name, text, Map.of());
  }

  public TablePart with(String trait, String value) {
    Map<String, String> more = new TreeMap<>(traits);
    more.put(trait, value);
    return new TablePart(kind, name, text, more);
  }

  /** Adds a trait that has no value, if the condition is true. */
  public TablePart withIf(boolean condition, String trait) {
    return condition ? with(trait, "") : this;
  }

  /** The same kind and traits, with the target's name and text. */
  public TablePart as(String otherName, String otherText) {
    return new TablePart(kind, otherName, otherText, traits);
  }

  public boolean has(String trait) {
    return traits.containsKey(trait);
  }

  public Optional<String> trait(String trait) {
    return Optional.ofNullable(traits.get(trait));
  }

  public Omission omission() {
    return new Omission(kind, name);
  }

  /** The omission with its reason, as in "checks [valid (it calls the function f)]". */
  public Omission omission(String why) {
    return new Omission(kind, (name + " (" + why + ")").strip());
  }
}
