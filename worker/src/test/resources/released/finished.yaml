apiVersion: tableferry.io/v1alpha1
kind: TableMigration
metadata: {name: finished}
spec:
  source: {connection: source}
  target: {connection: target}
  tables: [{schema: finished, name: "*"}]
