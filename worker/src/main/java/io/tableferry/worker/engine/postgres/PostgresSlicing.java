package io.tableferry.worker.engine.postgres;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.model.Slice;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TransactionRange;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.StorageLayout;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.FromClause;
import io.tableferry.worker.support.jdbc.read.Slicing;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * Estimates the size of PostgreSQL tables, and splits them into slices for parallel reads.
 *
 * @param only whether tables are read without the tables that inherit from them
 */
record PostgresSlicing(Session session, boolean only)
    implements Slicing, Slicing.ByStorage, Slicing.ByWriter {
  private static final Pattern PLANNED = Pattern.compile(" rows=(\\d+) width=(\\d+)");

  /**
   * The types by which a table can be split. A type outside the search path does not match: its
   * operators are outside too, so ORDER BY and comparisons would disagree.
   */
  private static final Pattern ORDERED =
      Pattern.compile(
          "(boolean|smallint|integer|bigint|numeric|real|double precision|character( varying)?|bpchar|text"
              + "|bytea|uuid|date|time(stamp)?|inet|cidr|macaddr|oid|name|citext)(\\(.*\\))?( with(out)? time zone)?");

  private static final Column TEXT =
      new Column("", ColumnType.of(ColumnType.Kind.VARCHAR), true, "text");
  private static final Column CTID = new Column("ctid", TEXT.type(), false, "tid");

  /** The first major version in which reading a range of ctids does not scan the whole table. */
  private static final int TID_RANGE_SCANS = 14;

  /** Lists a table with its partitions and the tables that inherit from it. */
  private static final String MEMBERS =
      """
      WITH RECURSIVE tree (id) AS (%s UNION SELECT i.inhrelid FROM pg_inherits i JOIN tree ON i.inhparent = tree.id AND NOT ?::boolean)
      SELECT c.oid, c.relkind, pg_relation_filepath(c.oid), c.reltuples / nullif(c.relpages, 0),
        pg_relation_size(c.oid) / current_setting('block_size')::int, pg_table_size(c.oid),
        c.relkind = 'p' OR c.relam = (SELECT oid FROM pg_am WHERE amname = 'heap'),
        EXISTS (SELECT FROM pg_partitioned_table p WHERE p.partrelid = c.oid AND (p.partstrat = 'h' OR p.partexprs IS NOT NULL)),
        1 + (SELECT count(indexrelid) FROM pg_index i WHERE i.indrelid = c.oid)
      FROM tree JOIN pg_class c ON c.oid = tree.id ORDER BY c.oid"""
          .formatted(PostgresCatalog.RELATION);

  /**
   * Lists the columns of each B-tree index that can serve a range condition. An index with a
   * non-default collation or operator class cannot.
   */
  private static final String SEEK_KEYS =
      """
      SELECT array_agg(a.attname::text ORDER BY k.ordinal) FROM pg_index i
      JOIN unnest(i.indkey::int2[], i.indclass::oid[], i.indcollation::oid[]) WITH ORDINALITY k (attnum, class, coll, ordinal)
        ON k.ordinal <= i.indnkeyatts
      JOIN pg_opclass o ON o.oid = k.class
      JOIN pg_am m ON m.oid = o.opcmethod AND m.amname = 'btree'
      JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.attnum
      WHERE i.indrelid = (%s) AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
      GROUP BY i.indexrelid, i.indisprimary, i.indisunique
      HAVING bool_and(o.opcdefault AND k.coll = a.attcollation)
      ORDER BY i.indisprimary DESC, i.indisunique DESC, i.indexrelid"""
          .formatted(PostgresCatalog.RELATION);

  /** The columns that a table and its partitions are partitioned by, from the top down. */
  private static final String PARTITION_KEY =
      """
      SELECT a.attname FROM pg_partition_tree((%s)::regclass) t
      JOIN pg_partitioned_table p ON p.partrelid = t.relid
      JOIN unnest(p.partattrs::int2[]) WITH ORDINALITY k (attnum, ordinal) ON true
      JOIN pg_attribute a ON a.attrelid = t.relid AND a.attnum = k.attnum
      GROUP BY a.attname ORDER BY min(t.level), min(k.ordinal), a.attname"""
          .formatted(PostgresCatalog.RELATION);

  /** A read that takes fewer locks than this cannot strain any server's lock table. */
  private static final int FEW_LOCKS = 100;

  /** Besides the readers, two sessions lock the table: the snapshot holder and the row count. */
  private static final int OTHER_READS = 2;

  /**
   * One row of {@link #MEMBERS}.
   *
   * @param rowsPerPage 0 if the relation has never been analysed with rows in it
   * @param unprunable whether it is partitioned by a hash or an expression, so that a condition on
   *     a column's range prunes no partition
   * @param locks how many locks a read takes: one for the relation, and one for each index
   */
  private record Member(
      long id,
      boolean partitioned,
      String file,
      double rowsPerPage,
      long pages,
      long bytes,
      boolean heap,
      boolean unprunable,
      long locks) {

    static Member of(ResultSet row) throws SQLException {
      return new Member(
          row.getLong(1),
          row.getString(2).equals("p"),
          String.valueOf(row.getString(3)),
          Math.max(0, row.getDouble(4)),
          row.getLong(5),
          row.getLong(6),
          row.getBoolean(7),
          row.getBoolean(8),
          row.getLong(9));
    }

    long rows() {
      return Math.round(rowsPerPage * pages);
    }
  }

  private List<Member> members(TableName table) {
    return session.query(MEMBERS, Member::of, table.schema(), table.name(), only);
  }

  private static List<Member> leaves(List<Member> members) {
    return members.stream().filter(member -> !member.partitioned()).toList();
  }

  private static boolean analysed(List<Member> members) {
    return members.stream().allMatch(member -> member.pages() == 0 || member.rowsPerPage() > 0);
  }

  @Override
  public Statistics statistics(TableName table) {
    List<Member> members = members(table);
    if (!members.stream().allMatch(Member::heap)) {
      return Statistics.NONE;
    }
    long pages = Math.max(1, members.stream().mapToLong(Member::pages).sum());
    // A small table's statistics are often stale, and counting its rows is cheap.
    boolean trusted = analysed(members) && pages > Statistics.SMALL_PAGES;
    return new Statistics(
        trusted ? members.stream().mapToLong(Member::rows).sum() : 0,
        pages,
        members.stream().mapToLong(Member::bytes).sum());
  }

  @Override
  public Optional<SizeEstimate> guess(FromClause rows) {
    return PLANNED
        .matcher(session.string("EXPLAIN " + rows.select("*")))
        .results()
        .findFirst()
        .map(
            plan -> {
              // The planner's estimate for a join without statistics can overflow a long.
              double count = Math.min(Double.parseDouble(plan.group(1)), 1e12);
              return new SizeEstimate((long) count, (long) (count * Long.parseLong(plan.group(2))));
            });
  }

  @Override
  public StorageLayout layout(SourceRelation relation, SourceTable shape, FromClause rows) {
    TableName table = relation.name();
    List<Member> members = relation.query() == null ? members(table) : List.of();
    if (members.isEmpty() || !members.stream().allMatch(Member::heap)) {
      return StorageLayout.ofView(PostgresPlans.repeatable(session, rows));
    }
    boolean partitioned = members.stream().anyMatch(Member::partitioned);
    // A table's index does not cover the tables that inherit from it.
    List<List<String>> seekKeys =
        members.size() > 1 && !partitioned
            ? List.of()
            : session.query(
                SEEK_KEYS, row -> PostgresCatalog.texts(row, 1), table.schema(), table.name());
    boolean prunes = partitioned && members.stream().noneMatch(Member::unprunable);
    Function<Member, Long> weight = analysed(members) ? Member::rows : Member::pages;
    return new StorageLayout(
        true,
        seekKeys,
        prunes
            ? new StorageLayout.KeyedParts(
                leaves(members).stream().map(weight).toList(),
                session.strings(PARTITION_KEY, table.schema(), table.name()))
            : null,
        canSeekAddresses(table) ? new StorageLayout.Addresses(CTID, files(members)) : null,
        maxReaders(members));
  }

  /** Limits the readers, because the application fails too if they fill the server's lock table. */
  private int maxReaders(List<Member> members) {
    long locks = members.stream().mapToLong(Member::locks).sum();
    return locks < FEW_LOCKS
        ? Integer.MAX_VALUE
        : (int) Math.max(0, PostgresCatalog.lockBudget(session) / locks - OTHER_READS);
  }

  /** Reading by ctid needs SELECT on the whole table. Grants on columns do not cover the ctid. */
  private boolean canSeekAddresses(TableName table) {
    return session.call(connection -> connection.getMetaData().getDatabaseMajorVersion())
            >= TID_RANGE_SCANS
        && session.number(
                "SELECT has_table_privilege((" + PostgresCatalog.RELATION + "), 'SELECT')::int",
                table.schema(),
                table.name())
            == 1;
  }

  private static String scheme(List<Member> members) {
    return LedgerKeys.hash(members.stream().map(member -> Long.toString(member.id())).toList());
  }

  /**
   * A hash of the tables' files. VACUUM FULL, CLUSTER and other rewrites change it and all ctids.
   */
  private static String files(List<Member> members) {
    return LedgerKeys.hash(
        members.stream().map(member -> member.id() + " " + member.file()).toList());
  }

  /**
   * Compares modulo 2^32, because xmin wraps around. A very old row may match too, which is
   * harmless: it is copied again.
   */
  @Override
  public String condition(TransactionRange writers) {
    return "((xmin::text::bigint - %s) & 4294967295) < %s"
        .formatted(writers.from(), writers.to() - writers.from());
  }

  @Override
  public Optional<ByWriter> byWriter() {
    return Optional.of(this);
  }

  @Override
  public Optional<ByStorage> byStorage() {
    return Optional.of(this);
  }

  @Override
  public boolean holds(TableName table, Slice slice) {
    if (slice instanceof Slice.Values values && values.files() != null) {
      return values.files().equals(files(members(table)));
    }
    return !(slice instanceof Slice.Parts parts) || parts.scheme().equals(scheme(members(table)));
  }

  /**
   * Selects table partitions by number, for stored plans that do so. It compares tableoid: with OR
   * over their constraints, planning a few hundred partitions needs gigabytes of memory.
   */
  @Override
  public String condition(TableName table, Slice.Parts parts) {
    List<Member> leaves = leaves(members(table));
    return leaves.stream()
        .limit(requireNonNullElse(parts.to(), leaves.size()))
        .skip(requireNonNullElse(parts.from(), 0))
        .map(leaf -> Long.toString(leaf.id()))
        .collect(joining(",", "tableoid = ANY ('{", "}')"));
  }

  @Override
  public boolean canOrder(Column column) {
    ColumnType type = column.type();
    boolean isEnum = type.plain() && type.bounded() && type.kind() == ColumnType.Kind.VARCHAR;
    return isEnum || ORDERED.matcher(column.declaration()).matches();
  }

  @Override
  public String rowSample(long perMillion, String column) {
    return "random() * 1000000 < " + perMillion;
  }

  /** Partition bounds are read as text. The server parses its own text exactly, even BC years. */
  @Override
  public Optional<Column> textColumn() {
    return Optional.of(TEXT);
  }

  /** An untyped literal takes the column's type. E'' is parsed the same under every setting. */
  @Override
  public String literal(Column column, String text) {
    return "E" + Dialect.string(text.replace("\\", "\\\\"));
  }

  @Override
  public String literal(Column column, KeyAxis axis, String text) {
    return session.dialect().literal(axis, text);
  }
}
