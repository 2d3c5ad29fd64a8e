package io.tableferry.worker.engine.postgres;

import static io.tableferry.worker.engine.postgres.PostgresCatalog.MAX_NAME_BYTES;
import static io.tableferry.worker.expression.SqlLanguage.POSTGRESQL;
import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.base.Utf8;
import com.google.common.collect.Lists;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.expression.ExpressionTranslator;
import io.tableferry.worker.expression.Translation;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.UserType;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.RunOnceLog;
import io.tableferry.worker.spi.TargetUserTypes;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;

/**
 * Creates, compares, extends and drops a target's enums and domains. A type commits together with
 * an entry in the ledger that has its OID. A type without such an entry is never changed.
 */
record PostgresUserTypes(Session session, Ledger ledger) implements TargetUserTypes {
  /** How an enum's values are copied. A varchar(63) differs from it in the unit of its length. */
  static final ColumnType ENUM = ColumnType.sized(ColumnType.Kind.VARCHAR, MAX_NAME_BYTES);

  private static final String LEDGER_SCOPE = "types";

  // Every table has a type of its own name, so a table is found too.
  private static final String FIND =
      """
      SELECT t.oid, has_type_privilege(t.oid, 'USAGE') AND has_schema_privilege(typnamespace, 'USAGE'), pg_has_role(typowner, 'USAGE'),
        EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND refobjid IN (t.oid, typarray) AND deptype = 'n')
      FROM pg_type t WHERE typnamespace = (SELECT oid FROM pg_namespace WHERE nspname = ?::text) AND typname = ?::text""";

  /** A type that the target has. {@code inUse} says whether another object depends on it. */
  private record Found(TableName name, String oid, boolean usable, boolean owned, boolean inUse) {
    RunOnceLog.Entry entry() {
      String id = LedgerKeys.hash(List.of(name.schema(), name.name(), oid));
      return new RunOnceLog.Entry(LEDGER_SCOPE, id, "creation of type " + name);
    }
  }

  @Override
  public String sql(TableName name) {
    return session.string(
        "SELECT quote_ident(?::text) || '.' || quote_ident(?::text)", name.schema(), name.name());
  }

  @Override
  public boolean accepts(String expression, String base) {
    return meaning(expression, base).isPresent();
  }

  @Override
  public boolean hasCollation(TableName collation) {
    // Another collation of the same name may be defined differently.
    return collation.schema().equals("pg_catalog")
        && accepts("VALUE COLLATE " + session.dialect().quote(collation), "text");
  }

  /**
   * The expression as the server simplifies it. Its text cannot be compared, because the server
   * prints some expressions differently after it has read its own output.
   */
  private Optional<List<String>> meaning(String expression, String base) {
    String sql =
        "EXPLAIN (VERBOSE, COSTS OFF) SELECT (%s) FROM (SELECT NULL::%s AS value OFFSET 0) v"
            .formatted(expression, base);
    return Session.ifAvailable(() -> session.strings(sql))
        .map(lines -> lines.stream().filter(line -> !line.startsWith("Query Identifier")).toList());
  }

  @Override
  public Optional<String> objection(UserType wanted) {
    TableName name = wanted.name();
    if (Stream.of(name.schema(), name.name()).anyMatch(PostgresUserTypes::isTooLong)) {
      return Optional.of("its name would be cut to 63 bytes");
    } else if (wanted.labels().stream().anyMatch(PostgresUserTypes::isTooLong)) {
      return Optional.of("a label has more than 63 bytes in UTF-8");
    }
    Found found = find(name).orElse(null);
    if (found == null) {
      String ddl = new UserTypeDdl(session.dialect()).create(wanted);
      if (!CharMatcher.ascii().matchesAllOf(ddl)
          && Session.ifAvailable(() -> session.string("SELECT ?::text", ddl)).isEmpty()) {
        return Optional.of("the target's encoding lacks a character of a label or a comment");
      }
      return new PostgresCreator(session, ledger)
          .missingRights(name.schema()).stream()
              .findFirst()
              .map(right -> "the target's user lacks " + right);
    } else if (!found.usable()) {
      return Optional.of("the target's user may not use the type " + name);
    }
    return isSame(found, wanted)
        ? Optional.empty()
        : Optional.of("the target has a different type or a table named " + name);
  }

  private static boolean isTooLong(String name) {
    return Utf8.encodedLength(name) > MAX_NAME_BYTES;
  }

  private Optional<Found> find(TableName name) {
    return session.first(
        FIND,
        row ->
            new Found(
                name, row.getString(1), row.getBoolean(2), row.getBoolean(3), row.getBoolean(4)),
        name.schema(),
        name.name());
  }

  private boolean isOurs(Found found) {
    return found.owned()
        && ledger.exists()
        && ledger.runOnceLog().done(LEDGER_SCOPE).contains(found.entry().id());
  }

  /** Comments and the names of checks may differ. Our own enum may lack the newest labels. */
  private boolean isSame(Found found, UserType wanted) {
    Map<String, UserType> there = UserTypeCatalog.ofDeclaration(session, wanted.sql());
    UserType existing =
        there.values().stream()
            .filter(type -> type.name().equals(wanted.name()))
            .findAny()
            .orElse(null);
    if (existing == null || !existing.kind().equals(wanted.kind())) {
      return false;
    } else if (wanted.domain() != null) {
      return isSame(requireNonNull(existing.domain()), wanted.domain(), there);
    }
    return existing.labels().equals(wanted.labels())
        || (wanted.labels().stream()
                .filter(existing.labels()::contains)
                .toList()
                .equals(existing.labels())
            && isOurs(found));
  }

