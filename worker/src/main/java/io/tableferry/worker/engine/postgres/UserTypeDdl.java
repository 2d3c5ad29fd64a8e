package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.UserType;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.write.PartDdl;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The DDL that creates enums and domains, and gives them to columns. */
record UserTypeDdl(Dialect dialect) implements PartDdl {
  /** A plan shows these statements. In a run, {@link PostgresUserTypes#create} comes first. */
  @Override
  public List<Prerequisite> beforeTable(TablePart part, TablePlan plan) {
    if (part.kind().equals(UserType.OF_COLUMNS)) {
      return List.of();
    }
    UserType type = UserType.of(part);
    String exists =
        "SELECT 1 WHERE to_regtype(%s) IS NOT NULL".formatted(Dialect.string(type.sql()));
    return List.of(new Prerequisite(type.name().schema(), exists, create(type)));
  }

  /** The plan's column has a domain's base type, because rows are written and read as that type. */
  @Override
  public String inColumn(TablePart part, Column column, String definition) {
    return part.kind().equals(UserType.OF_COLUMNS) && part.name().equals(column.name())
        ? part.text()
            + definition.substring(column.declaration().replaceFirst(" COLLATE .*", "").length())
        : definition;
  }

  String create(UserType type) {
    List<String> statements = new ArrayList<>();
    UserType.Domain domain = type.domain();
    if (domain == null) {
      String labels = type.labels().stream().map(Dialect::string).collect(joining(", "));
      statements.add("CREATE TYPE %s AS ENUM (%s)".formatted(type.sql(), labels));
    } else {
      statements.add("CREATE DOMAIN %s AS %s".formatted(type.sql(), definition(domain)));
      for (UserType.Check check : domain.checks()) {
        String name =
            "CONSTRAINT %s ON DOMAIN %s".formatted(dialect.quote(check.name()), type.sql());
        statements.addAll(comment(name, check.comment()));
      }
    }
    statements.addAll(comment("TYPE " + type.sql(), type.comment()));
    return String.join("; ", statements);
  }

  private String definition(UserType.Domain domain) {
    TableName collation = domain.collation();
    return domain.base()
        + (collation == null ? "" : " COLLATE " + dialect.quote(collation))
        + (domain.defaultValue() == null ? "" : " DEFAULT (" + domain.defaultValue() + ")")
        + (domain.notNull() ? " NOT NULL" : "")
        + domain.checks().stream()
            .map(
                check ->
                    " CONSTRAINT %s CHECK (%s)"
                        .formatted(dialect.quote(check.name()), check.text()))
            .collect(joining());
  }

  private static List<String> comment(String object, @Nullable String text) {
    return text == null
        ? List.of()
        : List.of("COMMENT ON " + object + " IS " + Dialect.string(text));
  }
}
