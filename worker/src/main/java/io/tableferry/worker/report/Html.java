package io.tableferry.worker.report;

import static java.util.stream.Collectors.joining;

import com.google.common.html.HtmlEscapers;
import com.google.errorprone.annotations.FormatMethod;
import java.util.Locale;
import java.util.stream.Stream;

/** A piece of HTML. Inserted values that are not Html are escaped, which prevents injection. */
final class Html {
  static final Html NONE = new Html("");

  private final String markup;

  private Html(String markup) {
    this.markup = markup;
  }

  @FormatMethod
  static Html of(String format, Object... values) {
    return new Html(
        String.format(Locale.ROOT, format, Stream.of(values).map(Html::safe).toArray()));
  }

  static Html all(Stream<Html> parts) {
    return new Html(parts.map(Html::toString).collect(joining("\n")));
  }

  private static Object safe(Object value) {
    return value instanceof Html || value instanceof Number
        ? value
        : HtmlEscapers.htmlEscaper().escape(value.toString());
  }

  @Override
  public String toString() {
    return markup;
  }
}
