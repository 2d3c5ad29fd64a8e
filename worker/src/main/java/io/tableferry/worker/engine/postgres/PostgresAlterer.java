package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.SpecialIndex;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.TableAlterer;
import io.tableferry.worker.support.jdbc.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Builds ALTER TABLE statements for PostgreSQL. They never use CASCADE. */
record PostgresAlterer(Session session) implements TableAlterer {
  /**
   * Lists the objects that block dropping a column or changing its type. The table's own
   * constraints are left out: they are dropped with the column. Foreign keys do not block a new
   * type: the server checks them again. Generated columns are listed, because before PostgreSQL 15
   * they would be dropped silently, unless their formulas are removed first.
   */
  private static final String DEPENDENTS =
      """
      SELECT DISTINCT coalesce('view ' || r.ev_class::regclass, pg_describe_object(d.classid, d.objid, 0))
      FROM pg_depend d
      JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
      LEFT JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid AND r.rulename = '_RETURN'
      LEFT JOIN pg_constraint k ON d.classid = 'pg_constraint'::regclass AND k.oid = d.objid
      WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = ?::regclass AND a.attname = ? AND (d.deptype = 'n' OR d.objsubid > 0)
        AND (k.oid IS NULL OR (k.conrelid <> d.refobjid AND ?::boolean))
        AND NOT EXISTS (SELECT FROM pg_attrdef e JOIN pg_attribute g ON g.attrelid = e.adrelid AND g.attnum = e.adnum
          WHERE e.adrelid = d.refobjid AND g.attname = ANY (?::text[])
            AND (d.classid, d.objid, d.objsubid) IN (('pg_attrdef'::regclass, e.oid, 0), ('pg_class'::regclass, e.adrelid, e.adnum)))
      ORDER BY 1""";

  /** Says why a column can be neither dropped nor retyped. The server marks a key's columns. */
  private static final String FIXED =
      """
      SELECT DISTINCT format('The target table %s column %s, which therefore cannot be changed. %s',
          CASE WHEN attrelid = root AND attinhcount > 0 THEN 'inherits' ELSE 'is partitioned by' END, attname,
          CASE WHEN attrelid = root AND attinhcount > 0 THEN 'Alter its parent yourself.' ELSE 'Drop the table, and copy it again.' END)
      FROM (SELECT ?::regclass) r (root) LEFT JOIN pg_partition_tree(root) ON true
      JOIN pg_attribute ON attrelid = coalesce(relid, root) AND attname = ?
      WHERE (attrelid = root AND attinhcount > 0) OR EXISTS (SELECT FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND objid = attrelid AND objsubid = attnum AND refobjid = attrelid AND deptype = 'i')""";

  @Override
  public boolean widens(Column from, Column to) {
    return TableAlterer.isWider(from.type(), to.type());
  }

  /** The server adapts defaults, checks and indexes to a wider type. */
  @Override
  public Alteration arranged(TableName table, Alteration wanted) {
    return wanted.removing(wanted.allRemoved().stream().filter(wanted::invalidates).toList());
  }

  @Override
  public List<String> problems(TableName table, Alteration alteration) {
    List<String> problems =
        new ArrayList<>(
            session.strings(
                "SELECT 'The target table can be altered only by its owner, ' || relowner::regrole || '. Make this user a member of that role.' FROM pg_class WHERE oid = ?::regclass AND NOT pg_has_role(relowner, 'USAGE')",
                session.dialect().quote(table)));
    if (PostgresCatalog.isInherited(session, table)) {
      problems.add(
          "The target table is inherited by other tables, whose columns would change with its own. Alter it yourself.");
    }
    List<Column> affected = new ArrayList<>(alteration.dropped());
    alteration.retyped().stream()
        .filter(PostgresAlterer::changesType)
        .forEach(change -> affected.add(change.from()));
    for (Column column : affected) {
      problems.addAll(session.strings(FIXED, session.dialect().quote(table), column.name()));
      List<String> dependents =
          session.strings(
              DEPENDENTS,
              session.dialect().quote(table),
              column.name(),
              String.valueOf(alteration.dropped().contains(column)),
              alteration.allRemoved().stream()
                  .filter(part -> part.kind().equals(Rules.FORMULAS))
                  .map(TablePart::name)
                  .toArray(String[]::new));
      if (!dependents.isEmpty()) {
        problems.add(
            "The target table has its column %s in use by %s. Change or drop that first."
                .formatted(column.name(), String.join(", ", dependents)));
      }
    }
    return problems;
  }

