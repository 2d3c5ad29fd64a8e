package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.common.collect.PeekingIterator;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One table's {@link NetChange}s by packed key, in memory and in sorted chunks on disk. */
final class NetMap {
  /** About how many bytes a map entry, two arrays, a string and a record take. */
  private static final int OVERHEAD = 160;

  private Map<String, NetChange> recent = new LinkedHashMap<>();
  private final List<SpillFile.Run> runs = new ArrayList<>();
  private long weight;
  private long spilled;

  void put(String key, NetChange net) {
    NetChange earlier = recent.put(key, net);
    weight +=
        net.row().length + (earlier == null ? OVERHEAD + key.length() : -earlier.row().length);
  }

  @Nullable NetChange get(String key) {
    NetChange net = recent.get(key);
    for (int run = runs.size() - 1; net == null && run >= 0; run--) {
      net = runs.get(run).get(key);
    }
    return net;
  }

  /** The size in memory, in bytes. */
  long weight() {
    return weight;
  }

  /** The number of keys. A key that was spilled several times is counted several times. */
  long size() {
    return recent.size() + spilled;
  }

  void spillTo(SpillFile spill) {
    runs.add(spill.write(new TreeMap<>(recent)));
    spilled += recent.size();
    recent = new LinkedHashMap<>();
    weight = 0;
  }

  /** Each key once, with its latest change. */
  Iterator<Map.Entry<String, NetChange>> entries() {
    if (runs.isEmpty()) {
      return recent.entrySet().iterator();
    }
    record Found(String key, int age, Supplier<NetChange> net) {}
    List<Iterator<Found>> sorted = new ArrayList<>();
    sorted.add(
        new TreeMap<>(recent)
            .entrySet().stream()
                .map(entry -> new Found(entry.getKey(), 0, entry::getValue))
                .iterator());
    for (SpillFile.Run run : Lists.reverse(runs)) {
      int age = sorted.size();
      sorted.add(
          Iterators.transform(
              run.entries(), entry -> new Found(entry.getKey(), age, entry.getValue())));
    }
    PeekingIterator<Found> merged =
        Iterators.peekingIterator(
            Iterators.mergeSorted(
                sorted, Comparator.comparing(Found::key).thenComparingInt(Found::age)));
    return new AbstractIterator<>() {
      @Override
      protected Map.@Nullable Entry<String, NetChange> computeNext() {
        if (!merged.hasNext()) {
          return endOfData();
        }
        Found latest = requireNonNull(merged.next());
        while (merged.hasNext() && requireNonNull(merged.peek()).key().equals(latest.key())) {
          merged.next();
        }
        return Map.entry(latest.key(), latest.net().get());
      }
    };
  }
}
