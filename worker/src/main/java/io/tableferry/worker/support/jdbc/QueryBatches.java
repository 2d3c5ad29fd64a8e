package io.tableferry.worker.support.jdbc;

import com.google.common.collect.Lists;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.spi.ReadAhead;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Answers one session's queries for {@link ReadAhead}, in as few requests as its server allows. */
record QueryBatches(Session session)
    implements ReadAhead.Server<QueryBatches.Read, List<RecordedRow>> {
  /** SQL Server takes 2,100 parameters in a request. Each query needs two more than its own. */
  private static final int MAX_PARAMETERS = 2000;

  /** Enough to find two or three queries that fail among all of a request. */
  private static final int MAX_FAILURES = 16;

  private static final Set<Class<?>> PARAMETER_TYPES =
      Set.of(String.class, String[].class, Integer.class, Long.class, Boolean.class);

  /** A query with its mapper. Mappers from one place in the code count as equal. */
  static final class Read {
    private final Batching.Query query;
    private final Session.Call<ResultSet, ?> mapper;
    private final @Nullable Object[] parameters;

    private Read(String sql, Session.Call<ResultSet, ?> mapper, @Nullable Object[] parameters) {
      this.query =
          new Batching.Query(
              sql,
              Arrays.stream(parameters)
                  .<Object>map(it -> it instanceof String[] texts ? List.of(texts) : it)
                  .toList());
      this.mapper = mapper;
      this.parameters = parameters;
    }

    private RecordedRow record(ResultSet row) throws SQLException {
      return new RecordedRow(row, mapper);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Read read
          && query.equals(read.query)
          && mapper.getClass() == read.mapper.getClass();
    }

    @Override
    public int hashCode() {
      return Objects.hash(query, mapper.getClass());
    }
  }

  /** The rows of a query that was read ahead. If it is empty, the caller sends the query. */
  <R> Optional<List<R>> rows(
      String sql, Session.Call<ResultSet, R> mapper, @Nullable Object[] parameters) {
    return ReadAhead.answerTo(this, () -> new Read(sql, mapper, parameters))
        .map(
            rows -> {
              List<R> mapped = new ArrayList<>();
              try {
                for (RecordedRow row : rows) {
                  mapped.add(row.map(mapper));
                }
              } catch (SQLException e) {
                throw session.translate(e);
              }
              return mapped;
            });
  }

  /** A request that fails is split in two, until the query that fails is alone. */
  @Override
  public Map<Read, List<RecordedRow>> answer(List<Read> reads) {
    Map<Read, List<RecordedRow>> answers = new HashMap<>();
    Deque<List<Read>> requests = requests(reads);
    for (int failures = 0; !requests.isEmpty() && failures < MAX_FAILURES; ) {
      List<Read> request = requests.removeFirst();
      try {
        send(request, answers);
      } catch (MigrationException e) {
        if (e.reason() == Reason.ConnectionFailed) {
          throw e;
        } else if (e.reason().isTransient()) {
          break; // such as a lock timeout, which each half would wait for again
        }
        failures++;
        List<Read> rest = request.stream().filter(read -> !answers.containsKey(read)).toList();
        if (request.size() > 1 && !rest.isEmpty()) {
          requests.addAll(Lists.partition(rest, (rest.size() + 1) / 2));
        }
      }
    }
    return answers;
  }

  private Deque<List<Read>> requests(List<Read> reads) {
    int limit =
        session.dialect() instanceof Batching batching ? session.call(batching::maxCharacters) : 0;
    Deque<List<Read>> requests = new ArrayDeque<>();
    List<Read> request = new ArrayList<>();
    Set<String> texts = new HashSet<>();
    int characters = 0;
    int parameters = 0;
    for (Read read : reads) {
      if (limit == 0 || !isPlain(read)) {
        requests.addFirst(List.of(read));
        continue;
      }
      String sql = read.query.sql();
      int ofParameters = read.query.parameters().toString().length();
      characters += ofParameters + (texts.add(sql) ? sql.length() : 0);
      parameters += read.parameters.length + 2;
      if (request.isEmpty() || parameters > MAX_PARAMETERS || characters > limit) {
        request = new ArrayList<>();
        requests.addLast(request);
        texts = new HashSet<>(Set.of(sql));
        characters = ofParameters + sql.length();
        parameters = read.parameters.length + 2;
      }
      request.add(read);
    }
    return requests;
  }

  /** Whether the query is what {@link Batching.Query} describes, and its parameters are found. */
  private static boolean isPlain(Read read) {
    String sql = read.query.sql();
    return (sql.startsWith("SELECT") || sql.startsWith("WITH"))
        && read.parameters.length == read.query.marks().size()
        && Arrays.stream(read.parameters)
            .allMatch(value -> value != null && PARAMETER_TYPES.contains(value.getClass()));
  }

  private void send(List<Read> request, Map<Read, List<RecordedRow>> answers) {
    Read first = request.get(0);
    if (request.size() == 1) {
      answers.put(first, session.query(first.query.sql(), first::record, first.parameters));
      return;
    }
    Session.Call<Connection, Boolean> work =
        session.timed(
            "batch of queries like " + first.query.sql(), open -> run(open, request, answers));
    // As in Session, a query without parameters may read a whole table.
    if (request.stream().anyMatch(read -> read.parameters.length == 0)) {
      session.callLongRunning(work);
    } else {
      session.call(work);
    }
  }

  private boolean run(Connection open, List<Read> request, Map<Read, List<RecordedRow>> answers)
      throws SQLException {
    List<Batching.Query> queries = request.stream().map(read -> read.query).toList();
    try (Statement results = ((Batching) session.dialect()).send(open, queries)) {
      ResultSet result = resultSet(results);
      for (Read read : request) {
        if (result == null) {
          throw mismatch(request, answers);
        }
        List<RecordedRow> rows = Session.all(result, read::record);
        results.getMoreResults(); // an error that cut the rows short may show only now
        result = resultSet(results);
        answers.put(read, rows);
      }
      if (result != null) {
        throw mismatch(request, answers);
      }
    }
    return true;
  }

  /** No answer is kept, since it is unknown which result belongs to which query. */
  private static SQLException mismatch(List<Read> request, Map<Read, List<RecordedRow>> answers) {
    request.forEach(answers::remove);
    return new SQLException("the server did not send one result for each query of a batch");
  }

  /** Skips the results that have no rows. Null after the last result. */
  private static @Nullable ResultSet resultSet(Statement results) throws SQLException {
    ResultSet result;
    while ((result = results.getResultSet()) == null && results.getLargeUpdateCount() != -1) {
      results.getMoreResults();
    }
    return result;
  }
}
