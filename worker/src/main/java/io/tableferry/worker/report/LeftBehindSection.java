package io.tableferry.worker.report;

import io.tableferry.worker.model.Omission;
import io.tableferry.worker.planning.LeftBehind;
import java.util.List;

/** The parts of the page about objects that the source has, and the target did not get. */
final class LeftBehindSection {
  private LeftBehindSection() {}

  /** It stands beside the verdict, whose colour is about the rows alone. */
  static Html banner(SignOff report) {
    String letterCase = report.letterCase();
    return Html.of(
        "%s%s",
        report.leftBehind().isEmpty()
            ? Html.NONE
            : Html.of(
                "<p class=\"note\"><b>%s left behind.</b> The application may need what is listed under &ldquo;Left behind&rdquo;.</p>",
                report.objectsLeftBehind()),
        letterCase == null ? Html.NONE : Html.of("<p class=\"note\">%s</p>", letterCase));
  }

  static Html of(List<LeftBehind> all) {
    return all.isEmpty()
        ? Html.NONE
        : Html.of(
            """
        <section><h2>Left behind</h2>
        <p>Tableferry did not create these in the target. A table&rsquo;s list is from the day of its creation, and does not show what was added later.</p>
        <div class="scroll"><table><thead><tr><th>Table or schema</th><th>Objects</th></tr></thead>
        <tbody>%s</tbody></table></div></section>
        """,
            Html.all(all.stream().map(LeftBehindSection::row)));
  }

  private static Html row(LeftBehind each) {
    return Html.of(
        "<tr><td><bdi>%s</bdi></td><td>%s</td></tr>",
        each.of(),
        Html.all(
            Omission.byKind(each.objects()).stream().map(kind -> Html.of("<div>%s</div>", kind))));
  }
}
