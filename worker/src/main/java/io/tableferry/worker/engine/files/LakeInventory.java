package io.tableferry.worker.engine.files;

import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.TargetInventory;
import io.tableferry.worker.support.storage.FileStore;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;

/** Lists the tables and ledgers that a file target already holds. */
record LakeInventory(FileStore store, String ledgerFolder) implements TargetInventory {

  /** Tries the name as given, in lower and in upper case. Listing all schemas lists every file. */
  @Override
  public List<String> schemasLike(String name) {
    return Stream.of(name, name.toLowerCase(Locale.ROOT), name.toUpperCase(Locale.ROOT))
        .distinct()
        .filter(schema -> !tables(schema).isEmpty())
        .toList();
  }

  @Override
  public List<String> tables(String schema) {
    return FolderNames.listed(store, FolderNames.ofSchema(schema)).toList();
  }

  @Override
  public Map<String, Ledger> otherLedgers() {
    Map<String, Ledger> ledgers = new TreeMap<>();
    FolderNames.listed(store, "_")
        .filter(name -> !ledgerFolder.equals("_" + name + "/"))
        .forEach(name -> ledgers.put(name, new FileLedger(store, "_" + name + "/")));
    return ledgers;
  }

  /** Reads the footers of all files, since the files may have different columns. */
  @Override
  public List<FilledColumn> filledColumns(TableName table, LiveTable live, Set<String> written) {
    TableFolder folder = TableFolder.of(store, table);
    return folder.files().stream()
        .flatMap(file -> folder.footer(file).stream())
        .flatMap(footer -> footer.rowGroups().stream())
        .flatMap(group -> group.getColumns().stream())
        .filter(LakeInventory::mayHaveValues)
        .map(chunk -> chunk.getPath().toArray()[0])
        .distinct()
        .filter(name -> NameMatcher.spellings(name, written).isEmpty())
        .map(name -> new FilledColumn(name, Refill.NULL))
        .toList();
  }

  private static boolean mayHaveValues(ColumnChunkMetaData chunk) {
    Statistics<?> statistics = chunk.getStatistics();
    long nulls = statistics != null && statistics.isNumNullsSet() ? statistics.getNumNulls() : 0;
    return nulls < chunk.getValueCount();
  }

  @Override
  public long rowsMissingFrom(TableName other, TableName table, List<Column> key) {
    throw new UnsupportedOperationException("files are neither incremental nor kept in sync");
  }
}
