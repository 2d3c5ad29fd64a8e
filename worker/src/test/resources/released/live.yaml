apiVersion: tableferry.io/v1alpha1
kind: TableMigration
metadata: {name: live}
spec:
  source: {connection: source}
  target: {connection: target}
  tables: [{schema: live, name: account}]
  sync: {mode: Continuous}
