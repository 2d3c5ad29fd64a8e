package io.tableferry.worker.engine.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.FilesSpec;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.support.csv.TextFile;
import io.tableferry.worker.support.csv.TextOptions;
import io.tableferry.worker.support.csv.TextRows;
import io.tableferry.worker.support.storage.FileStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How text is split into columns and rows when no target table says what to expect. */
class TextFormsTest {
  @TempDir Path folder;

  @Test
  void aHeadingMayBeWrapped() throws IOException {
    assertThat(read("id,\"unit\nprice\",qty\n1,2,3\n"))
        .containsExactly("id|unit price|qty", "1|2|3");
    assertThat(read("\"unit \r\nprice\";\"a\nb\"\r\n1;2\r\n"))
        .containsExactly("unit price|a b", "1|2");
    refused("line 4: the number of fields", "id,\"unit\nprice\"\n1,2\n3\n");
  }

  @Test
  void aTitleIsNamed() throws IOException {
    String table = "item;shelf;count\nnut;A;1\n";
    refused(
        "line 1 may be a title, since line 2 has more fields. If it is, set files.skipLines to 1",
        "Stock list\n" + table);
    refused("skipLines to 2", "Stock list;;\n;;\n" + table);
    refused("skipLines to 3", "Stock list\nMarch\n\n" + table);
    refused("skipLines to 1", "Stock list;March;\n" + table);
    assertThat(read("Stock list\n" + table, "skipLines", 1))
        .containsExactly("item|shelf|count", "nut|A|1");
    assertThat(read("note\na\nb;c\nd\ne;f\ng\n")).hasSize(6);
    assertThat(read(",name\na,b\n")).containsExactly("column1|name", "a|b");
  }

  @Test
  void aLineOfUnitsIsNamed() throws IOException {
    refused("line 2 may be units", "item,weight,price\n,kg,$\nnut,1.5,2\n");
    assertThat(read("item,weight\nbolt,n/a\nnut,1.5\n")).hasSize(3);
  }

  @Test
  void backslashesNeedASettingIfTheyMayBeEscapes() throws IOException {
    String copy = "a\tb\tc\n\\N\ttwo\\nlines\tC:\\\\tmp\n";
    refused("files.escape", copy);
    refused("files.escape", copy, "nullText", "\\N");
    refused("files.escape", "a\tb\nx\ttwo\\nlines\n");
    refused("files.escape", "a,b\nx,\\N\n");
    assertThat(read(copy + "\\\\N\t\"x\\\ty\t\n", "escape", "Backslash"))
        .containsExactly("a|b|c", "<null>|two\nlines|C:\\tmp", "\\N|\"x\ty|");
    assertThat(read("a\tb\n\\N\tx\\n\n", "escape", "None")).containsExactly("a|b", "\\N|x\\n");
    assertThat(read("a\tb\nC:\\tmp\tx\\new\n")).containsExactly("a|b", "C:\\tmp|x\\new");
  }

  @Test
  void aFieldThatHoldsWholeRowsNeedsASetting() throws IOException {
    String text = "id\tname\tn\n1\t\"big\t5\n2\tnut\t6\n3\tpipe 12\"\t7\n4\t🏿\t8\n";
    refused("line 2: a quoted field holds what look like whole rows", text);
    refused("whole rows", text.replace('\t', ','));
    assertThat(read(text, "quote", ""))
        .containsExactly("id|name|n", "1|\"big|5", "2|nut|6", "3|pipe 12\"|7", "4|🏿|8");
    assertThat(read(text, "quote", "\"")).hasSize(3);
    assertThat(read("id,address\n1,\"Main St\nSalem, OR\"\n")).hasSize(2);
  }

  @Test
  void totalsNeedASetting() throws IOException {
    String rows = "region,n\nNorth,10\nSouth,20\n";
    refused("line 4: it looks like a row of totals", rows + "Total,30\n\n");
    refused("line 4: it looks like a row of totals", rows + "Total,30\nSource: survey,\n");
    refused("line 4: it looks like a row of totals", rows + "Subtotal,30\nEast,1\n");
    assertThat(read(rows + "Subtotal,30\nEast,1\nGRAND TOTAL:,31\n", "totalRows", "Skip"))
        .containsExactly("region|n", "North|10", "South|20", "East|1");
    assertThat(read(rows + "Total,30\n", "totalRows", "Keep")).endsWith("Total|30");
    assertThat(read(rows + "Total,7\nShell,8\n")).hasSize(5);
    refused("line 4: it looks like totals", rows + "Total,7\nShell,8\n", "totalRows", "Skip");
  }

