package io.tableferry.worker.support.warehouse;

import static java.util.stream.Collectors.joining;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.azure.BlobAccess;
import io.tableferry.worker.support.azure.WarehouseCredential;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import java.util.function.Function;

/** Loads files from Blob storage into a table. The label is the OPTION clause of the statement. */
public record CopyInto(
    Session session, Function<BlobAccess, WarehouseCredential> credentials, String label) {

  /** The files must have the table's columns, in the same order. */
  public void load(FileSet files, TableName table) {
    WarehouseCredential credential = credentials.apply(files.store().access());
    String urls =
        files.names().stream().map(credential::url).map(Dialect::string).collect(joining(", "));
    String into = session.dialect().quote(table);
    try {
      session.execute(
          "COPY INTO %s FROM %s WITH (FILE_TYPE = '%s', CREDENTIAL = (%s))%s"
              .formatted(into, urls, files.fileType(), credential.clause(), label));
    } catch (MigrationException e) {
      String message = credential.redact(e.failure().message());
      throw new MigrationException(
          e.reason(),
          e.reason() != Reason.StatementFailed
              ? message
              : "COPY INTO failed. %s It was given %s. Check that this may read the files, that the storage account's firewall lets the warehouse in, and that nothing else deletes them; then retry."
                  .formatted(message, credential));
    }
  }
}
