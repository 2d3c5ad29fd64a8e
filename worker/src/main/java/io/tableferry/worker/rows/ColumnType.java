package io.tableferry.worker.rows;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.util.Locale;

/**
 * A column's type, independent of any engine.
 *
 * @param length the maximum number of characters, bytes or decimal digits; or {@link #UNBOUNDED}
 * @param scale digits after the point, of a decimal or of a second
 * @param unit what the length of text counts
 * @param ownName the engine's name for the column's real type, if that type is only read and
 *     written as this one, such as an interval as text; otherwise empty
 */
public record ColumnType(Kind kind, int length, int scale, LengthUnit unit, String ownName) {
  public static final int UNBOUNDED = 0;

  /** A group of kinds whose values are stored in the same way in a {@link ColumnVector}. */
  public enum Family {
    BOOLEAN,
    INTEGER,
    DECIMAL,
    FLOAT,
    TEXT,
    BYTES,
    UUID,
    DATE,
    TIME,
    TIMESTAMP,
    TIMESTAMP_TZ
  }

  /** The types that Tableferry can copy. */
  public enum Kind {
    BOOLEAN(Family.BOOLEAN),
    /** 0 to 255. */
    TINYINT(Family.INTEGER),
    SMALLINT(Family.INTEGER),
    INTEGER(Family.INTEGER),
    BIGINT(Family.INTEGER),
    DECIMAL(Family.DECIMAL),
    REAL(Family.FLOAT),
    DOUBLE(Family.FLOAT),
    /** Padded with spaces, which are not part of the value. */
    CHAR(Family.TEXT),
    VARCHAR(Family.TEXT),
    JSON(Family.TEXT),
    XML(Family.TEXT),
    BINARY(Family.BYTES),
    VARBINARY(Family.BYTES),
    UUID(Family.UUID),
    DATE(Family.DATE),
    TIME(Family.TIME),
    TIMESTAMP(Family.TIMESTAMP),
    TIMESTAMP_TZ(Family.TIMESTAMP_TZ);

    private final Family family;

    Kind(Family family) {
      this.family = family;
    }
  }

  /**
   * What a text's length counts. An emoji is one code point, but two UTF-16 units. A length in
   * bytes is given as UTF-16 units, since a text has no more units than bytes.
   */
  public enum LengthUnit {
    CODE_POINTS,
    UTF16_UNITS
  }

  public static ColumnType of(Kind kind) {
    return sized(kind, UNBOUNDED);
  }

  public static ColumnType sized(Kind kind, int length) {
    return new ColumnType(kind, length, 0, LengthUnit.UTF16_UNITS, "");
  }

  public static ColumnType text(Kind kind, int length, LengthUnit unit) {
    return new ColumnType(kind, length, 0, unit, "");
  }

  public static ColumnType decimal(int precision, int scale) {
    return new ColumnType(Kind.DECIMAL, precision, scale, LengthUnit.UTF16_UNITS, "");
  }

  public static ColumnType temporal(Kind kind, int fractionDigits) {
    return new ColumnType(kind, UNBOUNDED, fractionDigits, LengthUnit.UTF16_UNITS, "");
  }

  public ColumnType resized(int newLength, int newScale) {
    return new ColumnType(kind, newLength, newScale, unit, ownName);
  }

  public ColumnType own(String name) {
    return new ColumnType(kind, length, scale, unit, name);
  }

  public ColumnType asPlain() {
    return own("");
  }

  /**
   * Whether the column really has this type in its engine, so that the engine sorts and compares it
   * as this type and accepts its literals.
   */
  public boolean plain() {
    return ownName.isEmpty();
  }

  /** Compares {@link #ownName}s. An array's element type may have been renamed by target.names. */
  public boolean hasOwnNameOf(ColumnType other) {
    return ownName.equals(other.ownName)
        || (ownName.endsWith("[]")
            && !ownName.endsWith(")[]")
            && letters(ownName).equals(letters(other.ownName)));
  }

  private static String letters(String name) {
    return name.toLowerCase(Locale.ROOT).replaceAll("[\"_\\s\\p{Z}./-]", "");
  }

  public Family family() {
    return kind.family;
  }

  public boolean bounded() {
    return length != UNBOUNDED;
  }

  /** How many UTF-16 units the longest text of a bounded type takes. */
  public int maxUtf16Units() {
    return unit == LengthUnit.CODE_POINTS ? 2 * length : length;
  }

  /** Whether this is a text or binary type with no maximum length. */
  @JsonIgnore
  public boolean isLarge() {
    return !bounded() && (family() == Family.TEXT || family() == Family.BYTES);
  }
}
