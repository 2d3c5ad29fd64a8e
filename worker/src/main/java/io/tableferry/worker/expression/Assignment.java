package io.tableferry.worker.expression;

import com.google.common.base.Strings;
import io.tableferry.worker.expression.Node.Kind;
import io.tableferry.worker.expression.Value.Flag;
import io.tableferry.worker.expression.Value.Null;
import io.tableferry.worker.expression.Value.Numeric;
import io.tableferry.worker.expression.Value.Text;
import io.tableferry.worker.expression.Value.Typed;
import io.tableferry.worker.model.ColumnMapping.Pair;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Family;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Writes a default or a formula across engines, so that its column stores the same value. */
final class Assignment {
  private static final int UUID_LENGTH = 36;
  private static final String CONVERSION = "the conversion to the column's type";

  private final Scope scope;
  private final Pair column;
  private final ColumnType source;
  private final ColumnType target;
  private final Operands operands;
  private final Texts texts;

  Assignment(Scope scope, Pair column) {
    this.scope = scope;
    this.column = column;
    this.source = column.source().type();
    this.target = column.target().type();
    this.operands = new Operands(scope);
    this.texts = new Texts(scope);
    if (source.family() != target.family()
        && !(Numbers.isNumber(source) && Numbers.isNumber(target))) {
      throw Scope.changed(column.source().name());
    }
  }

  String ofDefault(Node tree) {
    Node node = tree.bare();
    Optional<Clock> clock = Clock.read(scope.from, node);
    // The text 'now' reads the clock only if it is cast to a date or a time.
    if (clock.isPresent() && !(source.family() == Family.TEXT && Clock.isNow(node))) {
      scope.varies("the clock");
      return clock.get().sql(scope, target);
    } else if (isNewUuid(node)) {
      scope.varies("chance");
      if (node.is(Kind.CALL, "newsequentialid")) {
        scope.replaces(node.text());
      }
      return newUuid();
    } else if (source.family() == Family.BYTES) {
      return bytes(node);
    }
    // PostgreSQL prints an array, a document or an interval as the text that the copy carries.
    boolean ownType =
        scope.from == SqlLanguage.POSTGRESQL
            && source.family() == Family.TEXT
            && node.kind() == Kind.CAST
            && node.operand(0).isText()
            && node.operand(1).text().equals(Sql.type(column.source()));
    return stored(new CrossLanguageWriter(scope).value(ownType ? node.operand(0) : node));
  }

  String ofFormula(Node tree) {
    Refusal.unless(source.plain() && target.plain(), CONVERSION);
    String sql = stored(new CrossLanguageWriter(scope).value(tree));
    if (!scope.toTSql()) {
      return sql;
    }
    // A computed column of SQL Server has the type of its formula.
    String collation = Sql.collation(column.target());
    return "CAST(%s AS %s)%s"
        .formatted(
            sql, Sql.type(column.target()), collation.isEmpty() ? "" : " COLLATE " + collation);
  }

  private boolean isNewUuid(Node node) {
    if (node.kind() == Kind.CAST && node.operand(1).text().matches("text|character varying")) {
      return isNewUuid(node.operand(0).bare());
    }
    return node.kind() == Kind.CALL
        && node.operands().isEmpty()
        && Calls.name(scope.from, node).matches("gen_random_uuid|uuidv4|newid|newsequentialid");
  }

  /** As text, a UUID has capitals in SQL Server and none in PostgreSQL. */
  private String newUuid() {
    if (source.family() == Family.UUID) {
      return scope.toTSql() ? "NEWID()" : "gen_random_uuid()";
    }
    Refusal.unless(source.family() == Family.TEXT && hasRoom(UUID_LENGTH), CONVERSION);
    return (scope.from == SqlLanguage.TSQL ? "UPPER" : "LOWER")
        + (scope.toTSql() ? "(CAST(NEWID() AS char(36)))" : "(CAST(gen_random_uuid() AS text))");
  }

