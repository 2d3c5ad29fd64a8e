package io.tableferry.worker.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import io.tableferry.api.ConnectionType;
import io.tableferry.contract.MigrationException;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A URL as the user typed it, split into a connection's URL and a login. Any part of it may be a
 * password, so no error quotes it, and a URL that can be split in two ways is refused.
 */
final class TypedUrl {
  private static final String HOST = "(?:[-\\w.]+|\\[[\\p{XDigit}:.]+])(?::\\d{1,5})?";
  private static final Pattern POSTGRES =
      Pattern.compile(
          "(?<jdbc>jdbc:)?postgres(?:ql)?://(?:(?<user>[^:/?]*)(?::(?<password>[^/?]*))?@)?(?<hosts>%1$s(?:,%1$s)*)/(?<database>[^?@]+)(?:\\?(?<options>.*))?"
              .formatted(HOST));
  private static final Pattern SQL_SERVER =
      Pattern.compile(
          "(jdbc:sqlserver://[-\\w.]*(?:\\\\[-\\w$]+)?(?::\\d{1,5})?)(?:;(.*))?", Pattern.DOTALL);
  private static final Pattern DB2 =
      Pattern.compile("(jdbc:db2://" + HOST + "/[-\\w#$]+)(?::(.*))?", Pattern.DOTALL);

  /** One option of SQL Server or Db2. In SQL Server, braces enclose a value that has a ";". */
  private static final Pattern OPTION =
      Pattern.compile("\\s*([\\w. ]+?)\\s*=\\s*(\\{(?:[^}]|}})*+}|[^;]*?)\\s*(?:;[;\\s]*|\\z)");

  /** The JDBC driver's names for libpq's options. The driver would ignore an unknown name. */
  private static final Map<String, String> LIBPQ =
      Map.of(
          "sslmode", "sslmode",
          "sslrootcert", "sslrootcert",
          "options", "options",
          "channel_binding", "channelBinding",
          "connect_timeout", "connectTimeout",
          "application_name", "ApplicationName");

  private final String option;
  private final Map<String, String> login = new HashMap<>();
  final ConnectionType type;
  final String url;

  /** Parses the value of this command-line option. */
  TypedUrl(String option, String typed) {
    this.option = option;
    if (typed.matches("(?s)(jdbc:)?postgres(ql)?:.*")) {
      type = ConnectionType.valueOf("PostgreSQL");
      url = postgres(match(POSTGRES, typed));
    } else if (typed.startsWith("jdbc:sqlserver:")) {
      Matcher parts = match(SQL_SERVER, typed);
      String server = Ascii.toLowerCase(parts.group(1));
      if (server.contains(".fabric.microsoft.com")) {
        throw invalid(
            "is a Fabric Warehouse, which needs an Entra identity and staging. Write its manifests from the examples.");
      }
      type =
          ConnectionType.valueOf(server.contains(".sql.azuresynapse.") ? "Synapse" : "SqlServer");
      url = withoutLogin(parts, ";", "");
    } else if (typed.startsWith("jdbc:db2:")) {
      type = ConnectionType.valueOf("Db2");
      url = withoutLogin(match(DB2, typed), ":", ";");
    } else {
      type = ConnectionType.valueOf("Directory");
      url = folder(typed).toUri().toString();
    }
  }

  /** The username or password that the URL had. */
  Optional<String> login(String key) {
    return Optional.ofNullable(login.get(key));
  }

  private String postgres(Matcher parts) {
    boolean jdbc = parts.group("jdbc") != null;
    for (String key : List.of("user", "password")) {
      if (parts.group(key) != null && !parts.group(key).isEmpty()) {
        takeLogin(key, decode(parts.group(key).replace("+", "%2B")));
      }
    }
    List<String> kept = new ArrayList<>();
    String options = Optional.ofNullable(parts.group("options")).orElse("");
    for (String pair : Splitter.on('&').omitEmptyStrings().split(plus(options, jdbc))) {
      List<String> sides = Splitter.on('=').limit(2).splitToList(pair);
      if (sides.size() == 2 && takeLogin(sides.get(0), decode(sides.get(1)))) {
        continue;
      }
      if (sides.size() != 2 || pair.contains("@")) {
        throw unclear();
      }
      String name = jdbc ? sides.get(0) : LIBPQ.get(sides.get(0));
      if (name == null) {
        throw invalid(
            "has an option that cannot be translated for the JDBC driver. Write it as jdbc:postgresql://HOST:PORT/DATABASE, with that driver's options.");
      }
      kept.add(name + "=" + sides.get(1));
    }
    return "jdbc:postgresql://%s/%s%s"
        .formatted(
            parts.group("hosts"),
            plus(parts.group("database"), jdbc),
            kept.isEmpty() ? "" : "?" + String.join("&", kept));
  }

  /** The JDBC driver reads + as a space, and libpq does not. */
  private static String plus(String text, boolean jdbc) {
    return jdbc ? text : text.replace("+", "%2B");
  }

  private String withoutLogin(Matcher parts, String before, String after) {
    String options = Optional.ofNullable(parts.group(2)).orElse("");
    List<String> kept = new ArrayList<>();
    Matcher pair = OPTION.matcher(options);
    for (int at = 0; at < options.length(); at = pair.end()) {
      if (!pair.region(at, options.length()).lookingAt()) {
        throw unclear();
      }
      String value = pair.group(2);
      boolean braced = before.equals(";") && value.startsWith("{");
      if (braced && !value.endsWith("}")) {
        throw unclear();
      }
      String plain = braced ? value.substring(1, value.length() - 1).replace("}}", "}") : value;
      if (!takeLogin(pair.group(1), plain)) {
        kept.add(pair.group(1) + "=" + value);
      }
    }
    return parts.group(1) + (kept.isEmpty() ? "" : before + String.join(";", kept) + after);
  }

  private boolean takeLogin(String name, String value) {
    switch (Ascii.toLowerCase(name)) {
      case "user", "username", "uid", "user id" -> login.put("username", value);
      case "password", "pwd" -> login.put("password", value);
      default -> {
        return false;
      }
    }
    return true;
  }

  private Path folder(String typed) {
    String message =
        "is neither a known URL nor a folder that exists. It may start with postgres://, jdbc:postgresql://, jdbc:sqlserver://, jdbc:db2:// or file:///.";
    try {
      Path path = typed.startsWith("file:") ? Path.of(URI.create(typed)) : Path.of(typed);
      if (!typed.isEmpty() && Files.isDirectory(path)) {
        return path.toAbsolutePath().normalize();
      }
    } catch (IllegalArgumentException e) {
      throw invalid(message);
    }
    throw invalid(message);
  }

  private Matcher match(Pattern pattern, String typed) {
    Matcher parts = pattern.matcher(typed);
    if (!parts.matches()) {
      throw unclear();
    }
    return parts;
  }

  private String decode(String text) {
    try {
      return URLDecoder.decode(text, UTF_8);
    } catch (IllegalArgumentException e) {
      throw unclear();
    }
  }

  private MigrationException unclear() {
    return invalid(
        "cannot be read as a URL with a host and a database, such as postgres://HOST:5432/DATABASE, jdbc:sqlserver://HOST;databaseName=DATABASE or jdbc:db2://HOST:50000/DATABASE. If it has a password with special characters, leave the password out: the command asks for it.");
  }

  private MigrationException invalid(String problem) {
    return Manifests.invalid(option + " " + problem);
  }
}
