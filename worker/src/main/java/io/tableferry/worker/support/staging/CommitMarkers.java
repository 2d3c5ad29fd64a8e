package io.tableferry.worker.support.staging;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.support.storage.FileStore;
import java.util.List;
import java.util.Map;

/** Small sets of fields under names, each of which is written once. */
interface CommitMarkers {
  /** Does not say whether it wrote. */
  void putIfAbsent(String name, Map<String, String> fields);

  Map<String, String> get(String name);

  /** In order of name. */
  List<Map<String, String>> startingWith(String prefix);

  static CommitMarkers in(FileStore store) {
    return store.markers().<CommitMarkers>map(AsMetadata::new).orElseGet(() -> new AsJson(store));
  }

  /** As the metadata of empty blobs, so that one listing returns all. */
  record AsMetadata(FileStore.Markers store) implements CommitMarkers {
    @Override
    public void putIfAbsent(String name, Map<String, String> fields) {
      store.markIfAbsent(name, fields);
    }

    @Override
    public Map<String, String> get(String name) {
      return store.metadata(name);
    }

    @Override
    public List<Map<String, String>> startingWith(String prefix) {
      return List.copyOf(store.marks(prefix).values());
    }
  }

  /** As a file in a folder of that name. */
  record AsJson(FileStore store) implements CommitMarkers {
    private record Content(Map<String, String> fields) {}

    @Override
    public void putIfAbsent(String name, Map<String, String> fields) {
      store.createIfAbsent(
          name + "/record.json", LedgerJson.write(new Content(fields)).getBytes(UTF_8));
    }

    @Override
    public Map<String, String> get(String name) {
      return startingWith(name + "/").stream().findFirst().orElseThrow(Ledger::lostRace);
    }

    @Override
    public List<Map<String, String>> startingWith(String prefix) {
      return store.list(prefix).stream()
          .map(file -> LedgerJson.read(store.text(file), Content.class).fields())
          .toList();
    }
  }
}
