package io.tableferry.worker.cli;

import com.google.common.collect.Maps;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Report;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** The failed units of a run of the command. A unit's failure may sum up those of its tables. */
final class FailedUnits {
  private final Map<Integer, Failure> byUnit = new LinkedHashMap<>();
  private final Map<Failure, List<Failure>> causes = new HashMap<>();

  /** The failed units that were already stopped and reported, while the others continue. */
  private final Set<Integer> abandoned = new HashSet<>();

  void add(int unit, Failure failure, Report report) {
    byUnit.put(unit, failure);
    if (report.causes() != null) {
      causes.put(failure, report.causes());
    }
  }

  Map<Integer, Failure> byUnit() {
    return byUnit;
  }

  boolean isAbandoned(int unit) {
    return abandoned.contains(unit);
  }

  /** Returns those of these units that were not abandoned before, and notes their failures. */
  Map<Integer, Failure> abandon(
      Map<Integer, Failure> failed, boolean syncs, Consumer<String> note) {
    Map<Integer, Failure> fresh = Map.copyOf(Maps.filterKeys(failed, unit -> !isAbandoned(unit)));
    abandoned.addAll(fresh.keySet());
    for (Failure why : Set.copyOf(fresh.values())) {
      if (syncs) {
        inFull(List.of(why))
            .forEach(cause -> note.accept(SyncLines.stalled(cause) + " The other tables go on."));
      } else if (!causes.containsKey(why)) { // a step that lists its failures has noted them too
        note.accept("Failed: " + why.describe());
      }
    }
    return fresh;
  }

  /** These failures, with each summary replaced by its causes. */
  List<Failure> inFull(List<Failure> failures) {
    return failures.stream()
        .flatMap(failure -> causes.getOrDefault(failure, List.of(failure)).stream())
        .distinct()
        .toList();
  }
}
