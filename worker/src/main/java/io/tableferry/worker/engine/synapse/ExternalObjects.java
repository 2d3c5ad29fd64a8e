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
import io.tableferry.worker.support.warehouse.Literals;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * What PolyBase needs in the pool to read staged files. Each attempt makes its own, so none can
 * take away another's.
 */
final class ExternalObjects {
  /** In the order in which they can be dropped. */
  private enum Kind {
    TABLE("EXTERNAL TABLE", "external_tables"),
    FORMAT("EXTERNAL FILE FORMAT", "external_file_formats"),
    SOURCE("EXTERNAL DATA SOURCE", "external_data_sources"),
    CREDENTIAL("DATABASE SCOPED CREDENTIAL", "database_scoped_credentials");

    private final String words;
    private final String view;

    Kind(String words, String view) {
      this.words = words;
      this.view = view;
    }
  }

  private final Session session;
  private final Dialect dialect;
  private final String schema;
  private final String prefix;

  /** The objects whose names start with the prefix: one attempt's, or all of a copy's. */
  ExternalObjects(Session session, String schema, String prefix) {
    this.session = session;
    this.dialect = session.dialect();
    this.schema = schema;
    this.prefix = prefix;
  }

  static boolean serve(LoadMethod method) {
    return method == LoadMethod.PolyBase || method == LoadMethod.Ctas;
  }

  void createSource(WarehouseCredential credential) {
    create(Kind.CREDENTIAL, "WITH " + credential.clause());
    create(
        Kind.SOURCE,
        "WITH (TYPE = HADOOP, LOCATION = %s, CREDENTIAL = %s)"
            .formatted(Literals.string(credential.dataSourceLocation()), own(Kind.CREDENTIAL)));
    // Never delimited text, in which PolyBase ends a row at any newline and takes '' for NULL.
    create(
        Kind.FORMAT,
        "WITH (FORMAT_TYPE = PARQUET, DATA_COMPRESSION = 'org.apache.hadoop.io.compress.SnappyCodec')");
  }

  /** Returns the quoted name of a table of all files in a folder of the source. */
  String createTable(int number, String folder, List<LandingColumn> landings) {
    String table = quote(Kind.TABLE, prefix + "_external" + number);
    session.execute(
        "CREATE EXTERNAL TABLE %s (%s) WITH (LOCATION = %s, DATA_SOURCE = %s, FILE_FORMAT = %s, REJECT_TYPE = VALUE, REJECT_VALUE = 0)"
            .formatted(
                table,
                landings.stream().map(LandingColumn::definition).collect(joining(", ")),
                Literals.string(folder),
                own(Kind.SOURCE),
                own(Kind.FORMAT)));
    return table;
  }

  List<String> describe() {
    return Stream.of(Kind.values())
        .flatMap(
            kind ->
                names(kind).stream().map(name -> kind.words.toLowerCase(Locale.ROOT) + " " + name))
        .toList();
  }

  void dropAll() {
    for (Kind kind : Kind.values()) {
      for (String name : names(kind)) {
        try {
          session.execute("DROP " + kind.words + " " + quote(kind, name));
        } catch (MigrationException e) {
          if (e.reason().isTransient()) {
            throw e;
          }
          if (names(kind).contains(name)) {
            // An attempt that woke meanwhile may have made something that rests on it.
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
    session.execute("CREATE " + kind.words + " " + own(kind) + " " + options);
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
