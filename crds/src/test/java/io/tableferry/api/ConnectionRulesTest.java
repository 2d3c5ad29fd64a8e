package io.tableferry.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConnectionRulesTest {
  @ParameterizedTest
  @CsvSource({
    "Directory, , s, , , Directory takes no",
    "PostgreSQL, , , , , secretName is needed",
    "Synapse, ServicePrincipal, , c, t, secretName is needed",
    "Db2, WorkloadIdentity, , , , Db2 takes only",
    "Fabric, , s, , , Fabric takes no password",
    "SqlServer, ServicePrincipal, s, c, , needs clientId and tenantId",
    "SqlServer, , s, c, , need auth",
    "AzureBlob, ManagedIdentity, , , t, remove tenantId",
    "Fabric, WorkloadIdentity, , , , ",
    "Directory, , , , , "
  })
  void aCredentialMustFitItsConnection(
      ConnectionType type,
      Auth auth,
      String secretName,
      String clientId,
      String tenantId,
      String complaint) {
    List<String> broken =
        new ArrayList<>(
            SpecRules.brokenBy(
                new ConnectionSpec(
                    "it",
                    type,
                    "",
                    secretName,
                    auth,
                    clientId,
                    tenantId,
                    null,
                    null,
                    null,
                    null,
                    null,
                    null,
                    null,
                    null)));
    broken.removeIf(rule -> rule.startsWith("url must fit the type"));
    assertThat(broken)
        .hasSize(complaint == null ? 0 : 1)
        .allMatch(rule -> rule.contains(complaint));
  }
}
