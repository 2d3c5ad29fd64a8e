package io.tableferry.worker.spi;

import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.UserType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The enums and domains that a source table's columns use.
 *
 * @param declarations the declared type of each column, by the column's name
 * @param types by their names as those declarations spell them
 */
public record UserTypes(Map<String, String> declarations, Map<String, UserType> types) {
  public static final UserTypes NONE = new UserTypes(Map.of(), Map.of());

  /** The type that a declaration names, or whose array it names. Empty for any other type. */
  public Optional<UserType> named(String declaration) {
    return Optional.ofNullable(types.get(UserType.elementOf(declaration)));
  }

  public String declarationOf(String column) {
    return declarations.getOrDefault(column, "");
  }

  public String spellingOf(UserType type) {
    return types.keySet().stream()
        .filter(name -> type.equals(types.get(name)))
        .findAny()
        .orElseThrow();
  }

  /** The {@link #chainOf} a column's type. */
  public List<UserType> of(String column) {
    return chainOf(declarationOf(column));
  }

  /**
   * A declaration's type, then that type's base type, and so on, as far as they are listed here.
   */
  public List<UserType> chainOf(String declaration) {
    List<UserType> chain = new ArrayList<>();
    Optional<UserType> next = named(declaration);
    while (next.isPresent()) {
      chain.add(next.get());
      next = next.map(UserType::domain).flatMap(domain -> named(domain.base()));
    }
    return chain;
  }

  /** How the source's definition lists a column that has one of these types. */
  public TablePart partOf(String column) {
    String kind =
        of(column).get(0).domain() == null ? UserType.ENUM_COLUMNS : UserType.DOMAIN_COLUMNS;
    return new TablePart(kind, column + " (" + declarationOf(column) + ")", "");
  }

  /** The enum that a column's values are made of, also inside arrays and domains. */
  public Optional<UserType> enumOf(String column) {
    return of(column).stream().filter(type -> type.domain() == null).findFirst();
  }
}
