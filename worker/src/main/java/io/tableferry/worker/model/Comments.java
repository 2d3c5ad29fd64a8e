package io.tableferry.worker.model;

import java.util.List;

/** The kinds of {@link TablePart} whose text is a comment. It is a user's text, and never SQL. */
public final class Comments {
  public static final String TABLE = "the table's comment";
  public static final String COLUMNS = "comments on columns";
  public static final String INDEXES = "comments on indexes";
  public static final String CONSTRAINTS = "comments on constraints";

  /** Only in a plan. These wait for their keys, which are added after the publish. */
  public static final String FOREIGN_KEYS = "comments on foreign keys";

  public static final List<String> KINDS =
      List.of(TABLE, COLUMNS, INDEXES, CONSTRAINTS, FOREIGN_KEYS);

  private Comments() {}
}
