package io.tableferry.worker.support.staging;

import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.support.parquet.ParquetEncoder;
import io.tableferry.worker.support.parquet.ParquetField;
import io.tableferry.worker.support.storage.BlobStore;
import io.tableferry.worker.support.storage.Upload;
import java.util.ArrayList;
import java.util.List;

/** The Parquet files that carry one sync's batches to a warehouse. */
public final class BatchFiles {
  private final BlobStore store;
  private final String prefix;

  /** Uses a name prefix and no folder, since ADLS Gen2 would keep the folder when it is empty. */
  public BatchFiles(BlobStore store, String syncId) {
    this.store = store;
    this.prefix = "tableferry-sync-" + syncId + "-";
  }

  /** Writes the rows to files whose names contain {@code name}, and returns the files' names. */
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

  /** The names of this sync's files, from every writer and including unfinished uploads. */
  public List<String> all() {
    return List.copyOf(store.marks(prefix).keySet());
  }

  /** Deletes the files that were written under a name with this prefix. */
  public void deleteAll(String startOfName) {
    store.deleteAll(prefix + startOfName);
  }
}
