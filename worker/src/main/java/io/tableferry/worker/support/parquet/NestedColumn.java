package io.tableferry.worker.support.parquet;

import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.ValueText;
import io.tableferry.worker.support.parquet.NestedText.Inexact;
import io.tableferry.worker.support.parquet.NestedText.Leaf;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.ListLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.MapKeyValueTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.MapLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Type.Repetition;
import org.jspecify.annotations.Nullable;

/**
 * A list, map or struct of a Parquet file. It turns the library's records into Java lists and maps
 * of {@link Leaf} values, by the rules of the format's LogicalTypes.md. One thread may use it.
 */
final class NestedColumn {
  /** Reads one occurrence of a group's field. */
  private interface Item {
    Object at(Group parent, int field, int index);
  }

  /** Reads a group's field: null if it is absent, and a list if it is repeated. */
  private interface Field {
    @Nullable Object of(Group parent);
  }

  @SuppressWarnings("ArrayRecordComponent") // never compared
  private record Whole(byte[] bytes, int start, int length) implements PlainValue {}

  private final Type type;
  private final ParquetCalendar calendar;
  private final Batch scratch = Batch.ofOneRow(1);
  private final List<Column> leaves = new ArrayList<>();
  private final Field root;
  private boolean supported = true;
  private boolean onlyLists = true;

  private NestedColumn(Type type, ParquetCalendar calendar) {
    this.type = type;
    this.calendar = calendar;
    root = field(type, 0);
  }

  /** Empty if the column is not nested, or holds a type that Tableferry cannot copy. */
  static Optional<NestedColumn> of(Type type, ParquetCalendar calendar) {
    return ColumnDecoder.nested(type)
        ? Optional.of(new NestedColumn(type, calendar)).filter(column -> column.supported)
        : Optional.empty();
  }

  Type type() {
    return type;
  }

  Column column() {
    return new Column(
        type.getName(),
        ColumnType.of(ColumnType.Kind.JSON),
        type.isRepetition(Repetition.OPTIONAL),
        ColumnDecoder.declaration(type));
  }

  /** The type of the innermost values, if the column is a list, or a list of lists. */
  Optional<Column> element() {
    return onlyLists ? Optional.of(leaves.get(0)) : Optional.empty();
  }

  /** The column's value in a record that has no other column. */
  @Nullable Object valueOf(Group row) {
    return root.of(row);
  }

  private Field field(Type field, int position) {
    Item item = item(field);
    return field.isRepetition(Repetition.REPEATED)
        ? parent -> all(parent, position, item)
        : parent ->
            parent.getFieldRepetitionCount(position) == 0 ? null : item.at(parent, position, 0);
  }

  private static List<Object> all(Group parent, int position, Item item) {
    List<Object> values = new ArrayList<>();
    for (int index = 0; index < parent.getFieldRepetitionCount(position); index++) {
      values.add(item.at(parent, position, index));
    }
    return values;
  }

  private Item item(Type field) {
    if (field.isPrimitive()) {
      return leaf(field.asPrimitiveType());
    }
    GroupType group = field.asGroupType();
    LogicalTypeAnnotation logical = group.getLogicalTypeAnnotation();
    if (logical == null) {
      return struct(group);
    }
    if (group.getFieldCount() != 1 || !group.getType(0).isRepetition(Repetition.REPEATED)) {
      return unsupported();
    }
    if (logical instanceof ListLogicalTypeAnnotation) {
      return list(group.getName(), group.getType(0));
    }
    return logical instanceof MapLogicalTypeAnnotation
            || logical instanceof MapKeyValueTypeAnnotation
        ? map(group.getType(0))
        : unsupported();
  }

  private Item unsupported() {
    supported = false;
    return (parent, field, index) -> {
      throw new IllegalStateException("an unsupported column is never read");
    };
  }

