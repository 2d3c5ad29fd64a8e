apiVersion: tableferry.io/v1alpha1
kind: TableMigration
metadata: {name: half}
spec:
  source: {connection: source}
  target: {connection: target}
  tables: [{schema: half, name: reading, partitioning: {count: 4}}]
  parallelism: 2
