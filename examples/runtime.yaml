# What an administrator writes: the servers that workers may reach, and their logins.
# Put in your own addresses, and keep real Secrets out of git.
apiVersion: tableferry.io/v1alpha1
kind: IntegrationRuntime
metadata: {name: default}
spec:
  worker:
    resources:
      requests: {cpu: 1, memory: 1Gi}
      limits: {memory: 1Gi}
  connections:
    - name: erp
      type: PostgreSQL
      url: jdbc:postgresql://erp.example.com/erp
      secretName: erp
      access: Read   # no migration can name it as a target
    - name: mainframe
      type: Db2
      url: jdbc:db2://db2.example.com:50001/ERP   # the server's TLS port
      secretName: mainframe
      access: Read
    - name: postgres
      type: PostgreSQL
      url: jdbc:postgresql://postgres.example.com/erp?sslmode=verify-full
      secretName: postgres
    - name: azure-sql
      type: SqlServer
      url: jdbc:sqlserver://sql.example.com;databaseName=erp
      secretName: azure-sql
    - name: synapse
      type: Synapse
      url: jdbc:sqlserver://dw.example.com;databaseName=pool
      secretName: synapse
    - name: lake
      type: AzureBlob
      url: https://lake.example.com/staging
      secretName: lake
    # These two need no Secret. They log in as the identity that the workers' service account is federated with.
    - name: fabric
      type: Fabric
      url: jdbc:sqlserver://fabric.example.com;databaseName=warehouse
      auth: WorkloadIdentity
    - name: archive
      type: AzureBlob
      url: https://lake.example.com/archive
      auth: WorkloadIdentity
---
apiVersion: v1
kind: Secret
metadata: {name: erp}
stringData: {username: tableferry, password: change-me}
---
apiVersion: v1
kind: Secret
metadata: {name: mainframe}
stringData: {username: tableferry, password: change-me}
---
apiVersion: v1
kind: Secret
metadata: {name: postgres}
stringData: {username: tableferry, password: change-me}
---
apiVersion: v1
kind: Secret
metadata: {name: azure-sql}
stringData: {username: tableferry, password: change-me}
---
apiVersion: v1
kind: Secret
metadata: {name: synapse}
stringData: {username: tableferry, password: change-me}
---
apiVersion: v1
kind: Secret
metadata: {name: lake}
stringData: {accountKey: change-me}
