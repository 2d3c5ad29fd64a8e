package io.tableferry.testkit.tds.synapse;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import io.tableferry.testkit.tds.tsql.Catalog;
import io.tableferry.testkit.tds.tsql.Column;
import io.tableferry.testkit.tds.tsql.Handler;
import io.tableferry.testkit.tds.tsql.ObjectName;
import io.tableferry.testkit.tds.tsql.Session;
import io.tableferry.testkit.tds.tsql.Statements;
import io.tableferry.testkit.tds.tsql.Table;
import io.tableferry.testkit.tds.tsql.TableDefinition;
import io.tableferry.testkit.tds.tsql.Tokens;
import io.tableferry.testkit.tds.tsql.TypeNames;
import io.tableferry.testkit.tds.values.SqlError;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * External tables of Parquet files, with their credentials, data sources and file formats. Files
 * are read with the SQL pool's managed identity.
 */
final class PolyBase {
  private static final int MAX_DECLARED_BYTES = 1_000_000;
  private static final Pattern LOCATION = Pattern.compile("abfss://([-\\w]+)@(.+)");

  private PolyBase() {}

  static Map<String, Handler> handlers() {
    return Map.of(
        "CREATE MASTER KEY",
            (tokens, session) -> add(session, "symmetric_keys", "##MS_DatabaseMasterKey##"),
        "CREATE DATABASE SCOPED CREDENTIAL", PolyBase::createCredential,
        "CREATE EXTERNAL DATA SOURCE", PolyBase::createSource,
        "CREATE EXTERNAL FILE FORMAT", PolyBase::createFormat,
        "CREATE EXTERNAL TABLE", PolyBase::createTable,
        "DROP DATABASE SCOPED CREDENTIAL", drop("database_scoped_credentials"),
        "DROP EXTERNAL DATA SOURCE", drop("external_data_sources"),
        "DROP EXTERNAL FILE FORMAT", drop("external_file_formats"),
        "DROP EXTERNAL TABLE", PolyBase::dropTable);
  }

  private static long createCredential(Tokens tokens, Session session) {
    String name = tokens.name();
    tokens.expect("WITH IDENTITY =");
    String identity = tokens.string();
    if (session.backend().first("SELECT 1 FROM sys.symmetric_keys").isEmpty()) {
      throw new SqlError(
          15581, "Please create a master key in the database before performing this operation.");
    } else if (identity.equalsIgnoreCase("Shared Access Signature")
        || identity.equals("Managed Identity")) {
      throw Synapse.unsupported("this identity for PolyBase");
    } else if (!identity.equals("Managed Service Identity")) {
      throw SqlError.unknown("account keys");
    }
    return add(session, "database_scoped_credentials", name);
  }

  private static long createSource(Tokens tokens, Session session) {
    String name = tokens.name();
    tokens.expect("WITH ( TYPE = HADOOP , LOCATION =");
    Matcher location = LOCATION.matcher(tokens.string());
    tokens.expect(", CREDENTIAL =");
    String credential = tokens.name();
    tokens.expect(")");
    if (!location.matches()) {
      throw Synapse.unsupported("its own identity at any but an abfss:// location");
    }
    return add(
        session,
        "external_data_sources",
        name,
        "http://" + location.group(2) + "/" + location.group(1),
        credential);
  }

  private static long createFormat(Tokens tokens, Session session) {
    String name = tokens.name();
    tokens.expect("WITH ( FORMAT_TYPE = PARQUET");
    if (tokens.accept(", DATA_COMPRESSION =")
        && !tokens.string().matches("org\\.apache\\.hadoop\\.io\\.compress\\.(Snappy|Gzip)Codec")) {
      throw Synapse.unsupported("this compression");
    }
    tokens.expect(")");
    return add(session, "external_file_formats", name);
  }

  private static long createTable(Tokens tokens, Session session) {
    ObjectName name = tokens.objectName();
    List<Column> columns = new ArrayList<>();
    tokens.listInParentheses(
        () -> {
          columns.add(
              new Column(
                  tokens.name(), TypeNames.parse(tokens), "c" + (columns.size() + 1), Set.of()));
          return tokens.accept("NULL");
        });
    if (columns.stream().mapToLong(column -> Math.max(0, column.type().maxBytes())).sum()
        > MAX_DECLARED_BYTES) {
      throw Synapse.unsupported("an external table whose row is declared wider than 1 MB");
    }
    tokens.expect("WITH ( LOCATION =");
    String folder = tokens.string().replaceFirst("^/", "");
    tokens.expect(", DATA_SOURCE =");
    String source = tokens.name();
    tokens.expect(", FILE_FORMAT =");
    String format = tokens.name();
    tokens.accept(", REJECT_TYPE = VALUE , REJECT_VALUE = 0");
    tokens.expect(")");
    return add(
        session,
        "external_tables",
        name.name(),
        String.valueOf(TableDefinition.create(session, name, columns).id()),
        folder,
        source,
        format);
  }

  private static long dropTable(Tokens tokens, Session session) throws IOException {
    int start = tokens.position();
    int id = session.catalog().objectId(tokens.objectName(), "U").orElse(0);
    if (session.backend().execute("DELETE FROM sys.external_tables WHERE object_id = " + id) == 0) {
      throw missing();
    }
    tokens.moveTo(start);
    return requireNonNull(Statements.COMMON.get("DROP TABLE")).run(tokens, session);
  }

  /** Foreign keys in the catalog make the drop fail if the object is in use. */
  private static Handler drop(String view) {
    return (tokens, session) -> {
      if (session
              .backend()
              .execute(
                  "DELETE FROM sys." + view + " WHERE name = " + Catalog.literal(tokens.name()))
          == 0) {
        throw missing();
      }
      return Handler.NO_COUNT;
    };
  }

  /** Throws if the name that comes next is an external table's. */
  static void requireOrdinary(Tokens tokens, Session session) {
    int start = tokens.position();
    tokens.accept("INTO");
    int id = session.catalog().objectId(tokens.objectName(), "U").orElse(0);
    tokens.moveTo(start);
    if (session
        .catalog()
        .first("SELECT 1 FROM sys.external_tables WHERE object_id = ?", id)
        .isPresent()) {
      throw Synapse.unsupported("this statement on an external table");
    }
  }

  /** If the name is an external table's, reloads that table from the files now in its folder. */
  static void read(ObjectName name, Session session, Supplier<String> identity) throws IOException {
    Optional<String> found =
        session
            .catalog()
            .first(
                "SELECT s.location || ' ' || t.location FROM sys.external_tables t JOIN sys.external_data_sources s ON s.name = t.data_source WHERE t.name = ?",
                name.name());
    if (found.isPresent()) {
      List<String> containerAndFolder = Splitter.on(' ').limit(2).splitToList(found.get());
      Table table = session.catalog().table(name);
      Blobs blobs = new Blobs(containerAndFolder.get(0), identity.get());
      session.backend().execute("TRUNCATE " + table.stored());
      blobs.load(blobs.list(containerAndFolder.get(1)), table, session);
    }
  }

  private static long add(Session session, String view, String... values) {
    session
        .backend()
        .execute(
            "INSERT INTO sys."
                + view
                + Stream.of(values)
                    .map(value -> "'" + value.replace("'", "''") + "'")
                    .collect(joining(", ", " VALUES (", ")")));
    return Handler.NO_COUNT;
  }

  private static SqlError missing() {
    return new SqlError(
        15151, "Cannot drop the object, because it does not exist or you do not have permission.");
  }
}
