package io.tableferry.worker.support.storage;

import com.google.common.base.Splitter;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;

/** The check of file names, and the messages, that all file stores share. */
public final class FileNames {
  private FileNames() {}

  /** Returns the name or prefix. Throws if it could point outside the store. */
  public static String checked(ConnectionSpec connection, String name) {
    if (name.startsWith("/")
        || name.contains("\\")
        || name.contains("\0")
        || Splitter.on('/')
            .splitToStream(name)
            .anyMatch(part -> part.equals("..") || part.equals("."))) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "connection %s: %s is not a path below its url. Write it with no leading slash, backslash, . or .. in it."
              .formatted(connection.name(), name));
    }
    return name;
  }

  public static MigrationException changed(ConnectionSpec connection, StoredFile file) {
    return new MigrationException(
        Reason.SourceChanged,
        "connection %s: %s was changed or deleted after it was listed. Run again once nothing writes to it."
            .formatted(connection.name(), file.name()));
  }
}
