package io.tableferry.worker.support.jdbc.write;

import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.rows.Column;

/** Declares a column's collation in CREATE TABLE, before any index or formula depends on it. */
public final class CollationDdl implements PartDdl {
  @Override
  public String inColumn(TablePart part, Column column, String definition) {
    return column.name().equals(part.name()) && definition.startsWith(column.declaration())
        ? part.text() + definition.substring(column.declaration().length())
        : definition;
  }
}
