package io.tableferry.worker.engine.postgres;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.spi.cdc.ReplicationSlot;
import io.tableferry.worker.spi.cdc.ReplicationSlots;
import io.tableferry.worker.support.jdbc.Session;
import java.util.List;
import java.util.stream.Stream;

/**
 * Lists and removes the slots and publications that syncs have created in one database.
 *
 * @param reading the source's read-only session, which its owner closes
 * @param writing connects only when something is to be changed
 */
record PostgresSlots(Session reading, Session writing) implements ReplicationSlots, AutoCloseable {

  @Override
  public List<ReplicationSlot> list() {
    return reading.query(
        """
        SELECT slot_name, substring(slot_name from '_(.*)'), greatest(0,
            CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - restart_lsn), active,
          format('SELECT pg_drop_replication_slot(%L); DROP PUBLICATION IF EXISTS %1$I;', slot_name)
        FROM pg_replication_slots WHERE slot_name ~ ? AND database = current_database()""",
        row ->
            new ReplicationSlot(
                row.getString(1),
                row.getString(2),
                row.getLong(3),
                row.getBoolean(4),
                row.getString(5)),
        "^tableferry_[0-9a-f]{1,40}$");
  }

  @Override
  public List<String> holdings(String capture) {
    PostgresSlot slot = new PostgresSlot(reading, capture);
    return Stream.concat(
            slot.state().map(state -> "replication slot " + slot.name()).stream(),
            new PostgresPublication(reading, slot.name())
                    .state()
                    .filter(PostgresPublication.State::owned)
                    .map(state -> "publication " + slot.name())
                    .stream())
        .toList();
  }

  @Override
  public void release(String capture) {
    PostgresSlot slot = new PostgresSlot(writing, capture);
    PostgresPublication publication = new PostgresPublication(writing, slot.name());
    try (writing) {
      slot.drop();
      if (publication.state().filter(PostgresPublication.State::owned).isPresent()) {
        writing.execute(publication.dropSql());
      }
    } catch (MigrationException e) {
      throw new MigrationException(
          e.reason(),
          "%s The source keeps its log until someone runs SELECT pg_drop_replication_slot('%s'); %s;"
              .formatted(e.getMessage(), slot.name(), publication.dropSql()));
    }
  }

  @Override
  public List<String> unblockWriters() {
    return new KeylessTables(writing).unpublish();
  }

  @Override
  public void close() {
    writing.close();
  }
}
