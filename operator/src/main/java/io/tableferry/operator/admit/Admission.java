package io.tableferry.operator.admit;

import static java.util.Objects.requireNonNull;

import io.tableferry.operator.children.Amounts;
import io.tableferry.operator.children.ResourceRequest;
import io.tableferry.operator.children.ResourceRequest.Role;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Chooses which of a runtime's waiting pods may start. It is a pure function, and never stops a
 * pod.
 *
 * <p>The next turn goes to the migration with the fewest pods, and then to the pod that has waited
 * longest. If a pod does not fit, later pods cannot take the capacity that it lacks, so small
 * requests cannot starve large ones.
 *
 * <p>A holder, which keeps a snapshot open for copiers, is the only pod that waits for another pod.
 * It is admitted together with a copier, and reserves capacity for one copier while it runs. So
 * every running pod can finish, and there is no deadlock.
 *
 * <p>A continuous sync never finishes. It is admitted only if all syncs together leave room for a
 * load of any one of them, so that plans, added tables and clean-ups can still run. A pod that can
 * never fit beside the syncs does not block other pods.
 */
public final class Admission {
  /**
   * How long a snapshot holder waits for its copier's pod, or a copier for its holder's, before it
   * starts alone. A full quota can keep the other pod from being created.
   */
  static final Duration PARTNER_TIMEOUT = Duration.ofMinutes(1);

  private static final Comparator<PodClaim> OLDEST_FIRST =
      Comparator.comparing(PodClaim::since).thenComparing(PodClaim::pod);

  /** Pods of one migration that must start together, and the capacity that they need. */
  private record Request(List<PodClaim> claims, Amounts need, boolean urgent) {
    PodClaim last() {
      return claims.get(claims.size() - 1);
    }

    String owner() {
      return last().resources().owner();
    }
  }

  private final Queue queue;
  private final Map<String, List<PodClaim>> waitingByOwner = new HashMap<>();
  private final Map<String, PodClaim> waitingHolders = new HashMap<>();
  private final Map<String, Integer> pods = new HashMap<>();
  private final Map<String, Integer> workers = new HashMap<>();
  private final Map<String, Amounts> reservedByHolders = new HashMap<>();
  private final Set<String> unitsCopying = new HashSet<>();
  private final Set<String> blocked = new HashSet<>();
  private final List<String> admitted = new ArrayList<>();
  private final Map<String, Verdict.Limit> waiting = new HashMap<>();
  private Amounts inUse = Amounts.NONE;
  private Amounts setAside = Amounts.NONE;
  private final Set<String> syncing = new HashSet<>();
  private final Map<String, ResourceRequest> staying = new HashMap<>();

  private Admission(Queue queue) {
    this.queue = queue;
    for (PodClaim claim : queue.claims().stream().sorted(OLDEST_FIRST).toList()) {
      if (claim.state() != PodClaim.State.Waiting) {
        count(claim);
        continue;
      }
      waitingByOwner
          .computeIfAbsent(claim.resources().owner(), owner -> new ArrayList<>())
          .add(claim);
      if (claim.is(Role.Holder)) {
        waitingHolders.putIfAbsent(claim.resources().unit(), claim);
      }
    }
  }

  public static Verdict decide(Queue queue) {
    Admission round = new Admission(queue);
    round.admitReservedCopiers();
    round.takeTurns();
    return new Verdict(List.copyOf(round.admitted), Map.copyOf(round.waiting), round.inUse);
  }

  /**
   * Admits one copier for each running holder. Its capacity was reserved with the holder, so the
   * limits are not checked again.
   */
  private void admitReservedCopiers() {
    for (List<PodClaim> claims : waitingByOwner.values()) {
      for (PodClaim claim : List.copyOf(claims)) {
        String unit = claim.resources().unit();
        if (claim.is(Role.HeldCopier)
            && reservedByHolders.containsKey(unit)
            && !unitsCopying.contains(unit)
            && belowParallelism(claim)) {
          admit(claim);
        }
      }
    }
  }

  private void takeTurns() {
    PriorityQueue<Request> turns =
        new PriorityQueue<>(
            Comparator.comparing((Request request) -> !request.urgent())
                .thenComparing(request -> pods.getOrDefault(request.owner(), 0))
                .thenComparing(Request::last, OLDEST_FIRST));
    waitingByOwner.keySet().forEach(owner -> nextOf(owner).ifPresent(turns::add));
    // A sync pod has a turn of its own, so that its migration's loads do not queue behind it.
    waitingByOwner.values().stream()
        .flatMap(List::stream)
        .filter(PodClaim::syncs)
        .forEach(claim -> turns.add(new Request(List.of(claim), claim.resources().need(), true)));
    for (Request request; (request = turns.poll()) != null; ) {
      Optional<String> kept = crowdedOut(request);
      Optional<String> lacking = kept.isPresent() ? kept : lack(request);
      if (lacking.isEmpty()) {
        request.claims().forEach(this::admit);
        if (!request.last().syncs()) {
          nextOf(request.owner()).ifPresent(turns::add);
        }
      } else if (!request.last().is(Role.Probe)) {
        // Report a full connection rather than a full runtime: it tells the user more, and changes
        // less often.
        String name =
            request.need().beyond(queue.limits(), inUse).stream()
                .filter(full -> kept.isEmpty() && !full.equals(Amounts.WORKERS))
                .findFirst()
                .orElse(lacking.get());
        waiting.put(
            request.owner(), new Verdict.Limit(name, queue.limits().of(name), kept.isPresent()));
      }
    }
  }

