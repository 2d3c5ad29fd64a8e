package io.tableferry.worker.engine.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Strings;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;

/**
 * A value that changes by compare-and-swap, in a store that can only create files: each change is a
 * numbered record, and only one writer can create the next.
 */
final class VersionedRecord<T> {
  private final FileStore store;
  private final String folder;
  private final Class<T> type;

  private final List<StoredFile> known = new ArrayList<>();

  /** The records read so far, by index. A record never changes, so it is read only once. */
  private final Map<Integer, T> changes = new HashMap<>();

  /** The latest changes in order, and the total number of changes. */
  record Tail<T>(List<T> changes, int seen) {}

  /** A stored record. {@code writer} is a random ID that shows which writer created the file. */
  private record Entry(String writer, JsonNode change) {}

  VersionedRecord(FileStore store, String folder, Class<T> type) {
    this.store = store;
    this.folder = folder;
    this.type = type;
  }

  /** All changes so far, in order. */
  List<T> read() {
    return readFromLast(change -> false).changes();
  }

  /** Reads from the last change that replaces all earlier ones, or else from the first change. */
  synchronized Tail<T> readFromLast(Predicate<T> replacesEarlier) {
    List<StoredFile> files = store.list(folder);
    if (files.size() < known.size()) {
      throw lost();
    }
    while (known.size() < files.size()) {
      StoredFile listed = files.get(known.size());
      // A listing may miss a record that was created while it ran, yet show the next one.
      String name = name(known.size());
      known.add(listed.name().equals(name) ? listed : store.find(name).orElseThrow(this::lost));
    }
    Deque<T> tail = new ArrayDeque<>();
    for (int index = known.size() - 1; index >= 0; index--) {
      tail.addFirst(
          changes.computeIfAbsent(
              index, at -> LedgerJson.read(entry(known.get(at)).change().toString(), type)));
      if (replacesEarlier.test(tail.getFirst())) {
        break;
      }
    }
    return new Tail<>(List.copyOf(tail), known.size());
  }

  /** Appends a change. Returns false, and changes nothing, if another writer has appended first. */
  boolean append(int seen, T change) {
    Entry own =
        new Entry(
            UUID.randomUUID().toString(),
            LedgerJson.read(LedgerJson.write(change), JsonNode.class));
    store.createIfAbsent(name(seen), LedgerJson.write(own).getBytes(UTF_8));
    return entry(store.find(name(seen)).orElseThrow(this::lost)).writer().equals(own.writer());
  }

  private Entry entry(StoredFile file) {
    return LedgerJson.read(file.text(store), Entry.class);
  }

  private String name(int index) {
    return folder + Strings.padStart(String.valueOf(index + 1), 8, '0') + "/record.json";
  }

  MigrationException lost() {
    return new MigrationException(
        Reason.TargetChanged,
        "The ledger lacks records under %s. Restore them, or delete that folder and retry the migration to plan it again."
            .formatted(store.url(folder)));
  }
}
