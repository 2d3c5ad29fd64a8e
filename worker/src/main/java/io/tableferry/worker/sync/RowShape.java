package io.tableferry.worker.sync;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowPacker;
import java.util.List;
import java.util.function.IntFunction;

/**
 * A followed table's columns and key, and how its rows are packed. A packed key is text, which can
 * be hashed and sorted.
 */
final class RowShape {
  final ColumnMapping mapping;
  final List<Integer> key;
  final RowPacker rows;
  private final RowPacker keys;

  /** The key's columns go by their names in the source. */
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

  /** The vectors go by their places in the row. */
  String packKey(IntFunction<ColumnVector> vectors) {
    return new String(keys.pack(part -> vectors.apply(key.get(part))), ISO_8859_1);
  }

  /** The vectors go by their places in the key. */
  void unpackKey(String packed, IntFunction<ColumnVector> vectors) {
    keys.unpack(packed.getBytes(ISO_8859_1), vectors);
  }
}