  private Item list(String name, Type repeated) {
    // Old writers have no level between a list and its elements.
    if (repeated.isPrimitive()
        || repeated.asGroupType().getFieldCount() != 1
        || repeated.asGroupType().getType(0).isRepetition(Repetition.REPEATED)
        || repeated.getName().equals("array")
        || repeated.getName().equals(name + "_tuple")) {
      Item element = item(repeated);
      return (parent, field, index) -> all(parent.getGroup(field, index), 0, element);
    }
    Field element = field(repeated.asGroupType().getType(0), 0);
    return (parent, field, index) -> {
      Group list = parent.getGroup(field, index);
      List<@Nullable Object> values = new ArrayList<>();
      for (int at = 0; at < list.getFieldRepetitionCount(0); at++) {
        values.add(element.of(list.getGroup(0, at)));
      }
      return values;
    };
  }

  private Item map(Type repeated) {
    onlyLists = false;
    List<Type> parts = repeated.isPrimitive() ? List.of() : repeated.asGroupType().getFields();
    if (parts.isEmpty() || parts.size() > 2 || ColumnDecoder.nested(parts.get(0))) {
      return unsupported();
    }
    Field key = field(parts.get(0), 0);
    Field value = parts.size() == 1 ? entry -> null : field(parts.get(1), 1);
    return (parent, field, index) -> {
      Group map = parent.getGroup(field, index);
      Map<String, @Nullable Object> values = new LinkedHashMap<>();
      for (int at = 0; at < map.getFieldRepetitionCount(0); at++) {
        Group entry = map.getGroup(0, at);
        if (!(key.of(entry) instanceof Leaf name) || values.containsKey(name.text())) {
          throw new Inexact("a map with a NULL or repeated key");
        }
        values.put(name.text(), value.of(entry));
      }
      return values;
    };
  }

  private Item struct(GroupType group) {
    onlyLists = false;
    Map<String, Field> fields = new LinkedHashMap<>();
    for (int position = 0; position < group.getFieldCount(); position++) {
      fields.put(group.getFieldName(position), field(group.getType(position), position));
    }
    if (fields.isEmpty() || fields.size() < group.getFieldCount()) {
      return unsupported();
    }
    return (parent, field, index) -> {
      Group struct = parent.getGroup(field, index);
      Map<String, @Nullable Object> values = new LinkedHashMap<>();
      fields.forEach((name, each) -> values.put(name, each.of(struct)));
      return values;
    };
  }

  private Item leaf(PrimitiveType primitive) {
    ColumnDecoder decoder = ColumnDecoder.ofValues(primitive, calendar).orElse(null);
    if (decoder == null) {
      return unsupported();
    }
    leaves.add(decoder.column());
    ColumnType leafType = decoder.column().type();
    String prefix = leafType.family() == ColumnType.Family.BYTES ? "\\x" : "";
    return (parent, field, index) -> {
      byte[] plain = plain(primitive, parent, field, index);
      scratch.clear();
      ColumnVector value = scratch.column(0);
      decoder.decoder().take(new Whole(plain, 0, plain.length), value);
      if (value.isUnreadable(0)) {
        throw new Inexact(
            "a nested value that cannot be read exactly, such as broken Unicode or an old date in Spark's legacy calendar");
      }
      return new Leaf(leafType, prefix + ValueText.of(leafType, value, 0));
    };
  }

  private static byte[] plain(PrimitiveType primitive, Group parent, int field, int index) {
    ByteBuffer number = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    return switch (primitive.getPrimitiveTypeName()) {
      case BOOLEAN -> new byte[] {(byte) (parent.getBoolean(field, index) ? 1 : 0)};
      case INT32 -> number.putInt(parent.getInteger(field, index)).array();
      case INT64 -> number.putLong(parent.getLong(field, index)).array();
      case FLOAT -> number.putFloat(parent.getFloat(field, index)).array();
      case DOUBLE -> number.putDouble(parent.getDouble(field, index)).array();
      case INT96 -> parent.getInt96(field, index).getBytes();
      case BINARY, FIXED_LEN_BYTE_ARRAY -> parent.getBinary(field, index).getBytes();
    };
  }
}
