package io.tableferry.worker.sync;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowPacker;
import java.util.List;
import java.util.function.IntFunction;

/** A synced table's columns and key. Keys are packed as text, so they can be hashed and sorted. */
final class RowShape {
  final ColumnMapping mapping;
  final List<Integer> key;
  final RowPacker rows;
  private final RowPacker keys;

  /** {@code keyNames} are the names of the key columns in the source. */
  RowShape(ColumnMapping mapping, List<String> keyNames) {
    this.mapping = mapping;
    List<Column> columns = mapping.sourceColumns();
    key = keyNames.stream().map(columns.stream().map(Column::name).toList()::indexOf).toList();
    rows = new RowPacker(columns);
    keys = new RowPacker(key.stream().map(columns::get).toList());
  }

  int width() {
    return mapping.columns().size();
  }

  List<ColumnMapping.Pair> keyPairs() {
    return key.stream().map(mapping.columns()::get).toList();
  }

  /** {@code vectors} is indexed by a column's position in the row. */
  String packKey(IntFunction<ColumnVector> vectors) {
    return new String(keys.pack(part -> vectors.apply(key.get(part))), ISO_8859_1);
  }

  /** {@code vectors} is indexed by a column's position in the key. */
  void unpackKey(String packed, IntFunction<ColumnVector> vectors) {
    keys.unpack(packed.getBytes(ISO_8859_1), vectors);
  }
}
