package io.tableferry.worker.engine.db2;

import com.google.common.base.Strings;
import io.tableferry.worker.model.Comments;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.support.jdbc.Session;
import java.util.ArrayList;
import java.util.List;

/** Each platform's catalog queries for comments, partitioning, views, routines and types. */
final class Db2Objects {
  private Db2Objects() {}

  /**
   * The table's comment is empty if it has none.
   *
   * @param collation empty if it is not known, like the sort sequence of a table of IBM i
   */
  record Traits(String comment, boolean partitioned, boolean hasOtherComments, String collation) {
    /** A UCA collation can ignore letter case, accents and punctuation. */
    boolean comparesExactly() {
      return collation.matches("BINARY|IDENTITY(_16BIT)?|COMPATIBILITY|SYSTEM_.*");
    }
  }

  /** Each row has 0 for an index or 1 for a constraint, its name, and its comment. */
  private static final String OTHER_COMMENTS_IN_LUW =
      """
      (SELECT TABSCHEMA, TABNAME, 0 AS KIND, INDNAME AS NAME, REMARKS FROM SYSCAT.INDEXES WHERE REMARKS <> ''
        UNION ALL SELECT TABSCHEMA, TABNAME, 1, CONSTNAME, REMARKS FROM SYSCAT.TABCONST WHERE REMARKS <> '') C""";

  /** The comments of the table, and in Db2 LUW those of its indexes and constraints. */
  static List<TablePart> comments(Session session, TableName table, Traits traits) {
    List<TablePart> comments = new ArrayList<>();
    if (!traits.comment().isBlank()) {
      comments.add(new TablePart(Comments.TABLE, "", traits.comment()));
    }
    if (traits.hasOtherComments()) {
      comments.addAll(
          session.query(
              "SELECT KIND, NAME, REMARKS FROM %s WHERE TABSCHEMA = ? AND TABNAME = ? ORDER BY 1, 2"
                  .formatted(OTHER_COMMENTS_IN_LUW),
              row ->
                  new TablePart(
                      row.getInt(1) == 0 ? Comments.INDEXES : Comments.CONSTRAINTS,
                      row.getString(2),
                      row.getString(3)),
              table.schema(),
              table.name()));
    }
    return comments;
  }

  static Traits traits(Session session, TableName table) {
    String sql =
        switch (Db2Platform.of(session)) {
          case LUW ->
              """
              SELECT REMARKS, (SELECT COUNT(*) FROM SYSCAT.DATAPARTITIONEXPRESSION P WHERE P.TABSCHEMA = T.TABSCHEMA AND P.TABNAME = T.TABNAME),
                (SELECT COUNT(*) FROM %s WHERE C.TABSCHEMA = T.TABSCHEMA AND C.TABNAME = T.TABNAME), COLLATIONNAME
              FROM SYSCAT.TABLES T WHERE TABSCHEMA = ? AND TABNAME = ?"""
                  .formatted(OTHER_COMMENTS_IN_LUW);
          case ZOS ->
              "SELECT REMARKS, PARTKEYCOLNUM, 0, 'BINARY' FROM SYSIBM.SYSTABLES WHERE CREATOR = ? AND NAME = ?";
          case IBM_I ->
              """
              SELECT COALESCE(LONG_COMMENT, TABLE_TEXT), CASE WHEN PARTITION_TABLE = 'YES' THEN 1 ELSE 0 END, 0, ''
              FROM QSYS2.SYSTABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?""";
        };
    return Session.ifAvailable(
            () ->
                session.first(
                    sql,
                    row ->
                        new Traits(
                            Strings.nullToEmpty(row.getString(1)),
                            row.getInt(2) > 0,
                            row.getInt(3) > 0,
                            Strings.nullToEmpty(row.getString(4)).strip()),
                    table.schema(),
                    table.name()))
        .flatMap(found -> found)
        .orElse(new Traits("", false, false, ""));
  }

  /** Routines of origin S are left out, because Db2 generates them for a distinct type. */
  static String query(Db2Platform platform) {
    return switch (platform) {
      case LUW ->
          """
          SELECT TABSCHEMA AS in_schema, CASE TYPE WHEN 'S' THEN 'materialized views' WHEN 'A' THEN 'synonyms' WHEN 'N' THEN 'nicknames' ELSE 'views' END AS kind,
            TABNAME AS name FROM SYSCAT.TABLES WHERE TYPE IN ('V', 'W', 'S', 'A', 'N')
          UNION ALL SELECT ROUTINESCHEMA, CASE ROUTINETYPE WHEN 'P' THEN 'procedures' ELSE 'functions' END, ROUTINENAME FROM SYSCAT.ROUTINES WHERE ORIGIN <> 'S'
          UNION ALL SELECT TYPESCHEMA, 'types', TYPENAME FROM SYSCAT.DATATYPES WHERE METATYPE <> 'S'
          UNION ALL SELECT SEQSCHEMA, 'sequences', SEQNAME FROM SYSCAT.SEQUENCES WHERE SEQTYPE = 'S'""";
      case ZOS ->
          """
          SELECT CREATOR AS in_schema, CASE TYPE WHEN 'M' THEN 'materialized views' WHEN 'A' THEN 'synonyms' ELSE 'views' END AS kind,
            NAME AS name FROM SYSIBM.SYSTABLES WHERE TYPE IN ('V', 'M', 'A')
          UNION ALL SELECT R.SCHEMA, CASE ROUTINETYPE WHEN 'P' THEN 'procedures' ELSE 'functions' END, NAME FROM SYSIBM.SYSROUTINES R WHERE ORIGIN <> 'S'
          UNION ALL SELECT D.SCHEMA, 'types', NAME FROM SYSIBM.SYSDATATYPES D
          UNION ALL SELECT S.SCHEMA, 'sequences', NAME FROM SYSIBM.SYSSEQUENCES S WHERE SEQTYPE = 'S'""";
      case IBM_I ->
          """
          SELECT TABLE_SCHEMA AS in_schema, CASE TABLE_TYPE WHEN 'M' THEN 'materialized views' WHEN 'A' THEN 'synonyms' WHEN 'L' THEN 'logical files' ELSE 'views' END AS kind,
            TABLE_NAME AS name FROM QSYS2.SYSTABLES WHERE TABLE_TYPE IN ('V', 'M', 'A', 'L')
          UNION ALL SELECT ROUTINE_SCHEMA, CASE ROUTINE_TYPE WHEN 'PROCEDURE' THEN 'procedures' ELSE 'functions' END, ROUTINE_NAME FROM QSYS2.SYSROUTINES
          UNION ALL SELECT USER_DEFINED_TYPE_SCHEMA, 'types', USER_DEFINED_TYPE_NAME FROM QSYS2.SYSTYPES
          UNION ALL SELECT SEQUENCE_SCHEMA, 'sequences', SEQUENCE_NAME FROM QSYS2.SYSSEQUENCES""";
    };
  }
}