  @Test
  void anUnnamedLastColumnIsReadIfItHasValues() throws IOException {
    assertThat(read("id,item,\n1,a,\n2,b,late\n"))
        .containsExactly("id|item|column3", "1|a|<null>", "2|b|late");
    assertThat(read("id,item,\n1,a,\n")).containsExactly("id|item", "1|a");
    refused(
        "under columns as column3",
        "id,item,\n" + ("1," + "a".repeat(999) + ",\n").repeat(140) + "2,b,late\n");
  }

  @Test
  void rowsMayEndInATerminator() throws IOException {
    String text = "a+|b&|\n\"x\r\ny+|C:\\new&&|\n\0+|&|\n+|&|\n";
    assertThat(read(text, "delimiter", "+|", "rowTerminator", "&|\n"))
        .containsExactly("a|b", "\"x\r\ny|C:\\new&", "|<null>", "<null>|<null>");
    refused(
        "no row ends in files.rowTerminator",
        "a+|b&|\r\nc+|d&|\r\n",
        "delimiter",
        "+|",
        "rowTerminator",
        "&|\n");
  }

  @Test
  void aTerminatorMustCoverTheLineBreak() throws IOException {
    refused("does not cover", "a,b\r\nc,d\r\n", "rowTerminator", "\n");
    refused("does not cover", "a,b&|\nc,d&|\n", "rowTerminator", "&|");
    assertThat(read("a,b&|c,d\r&|\ne,f&|", "rowTerminator", "&|"))
        .containsExactly("a|b", "c|d\r", "\ne|f");
  }

  @Test
  void theEndOfADumpIsNoRow() {
    refused("line 3: it is the \\.", "a\n.\n\\.\n\n", "escape", "Backslash");
  }

  @Test
  void aTimestampIsNoHeader() {
    refused("may be a row", "2024-01-02T03:04:05Z,a\n2024-01-03T03:04:05Z,b\n");
  }

  private void refused(String words, String text, Object... settings) {
    assertThatThrownBy(() -> read(text, settings)).hasMessageContaining(words);
  }

  /** The column names, and then the rows. Settings are pairs of a name and a value. */
  private List<String> read(String text, Object... settings) throws IOException {
    Files.writeString(folder.resolve("t.csv"), text);
    Map<Object, Object> spec = new HashMap<>(Map.of("path", "t.csv"));
    for (int at = 0; at < settings.length; at += 2) {
      spec.put(settings[at], settings[at + 1]);
    }
    ObjectMapper json = new ObjectMapper();
    TextOptions options = new TextOptions(json.convertValue(spec, FilesSpec.class));
    FileStore store =
        FileStore.open(
            json.convertValue(
                Map.of("name", "files", "type", "Directory", "url", folder.toUri().toString()),
                ConnectionSpec.class),
            null);
    List<String> names;
    try (TextFile top =
        TextFile.peek(store, store.find("t.csv").orElseThrow(), options, List.of())) {
      names = top.layout().names();
    }
    List<Column> columns =
        names.stream()
            .map(name -> new Column(name, ColumnType.of(ColumnType.Kind.VARCHAR), true, "text"))
            .toList();
    List<String> lines = new ArrayList<>(List.of(String.join("|", names)));
    try (TextRows rows =
        new TextRows(
            TextFile.open(store, store.find("t.csv").orElseThrow(), options, names),
            options,
            columns)) {
      Batch batch = new Batch(columns.size());
      while (rows.read(batch)) {
        for (int index = 0; index < batch.size(); index++) {
          int row = index;
          lines.add(
              IntStream.range(0, names.size())
                  .mapToObj(batch::column)
                  .map(values -> values.isNull(row) ? "<null>" : values.textAt(row))
                  .collect(Collectors.joining("|")));
        }
      }
    }
    return lines;
  }
}
