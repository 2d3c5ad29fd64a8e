package io.tableferry.worker.support.staging;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.util.LinkedHashMap;
import java.util.Map;

/** Where files have no metadata, stores each small record (marker) as a JSON file in a folder. */
record JsonMarkers(FileStore store) implements FileStore.Markers {
  private record Content(Map<String, String> fields) {}

  @Override
  public void markIfAbsent(String name, Map<String, String> fields) {
    byte[] json = LedgerJson.write(new Content(fields)).getBytes(UTF_8);
    store.createIfAbsent(name + "/record.json", json);
  }

  @Override
  public Map<String, String> metadata(String name) {
    return marks(name + "/").values().stream().findFirst().orElseThrow(Ledger::lostRace);
  }

  @Override
  public Map<String, Map<String, String>> marks(String prefix) {
    Map<String, Map<String, String>> markers = new LinkedHashMap<>();
    for (StoredFile file : store.list(prefix)) {
      String name = file.name().substring(0, file.name().lastIndexOf('/'));
      markers.put(name, LedgerJson.read(file.text(store), Content.class).fields());
    }
    return markers;
  }
}