  @Override
  public List<String> statements(TableName table, Alteration alteration) {
    List<String> clauses = new ArrayList<>();
    List<String> statements = new ArrayList<>();
    for (TablePart rule : alteration.allRemoved()) {
      if (SpecialIndex.isOne(rule)) {
        TableName index = new TableName(table.schema(), rule.name());
        statements.add("DROP INDEX IF EXISTS " + session.dialect().quote(index));
        continue;
      }
      String name = session.dialect().quote(rule.name());
      clauses.add(
          rule.kind().equals(Rules.CHECKS)
              ? "DROP CONSTRAINT IF EXISTS " + name
              : "ALTER COLUMN " + name + " DROP DEFAULT");
    }
    for (Column column : alteration.dropped()) {
      clauses.add("DROP COLUMN " + session.dialect().quote(column.name()));
    }
    for (Alteration.Retyped change : alteration.retyped()) {
      String name = session.dialect().quote(change.from().name());
      String type = change.to().declaration();
      if (changesType(change)) {
        // A change that does not widen is made on an emptied table. The server still demands a
        // cast, and every type can be cast through text.
        clauses.add(
            "ALTER COLUMN "
                + name
                + " TYPE "
                + type
                + collation(table, change)
                + (change.widens() ? "" : " USING " + name + "::text::" + type));
      }
      if (change.to().nullable() && !change.from().nullable()) {
        clauses.add("ALTER COLUMN " + name + " DROP NOT NULL");
      }
    }
    for (Column column : alteration.added()) {
      clauses.add(
          "ADD COLUMN " + session.dialect().quote(column.name()) + " " + column.declaration());
    }
    clauses.forEach(
        clause -> statements.add("ALTER TABLE " + session.dialect().quote(table) + " " + clause));
    return statements;
  }

  @Override
  public Optional<String> textOf(TableName table, TablePart part) {
    String query =
        part.kind().equals(Rules.CHECKS)
            ? "SELECT pg_get_expr(conbin, conrelid) FROM pg_constraint WHERE conrelid = ?::regclass AND conname = ? AND contype = 'c'"
            : "SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum WHERE adrelid = ?::regclass AND attname = ? AND attgenerated <> ''";
    return session.strings(query, session.dialect().quote(table), part.name()).stream().findFirst();
  }

  @Override
  public List<String> makeOrdinary(TableName table, Column column) {
    return List.of(
        "ALTER TABLE %s ALTER COLUMN %s DROP EXPRESSION"
            .formatted(session.dialect().quote(table), session.dialect().quote(column.name())));
  }

  @Override
  public boolean keepsComputedValues() {
    return true;
  }

  private static boolean changesType(Alteration.Retyped change) {
    return !change.from().type().equals(change.to().type());
  }

  /** A COLLATE clause that keeps the column's collation, which a change of type would reset. */
  private String collation(TableName table, Alteration.Retyped change) {
    ColumnType type = change.to().type();
    if (!type.plain()
        || (type.kind() != ColumnType.Kind.VARCHAR && type.kind() != ColumnType.Kind.CHAR)) {
      return "";
    }
    return String.join(
        "",
        session.strings(
            """
        SELECT ' COLLATE ' || c.collnamespace::regnamespace || '.' || quote_ident(c.collname)
        FROM pg_attribute a JOIN pg_collation c ON c.oid = a.attcollation
        WHERE a.attrelid = ?::regclass AND a.attname = ? AND c.collname <> 'default'""",
            session.dialect().quote(table),
            change.from().name()));
  }
}
