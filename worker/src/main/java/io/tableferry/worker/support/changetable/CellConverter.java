package io.tableferry.worker.support.changetable;

import io.debezium.spi.converter.CustomConverter;
import io.debezium.spi.converter.RelationalColumn;
import java.nio.ByteBuffer;
import java.util.Properties;
import org.apache.kafka.connect.data.SchemaBuilder;

/**
 * Has Debezium pass {@link Cells} on as they are. Anything else that it offers is a column's
 * default, and is dropped.
 */
public final class CellConverter implements CustomConverter<SchemaBuilder, RelationalColumn> {
  @Override
  public void configure(Properties settings) {}

  @Override
  public void converterFor(
      RelationalColumn column, ConverterRegistration<SchemaBuilder> registration) {
    registration.register(
        SchemaBuilder.bytes().optional(), value -> value instanceof ByteBuffer ? value : null);
  }
}
