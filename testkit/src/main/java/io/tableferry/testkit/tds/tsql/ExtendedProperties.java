package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.values.SqlError;
import java.util.List;

/** Runs sp_addextendedproperty for a table, or for its columns, indexes and constraints. */
final class ExtendedProperties {
  private static final int MAX_CHARACTERS = 3750;

  private ExtendedProperties() {}

  static long add(Tokens tokens, Session session) {
    List<String> arguments =
        tokens.list(new Expressions(tokens, session, new Scope())::value).stream()
            .map(Expr::text)
            .toList();
    if (arguments.get(1).length() > MAX_CHARACTERS) {
      throw new SqlError(15097, "An extended property cannot be more than 7,500 bytes.");
    }
    int table = session.catalog().table(new ObjectName(arguments.get(3), arguments.get(5))).id();
    String owner =
        switch (arguments.size() > 6 ? arguments.get(6) : "") {
          case "" -> "1, object_id, 0 FROM sys.objects WHERE object_id";
          case "COLUMN" -> "1, object_id, column_id FROM sys.columns WHERE object_id";
          case "INDEX" -> "7, object_id, index_id FROM sys.indexes WHERE object_id";
          case "CONSTRAINT" -> "1, object_id, 0 FROM sys.objects WHERE parent_object_id";
          default -> throw SqlError.unknown("an extended property of this kind of object");
        };
    String insert =
        "INSERT INTO sys.extended_properties SELECT %s, %s, %s = %d%s ON CONFLICT DO NOTHING"
            .formatted(
                Catalog.literal(arguments.get(0)),
                Catalog.literal(arguments.get(1)),
                owner,
                table,
                arguments.size() > 7 ? " AND name = " + Catalog.literal(arguments.get(7)) : "");
    if (session.backend().execute(insert) == 0) {
      throw new SqlError(15135, "The object is invalid, or has this property already.");
    }
    return Handler.NO_COUNT;
  }
}
