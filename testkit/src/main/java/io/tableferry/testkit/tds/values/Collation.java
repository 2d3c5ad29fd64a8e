package io.tableferry.testkit.tds.values;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.util.regex.Pattern;

/** A collation: its code page, and whether it is case-sensitive. */
public record Collation(String name, int codePage) {
  private static final Pattern NAME =
      Pattern.compile("(?i)(SQL_Latin1_General_CP1|Latin1_General|Japanese)_\\w+");

  public static final Collation DEFAULT = named("SQL_Latin1_General_CP1_CI_AS");

  private static final Charset LATIN = Charset.forName("windows-1252");
  private static final Charset JAPANESE = Charset.forName("windows-31j");

  /**
   * Windows decodes these bytes as the control characters of the same number. Java cannot decode
   * them.
   */
  private static final String UNASSIGNED = "\u0081\u008d\u008f\u0090\u009d";

  public static boolean exists(String name) {
    return NAME.matcher(name).matches();
  }

  public static Collation named(String name) {
    if (!exists(name)) {
      throw new SqlError(448, "Invalid collation '" + name + "'.");
    }
    return new Collation(name, name.endsWith("_UTF8") ? 65001 : name.startsWith("J") ? 932 : 1252);
  }

  public boolean ignoresCase() {
    return name.contains("_CI_");
  }

  /** The PostgreSQL collation that comes nearest. */
  public String stored() {
    return ignoresCase() ? "sys.ci" : name.contains("_BIN") ? "\"C\"" : "sys.cs";
  }

  /** As the server does, puts a question mark for each UTF-16 unit that the code page lacks. */
  public byte[] encode(String text) {
    if (codePage != 1252) {
      return text.getBytes(codePage == 932 ? JAPANESE : UTF_8);
    }
    byte[] bytes = new byte[text.length()];
    for (int i = 0; i < bytes.length; i++) {
      char c = text.charAt(i);
      boolean same = c < 0x80 || UNASSIGNED.indexOf(c) >= 0;
      bytes[i] = same ? (byte) c : String.valueOf(c).getBytes(LATIN)[0];
    }
    return bytes;
  }

  public String decode(byte[] bytes) {
    if (codePage != 1252) {
      return new String(bytes, codePage == 932 ? JAPANESE : UTF_8);
    }
    char[] chars = new String(bytes, LATIN).toCharArray();
    for (int i = 0; i < chars.length; i++) {
      chars[i] = chars[i] == '\ufffd' ? (char) (bytes[i] & 0xFF) : chars[i];
    }
    return new String(chars);
  }
}
