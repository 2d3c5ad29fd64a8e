package io.tableferry.worker.engine.synapse;

import static java.util.stream.Collectors.joining;

import io.tableferry.api.LoadMethod;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.support.azure.WarehouseCredential;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.warehouse.LandingColumn;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * The objects that PolyBase needs in the pool to read staged files. Each attempt creates its own,
 * so that no attempt drops objects which another one uses.
 */
final class ExternalObjects {
  /** The kinds of object, in the order in which they can be dropped. */
  private enum Kind {
    TABLE("EXTERNAL TABLE", "external_tables"),
    FORMAT("EXTERNAL FILE FORMAT", "external_file_formats"),
    SOURCE("EXTERNAL DATA SOURCE", "external_data_sources"),
    CREDENTIAL("DATABASE SCOPED CREDENTIAL", "database_scoped_credentials");

    private final String keywords;
    private final String view;

    Kind(String keywords, String view) {
      this.keywords = keywords;
      this.view = view;
    }
  }

  private final Session session;
  private final Dialect dialect;
  private final String schema;
  private final String prefix;

  /** Manages the objects whose names start with the prefix: one attempt's, or a whole copy's. */
  ExternalObjects(Session session, String schema, String prefix) {
    this.session = session;
    this.dialect = session.dialect();
    this.schema = schema;
    this.prefix = prefix;
  }

  static boolean neededBy(LoadMethod method) {
    return method == LoadMethod.PolyBase || method == LoadMethod.Ctas;
  }

  void createSource(WarehouseCredential credential) {
    create(Kind.CREDENTIAL, "WITH " + credential.clause());
    create(
        Kind.SOURCE,
        "WITH (TYPE = HADOOP, LOCATION = %s, CREDENTIAL = %s)"
            .formatted(Dialect.string(credential.dataSourceLocation()), own(Kind.CREDENTIAL)));
    // Parquet, because in delimited text PolyBase ends a row at any newline, and reads '' as NULL.
    create(
        Kind.FORMAT,
        "WITH (FORMAT_TYPE = PARQUET, DATA_COMPRESSION = 'org.apache.hadoop.io.compress.SnappyCodec')");
  }

  /** Creates an external table over all files in a folder, and returns its quoted name. */
  String createTable(int number, String folder, List<LandingColumn> landings) {
    String table = quote(Kind.TABLE, prefix + "_external" + number);
    session.execute(
        "CREATE EXTERNAL TABLE %s (%s) WITH (LOCATION = %s, DATA_SOURCE = %s, FILE_FORMAT = %s, REJECT_TYPE = VALUE, REJECT_VALUE = 0)"
            .formatted(
                table,
                landings.stream().map(LandingColumn::definition).collect(joining(", ")),
                Dialect.string(folder),
                own(Kind.SOURCE),
                own(Kind.FORMAT)));
    return table;
  }

  List<String> describe() {
    return Stream.of(Kind.values())
        .flatMap(
            kind ->
                names(kind).stream()
                    .map(name -> kind.keywords.toLowerCase(Locale.ROOT) + " " + name))
        .toList();
  }

  void dropAll() {
    for (Kind kind : Kind.values()) {
      for (String name : names(kind)) {
        try {
          session.execute("DROP " + kind.keywords + " " + quote(kind, name));
        } catch (MigrationException e) {
          if (e.reason().isTransient()) {
            throw e;
          }
          if (names(kind).contains(name)) {
            // A frozen attempt may have resumed, and created an object that depends on this one.
            boolean inUse =
                Stream.of(Kind.values())
                    .takeWhile(other -> other != kind)
                    .anyMatch(earlier -> !names(earlier).isEmpty());
            throw inUse ? Ledger.lostRace() : e;
          }
        }
      }
    }
  }

  private void create(Kind kind, String options) {
    session.execute("CREATE " + kind.keywords + " " + own(kind) + " " + options);
  }

  private String own(Kind kind) {
    return quote(kind, prefix + "_" + kind.name().toLowerCase(Locale.ROOT));
  }

  private String quote(Kind kind, String name) {
    return kind == Kind.TABLE ? dialect.quote(new TableName(schema, name)) : dialect.quote(name);
  }

  private List<String> names(Kind kind) {
    return session.strings(
        "SELECT name FROM sys." + kind.view + " WHERE LEFT(name, " + prefix.length() + ") = ?",
        prefix);
  }
}
