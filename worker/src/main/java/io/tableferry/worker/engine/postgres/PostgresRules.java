package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.SourceDefinitions.Definition;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.PartDdl;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads and creates PostgreSQL's defaults, checks and generated columns. */
final class PostgresRules {
  // conenforced is read through to_jsonb, because it does not exist before version 18.
  private static final String RULES =
      """
      WITH t AS (%s)
      SELECT CASE WHEN attgenerated = '' THEN '%s' ELSE '%s' END, attname::text, %s, attgenerated = 'v', false, false, false, attnum
        FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum WHERE adrelid = (TABLE t) AND NOT attisdropped
      UNION ALL SELECT '%s', conname, %s, false, NOT convalidated, connoinherit, to_jsonb(k) ->> 'conenforced' = 'false', 0
        FROM pg_constraint k WHERE conrelid = (TABLE t) AND contype = 'c'
      ORDER BY 8, 2"""
          .formatted(
              PostgresCatalog.RELATION,
              Rules.DEFAULTS,
              Rules.FORMULAS,
              PostgresExpressions.text("adbin", "adrelid"),
              Rules.CHECKS,
              PostgresExpressions.text("conbin", "conrelid"));

  private PostgresRules() {}

  /** Sends no query if the definition lists none of them. */
  static List<TablePart> read(Session session, TableName table, Definition listed) {
    if (Stream.of(Rules.DEFAULTS, Rules.CHECKS, Rules.FORMULAS).noneMatch(listed::lists)) {
      return List.of();
    }
    return session.query(
        RULES,
        row ->
            new TablePart(row.getString(1), row.getString(2), row.getString(3))
                .withIf(row.getBoolean(4), Rules.VIRTUAL)
                .withIf(row.getBoolean(5), Rules.UNVALIDATED)
                .withIf(row.getBoolean(6), Rules.NO_INHERIT)
                .withIf(row.getBoolean(7), Rules.DISABLED),
        table.schema(),
        table.name());
  }

  static Map<String, PartDdl> kinds(Dialect dialect) {
    return Map.of(
        Rules.DEFAULTS, new Defaults(dialect),
        Rules.CHECKS, new Checks(dialect),
        Rules.FORMULAS, new Formulas());
  }

  private record Defaults(Dialect dialect) implements PartDdl {
    /** A default has no name here. */
    @Override
    public Optional<TablePart> fit(TablePart part) {
      Map<String, String> traits = new HashMap<>(part.traits());
      traits.remove(Rules.CONSTRAINT);
      return Optional.of(new TablePart(part.kind(), part.name(), part.text(), traits));
    }

    @Override
    public List<String> afterLoad(TableName table, TablePart part, TablePlan plan) {
      return List.of(
          "ALTER TABLE %s ALTER COLUMN %s SET DEFAULT (%s)"
              .formatted(dialect.quote(table), dialect.quote(part.name()), part.text()));
    }

    @Override
    public boolean isQuick() {
      return true;
    }
  }

  private record Checks(Dialect dialect) implements PartDdl {
    /** Before version 18, a check cannot be disabled. NOT VALID would still refuse new rows. */
    @Override
    public Optional<TablePart> fit(TablePart part) {
      return Optional.of(part).filter(check -> !check.has(Rules.DISABLED));
    }

    @Override
    public List<String> afterLoad(TableName table, TablePart part, TablePlan plan) {
      return List.of(
          "ALTER TABLE %s ADD CONSTRAINT %s CHECK (%s)%s%s"
              .formatted(
                  dialect.quote(table),
                  dialect.quote(part.name()),
                  part.text(),
                  part.has(Rules.NO_INHERIT) ? " NO INHERIT" : "",
                  part.has(Rules.UNVALIDATED) ? " NOT VALID" : ""));
    }
  }

  /** Always STORED, which gives the same values, and is the only form before version 18. */
  private record Formulas() implements PartDdl {
    @Override
    public String inColumn(TablePart part, Column column, String definition) {
      return column.name().equals(part.name())
          ? definition + " GENERATED ALWAYS AS (" + part.text() + ") STORED"
          : definition;
    }
  }
}
