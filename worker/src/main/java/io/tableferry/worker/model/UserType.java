package io.tableferry.worker.model;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An enum or a domain. Like a {@link TablePart}, it has the catalog's text when it is read, and
 * text that planning has written for the target when it is in a plan.
 *
 * @param sql its name in SQL, with its schema
 * @param labels an enum's labels, in their order
 * @param domain null for an enum
 */
public record UserType(
    TableName name,
    String sql,
    List<String> labels,
    @Nullable Domain domain,
    @Nullable String comment) {
  /** The kinds of the parts that create a type. Their text is this record as JSON. */
  public static final String ENUMS = "enums";

  public static final String DOMAINS = "domains";

  /** The kind of the part that gives a column its type. Its text is the type in SQL. */
  public static final String OF_COLUMNS = "types of columns";

  /** The kinds of omissions for columns that do not keep their type. */
  public static final String ENUM_COLUMNS = "enums of columns";

  public static final String DOMAIN_COLUMNS = "domains of columns";

  /**
   * What a domain adds to its base type. Its expressions call the value {@code VALUE}.
   *
   * @param collation null if it is that of the base type
   */
  public record Domain(
      String base,
      boolean notNull,
      @Nullable String defaultValue,
      List<Check> checks,
      @Nullable TableName collation) {}

  /** A check of a domain. If it is not validated, stored values may break it. */
  public record Check(String name, String text, boolean validated, @Nullable String comment) {}

  /** The element type of an array's declaration. Any other declaration is returned as it is. */
  public static String elementOf(String declaration) {
    return declaration.replaceFirst("\\[]\\z", "");
  }

  public String kind() {
    return domain == null ? ENUMS : DOMAINS;
  }

  public TablePart asPart() {
    return new TablePart(kind(), sql, LedgerJson.write(this));
  }

  public static UserType of(TablePart part) {
    return LedgerJson.read(part.text(), UserType.class);
  }

  /** The SQL of the enum or domain that a plan gives to a column of the table that it creates. */
  public static Optional<String> ofColumn(TablePlan plan, String targetColumn) {
    return plan.parts().stream()
        .filter(part -> part.kind().equals(OF_COLUMNS) && part.name().equals(targetColumn))
        .map(TablePart::text)
        .findAny();
  }

  /** The types that a plan needs. Each comes after the type that it is based on. */
  public static List<UserType> allOf(TablePlan plan) {
    return plan.parts().stream()
        .filter(part -> part.kind().equals(ENUMS) || part.kind().equals(DOMAINS))
        .map(UserType::of)
        .toList();
  }
}
