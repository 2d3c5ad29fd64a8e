apiVersion: tableferry.io/v1alpha1
kind: TableMigration
metadata: {name: nightly}
spec:
  source: {connection: source}
  target: {connection: target}
  tables: [{schema: nightly, name: job, incremental: {column: changed}}]
  schedule: {cron: "0 3 * * *"}