  private String bytes(Node node) {
    boolean bytea = node.kind() == Kind.CAST && node.operand(1).text().equals("bytea");
    String digits = bytea ? node.operand(0).text().replaceFirst("^\\\\x", "") : node.text();
    if (node.is(Kind.WORD, "NULL")) {
      return "NULL";
    }
    // Each engine pads a short value of a fixed length with another byte.
    Refusal.unless(
        (bytea ? node.operand(0).isText() : node.kind() == Kind.BYTES)
            && digits.matches("(?:\\p{XDigit}{2})*+")
            && hasRoom(digits.length() / 2)
            && Stream.of(source, target)
                .allMatch(
                    type ->
                        type.plain()
                            && (type.kind() != ColumnType.Kind.BINARY
                                || 2 * type.length() == digits.length())),
        CONVERSION);
    return scope.toTSql() ? "0x" + digits : "'\\x" + digits + "'";
  }

  private boolean hasRoom(long length) {
    return (!source.bounded() || length <= source.length())
        && (!target.bounded() || length <= target.length());
  }

  private String stored(Value given) {
    Value value = operands.operand(given);
    String text = value instanceof Text constant ? constant.constant() : null;
    if (value instanceof Null) {
      return value.sql();
    } else if (Numbers.isNumber(source)) {
      // SQL Server's tools often write a number as text.
      return number(text != null ? new Numbers(scope).constant(text) : value);
    } else if (source.family() == Family.TEXT) {
      return text(value);
    }
    Value model = source.family() == Family.BOOLEAN ? new Flag("") : new Typed("", column);
    Value converted = operands.alike(List.of(model, value)).get(1);
    Refusal.unless(
        !(converted instanceof Typed typed)
            || typed.column().source().declaration().equals(column.source().declaration()),
        CONVERSION);
    return converted.sql();
  }

  private String number(Value value) {
    if (!(value instanceof Numeric number)) {
      throw Refusal.differs(CONVERSION);
    }
    BigDecimal constant = number.constant();
    boolean floats = source.family() == Family.FLOAT || target.family() == Family.FLOAT;
    if (constant != null) {
      Refusal.unless(
          Numbers.holds(source, constant)
              && Numbers.holds(target, constant)
              && (!floats || source.kind() == target.kind())
              && (number.kind() != ColumnType.Kind.REAL || source.kind() == number.kind()),
          CONVERSION);
      return number.sql();
    }
    // Both engines round to a decimal in the same way. Db2 cuts digits off.
    int scale = Numbers.scale(source);
    boolean roundsAlike =
        scope.from != SqlLanguage.DB2
            && source.family() == Family.DECIMAL
            && target.family() == Family.DECIMAL
            && scale == Numbers.scale(target);
    Refusal.unless(
        !floats
            && ColumnType.of(number.kind()).family() != Family.FLOAT
            && (roundsAlike || number.scale() <= Math.min(scale, Numbers.scale(target))),
        CONVERSION);
    return number.sql();
  }

  private String text(Value value) {
    Text text =
        value instanceof Numeric number && number.constant() != null && operands.isInteger(number)
            ? texts.constant(number.sql())
            : value instanceof Text given ? Texts.plain(given) : null;
    if (text == null) {
      throw Refusal.differs(CONVERSION);
    }
    String constant = text.constant();
    boolean ascii = constant != null && Sql.isAscii(constant);
    boolean padded = source.kind() == ColumnType.Kind.CHAR;
    boolean sameDocument = !source.plain() || source.kind() == target.kind();
    // SQL Server cuts off a formula's text that is too long, where the others refuse the row.
    Refusal.unless(
        (texts.isOrdinary(column) || (ascii && sameDocument))
            && (ascii || scope.from != SqlLanguage.TSQL || isUnicode())
            && (padded || target.kind() != ColumnType.Kind.CHAR)
            && (constant != null || padded == (target.kind() == ColumnType.Kind.CHAR))
            && hasRoom(text.length()),
        CONVERSION);
    // The copied rows keep their padding, also in a column that adds none.
    return constant != null && padded && target.kind() != ColumnType.Kind.CHAR
        ? texts.constant(Strings.padEnd(constant, source.length(), ' ')).sql()
        : text.sql();
  }

  /** A varchar would turn a constant's characters outside its code page into question marks. */
  private boolean isUnicode() {
    return scope.use == Scope.Use.FORMULA || column.source().declaration().startsWith("n");
  }
}
