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
 * A pure function from a runtime's pods to those that may start. It never stops one.
 *
 * <p>The next turn goes to the migration with the fewest pods, and among equals to the pod that has
 * waited longest. A pod that does not fit keeps later ones from what it lacks, so small needs
 * cannot starve large ones.
 *
 * <p>Only a holder waits for another pod. It is admitted with a copier, and keeps a seat for one
 * for as long as it runs. So all that runs can finish, and there is no deadlock.
 *
 * <p>A continuous sync never finishes. One joins others only if together they leave room for a load
 * of any of them, so that plans, added tables and clean-ups still get their turns. What cannot fit
 * beside them holds nobody up.
 */
public final class Admission {
  /** A holder or copier goes alone if the other has no pod by then, as under a full quota. */
  static final Duration PARTNER_PATIENCE = Duration.ofMinutes(1);

  private static final Comparator<PodClaim> OLDEST_FIRST =
      Comparator.comparing(PodClaim::since).thenComparing(PodClaim::pod);

  /** Pods of one owner that start together, and what must be free for that. */
  private record Request(List<PodClaim> claims, Amounts need, boolean urgent) {
    PodClaim last() {
      return claims.get(claims.size() - 1);
    }

    String owner() {
      return last().ticket().owner();
    }
  }

  private final Queue queue;
  private final Map<String, List<PodClaim>> waitingByOwner = new HashMap<>();
  private final Map<String, PodClaim> waitingHolders = new HashMap<>();
  private final Map<String, Integer> pods = new HashMap<>();
  private final Map<String, Integer> workers = new HashMap<>();
  private final Map<String, Amounts> seatsOfHolders = new HashMap<>();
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
      waitingByOwner.computeIfAbsent(claim.ticket().owner(), owner -> new ArrayList<>()).add(claim);
      if (claim.is(Role.Holder)) {
        waitingHolders.putIfAbsent(claim.ticket().unit(), claim);
      }
    }
  }

  public static Verdict decide(Queue queue) {
    Admission round = new Admission(queue);
    round.fillSeats();
    round.takeTurns();
    return new Verdict(List.copyOf(round.admitted), Map.copyOf(round.waiting), round.inUse);
  }

  /** A seat was granted with its holder, so it is not weighed against the limits again. */
  private void fillSeats() {
    for (List<PodClaim> claims : waitingByOwner.values()) {
      for (PodClaim claim : List.copyOf(claims)) {
        String unit = claim.ticket().unit();
        if (claim.is(Role.HeldCopier)
            && seatsOfHolders.containsKey(unit)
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
    // A syncer has a turn of its own, so that its migration's loads do not queue behind it.
    waitingByOwner.values().stream()
        .flatMap(List::stream)
        .filter(PodClaim::syncs)
        .forEach(claim -> turns.add(new Request(List.of(claim), claim.ticket().need(), true)));
    for (Request request; (request = turns.poll()) != null; ) {
      Optional<String> kept = crowdedOut(request);
      Optional<String> lacking = kept.isPresent() ? kept : lack(request);
      if (lacking.isEmpty()) {
        request.claims().forEach(this::admit);
        if (!request.last().syncs()) {
          nextOf(request.owner()).ifPresent(turns::add);
        }
      } else if (!request.last().is(Role.Probe)) {
        // A full connection says more than a full runtime, and changes less often.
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

  /** The limit of which syncs leave the request too little, however long it waits. */
  private Optional<String> crowdedOut(Request request) {
    Map<String, ResourceRequest> keepers = new HashMap<>(staying);
    if (request.last().is(Role.Syncer)) {
      Reservation own = queue.reservations().get(request.owner());
      queue
          .reservations()
          .forEach(
              (owner, other) -> {
                if (own == null || other.currentAsOf().isAfter(own.currentAsOf())) {
                  keepers.putIfAbsent(owner, other.ticket());
                }
              });
    }
    Amounts kept =
        keepers.values().stream().map(ResourceRequest::need).reduce(Amounts.NONE, Amounts::plus);
    // A cut-over has no seat: it loads nothing, and is how room is made.
    Amounts seat = request.last().ticket().seat();
    Amounts room =
        request.last().is(Role.Syncer) && !seat.equals(Amounts.NONE)
            ? keepers.values().stream().map(ResourceRequest::seat).reduce(seat, Amounts::larger)
            : Amounts.NONE;
    return request.need().plus(room).beyond(queue.limits(), kept).stream()
        .filter(name -> kept.of(name) > 0)
        .findFirst();
  }

  /** The limit that the request has to wait for, which later requests then wait for too. */
  private Optional<String> lack(Request request) {
    Amounts need = request.need();
    // A limit was lowered below this need. The run is about to be replaced, and holds nobody up.
    List<String> never = need.beyond(queue.limits(), Amounts.NONE);
    Optional<String> behind =
        Stream.concat(never.stream(), need.byName().keySet().stream().filter(blocked::contains))
            .findFirst();
    if (behind.isPresent()) {
      return behind;
    }
    List<String> lacking = need.beyond(queue.limits(), inUse.plus(emptySeats()).plus(setAside));
    blocked.addAll(lacking);
    if (!lacking.isEmpty() && !pods.containsKey(request.owner())) {
      // With no pod of its own to make room, it might never find all that it needs free at once.
      setAside = setAside.plus(need);
    }
    return lacking.stream().findFirst();
  }

  private Amounts emptySeats() {
    return seatsOfHolders.entrySet().stream()
        .filter(seat -> !unitsCopying.contains(seat.getKey()))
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
    ResourceRequest ticket = claim.ticket();
    String unit = ticket.unit();
    boolean overdue = !claim.since().plus(PARTNER_PATIENCE).isAfter(queue.now());
    if (claim.is(Role.Holder)) {
      // Copiers that have lost their holder wait for this one.
      boolean awaited = unitsCopying.contains(unit);
      boolean alone =
          overdue
              && siblings.stream()
                  .noneMatch(
                      other -> other.is(Role.HeldCopier) && other.ticket().unit().equals(unit));
      return awaited || alone
          ? Optional.of(
              new Request(
                  List.of(claim),
                  awaited ? ticket.need() : ticket.need().plus(ticket.seat()),
                  awaited))
          : Optional.empty();
    }
    if (claim.is(Role.HeldCopier)
        && !seatsOfHolders.containsKey(unit)
        && !queue.released().contains(unit)) {
      PodClaim holder = waitingHolders.get(unit);
      if (holder != null) {
        return Optional.of(
            new Request(List.of(holder, claim), holder.ticket().need().plus(ticket.need()), false));
      }
      if (!overdue) {
        return Optional.empty();
      }
    }
    return Optional.of(
        new Request(List.of(claim), ticket.need(), claim.is(Role.Cleaner) || claim.is(Role.Probe)));
  }

  private boolean belowParallelism(PodClaim claim) {
    String owner = claim.ticket().owner();
    return !(claim.is(Role.Cleaner) && syncing.contains(owner))
        && workers.getOrDefault(owner, 0) < queue.parallelism().getOrDefault(owner, 0);
  }

  private void admit(PodClaim claim) {
    requireNonNull(waitingByOwner.get(claim.ticket().owner())).remove(claim);
    waitingHolders.remove(claim.ticket().unit(), claim);
    admitted.add(claim.pod());
    count(claim);
  }

  private void count(PodClaim claim) {
    ResourceRequest ticket = claim.ticket();
    inUse = inUse.plus(ticket.need());
    pods.merge(ticket.owner(), 1, Integer::sum);
    if (claim.is(Role.Syncer) && claim.state() != PodClaim.State.Stopping) {
      staying.put(ticket.owner(), ticket);
    }
    if (claim.syncs()) {
      syncing.add(ticket.owner());
    } else if (!claim.is(Role.Holder)) {
      workers.merge(ticket.owner(), 1, Integer::sum);
    } else if (claim.state() != PodClaim.State.Stopping) {
      seatsOfHolders.put(ticket.unit(), ticket.seat());
    }
    if (claim.is(Role.HeldCopier)) {
      unitsCopying.add(ticket.unit());
    }
  }
}
