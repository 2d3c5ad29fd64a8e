package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.Names;
import io.tableferry.worker.expression.ExpressionTranslator;
import io.tableferry.worker.expression.SqlLanguage;
import io.tableferry.worker.expression.Translation;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.UserType;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.ReadAhead;
import io.tableferry.worker.spi.SourceDefinitions;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.spi.TargetUserTypes;
import io.tableferry.worker.spi.UserTypes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gives the columns of new tables their enums and domains, if the target has such types. */
final class UserTypePlanner {
  private final StepContext context;
  private final TargetUserTypes target;
  private final SqlLanguage language;
  private final Names naming;
  private final TargetNames schemas;
  private final Set<TableName> newTables;

  /** By the type's name in the source. */
  private final Map<TableName, Design> designs = new HashMap<>();

  /** By the type's name in the target. */
  private final Map<TableName, UserType> planned = new HashMap<>();

  private final List<Choice> choices = new ArrayList<>();

  /**
   * What becomes of one of the source's types.
   *
   * @param type null if the target does not get it
   * @param why the reason for that
   * @param omissions what the type lacks in the target
   */
  private record Design(@Nullable UserType type, String why, List<Omission> omissions) {
    static Design refused(String why) {
      return new Design(null, why, List.of());
    }
  }

  /** A column that is to keep its type, and the target column that goes with that type. */
  private record Choice(TableDefinitionBuilder draft, String column, Column target) {}

  /**
   * Reads the tables' types, and chooses their columns' types. Call it before keys are planned,
   * since a foreign key depends on those. Empty if there is nothing more to do.
   */
  static Optional<UserTypePlanner> begin(
      StepContext context, PlanFindings findings, Map<TableName, TableDefinitionBuilder> drafts) {
    List<TableDefinitionBuilder> typed =
        drafts.values().stream()
            .filter(
                draft ->
                    draft.definition.lists(UserType.ENUM_COLUMNS)
                        || draft.definition.lists(UserType.DOMAIN_COLUMNS))
            .toList();
    TableCreator creator = context.target().creator();
    if (typed.isEmpty() || creator.language().isEmpty()) {
      return Optional.empty();
    }
    SourceDefinitions source = context.source().catalog().definitions().orElseThrow();
    ReadAhead.forEach(
        typed,
        draft -> source.userTypes(draft.table.plan().source()),
        draft -> draft.userTypes = source.userTypes(draft.table.plan().source()));
    Optional<UserTypePlanner> planner =
        creator
            .userTypes()
            .map(
                target ->
                    new UserTypePlanner(
                        context,
                        findings,
                        target,
                        creator.language().orElseThrow(),
                        drafts.keySet()));
    planner.ifPresent(it -> typed.forEach(it::chooseTypes));
    return planner;
  }

  private UserTypePlanner(
      StepContext context,
      PlanFindings findings,
      TargetUserTypes target,
      SqlLanguage language,
      Set<TableName> newTables) {
    this.context = context;
    this.target = target;
    this.language = language;
    this.naming = context.migration().spec().target().naming();
    this.schemas = new TargetNames(context, findings);
    this.newTables = newTables;
  }

  private void chooseTypes(TableDefinitionBuilder draft) {
    UserTypes source = draft.userTypes;
    for (String column : source.declarations().keySet()) {
      List<UserType> chain = source.of(column);
      if (chain.isEmpty() || !draft.keeps(column) || draft.hasTargetType(column)) {
        continue;
      }
      Design design = design(chain.get(0), source);
      if (design.type() == null) {
        draft.omit(source.partOf(column), design.why());
        continue;
      }
      // Rows are written as a domain's base type, so look past the domains.
      String declaration = source.declarationOf(column);
      for (UserType type : chain) {
        if (type.domain() != null && !declaration.endsWith("[]")) {
          declaration = type.domain().base();
        }
      }
      Column old = draft.pair(column).target();
      Column written =
          inTarget(declaration, source)
              .map(sql -> target.column(old.name(), old.nullable(), sql))
              .orElse(old);
      draft.replace(column, written);
      choices.add(new Choice(draft, column, written));
    }
  }

  /** Call it after the keys, which may have given a column the type of its parent column. */
  void addParts() {
    for (Choice choice : choices) {
      TableDefinitionBuilder draft = choice.draft();
      UserTypes source = draft.userTypes;
      if (!draft.pair(choice.column()).target().type().equals(choice.target().type())) {
        draft.omit(
            source.partOf(choice.column()), "its foreign key refers to a column of another type");
        continue;
      }
      List<UserType> chain = source.of(choice.column());
      for (int index = chain.size() - 1; index >= 0; index--) {
        Design design = design(chain.get(index), source);
        UserType type = requireNonNull(design.type());
        draft.typeNames.put(source.spellingOf(chain.get(index)), type.sql());
        design.omissions().forEach(omission -> draft.omit(omission.kind(), omission.name()));
        if (!draft.parts.contains(type.asPart())) {
          draft.parts.add(type.asPart());
        }
      }
      String declared = inTarget(source.declarationOf(choice.column()), source).orElseThrow();
      draft.carry(
          source.partOf(choice.column()),
          new TablePart(UserType.OF_COLUMNS, choice.target().name(), declared));
    }
  }

