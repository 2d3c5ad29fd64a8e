package io.tableferry.worker.support.warehouse;

import com.google.common.collect.Streams;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.support.parquet.ParquetField;
import io.tableferry.worker.support.staging.StagedFileStore;
import io.tableferry.worker.support.staging.StagedFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** Stores partitions as files in the staging container. The publisher loads them later. */
public class WarehouseFileStore extends StagedFileStore {
  protected final WarehouseTarget target;

  public WarehouseFileStore(WarehouseTarget target, TableCopy copy) {
    super(target.ledger(), copy);
    this.target = target;
  }

  /** The columns of a plan's staged files. {@code spelling} writes a target column's name. */
  static List<LandingColumn> columns(
      WarehouseTarget target, TablePlan plan, UnaryOperator<String> spelling) {
    List<LandingColumn> numbered = target.landings(plan.targetColumns());
    return !plan.warehouseLoad().namedFields()
        ? numbered
        : Streams.zip(
                numbered.stream(),
                plan.targetColumns().stream(),
                (landing, column) -> landing.named(spelling.apply(column.name()), column))
            .toList();
  }

  @Override
  protected StagedFiles files() {
    return target.files(copy);
  }

  @Override
  protected boolean acceptsFiles(TableCopy current) {
    return current.unfinished();
  }

  @Override
  public void prepare() {
    target.createWorkSchema(copy);
  }

  @Override
  protected Receipt stage(int partition, RowReader rows, Supplier<Receipt> receipt) {
    List<ParquetField> fields =
        columns(target, copy.plan(), name -> name).stream().map(LandingColumn::field).toList();
    if (copy.plan().warehouseLoad().inPlace()) {
      Batch batch = new Batch(fields.size());
      while (rows.read(batch)) {
        // The warehouse loads the source's files itself. Rows are read only for their checksum.
      }
    }
    return files().stage(partition, fields, rows, receipt);
  }

  @Override
  public List<String> leftovers() {
    List<String> left = new ArrayList<>(target.workTables(copy).describe());
    if (target.hasStaging()) {
      String folder = files().folder();
      int files = target.store().list(folder).size();
      if (files > 0) {
        left.add(files + " staged files in " + folder);
      }
    }
    return left;
  }

  @Override
  public void discard() {
    target.dropWorkTables(copy);
    if (target.hasStaging()) {
      files().delete();
    }
  }
}
