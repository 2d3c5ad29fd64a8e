package io.tableferry.worker.engine.sqlserver;

import static io.tableferry.worker.support.tsql.TSqlDialect.unicode;
import static java.util.Objects.requireNonNullElse;

import io.tableferry.worker.model.Comments;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.spi.SourceDefinitions.Definition;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.CommentDdl;
import java.util.List;
import java.util.regex.Pattern;

/** Reads and writes comments, which SQL Server keeps as the extended property MS_Description. */
final class SqlServerComments extends CommentDdl {
  /** An extended property holds 7,500 bytes. */
  private static final int MAX_CHARACTERS = 3750;

  /**
   * What a literal must not hold: a line break after a backslash, since the server would remove
   * both, and control characters that would act on the terminal where a plan is printed.
   */
  private static final Pattern UNSAFE = Pattern.compile("(?<=\\\\)[\r\n]|[\\p{Cc}&&[^\r\n\t]]");

  /** The properties {@code e} of the table's indexes {@code i}. */
  static final String OF_INDEXES =
      "sys.extended_properties e JOIN sys.indexes i ON i.object_id = e.major_id AND i.index_id = e.minor_id WHERE e.class = 7 AND e.major_id";

  /** The properties {@code e} of the table's constraints {@code o}. */
  static final String OF_CONSTRAINTS =
      "sys.extended_properties e JOIN sys.objects o ON o.object_id = e.major_id WHERE e.class = 1 AND o.type IN ('PK', 'UQ', 'F', 'C', 'D') AND o.parent_object_id";

  /** Each row begins with an index into {@link Comments#KINDS}. */
  private static final String OF_TABLE =
      """
      SELECT CASE WHEN e.minor_id = 0 THEN 0 ELSE 1 END AS kind, c.name AS name, %2$s FROM sys.extended_properties e
        LEFT JOIN sys.columns c ON c.object_id = e.major_id AND c.column_id = e.minor_id WHERE e.class = 1 AND e.major_id = %1$s AND %3$s
      UNION ALL SELECT 2, i.name, %2$s FROM %4$s = %1$s AND %3$s
      UNION ALL SELECT 3, o.name, %2$s FROM %5$s = %1$s AND %3$s""";

  static List<TablePart> read(Session session, int table, Definition definition) {
    if (Comments.KINDS.stream().noneMatch(definition::lists)) {
      return List.of();
    }
    String query =
        OF_TABLE.formatted(
            table,
            "CAST(e.value AS nvarchar(max))",
            "e.name = 'MS_Description'",
            OF_INDEXES,
            OF_CONSTRAINTS);
    return Session.ifAvailable(
            () ->
                session.query(
                    query,
                    row ->
                        new TablePart(
                            Comments.KINDS.get(row.getInt(1)),
                            requireNonNullElse(row.getString(2), ""),
                            requireNonNullElse(row.getString(3), ""))))
        .orElse(List.of());
  }

  @Override
  protected boolean holds(String text) {
    return text.length() <= MAX_CHARACTERS;
  }

  @Override
  public String comment(TableName table, TablePart part) {
    String name = part.name();
    String text = part.text();
    String object =
        "N'SCHEMA', %s, N'TABLE', %s".formatted(unicode(table.schema()), unicode(table.name()))
            + switch (part.kind()) {
              case Comments.TABLE -> "";
              case Comments.COLUMNS -> ", N'COLUMN', " + unicode(name);
              case Comments.INDEXES -> ", N'INDEX', " + unicode(name);
              default -> ", N'CONSTRAINT', " + unicode(name);
            };
    String add = "EXEC sp_addextendedproperty N'MS_Description', %s, %s";
    String value =
        UNSAFE
            .matcher(unicode(text))
            .replaceAll(found -> "' + NCHAR(" + (int) found.group().charAt(0) + ") + N'");
    // A procedure's argument cannot be an expression.
    return value.equals(unicode(text))
        ? add.formatted(value, object)
        : "DECLARE @text nvarchar(%d) = %s; %s"
            .formatted(MAX_CHARACTERS, value, add.formatted("@text", object));
  }
}
