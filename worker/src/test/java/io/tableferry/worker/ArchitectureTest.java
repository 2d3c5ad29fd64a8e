package io.tableferry.worker;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMethod;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.tableferry.api.ConnectionType;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the layout that docs/internals/overview.md describes. */
class ArchitectureTest {
  private static final String WORKER = "io.tableferry.worker.";

  /** From the bottom up. A package may use only those before it. */
  private static final List<String> BASE = List.of("rows", "model", "expression", "spi");

  private static final List<String> STEPS =
      List.of("runtime", "planning", "compare", "load", "sync", "report", "commands", "check");
  private static final List<String> ENGINES = List.of("support", "engine");
  private static final List<String> ENTRY_POINTS = List.of("pod", "cli");

  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.tableferry.worker", "io.tableferry.api", "io.tableferry.contract");

  @Test
  void noPackagesFormACycle() {
    slices().matching("io.tableferry.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void importsRunOneWay() {
    List<String> layers =
        Stream.of(BASE, STEPS, ENGINES, ENTRY_POINTS).flatMap(List::stream).toList();
    assertThat(
            PRODUCT.stream().map(JavaClass::getPackageName).filter(name -> name.startsWith(WORKER)))
        .allSatisfy(name -> assertThat(layers).contains(name.split("\\.", -1)[3]));
    for (int layer = 0; layer < layers.size() - 1; layer++) {
      forbid(List.of(layers.get(layer)), layers.subList(layer + 1, layers.size()));
    }
    forbid(ENGINES, STEPS);
  }

  @Test
  void nothingOutsideAnEngineImportsIt() {
    slices().matching(WORKER + "engine.(*)..").should().notDependOnEachOther().check(PRODUCT);
    forbid(ENTRY_POINTS, List.of("engine"));
  }

  @Test
  void planningLoadingAndSyncNeverAskWhichEngineTheyHave() {
    noClasses()
        .that()
        .resideInAnyPackage(packages(List.of("runtime", "planning", "load", "compare", "sync")))
        .should()
        .accessClassesThat()
        .belongToAnyOf(ConnectionType.class)
        .check(PRODUCT);
  }

  @Test
  void noInterfaceHasMoreThanTwelveMethods() {
    assertThat(
            PRODUCT.stream()
                .filter(JavaClass::isInterface)
                .filter(type -> publicMethods(type) > 12)
                .map(JavaClass::getName))
        .isEmpty();
  }

  private static long publicMethods(JavaClass type) {
    return type.getMethods().stream()
        .map(JavaMethod::getModifiers)
        .filter(has -> has.contains(JavaModifier.PUBLIC) && !has.contains(JavaModifier.STATIC))
        .count();
  }

  /** The worker ships none of these jars. */
  @Test
  void theWorkerUsesNoKubernetesClientOrModel() {
    noClasses()
        .that()
        .resideInAPackage(WORKER + ".")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.fabric8.kubernetes..", "io.tableferry.resource..")
        .check(PRODUCT);
  }

  private static void forbid(List<String> from, List<String> to) {
    noClasses()
        .that()
        .resideInAnyPackage(packages(from))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(packages(to))
        .check(PRODUCT);
  }

  private static String[] packages(List<String> layers) {
    return layers.stream().map(layer -> WORKER + layer + "..").toArray(String[]::new);
  }
}
