package io.tableferry.worker.expression;

import io.tableferry.worker.engine.postgres.PostgresDeclarations;
import io.tableferry.worker.engine.postgres.PostgresTypes;
import io.tableferry.worker.model.ColumnMapping.Pair;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.TypeTable;
import io.tableferry.worker.support.tsql.TSqlDeclarations;
import io.tableferry.worker.support.tsql.TSqlTypes;
import java.util.List;
import java.util.stream.Stream;

/** Builds translators for a table whose columns get the types that a copy would give them. */
public final class Translators {
  private static final TSqlDeclarations.Collations COLLATIONS =
      new TSqlDeclarations.Collations() {
        @Override
        public String ofDatabase() {
          return "SQL_Latin1_General_CP1_CI_AS";
        }

        @Override
        public boolean exists(String name) {
          return true;
        }
      };

  private Translators() {}

  /**
   * Takes columns such as {@code a int}, or {@code a int => bigint} to choose the target's type.
   * Those of Db2 are declared as in PostgreSQL.
   */
  public static ExpressionTranslator of(SqlLanguage from, SqlLanguage to, String... columns) {
    return new ExpressionTranslator(
        from, to, Stream.of(columns).map(column -> pair(from, to, column)).toList());
  }

  /** The SQL, or the reason after an exclamation mark. */
  public static String text(Translation translation) {
    return translation instanceof Translation.Carried carried
        ? carried.sql()
        : "! " + ((Translation.Refused) translation).reason();
  }

  private static Pair pair(SqlLanguage from, SqlLanguage to, String definition) {
    String[] nameAndTypes = definition.strip().split(" ", 2);
    String name = nameAndTypes[0];
    String[] types = nameAndTypes[1].split(" => ", -1);
    Column source = column(from, name, types[0]);
    Column target;
    if (types.length > 1) {
      target = column(to, name, types[1]);
    } else if (from == to) {
      target = source;
    } else if (to == SqlLanguage.TSQL) {
      target = TSqlTypes.create(name, source.type(), true);
    } else {
      target = new PostgresTypes(() -> 2).columnFor(source, new TypeTable());
    }
    return new Pair(source, target, List.of());
  }

  private static Column column(SqlLanguage language, String name, String type) {
    if (language != SqlLanguage.TSQL) {
      return PostgresDeclarations.parse(name, type, true, () -> 2).orElseThrow();
    }
    String collate = type.matches("n(var)?char\\S*") ? " COLLATE " + COLLATIONS.ofDatabase() : "";
    return TSqlDeclarations.parse(name, type + collate, true, COLLATIONS).orElseThrow();
  }
}
