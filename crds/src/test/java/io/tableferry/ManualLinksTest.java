package io.tableferry;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Every link between pages, and every page that the source names, leads somewhere. */
class ManualLinksTest {
  private static final Path ROOT = Path.of(System.getProperty("tableferry.root")).normalize();
  private static final Set<String> NOT_SOURCE = Set.of(".git", ".tools", "target", "node_modules");
  private static final Pattern CODE_BLOCK = Pattern.compile("(?s)```.*?```");
  private static final Pattern RELATIVE_LINK = Pattern.compile("]\\((?!https?:)([^)\\s]+)\\)");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)$");
  private static final Pattern NAMED_PAGE =
      Pattern.compile("(?<![\\w/])(docs/[\\w/-]+\\.md(?:#[\\w-]+)?)");

  @Test
  void everyLinkResolves() throws IOException {
    List<Path> files = filesUnder(ROOT);
    List<String> broken = new ArrayList<>();
    for (Path file : files) {
      boolean page = file.toString().endsWith(".md");
      for (String link : page ? find(RELATIVE_LINK, prose(file)) : find(NAMED_PAGE, read(file))) {
        if (!resolves(page ? file : ROOT.resolve("README.md"), link)) {
          broken.add(ROOT.relativize(file) + ": " + link);
        }
      }
    }

    assertThat(files).contains(ROOT.resolve("docs/concepts.md"));
    assertThat(broken).isEmpty();
  }

  private static boolean resolves(Path from, String link) throws IOException {
    String[] parts = link.split("#", 2);
    Path file = parts[0].isEmpty() ? from : from.resolveSibling(parts[0]);
    return Files.exists(file)
        && (parts.length == 1
            || find(HEADING, prose(file)).stream().anyMatch(h -> anchor(h).equals(parts[1])));
  }

  /** The anchor that GitHub gives a heading. */
  private static String anchor(String heading) {
    return heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-');
  }

  private static List<Path> filesUnder(Path folder) throws IOException {
    List<Path> files = new ArrayList<>();
    try (Stream<Path> entries = Files.list(folder)) {
      for (Path entry : entries.toList()) {
        // A Java package may be called "target" too.
        boolean skipped =
            NOT_SOURCE.contains(entry.getFileName().toString())
                && !ROOT.relativize(entry).toString().contains("src");
        if (!skipped && !Files.isSymbolicLink(entry)) {
          files.addAll(Files.isDirectory(entry) ? filesUnder(entry) : List.of(entry));
        }
      }
    }
    return files;
  }

  private static List<String> find(Pattern pattern, String text) {
    return pattern.matcher(text).results().map(match -> match.group(1)).toList();
  }

  private static String prose(Path page) throws IOException {
    return CODE_BLOCK.matcher(read(page)).replaceAll("");
  }

  /** Some files are binary, and this charset accepts any bytes. */
  private static String read(Path file) throws IOException {
    return Files.readString(file, StandardCharsets.ISO_8859_1);
  }
}