  /** The target's SQL for an enum, a domain or an array of one. Empty if the target lacks it. */
  private Optional<String> inTarget(String declaration, UserTypes source) {
    return source
        .named(declaration)
        .map(type -> design(type, source).type())
        .map(type -> type.sql() + (declaration.endsWith("[]") ? "[]" : ""));
  }

  private Design design(UserType type, UserTypes source) {
    Design design = designs.get(type.name());
    if (design == null) {
      // A check can cast to its own domain, which does not exist while it is being created.
      designs.put(type.name(), Design.refused("it refers to itself"));
      design = newDesign(type, source);
      designs.put(type.name(), design);
    }
    return design;
  }

  private Design newDesign(UserType original, UserTypes source) {
    TableName name =
        new TableName(
            schemas.schemaOf(original.name().schema()), naming.of(original.name().name()));
    if (newTables.contains(name)) {
      return Design.refused("a table gets the name " + name);
    }
    List<Omission> omissions = new ArrayList<>();
    UserType.Domain domain = original.domain();
    if (domain != null) {
      Optional<String> base = baseOf(domain, source);
      if (base.isEmpty()) {
        return Design.refused("the target does not get its base type " + domain.base());
      }
      domain = new DomainDesigner(original, source, base.get(), omissions).design(domain);
    }
    UserType type =
        new UserType(name, target.sql(name), original.labels(), domain, original.comment());
    UserType namesake = planned.get(name);
    if (namesake != null) {
      return namesake.labels().equals(type.labels()) && Objects.equals(namesake.domain(), domain)
          ? new Design(namesake, "", omissions)
          : Design.refused("a different type gets the name " + name);
    }
    Optional<String> objection = target.objection(type);
    if (objection.isPresent()) {
      return Design.refused(objection.get());
    }
    planned.put(name, type);
    return new Design(type, "", omissions);
  }

  /** A built-in base type is parsed, like a targetType. */
  private Optional<String> baseOf(UserType.Domain domain, UserTypes source) {
    return source.named(domain.base()).isPresent()
        ? inTarget(domain.base(), source)
        : context.target().types().columnDeclared("", domain.base(), true).map(Column::declaration);
  }

  /** Writes a domain for the target, and lists each part of it that cannot be carried. */
  private final class DomainDesigner {
    private final String name;
    private final String base;
    private final boolean builtInBase;
    private final ExpressionTranslator translator;
    private final List<Omission> omissions;

    DomainDesigner(UserType original, UserTypes source, String base, List<Omission> omissions) {
      this.name = original.name().name();
      this.base = base;
      this.omissions = omissions;
      // Only the types below the domain are certain to exist before it.
      List<UserType> below = source.chainOf(requireNonNull(original.domain()).base());
      this.builtInBase = below.isEmpty();
      this.translator =
          new ExpressionTranslator(language, language, List.of())
              .withTypes(
                  type ->
                      source
                          .named(type)
                          .filter(below::contains)
                          .flatMap(found -> inTarget(type, source)));
    }

    UserType.Domain design(UserType.Domain domain) {
      String defaultValue =
          Optional.ofNullable(domain.defaultValue())
              .flatMap(text -> translate(text, "defaults of domains", name, true))
              .orElse(null);
      List<UserType.Check> checks = new ArrayList<>();
      Set<String> names = new HashSet<>();
      for (UserType.Check check : domain.checks()) {
        String kind = "checks of domains";
        String fullName = name + "." + check.name();
        String given = naming.of(check.name());
        if (!check.validated()) {
          omit(kind, fullName, "it is NOT VALID, so rows may break it");
        } else if (!names.add(given)
            || !context.target().creator().keys().orElseThrow().allowsName(given)) {
          omit(kind, fullName, "target.names makes its name too long, or that of another check");
        } else {
          translate(check.text(), kind, fullName, false)
              .ifPresent(sql -> checks.add(new UserType.Check(given, sql, true, check.comment())));
        }
      }
      TableName collation = domain.collation();
      if (collation != null && !target.hasCollation(collation)) {
        omit("collations of domains", name, collation.name() + " is not built into the target");
        collation = null;
      }
      return new UserType.Domain(base, domain.notNull(), defaultValue, checks, collation);
    }

    private Optional<String> translate(String text, String kind, String of, boolean mayVary) {
      Translation result = translator.ofDomain(text);
      if (!(result instanceof Translation.Carried carried)) {
        omit(kind, of, ((Translation.Refused) result).reason());
      } else if (carried.varies() && !mayVary) {
        omit(kind, of, "its result changes with time, so rows may break it");
      } else if (builtInBase && !target.accepts(carried.sql(), base)) {
        omit(kind, of, "the target refuses it");
      } else {
        carried.replaced().forEach(function -> omissions.add(Omission.ofUuids(function, of)));
        return Optional.of(carried.sql());
      }
      return Optional.empty();
    }

    private void omit(String kind, String of, String why) {
      omissions.add(new Omission(kind, of + " (" + why + ")"));
    }
  }
}
