package io.tableferry.worker.support.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tableferry.api.ConnectionType;
import io.tableferry.contract.MigrationException;
import io.tableferry.testkit.Azurite;
import io.tableferry.worker.contract.ConnectionSpecs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileStoreTest {
  @TempDir Path root;

  private FileStore open(ConnectionType type) {
    String url =
        type.has(ConnectionType.Trait.Mounted)
            ? root.toUri().toString()
            : Azurite.shared().newContainer() + "/in";
    return FileStore.open(
        ConnectionSpecs.withSecret("c", type, url, "c"),
        (secret, key) ->
            key.equals("accountKey")
                ? Optional.of(Azurite.shared().accountKey())
                : Optional.empty());
  }

  private static StoredFile write(FileStore store, String name, byte[] content) {
    Upload upload = store.upload(name);
    upload.write(content);
    upload.commit();
    return store.find(name).orElseThrow();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Directory", "AzureBlob"})
  void readsOneVersionAndNeverOverwritesUnasked(ConnectionType type) throws Exception {
    FileStore store = open(type);
    byte[] large = new byte[RangedStream.WHOLE_FILE_BUFFER + 99];
    new Random(1).nextBytes(large);
    StoredFile first = write(store, "a/100% #1", large);
    store.upload("a/unfinished").write(large);
    assertThat(store.list("a")).containsExactly(first);
    assertThat(first.stream(store).readAllBytes()).isEqualTo(large);
    write(store, first.name(), "new".getBytes(UTF_8));
    assertThatThrownBy(() -> first.stream(store).read()).hasMessageContaining("changed or deleted");

    store.createIfAbsent("once/x", "one".getBytes(UTF_8));
    store.createIfAbsent("once/x", "two".getBytes(UTF_8));
    assertThat(store.moveIfAbsent(first.name(), "once/x")).isTrue();
    assertThat(store.list("once/")).map(file -> file.text(store)).containsExactly("one");
    assertThat(store.moveIfAbsent(first.name(), "b/c")).isTrue();
    store.deleteAll("a/");
    assertThat(store.moveIfAbsent(first.name(), "b/d")).isFalse();
    assertThat(store.list("")).map(file -> file.text(store)).containsExactly("new", "one");

    for (String name : List.of("../x", "/x", "a/../../x", "a\\x")) {
      assertThatThrownBy(() -> store.find(name)).hasMessageContaining("not a path below");
    }
  }

  @Test
  void followsNoLinkOutOfTheFolder(@TempDir Path outside) throws Exception {
    FileStore store = open(ConnectionType.valueOf("Directory"));
    Files.writeString(outside.resolve("x"), "other");
    Files.createSymbolicLink(root.resolve("out"), outside);
    write(store, "in/x", new byte[1]);
    Files.createSymbolicLink(root.resolve("in/loop"), root.resolve("in"));
    assertThat(store.list("in/")).map(StoredFile::name).containsExactly("in/x");
    assertThatThrownBy(() -> store.list("")).hasMessageContaining("leads out");
    assertThatThrownBy(() -> store.upload("out/y")).hasMessageContaining("leads out");
    store.deleteAll("out");
    assertThat(outside.resolve("x")).exists();
  }

  @Test
  void aPermanentFailureIsNotTriedAgain() {
    FileStore store = open(ConnectionType.valueOf("Directory"));
    write(store, "file", new byte[1]);
    for (String name : List.of("file/below", "n".repeat(300))) {
      assertThatThrownBy(() -> store.upload(name))
          .isInstanceOfSatisfying(
              MigrationException.class, e -> assertThat(e.reason().isTransient()).isFalse());
    }
  }
}
