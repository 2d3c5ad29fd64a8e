package io.tableferry.worker.support.warehouse;

import static java.util.stream.Collectors.joining;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.azure.BlobAccess;
import io.tableferry.worker.support.azure.WarehouseCredential;
import io.tableferry.worker.support.jdbc.Session;
import java.util.function.Function;

/** The statement that loads files from Blob storage into a table. */
public final class CopyInto {
  private final Session session;
  private final Function<BlobAccess, WarehouseCredential> credentials;
  private final String label;

  /** The label is a clause that ends a statement. */
  CopyInto(Session session, Function<BlobAccess, WarehouseCredential> credentials, String label) {
    this.session = session;
    this.credentials = credentials;
    this.label = label;
  }

  /** The files have the table's columns, in its order. */
  public void load(FileSet files, TableName table) {
    WarehouseCredential credential = credentials.apply(files.store().access());
    try {
      session.execute(
          "COPY INTO %s FROM %s WITH (FILE_TYPE = '%s', CREDENTIAL = (%s))%s"
              .formatted(
                  session.dialect().quote(table),
                  files.names().stream()
                      .map(credential::url)
                      .map(Literals::string)
                      .collect(joining(", ")),
                  files.fileType(),
                  credential.clause(),
                  label));
    } catch (MigrationException e) {
      String message = credential.redact(e.failure().message());
      throw new MigrationException(
          e.reason(),
          e.reason() != Reason.StatementFailed
              ? message
              : "COPY INTO failed. "
                  + message
                  + " It was given "
                  + credential
                  + ". Check that this may read the files, that the storage account's firewall lets the warehouse in, and that nothing else deletes them; then retry.");
    }
  }
}
