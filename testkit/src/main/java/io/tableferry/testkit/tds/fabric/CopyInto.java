package io.tableferry.testkit.tds.fabric;

import io.tableferry.testkit.tds.tsql.Loader;
import io.tableferry.testkit.tds.tsql.Session;
import io.tableferry.testkit.tds.tsql.Table;
import io.tableferry.testkit.tds.tsql.Tokens;
import io.tableferry.testkit.tds.values.SqlError;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** COPY INTO of Parquet files that are listed by name, fetched with the statement's credential. */
final class CopyInto {
  /** The stand-in connects only to a storage emulator on loopback. */
  private static final Pattern FILE = Pattern.compile("http://127\\.0\\.0\\.1:\\d+/[-\\w./=%]+");

  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private CopyInto() {}

  static long run(Tokens tokens, Session session) throws IOException {
    Table table = session.catalog().writableTable(tokens.objectName());
    tokens.expect("FROM");
    List<String> urls = tokens.list(tokens::string);
    String token = sasToken(tokens);
    Fabric.label(tokens, session);
    Loader loader = new Loader(session, table, table.columns(), true);
    Path file = Files.createTempFile("staged", ".parquet");
    try {
      for (String url : urls) {
        Files.write(file, fetch(url, token));
        ParquetByName.load(file, table.columns(), loader);
      }
    } finally {
      Files.delete(file);
    }
    return loader.finish();
  }

  private static String sasToken(Tokens tokens) {
    tokens.expect("WITH ( FILE_TYPE =");
    String type = tokens.string();
    if (!type.equals("PARQUET")) {
      throw type.equals("CSV")
          ? SqlError.unknown("CSV files")
          : Fabric.unsupported(type + " files");
    }
    for (String option : List.of("MAXERRORS", "FILE_FORMAT", "IDENTITY_INSERT")) {
      if (tokens.at(", " + option)) {
        throw Fabric.unsupported(option + " with Parquet");
      }
    }
    String identity = tokens.accept(", CREDENTIAL = ( IDENTITY =") ? tokens.string() : "";
    if (identity.equals("Managed Identity")) {
      throw Fabric.unsupported("this credential");
    } else if (!identity.equals("Shared Access Signature")) {
      throw SqlError.unknown("credentials other than a SAS");
    }
    tokens.expect(", SECRET =");
    String token = tokens.string();
    tokens.expect(") )");
    return token.replaceFirst("^\\?", "");
  }

  /** The error quotes the token, because a real warehouse does not promise to leave it out. */
  private static byte[] fetch(String url, String token) {
    if (!FILE.matcher(url).matches()) {
      throw SqlError.unknown("wildcards, or storage that is not on loopback");
    }
    HttpResponse<byte[]> response =
        HTTP.sendAsync(
                HttpRequest.newBuilder(URI.create(url + "?" + token)).build(),
                HttpResponse.BodyHandlers.ofByteArray())
            .exceptionally(error -> null)
            .join();
    if (response == null || response.statusCode() != 200) {
      throw new SqlError(13840, "File '" + url + "?" + token + "' cannot be opened.");
    }
    return response.body();
  }
}