  /** The name of a limit under which continuous syncs never leave room for this request. */
  private Optional<String> crowdedOut(Request request) {
    Map<String, ResourceRequest> keepers = new HashMap<>(staying);
    if (request.last().is(Role.Syncer)) {
      Reservation own = queue.reservations().get(request.owner());
      queue
          .reservations()
          .forEach(
              (owner, other) -> {
                if (own == null || other.currentAsOf().isAfter(own.currentAsOf())) {
                  keepers.putIfAbsent(owner, other.resources());
                }
              });
    }
    Amounts kept =
        keepers.values().stream().map(ResourceRequest::need).reduce(Amounts.NONE, Amounts::plus);
    // A cut-over reserves nothing. It loads no table, and ending a sync is how users free capacity.
    Amounts reserved = request.last().resources().reserved();
    Amounts room =
        request.last().is(Role.Syncer) && !reserved.equals(Amounts.NONE)
            ? keepers.values().stream()
                .map(ResourceRequest::reserved)
                .reduce(reserved, Amounts::larger)
            : Amounts.NONE;
    return request.need().plus(room).beyond(queue.limits(), kept).stream()
        .filter(name -> kept.of(name) > 0)
        .findFirst();
  }

  /**
   * The name of the limit that the request must wait for. Later requests then wait for that limit
   * too.
   */
  private Optional<String> lack(Request request) {
    Amounts need = request.need();
    // A request above a lowered limit blocks no other pod: its run will soon be replaced.
    List<String> never = need.beyond(queue.limits(), Amounts.NONE);
    Optional<String> behind =
        Stream.concat(never.stream(), need.byName().keySet().stream().filter(blocked::contains))
            .findFirst();
    if (behind.isPresent()) {
      return behind;
    }
    List<String> lacking =
        need.beyond(queue.limits(), inUse.plus(unusedReservations()).plus(setAside));
    blocked.addAll(lacking);
    if (!lacking.isEmpty() && !pods.containsKey(request.owner())) {
      // Save capacity for this migration. It has no running pod whose end would free some, so it
      // could starve.
      setAside = setAside.plus(need);
    }
    return lacking.stream().findFirst();
  }

  private Amounts unusedReservations() {
    return reservedByHolders.entrySet().stream()
        .filter(reserved -> !unitsCopying.contains(reserved.getKey()))
        .map(Map.Entry::getValue)
        .reduce(Amounts.NONE, Amounts::plus);
  }

  private Optional<Request> nextOf(String owner) {
    List<PodClaim> claims = waitingByOwner.getOrDefault(owner, List.of());
    return Stream.concat(
            claims.stream().filter(claim -> claim.is(Role.Holder)),
            claims.stream()
                .filter(
                    claim -> !claim.is(Role.Holder) && !claim.syncs() && belowParallelism(claim)))
        .flatMap(claim -> requestOf(claim, claims).stream())
        .findFirst();
  }

  private Optional<Request> requestOf(PodClaim claim, List<PodClaim> siblings) {
    ResourceRequest resources = claim.resources();
    String unit = resources.unit();
    boolean overdue = !claim.since().plus(PARTNER_TIMEOUT).isAfter(queue.now());
    if (claim.is(Role.Holder)) {
      // If copiers already run, their snapshot holder was lost and they wait for this one.
      boolean awaited = unitsCopying.contains(unit);
      boolean alone =
          overdue
              && siblings.stream()
                  .noneMatch(
                      other -> other.is(Role.HeldCopier) && other.resources().unit().equals(unit));
      return awaited || alone
          ? Optional.of(
              new Request(
                  List.of(claim),
                  awaited ? resources.need() : resources.need().plus(resources.reserved()),
                  awaited))
          : Optional.empty();
    }
    if (claim.is(Role.HeldCopier)
        && !reservedByHolders.containsKey(unit)
        && !queue.released().contains(unit)) {
      PodClaim holder = waitingHolders.get(unit);
      if (holder != null) {
        return Optional.of(
            new Request(
                List.of(holder, claim), holder.resources().need().plus(resources.need()), false));
      }
      if (!overdue) {
        return Optional.empty();
      }
    }
    return Optional.of(
        new Request(
            List.of(claim), resources.need(), claim.is(Role.Cleaner) || claim.is(Role.Probe)));
  }

  private boolean belowParallelism(PodClaim claim) {
    String owner = claim.resources().owner();
    return !(claim.is(Role.Cleaner) && syncing.contains(owner))
        && workers.getOrDefault(owner, 0) < queue.parallelism().getOrDefault(owner, 0);
  }

  private void admit(PodClaim claim) {
    requireNonNull(waitingByOwner.get(claim.resources().owner())).remove(claim);
    waitingHolders.remove(claim.resources().unit(), claim);
    admitted.add(claim.pod());
    count(claim);
  }

  private void count(PodClaim claim) {
    ResourceRequest resources = claim.resources();
    inUse = inUse.plus(resources.need());
    pods.merge(resources.owner(), 1, Integer::sum);
    if (claim.is(Role.Syncer) && claim.state() != PodClaim.State.Stopping) {
      staying.put(resources.owner(), resources);
    }
    if (claim.syncs()) {
      syncing.add(resources.owner());
    } else if (!claim.is(Role.Holder)) {
      workers.merge(resources.owner(), 1, Integer::sum);
    } else if (claim.state() != PodClaim.State.Stopping) {
      reservedByHolders.put(resources.unit(), resources.reserved());
    }
    if (claim.is(Role.HeldCopier)) {
      unitsCopying.add(resources.unit());
    }
  }
}
