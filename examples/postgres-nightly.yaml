# Replaces the target's rows every night, and once when it is applied. See docs/how-to/schedule-and-incremental.md.
apiVersion: tableferry.io/v1alpha1
kind: TableMigration
metadata: {name: nightly}
spec:
  source: {connection: erp}
  target: {connection: postgres, schema: reporting, mode: Replace}
  tables:
    - {schema: sales, name: "*", exclude: ["tmp_*"]}
  schedule: {cron: "30 2 * * *", timeZone: Europe/Berlin}
  timeout: 6h # so that a night that hangs does not hold up the next
