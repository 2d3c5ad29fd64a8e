package io.tableferry.testkit.entra;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** JSON Web Tokens, with the claims that Azurite asks for, signed by a key of this JVM. */
public final class AccessTokens {
  public static final String SQL = "https://database.windows.net";
  public static final String POSTGRES = "https://ossrdbms-aad.database.windows.net";
  public static final String STORAGE = "https://storage.azure.com";

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final HashFunction SIGNER =
      Hashing.hmacSha256(UUID.randomUUID().toString().getBytes(UTF_8));

  private AccessTokens() {}

  public static String issue(String clientId, String audience, Duration life) {
    long now = Instant.now().getEpochSecond();
    ObjectNode claims =
        JSON.createObjectNode()
            .put("aud", audience)
            .put("iss", "https://sts.windows.net/" + Issuer.TENANT + "/")
            .put("tid", Issuer.TENANT)
            .put("oid", clientId)
            .put("jti", UUID.randomUUID().toString())
            .put("iat", now)
            .put("nbf", now)
            .put("exp", now + 1 + life.toSeconds());
    return signed(
        encode("{\"alg\":\"HS256\",\"typ\":\"JWT\"}".getBytes(UTF_8))
            + "."
            + encode(claims.toString().getBytes(UTF_8)));
  }

  /** The token's client ID. Empty if the token is forged, expired or meant for another audience. */
  public static Optional<String> bearer(String token, String audience) {
    List<String> parts = Splitter.on('.').splitToList(token);
    if (parts.size() != 3 || !token.equals(signed(parts.get(0) + "." + parts.get(1)))) {
      return Optional.empty();
    }
    try {
      JsonNode claims = JSON.readTree(Base64.getUrlDecoder().decode(parts.get(1)));
      return claims.path("aud").asText().equals(audience)
              && Instant.now().getEpochSecond() < claims.path("exp").asLong()
          ? Optional.of(claims.path("oid").asText())
          : Optional.empty();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String signed(String text) {
    return text + "." + encode(SIGNER.hashString(text, UTF_8).asBytes());
  }

  private static String encode(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}
