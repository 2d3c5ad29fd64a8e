package io.tableferry.testkit.tds.tsql;

import static java.util.stream.Collectors.joining;

import com.google.common.hash.Hashing;
import io.tableferry.testkit.tds.values.Collation;
import io.tableferry.testkit.tds.values.Conversions;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import io.tableferry.testkit.tds.values.Storage;
import io.tableferry.testkit.tds.values.StoredConversions;
import java.util.List;
import java.util.Optional;

/** The built-in functions whose arguments are plain expressions. */
final class Functions {
  private Functions() {}

  static Expr call(String name, List<Expr> arguments, Session session) {
    return switch (name + "/" + arguments.size()) {
      case "ROW_NUMBER/0" -> Expr.of("row_number()", SqlType.BIGINT);
      case "NTILE/1" -> Expr.of("ntile((" + arguments.get(0).sql() + ")::int4)", SqlType.BIGINT);
      case "MIN/1", "MAX/1" -> extreme(name, arguments.get(0));
      case "SUM/1" -> sum(arguments.get(0));
      case "ABS/1", "FLOOR/1", "CEILING/1" ->
          Expr.of(
              "("
                  + name
                  + "("
                  + arguments.get(0).sql()
                  + "))::"
                  + arguments.get(0).type().kind().stored,
              arguments.get(0).type());
      case "ISNULL/2" -> arguments.get(0).orElse(arguments.get(1));
      case "COALESCE/2", "COALESCE/3", "NULLIF/2" -> {
        SqlType type = Operators.common(arguments);
        yield Expr.of(
            arguments.stream()
                .map(each -> each.assignTo(type).sql())
                .collect(joining(", ", name + "(", ")")),
            type);
      }
      case "NEWID/0" -> Expr.of("uuid_send(gen_random_uuid())", SqlType.of(Kind.UNIQUEIDENTIFIER));
      case "CHECKSUM/1", "CHECKSUM/2", "CHECKSUM/3", "CHECKSUM/4" ->
          Expr.of(
              arguments.stream().map(Expr::sql).collect(joining(", ", "hashtext(concat(", "))")),
              SqlType.INT);
      case "SYSUTCDATETIME/0", "GETDATE/0" ->
          Expr.of(
              "((extract(epoch FROM clock_timestamp()) + 62135596800) * 1e7)::int8",
              SqlType.of(Kind.DATETIME2));
      case "SYSDATETIME/0" -> Expr.of("sys.local_time()", SqlType.of(Kind.DATETIME2));
      case "OBJECT_NAME/1", "OBJECT_SCHEMA_NAME/1" ->
          Expr.of(
              "(SELECT %s.name FROM sys.objects o JOIN sys.schemas s USING (schema_id) WHERE o.object_id = %s)"
                  .formatted(name.equals("OBJECT_NAME") ? "o" : "s", arguments.get(0).sql()),
              SqlType.NAME);
      case "DATABASEPROPERTYEX/2" -> {
        if (arguments.get(1).text().equals("ServiceObjective")) {
          yield Expr.constant(session.personality().serviceObjective(), SqlType.NAME);
        } else if (arguments.get(1).text().equals("Updateability")) {
          yield Expr.constant("READ_WRITE", SqlType.NAME);
        } else if (arguments.get(1).text().equals("Edition")) {
          yield Expr.of("(SELECT edition FROM azure_tier)", SqlType.NAME);
        } else if (arguments.get(1).text().equals("MaxSizeInBytes")) {
          yield Expr.of("(SELECT max_size FROM azure_tier)", SqlType.BIGINT);
        } else if (!arguments.get(1).text().equalsIgnoreCase("Collation")) {
          throw SqlError.unknown("this database property");
        }
        yield Expr.constant(Collation.DEFAULT.name(), SqlType.NAME);
      }
      case "FILEPROPERTY/2" -> {
        if (!arguments.get(1).text().equals("SpaceUsed")) {
          throw SqlError.unknown("this file property");
        }
        // Each database has one data file.
        yield Expr.of("(SELECT sum(total_pages)::int4 FROM sys.allocation_units)", SqlType.INT);
      }
      case "DB_NAME/0" -> Expr.constant(session.databaseName(), SqlType.NAME);
      case "MIN_ACTIVE_ROWVERSION/0" ->
          Expr.of("sys.min_active_rowversion()", SqlType.of(Kind.BINARY, 8, 0));
      case "DB_ID/0" -> number(Optional.of(5));
      case "SERVERPROPERTY/1" ->
          switch (arguments.get(0).text()) {
            case "EngineEdition" -> number(Optional.of(session.personality().engineEdition()));
            case "ProductMajorVersion" -> number(Optional.of(13));
            case "Babelfish" -> number(Optional.empty());
            case "ServerName" -> Expr.constant("stand-in", SqlType.NAME);
            default -> throw SqlError.unknown("this server property");
          };
      case "USER_NAME/0" ->
          Expr.constant(session.account().may(Account.CONTROL) ? "dbo" : "reader", SqlType.NAME);
      case "HAS_PERMS_BY_NAME/3" -> {
        // An account's permissions cover the whole database, except schema cdc, which needs its
        // own.
        String on =
            arguments.get(0).isConstant() && arguments.get(0).text().equals("cdc")
                ? " ON SCHEMA::cdc"
                : "";
        yield number(Optional.of(session.account().may(arguments.get(2).text() + on) ? 1 : 0));
      }
      case "IS_MEMBER/1" -> {
        String role = arguments.get(0).isConstant() ? arguments.get(0).text() : Account.CONTROL;
        yield number(Optional.of(session.account().may(role) ? 1 : 0));
      }
      case "DATABASE_PRINCIPAL_ID/1" ->
          number(Optional.of(5).filter(id -> session.account().hasOwnUser()));
      case "IDENT_SEED/1", "IDENT_INCR/1", "IDENT_CURRENT/1" ->
          Identities.property(session, name, arguments.get(0).text());
      case "SCHEMA_ID/1" -> number(session.catalog().schemaId(arguments.get(0).text()));
      case "OBJECT_ID/1", "OBJECT_ID/2" ->
          number(
              objectName(arguments.get(0))
                  .filter(object -> !object.isTemporary()) // they are in tempdb
                  .flatMap(
                      object ->
                          session
                              .catalog()
                              .objectId(
                                  object, arguments.size() > 1 ? arguments.get(1).text() : "")));
      case "COLLATIONPROPERTY/2" -> {
        if (!arguments.get(1).text().equalsIgnoreCase("CodePage")) {
          throw SqlError.unknown("this collation property");
        } else if (!arguments.get(0).isConstant()) {
          yield Expr.of("sys.code_page(" + arguments.get(0).sql() + " COLLATE \"C\")", SqlType.INT);
        }
        String collation = arguments.get(0).text();
        yield number(
            Optional.of(collation)
                .filter(Collation::exists)
                .map(known -> Collation.named(known).codePage()));
      }
      default -> {
        if (arguments.isEmpty()) {
          throw SqlError.unknown("the function " + name);
        }
        yield text(name, arguments);
      }
    };
  }

