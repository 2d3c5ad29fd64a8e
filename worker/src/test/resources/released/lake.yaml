apiVersion: tableferry.io/v1alpha1
kind: IntegrationRuntime
metadata: {name: files}
spec:
  connections:
    - {name: source, type: PostgreSQL, url: "jdbc:postgresql://127.0.0.1:15271/source", secretName: login}
    - {name: lake, type: Directory, url: "LAKE"}
---
apiVersion: tableferry.io/v1alpha1
kind: TableMigration
metadata: {name: lake}
spec:
  runtime: files
  source: {connection: source}
  target: {connection: lake}
  tables: [{schema: finished, name: "*"}]
