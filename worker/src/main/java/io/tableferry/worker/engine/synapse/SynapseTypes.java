package io.tableferry.worker.engine.synapse;

import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.RowRule;
import io.tableferry.worker.rows.ValueRule;
import io.tableferry.worker.spi.TargetTypes;
import io.tableferry.worker.spi.TypeTable;
import io.tableferry.worker.support.tsql.CodePages;
import io.tableferry.worker.support.tsql.TSqlDeclarations;
import io.tableferry.worker.support.tsql.TSqlLimits;
import io.tableferry.worker.support.tsql.TSqlTypes;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** The column types of a dedicated SQL pool: those of SQL Server, except {@link #UNSUPPORTED}. */
public final class SynapseTypes implements TargetTypes {
  private static final Set<String> UNSUPPORTED =
      Set.of(
          "text",
          "ntext",
          "image",
          "xml",
          "json",
          "hierarchyid",
          "geometry",
          "geography",
          "vector");

  private final CodePages codePages;
  private final Predicate<TablePlan> passesThroughFiles;

  public SynapseTypes(CodePages codePages, Predicate<TablePlan> passesThroughFiles) {
    this.codePages = codePages;
    this.passesThroughFiles = passesThroughFiles;
  }

  /** A SQL Server column keeps its type if the pool has it. Text gets the pool's collation. */
  @Override
  public Column columnFor(Column source, TypeTable sourceTypes) {
    boolean kept =
        sourceTypes == TSqlTypes.TABLE
            && source.type().family() != ColumnType.Family.TEXT
            && has(source);
    return kept ? source : TSqlTypes.create(source.name(), source.type(), source.nullable());
  }

  static boolean has(Column column) {
    return !UNSUPPORTED.contains(TSqlTypes.typeName(column));
  }

  @Override
  public Optional<Column> columnDeclared(String name, String declaration, boolean nullable) {
    return TSqlDeclarations.parse(name, declaration, nullable, codePages).filter(SynapseTypes::has);
  }

  @Override
  public Optional<Boolean> ignoresCase(Column column) {
    return Optional.of(codePages.ignoresCase(column));
  }

  @Override
  public List<ValueRule> limitsOf(Column column) {
    return TSqlLimits.of(column, codePages);
  }

  /** The row size limit applies only to rows that are loaded from files. */
  @Override
  public RowRule rowLimit(TablePlan plan) {
    return passesThroughFiles.test(plan) ? new RowSizeLimit(plan.targetColumns()) : RowRule.NONE;
  }
}
