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
 * A kind of server that a connection can name: one line of the list of engines. Every copy of that
 * list on the class path is read.
 *
 * @param urlPattern a regular expression for the start of a URL of this type
 * @param engineClass the name of the worker's class that opens such a connection
 */
public record ConnectionType(
    @JsonValue String name, String urlPattern, String engineClass, Set<Trait> traits) {
  private static final String LIST = "META-INF/tableferry/engines";
  private static final List<ConnectionType> ALL = readLists();

  /** What the operator, and the checks of a spec, must know of an engine without connecting. */
  public enum Trait {
    /** It can be read. */
    Source,
    /** It can be written. */
    Target,
    /** A sync can capture its changes if it is a source, and apply changes if it is a target. */
    Sync,
    /** It holds files and runs no SQL. */
    Files,
    /** It is a folder that worker pods mount, and takes no credential. */
    Mounted,
    /** A warehouse can read its files, so it can hold staged files. */
    BlobStorage,
    /** It takes no Entra token. */
    PasswordOnly,
    /** It takes no password. */
    EntraOnly,
    /** It takes the field databaseSnapshots. */
    DatabaseSnapshots,
    /** Its CDC keeps a replication slot and a publication in the source, which must be watched. */
    ReplicationSlots,
    /** It runs a table's transform. */
    Transform,
    /** It takes a table's distribution and index. */
    Distribution,
    /** It offers the {@link LoadMethod} of this name. So do the next three. */
    BulkInsert,
    CopyInto,
    PolyBase,
    Ctas
  }

  /** In the order of the list. */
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
