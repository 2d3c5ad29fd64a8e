package io.tableferry.testkit.tds.values;

import java.util.Locale;

/** The types, from the lowest precedence to the highest. */
public enum Kind {
  BINARY(173, Family.BYTES, "bytea"),
  VARBINARY(165, Family.BYTES, "bytea"),
  CHAR(175, Family.TEXT, "text"),
  VARCHAR(167, Family.TEXT, "text"),
  NCHAR(239, Family.TEXT, "text"),
  NVARCHAR(231, Family.TEXT, "text"),
  UNIQUEIDENTIFIER(36, Family.GUID, "bytea"),
  /** Also called rowversion. */
  TIMESTAMP(189, Family.BYTES, "bytea"),
  IMAGE(34, Family.BYTES, "bytea"),
  TEXT(35, Family.TEXT, "text"),
  NTEXT(99, Family.TEXT, "text"),
  BIT(104, Family.WHOLE, "int2"),
  TINYINT(48, Family.WHOLE, "int2"),
  SMALLINT(52, Family.WHOLE, "int2"),
  INT(56, Family.WHOLE, "int4"),
  BIGINT(127, Family.WHOLE, "int8"),
  SMALLMONEY(122, Family.EXACT, "numeric"),
  MONEY(60, Family.EXACT, "numeric"),
  DECIMAL(106, Family.EXACT, "numeric"),
  NUMERIC(108, Family.EXACT, "numeric"),
  REAL(59, Family.FLOATING, "float8"),
  FLOAT(62, Family.FLOATING, "float8"),
  TIME(41, Family.TEMPORAL, "int8"),
  DATE(40, Family.TEMPORAL, "int8"),
  SMALLDATETIME(58, Family.TEMPORAL, "int8"),
  DATETIME(61, Family.TEMPORAL, "int8"),
  DATETIME2(42, Family.TEMPORAL, "int8"),
  DATETIMEOFFSET(43, Family.TEMPORAL, "numeric"),
  XML(241, Family.TEXT, "text"),
  JSON(244, Family.TEXT, "text"),
  VECTOR(255, Family.OPAQUE, "bytea"),
  SQL_VARIANT(98, Family.OPAQUE, "bytea"),
  HIERARCHYID(128, Family.OPAQUE, "bytea"),
  GEOMETRY(129, Family.OPAQUE, "bytea"),
  GEOGRAPHY(130, Family.OPAQUE, "bytea"),
  /** The type of a condition. T-SQL has no boolean type, so it cannot be selected or stored. */
  CONDITION(0, Family.OPAQUE, "boolean");

  /** A group of kinds whose values have the same Java class. */
  public enum Family {
    /** {@code Long}. */
    WHOLE,
    /** {@code BigDecimal}. */
    EXACT,
    /** {@code Double}. */
    FLOATING,
    /** {@code String}. */
    TEXT,
    /** {@code byte[]}. */
    BYTES,
    /** {@code UUID}. */
    GUID,
    /**
     * {@code OffsetDateTime}: in UTC if the type has no offset, on 1900-01-01 if it has no date.
     */
    TEMPORAL,
    /** {@code byte[]}, as {@link OpaqueValues} says. A sql_variant holds only NULL. */
    OPAQUE;

    public boolean isNumber() {
      return this == WHOLE || this == EXACT || this == FLOATING;
    }
  }

  /** The {@code user_type_id} of {@code sys.types}. */
  public final int id;

  public final Family family;

  /** The PostgreSQL type that holds it. */
  public final String stored;

  Kind(int id, Family family, String stored) {
    this.id = id;
    this.family = family;
    this.stored = stored;
  }

  public String sqlName() {
    return name().toLowerCase(Locale.ROOT);
  }

  public boolean isUnicode() {
    return this == NCHAR || this == NVARCHAR || this == NTEXT || this == XML;
  }

  public boolean isPadded() {
    return this == CHAR || this == NCHAR || this == BINARY;
  }

  /** Whether the server refuses to compare or sort it. */
  public boolean isUnordered() {
    return this == TEXT
        || this == NTEXT
        || this == IMAGE
        || this == XML
        || this == JSON
        || family == Family.OPAQUE;
  }
}