  /** {@code sys.fn_cdc_get_min_lsn}, which gives zero for an unknown capture instance. */
  static Expr cdcMinLsn(Expr instance, Session session) {
    Table instances = session.catalog().table(new ObjectName("cdc", "change_tables"));
    return Expr.of(
        "COALESCE((SELECT i.%s FROM %s i WHERE i.%s = %s), decode(repeat('00', 10), 'hex'))"
            .formatted(
                instances.column("start_lsn").stored(),
                instances.stored(),
                instances.column("capture_instance").stored(),
                instance.sql()),
        SqlType.of(Kind.BINARY, 10, 0));
  }

  /** Empty if the text is not a valid name, or is too long. */
  private static Optional<ObjectName> objectName(Expr text) {
    try {
      return Optional.of(ObjectName.parse(text.text()));
    } catch (SqlError e) {
      return Optional.empty();
    }
  }

  private static Expr number(Optional<Integer> value) {
    return Expr.constant(value.map(Integer::longValue).orElse(null), SqlType.INT);
  }

  private static Expr extreme(String name, Expr operand) {
    if (operand.type().kind() == Kind.BIT) {
      throw new SqlError(8117, "Operand data type bit is invalid for " + name + " operator.");
    }
    String key = operand.key();
    return Expr.of(
        operand.type().kind().stored.equals("bytea")
            ? "decode(" + name + "(encode(" + key + ", 'hex')), 'hex')"
            : name + "(" + operand.sql() + ")",
        operand.type());
  }

