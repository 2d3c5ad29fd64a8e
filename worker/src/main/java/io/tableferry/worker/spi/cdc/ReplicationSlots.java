package io.tableferry.worker.spi.cdc;

import java.util.List;

/**
 * Manages what CDC creates in a source database: each migration's replication slot and publication.
 * They outlive the worker, and can harm the source if they are left alone.
 */
public interface ReplicationSlots {
  /** The slots of all migrations in this database. */
  List<ReplicationSlot> list();

  /** What {@link #release} would remove, each in a few words, such as "replication slot x". */
  List<String> holdings(String capture);

  /**
   * Ends the stream of the {@link ChangeCapture} of this name, and removes all that it has created.
   * It may be called again. If it fails, the message has the SQL that does the same.
   */
  void release(String capture);

  /**
   * Stops CDC of any table where CDC now makes the application's writes fail, in all migrations of
   * this login. It is cheap enough to be called several times a second.
   *
   * @return a warning for each change that it made
   */
  List<String> unblockWriters();
}
