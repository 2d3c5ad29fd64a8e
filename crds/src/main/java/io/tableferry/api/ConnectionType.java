package io.tableferry.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toUnmodifiableSet;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A kind of server that a connection can name. Each is one line of the engine list, which is read
 * from every {@code META-INF/tableferry/engines} on the class path.
 *
 * @param urlPattern a regular expression for the start of a URL of this type
 * @param engineClass the name of the worker's class that opens such a connection
 */
public record ConnectionType(
    @JsonValue String name, String urlPattern, String engineClass, Set<Trait> traits) {
  private static final String LIST = "META-INF/tableferry/engines";
  private static final List<ConnectionType> ALL = readLists();

  /** What an engine can do. The operator and spec validation need this without connecting. */
  public enum Trait {
    /** The engine can be a source. */
    Source,
    /** The engine can be a target. */
    Target,
    /** A sync can capture changes from the engine as a source, or apply them to it as a target. */
    Sync,
    /** The engine stores files and runs no SQL. */
    Files,
    /** The engine is a folder that worker pods mount, and needs no credential. */
    Mounted,
    /** A warehouse can read the engine's files, so it can be used for staging. */
    BlobStorage,
    /** The engine accepts a password, but no Entra token. */
    PasswordOnly,
    /** The engine accepts an Entra token, but no password. */
    EntraOnly,
    /** The engine's connections accept the field databaseSnapshots. */
    DatabaseSnapshots,
    /** CDC keeps a replication slot and a publication in the source, which must be monitored. */
    ReplicationSlots,
    /** The engine can run a table's {@code transform} query. */
    Transform,
    /** The engine accepts a table's {@code distribution} and {@code index}. */
    Distribution,
    /** This trait and the next three: the engine offers the {@link LoadMethod} of that name. */
    BulkInsert,
    CopyInto,
    PolyBase,
    Ctas
  }

  /** All types, in the order of the engine list. */
  public static List<ConnectionType> values() {
    return ALL;
  }

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static ConnectionType valueOf(String name) {
    return ALL.stream()
        .filter(type -> type.name.equals(name))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("No connection type is named " + name));
  }

  public static List<String> namesWith(Trait trait) {
    return ALL.stream().filter(type -> type.has(trait)).map(ConnectionType::name).toList();
  }

  /** The types with a trait, as a message lists them: "A, B or C". */
  public static String listed(Trait trait) {
    return String.join(", ", namesWith(trait)).replaceFirst(", (\\w+)$", " or $1");
  }

  public boolean has(Trait trait) {
    return traits.contains(trait);
  }

  public boolean offers(LoadMethod method) {
    return method == LoadMethod.Auto || has(Trait.valueOf(method.name()));
  }

  @Override
  public String toString() {
    return name;
  }

  private static List<ConnectionType> readLists() {
    List<ConnectionType> types = new ArrayList<>();
    try {
      for (URL list : Collections.list(ConnectionType.class.getClassLoader().getResources(LIST))) {
        try (InputStream text = list.openStream()) {
          new String(text.readAllBytes(), UTF_8)
              .lines()
              .filter(line -> !line.isBlank() && !line.startsWith("#"))
              .forEach(line -> types.add(parse(line)));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return types.stream().distinct().toList();
  }

  private static ConnectionType parse(String line) {
    String[] words = line.strip().split("\\s+", -1);
    return new ConnectionType(
        words[0],
        words[1],
        words[2],
        Stream.of(words).skip(3).map(Trait::valueOf).collect(toUnmodifiableSet()));
  }
}