  private static Expr sum(Expr operand) {
    SqlType type = operand.type();
    SqlType total =
        switch (type.kind()) {
          case TINYINT, SMALLINT, INT -> SqlType.INT;
          case BIGINT -> type;
          case DECIMAL, NUMERIC -> SqlType.of(type.kind(), 38, type.scale());
          case SMALLMONEY, MONEY -> SqlType.of(Kind.MONEY);
          case REAL, FLOAT -> SqlType.of(Kind.FLOAT);
          default ->
              throw new SqlError(
                  8117,
                  "Operand data type " + type.kind().sqlName() + " is invalid for sum operator.");
        };
    return Expr.of("sum(" + operand.sql() + ")::" + total.kind().stored, total);
  }

  private static Expr text(String name, List<Expr> arguments) {
    Expr first = arguments.get(0);
    Expr last = arguments.get(arguments.size() - 1);
    SqlType type = first.type();
    if (name.equals("CONCAT")) {
      String whole =
          arguments.stream()
              .map(each -> each.cast(SqlType.LONG_TEXT, Conversions.NO_STYLE).sql())
              .collect(joining(", ", "concat(", ")"));
      return Expr.joined(Expr.of(whole, SqlType.LONG_TEXT), arguments);
    }
    return switch (name + "/" + arguments.size()) {
      case "QUOTENAME/1" ->
          first.isConstant() || first.needsJava()
              ? first.map(SqlType.LONG_TEXT, text -> "[" + text.toString().replace("]", "]]") + "]")
              : Expr.of(
                  "('[' || replace(" + first.sql() + " COLLATE sys.cs, ']', ']]') || ']')",
                  SqlType.LONG_TEXT);
      case "NCHAR/1" ->
          first.map(
              SqlType.of(Kind.NCHAR), code -> String.valueOf((char) ((Number) code).intValue()));
      case "CHAR/1" ->
          first.map(
              SqlType.of(Kind.CHAR),
              code -> Collation.DEFAULT.decode(new byte[] {((Number) code).byteValue()}));
      case "LEN/1" ->
          Expr.of(
              "length(rtrim(" + first.cast(SqlType.LONG_TEXT, Conversions.NO_STYLE).sql() + "))",
              SqlType.INT);
      case "UPPER/1", "LOWER/1", "RTRIM/1" -> Expr.of(name + "(" + first.sql() + ")", type);
      case "LEFT/2", "RIGHT/2" -> Expr.of(name + "(" + first.sql() + ", " + last.sql() + ")", type);
      case "SUBSTRING/3" ->
          Expr.of(
              "substr(%s, (%s)::int4, (%s)::int4)"
                  .formatted(first.sql(), arguments.get(1).sql(), last.sql()),
              type);
      case "DATALENGTH/1" ->
          type.family() == Kind.Family.TEXT && first.isComputable()
              ? Expr.of(Storage.byteLength(first.sql(), type), SqlType.BIGINT)
              : bytes(first).map(SqlType.BIGINT, value -> (long) ((byte[]) value).length);
      case "REPLICATE/2" -> {
        // Unless its input is of a (max) type, the result is cut at 8,000 bytes.
        int size = type.size() == SqlType.MAX ? SqlType.MAX : type.kind().isUnicode() ? 4000 : 8000;
        SqlType result =
            SqlType.of(type.kind().isUnicode() ? Kind.NVARCHAR : Kind.VARCHAR, size, 0);
        int times = Integer.parseInt(last.text());
        yield first.map(
            result,
            value ->
                Conversions.cast(
                    value.toString().repeat(times), type, result, Conversions.NO_STYLE));
      }
      case "HASHBYTES/2" -> {
        if (!first.text().equals("SHA2_256")) {
          throw SqlError.unknown("this hash");
        }
        SqlType hash = SqlType.of(Kind.VARBINARY, 8000, 0);
        if (!last.isComputable()) {
          yield bytes(last)
              .map(hash, value -> Hashing.sha256().hashBytes((byte[]) value).asBytes());
        }
        String invalid = "Argument data type %s is invalid for argument 2 of hashbytes function.";
        yield StoredConversions.bytes(last.sql(), last.type())
            .map(bytes -> Expr.of("sha256(" + bytes + ")", hash))
            .orElseThrow(() -> new SqlError(8116, invalid.formatted(last.type().kind().sqlName())));
      }
      default -> throw SqlError.unknown("the function " + name + " with these arguments");
    };
  }

  private static Expr bytes(Expr operand) {
    return operand.cast(SqlType.of(Kind.VARBINARY, SqlType.MAX, 0), Conversions.NO_STYLE);
  }
}
