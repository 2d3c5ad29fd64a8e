package io.tableferry.worker.expression;

import io.tableferry.worker.model.ColumnMapping.Pair;
import io.tableferry.worker.rows.ColumnType.Kind;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** A part of an expression in the target's SQL, with what is known about its type in the source. */
sealed interface Value {
  /** Except in a {@link Condition}, it needs no parentheses to be an operand. */
  String sql();

  /**
   * True, false or unknown. In T-SQL, a condition is not a value.
   *
   * @param connective AND or OR if that is its outermost operator, otherwise empty
   */
  record Condition(String sql, String connective) implements Value {
    Condition(String sql) {
      this(sql, "");
    }
  }

  /** A boolean, which in T-SQL is a bit. */
  record Flag(String sql) implements Value {}

  /**
   * A number.
   *
   * @param kind its type in the source
   * @param digits the precision that it counts with in decimal arithmetic
   * @param money whether it may have SQL Server's type money, whose products are rounded
   */
  record Numeric(
      String sql,
      Kind kind,
      Kind targetKind,
      int digits,
      int scale,
      boolean money,
      @Nullable BigDecimal constant)
      implements Value {}

  /**
   * Text.
   *
   * @param length the most characters that it can have
   * @param column the column that it comes from, which gives it its collation
   */
  record Text(String sql, long length, Form form, @Nullable Pair column, @Nullable String constant)
      implements Value {

    /** What else is known about a text. */
    enum Form {
      PLAIN,
      /** Of type char. The engines differ in which functions see its padding. */
      PADDED,
      /** Without trailing spaces. */
      TRIMMED,
      /** To be compared in upper case. The SQL does not change the case yet. */
      UPPER,
      LOWER
    }

    Text with(String newSql, Form newForm) {
      return new Text(newSql, length, newForm, column, null);
    }
  }

  /** The length of a text. Its SQL is that of the text, since it depends on the comparison. */
  record Length(Text text, boolean withoutTrailingSpaces) implements Value {
    @Override
    public String sql() {
      throw Refusal.differs("the length of a text");
    }
  }

  /** A date, a time, a UUID or bytes, with the type of this column. */
  record Typed(String sql, Pair column) implements Value {}

  /** The constant NULL. */
  record Null() implements Value {
    @Override
    public String sql() {
      return "NULL";
    }
  }
}