  private boolean isSame(
      UserType.Domain existing, UserType.Domain wanted, Map<String, UserType> there) {
    String element = UserType.elementOf(existing.base());
    String base =
        there.containsKey(element)
            ? there.get(element).sql() + existing.base().substring(element.length())
            : existing.base();
    if (!base.equals(wanted.base())
        || existing.notNull() != wanted.notNull()
        || !Objects.equals(existing.collation(), wanted.collation())
        || existing.checks().size() != wanted.checks().size()) {
      return false;
    }
    ExpressionTranslator parser =
        new ExpressionTranslator(POSTGRESQL, POSTGRESQL, List.of())
            .withTypes(name -> Optional.ofNullable(there.get(name)).map(UserType::sql));
    return isSame(existing.defaultValue(), wanted.defaultValue(), base, parser)
        && existing.checks().stream()
            .allMatch(
                own ->
                    wanted.checks().stream()
                        .anyMatch(check -> isSame(own.text(), check.text(), base, parser)))
        && wanted.checks().stream()
            .allMatch(
                check ->
                    existing.checks().stream()
                        .anyMatch(own -> isSame(own.text(), check.text(), base, parser)));
  }

  private boolean isSame(
      @Nullable String inCatalog,
      @Nullable String wanted,
      String base,
      ExpressionTranslator parser) {
    if (inCatalog == null || wanted == null) {
      return inCatalog == null && wanted == null;
    }
    return parser.ofDomain(inCatalog) instanceof Translation.Carried own
        && (own.sql().equals(wanted)
            || meaning(own.sql(), base)
                .filter(it -> meaning(wanted, base).equals(Optional.of(it)))
                .isPresent());
  }

  /** Creates the type in its existing schema. Another worker may do so first. */
  void create(UserType type) {
    if (find(type.name()).isEmpty()) {
      try {
        session.runInTransaction(
            () -> {
              // Without the timeout, a frozen worker would keep all others from creating the type.
              session.execute(
                  "SET LOCAL idle_in_transaction_session_timeout = '45s'; "
                      + new UserTypeDdl(session.dialect()).create(type));
              ledger.runOnceLog().record(find(type.name()).orElseThrow().entry());
            });
        return;
      } catch (MigrationException e) {
        if (find(type.name()).isEmpty()) {
          throw e.about("type " + type.name());
        }
      }
    }
    // An enum's labels are not compared again, because the source may have added some since.
    boolean same =
        type.domain() == null
            ? enumOf(type.sql()).filter(found -> found.name().equals(type.name())).isPresent()
            : objection(type).isEmpty();
    if (!same) {
      throw new MigrationException(
          Reason.TargetChanged,
          "a different type named %s was created in the target after planning. Retry to plan again."
              .formatted(type.name()));
    }
  }

  /** Drops those of the types that Tableferry created, and that nothing uses. */
  void dropUnused(List<UserType> types) {
    for (UserType type : Lists.reverse(types)) {
      if (find(type.name()).filter(found -> !found.inUse() && isOurs(found)).isPresent()) {
        // Without CASCADE, the server refuses if another session has just begun to use the type.
        Session.ifAvailable(() -> session.execute("DROP TYPE IF EXISTS " + type.sql()));
      }
    }
  }

  @Override
  public Column column(String name, boolean nullable, String declaration) {
    return PostgresTypes.read(
            name, nullable, declaration.endsWith("[]") ? "" : "anyenum", -1, declaration)
        .orElseThrow();
  }

  @Override
  public boolean mayHoldLabels(Column column) {
    return column.type().equals(ENUM)
        || (column.type().ownName().endsWith("[]")
            && PostgresDeclarations.parse(column.name(), column.type().ownName(), true, () -> 0)
                .isEmpty());
  }

  /** The server finds no = for a domain over an enum, unless the value is cast to the enum. */
  static String comparable(Column column, String reference) {
    return column.type().equals(ENUM) ? reference + "::" + column.declaration() : reference;
  }

  @Override
  public boolean latestErrorIsOfDomain() {
    return session.latestError().orElse(null) instanceof PSQLException error
        && error.getServerErrorMessage() != null
        && error.getServerErrorMessage().getDatatype() != null;
  }

  @Override
  public Optional<TableName> addLabels(Column column, List<String> labels) {
    UserType type = enumOf(column.declaration()).orElse(null);
    if (type == null
        || type.labels().containsAll(labels)
        || find(type.name()).filter(this::isOurs).isEmpty()) {
      return Optional.empty();
    }
    Set<String> known = new HashSet<>(type.labels());
    for (int index = 0; index < labels.size(); index++) {
      if (!known.contains(labels.get(index))) {
        String position =
            index > 0
                ? " AFTER " + Dialect.string(labels.get(index - 1))
                : type.labels().isEmpty() ? "" : " BEFORE " + Dialect.string(type.labels().get(0));
        session.execute(
            "ALTER TYPE %s ADD VALUE IF NOT EXISTS %s%s"
                .formatted(type.sql(), Dialect.string(labels.get(index)), position));
      }
    }
    return Optional.of(type.name());
  }

  private Optional<UserType> enumOf(String declaration) {
    return UserTypeCatalog.ofDeclaration(session, declaration).values().stream()
        .filter(type -> type.domain() == null)
        .findAny();
  }
}
