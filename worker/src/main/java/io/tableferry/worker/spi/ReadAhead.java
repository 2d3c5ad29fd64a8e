package io.tableferry.worker.spi;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes a loop over many tables cost about as many round trips as one table does. See
 * docs/internals/overview.md#reading-ahead.
 *
 * <p>Each table's work is first rehearsed, up to the first query that has no answer yet. The
 * tables' open queries are then sent together, and the rehearsals begin again. At last the real
 * work runs, and gets its table's answers: each at most once, and in the order in which they were
 * read.
 */
public final class ReadAhead {
  /** For fewer items, the rehearsals would take more time than they save on a local network. */
  private static final int MIN_ITEMS = 8;

  /** Limits the memory that the answers take, and their age. */
  private static final int ITEMS_AT_ONCE = 100;

  private static final int MAX_QUERIES_PER_ITEM = 100;

  /** The answers for the item that this thread is working on. */
  private static final ThreadLocal<@Nullable ReadAhead> CURRENT = new ThreadLocal<>();

  private final List<Answered> answered = new ArrayList<>();
  private int position;
  private boolean rehearsing = true;
  private boolean cutOff;
  private @Nullable Question open;

  /** A connection that can answer queries. Equal queries get one answer. */
  public interface Server<Q, A> {
    /** Leaves out a query that failed. The real work sends it again, and so gets its own error. */
    Map<Q, A> answer(List<Q> queries);
  }

  private record Question(Server<?, ?> server, Object query) {}

  private record Answered(Question question, Object answer) {}

  /** Ends a rehearsal. */
  private static final class Unanswered extends RuntimeException {
    private static final long serialVersionUID = 1;

    Unanswered() {
      super(null, null, false, false);
    }
  }

  private ReadAhead() {}

  /** Maps the items with a function that has no side effect. */
  @SuppressWarnings("ReturnValueIgnored") // a rehearsal is run only for its queries
  public static <T, R> List<R> map(List<T> items, Function<T, R> read) {
    List<R> results = new ArrayList<>();
    forEach(items, read::apply, item -> results.add(read.apply(item)));
    return List.copyOf(results);
  }

  /**
   * Runs the work once for each item, in order.
   *
   * @param rehearsal sends the same queries as the work. It may be cut off at any query, and runs
   *     many times, so it must have no side effect.
   */
  public static <T> void forEach(List<T> items, Consumer<T> rehearsal, Consumer<T> work) {
    if (items.size() < MIN_ITEMS || CURRENT.get() != null) {
      items.forEach(work);
      return;
    }
    for (List<T> some : Lists.partition(items, ITEMS_AT_ONCE)) {
      List<ReadAhead> all = some.stream().map(item -> new ReadAhead()).toList();
      do {
        for (int index = 0; index < some.size(); index++) {
          all.get(index).rehearse(rehearsal, some.get(index));
        }
      } while (answerOpenQueries(all));
      for (int index = 0; index < some.size(); index++) {
        all.get(index).run(work, some.get(index));
      }
    }
  }

  private <T> void rehearse(Consumer<T> rehearsal, T item) {
    try {
      if (rehearsing) {
        run(rehearsal, item);
      }
    } catch (RuntimeException e) {
      // A query has no answer yet, or the item has a problem that the real work will report.
    }
    rehearsing = open != null;
  }

  private <T> void run(Consumer<T> work, T item) {
    position = 0;
    cutOff = false;
    CURRENT.set(this);
    try {
      work.accept(item);
    } finally {
      CURRENT.remove();
    }
  }

  /** Returns false if no query was open. */
  private static boolean answerOpenQueries(List<ReadAhead> all) {
    Map<Server<?, ?>, List<Object>> queries = new LinkedHashMap<>();
    for (ReadAhead item : all) {
      if (item.open != null) {
        queries
            .computeIfAbsent(item.open.server(), any -> new ArrayList<>())
            .add(item.open.query());
      }
    }
    queries.forEach(
        (server, own) -> {
          @SuppressWarnings("unchecked") // answerTo took each query together with its server
          Map<Object, ?> answers =
              ((Server<Object, ?>) server).answer(own.stream().distinct().toList());
          all.forEach(item -> item.take(server, answers));
        });
    return !queries.isEmpty();
  }

  private void take(Server<?, ?> server, Map<Object, ?> answers) {
    if (open != null && open.server().equals(server)) {
      Object answer = answers.get(open.query());
      if (answer != null) {
        answered.add(new Answered(open, answer));
      }
      rehearsing = answer != null && answered.size() < MAX_QUERIES_PER_ITEM;
      open = null;
    }
  }

  /** The answer that was read ahead for a query. If it is empty, the caller sends the query. */
  @SuppressWarnings("unchecked") // the answer came from this server
  public static <Q, A> Optional<A> answerTo(Server<Q, A> server, Supplier<Q> query) {
    ReadAhead item = CURRENT.get();
    if (item == null) {
      return Optional.empty();
    }
    Question question = new Question(server, query.get());
    // An answer is skipped if the caller has cached it since, for example for another table.
    while (item.position < item.answered.size()) {
      Answered next = item.answered.get(item.position++);
      if (next.question().equals(question)) {
        return Optional.of((A) next.answer());
      }
    }
    if (item.rehearsing) {
      // The query of a finally block is not sent, since what came before it was not.
      item.open = item.cutOff ? item.open : question;
      item.cutOff = true;
      throw new Unanswered();
    }
    return Optional.empty();
  }

  /**
   * Call this before anything but a plain query, such as a write, a transaction or a wait. It ends
   * a rehearsal, and the real work gets no older answer afterwards.
   */
  public static void stop() {
    ReadAhead item = CURRENT.get();
    if (item != null) {
      item.position = item.answered.size();
      if (item.rehearsing) {
        item.cutOff = true;
        throw new Unanswered();
      }
    }
  }
}
