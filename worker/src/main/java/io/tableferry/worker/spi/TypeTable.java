package io.tableferry.worker.spi;

import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.Extreme;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The built-in types of one engine. */
public final class TypeTable {
  private final List<TypeMapping> mappings;
  private final Map<String, TypeMapping> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  public TypeTable(TypeMapping... mappings) {
    this.mappings = List.of(mappings);
    for (TypeMapping mapping : mappings) {
      for (String name : mapping.names()) {
        if (byName.put(name, mapping) != null) {
          throw new IllegalArgumentException(name + " is listed twice");
        }
      }
    }
  }

  public List<TypeMapping> mappings() {
    return mappings;
  }

  /** Whether a timestamp with a time zone keeps its offset, and is not only an instant. */
  public boolean keepsOffsets() {
    return mappings.stream().anyMatch(mapping -> mapping.extremes().contains(Extreme.OFFSET));
  }

  /** Finds a type by its name or an alias. */
  public Optional<TypeMapping> named(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  /** Finds a column's type. Empty for arrays, and for types from users or extensions. */
  public Optional<TypeMapping> of(Column column) {
    return TypeText.parse(column.declaration().replaceFirst(" COLLATE .*", ""))
        .filter(text -> !text.array())
        .flatMap(text -> named(text.name()));
  }
}
