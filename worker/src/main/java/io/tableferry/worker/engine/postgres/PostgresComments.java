package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.Comments;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.spi.SourceDefinitions.Definition;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.CommentDdl;
import java.util.List;

/** Reads and writes comments in PostgreSQL. */
final class PostgresComments extends CommentDdl {
  /** Each row begins with an index into {@link Comments#KINDS}. */
  private static final String OF_TABLE =
      """
      WITH t AS (%s)
      SELECT (objsubid > 0)::int, coalesce(attname::text, ''), description
        FROM t JOIN pg_description ON objoid = t.oid AND classoid = 'pg_class'::regclass
        LEFT JOIN pg_attribute ON attrelid = t.oid AND attnum = objsubid
      UNION ALL SELECT 2, x.relname::text, description FROM t JOIN pg_index ON indrelid = t.oid JOIN pg_class x ON x.oid = indexrelid
        JOIN pg_description ON objoid = x.oid AND classoid = 'pg_class'::regclass
      UNION ALL SELECT 3, conname::text, description FROM t JOIN pg_constraint k ON conrelid = t.oid
        JOIN pg_description ON objoid = k.oid AND classoid = 'pg_constraint'::regclass
      ORDER BY 1, 2"""
          .formatted(PostgresCatalog.RELATION);

  private final Dialect dialect;

  PostgresComments(Dialect dialect) {
    this.dialect = dialect;
  }

  static List<TablePart> read(Session session, TableName table, Definition definition) {
    return Comments.KINDS.stream().noneMatch(definition::lists)
        ? List.of()
        : session.query(
            OF_TABLE,
            row ->
                new TablePart(
                    Comments.KINDS.get(row.getInt(1)), row.getString(2), row.getString(3)),
            table.schema(),
            table.name());
  }

  @Override
  protected boolean holds(String text) {
    return true;
  }

  @Override
  public String comment(TableName table, TablePart part) {
    String name = part.name();
    String object =
        switch (part.kind()) {
          case Comments.TABLE -> "TABLE " + dialect.quote(table);
          case Comments.COLUMNS -> "COLUMN " + dialect.quote(table) + "." + dialect.quote(name);
          case Comments.INDEXES -> "INDEX " + dialect.quote(new TableName(table.schema(), name));
          default -> "CONSTRAINT " + dialect.quote(name) + " ON " + dialect.quote(table);
        };
    return "COMMENT ON " + object + " IS " + literal(part.text());
  }

  /** Control characters are escaped, because a plan prints the statement on a terminal. */
  private static String literal(String text) {
    StringBuilder escaped = new StringBuilder();
    for (int at = 0; at < text.length(); at++) {
      char each = text.charAt(at);
      if (each == '\\' || each == '\n') {
        escaped.append(each == '\n' ? "\\n" : "\\\\");
      } else {
        escaped.append(Character.isISOControl(each) ? "\\u%04X".formatted((int) each) : each);
      }
    }
    return (escaped.length() == text.length() ? "" : "E") + Dialect.string(escaped.toString());
  }
}
