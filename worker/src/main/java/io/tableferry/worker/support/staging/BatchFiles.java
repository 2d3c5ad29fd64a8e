package io.tableferry.worker.support.staging;

import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.support.parquet.ParquetEncoder;
import io.tableferry.worker.support.parquet.ParquetField;
import io.tableferry.worker.support.storage.BlobStore;
import io.tableferry.worker.support.storage.Upload;
import java.util.ArrayList;
import java.util.List;

/** The Parquet files through which one sync's batches reach a warehouse. */
public final class BatchFiles {
  private final BlobStore store;
  private final String prefix;

  /** There is no folder, which a hierarchical namespace would keep when it is empty. */
  public BatchFiles(BlobStore store, String syncId) {
    this.store = store;
    this.prefix = "tableferry-sync-" + syncId + "-";
  }

  /** Returns the names of the files, each of which has the given one in it. */
  public List<String> write(String name, List<ParquetField> fields, RowReader rows) {
    List<String> files = new ArrayList<>();
    ParquetEncoder encoder = new ParquetEncoder(fields, rows, ParquetEncoder.Purpose.Load);
    while (encoder.hasRows()) {
      String file = prefix + name + "-" + files.size() + ".parquet";
      Upload upload = store.upload(file);
      encoder.writeFile(upload);
      upload.commit();
      files.add(file);
    }
    return files;
  }

  /** Those of every writer, unfinished uploads included. */
  public List<String> all() {
    return List.copyOf(store.marks(prefix).keySet());
  }

  /** Deletes those that were written under a name that starts so. */
  public void deleteAll(String startOfName) {
    store.deleteAll(prefix + startOfName);
  }
}
