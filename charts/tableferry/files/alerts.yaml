# The job OPERATOR is the chart's Service. The template puts in its name.
groups:
  - name: tableferry
    rules:
      - alert: TableferryMigrationStalled
        expr: max by (namespace, migration, reason) (tableferry_migration_status{job="OPERATOR", phase="Stalled"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.migration }} has stalled with {{ $labels.reason }}."
          description: "Nothing more happens until a person acts. See kubectl describe tm -n {{ $labels.namespace }} {{ $labels.migration }}"
      - alert: TableferryMigrationWaiting
        expr: max by (namespace, migration) (tableferry_migration_status{job="OPERATOR", phase="Waiting"}) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.migration }} has waited for half an hour."
          description: "Its message says what for. See kubectl get tm -n {{ $labels.namespace }} {{ $labels.migration }}"
      - alert: TableferryMigrationNotMoving
        expr: >-
          max by (namespace, migration) (changes(tableferry_migration_rows{job="OPERATOR"}[5m])) == 0
          and on (namespace, migration) tableferry_migration_status{job="OPERATOR", phase="Copying"}
        for: 25m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.migration }} has copied no row for half an hour."
          description: "Look for locks or a slow query in the source, and at the workers' logs."
      - alert: TableferrySyncLagging
        expr: >-
          max by (namespace, migration) (tableferry_migration_lag_seconds{job="OPERATOR"})
          >= max by (namespace, migration) (tableferry_migration_max_lag_seconds{job="OPERATOR"})
          unless on (namespace, migration) tableferry_migration_status{job="OPERATOR", reason="CuttingOver"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.migration }} is {{ $value | humanizeDuration }} behind its source."
          description: "The source keeps its log meanwhile. See kubectl describe tm -n {{ $labels.namespace }} {{ $labels.migration }}"
      - alert: TableferrySyncTableStalled
        expr: max by (namespace, migration) (tableferry_migration_status{job="OPERATOR", reason="TableStalled"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A table of {{ $labels.namespace }}/{{ $labels.migration }} is no longer kept in sync."
          description: "See kubectl tableferry status -n {{ $labels.namespace }} {{ $labels.migration }}"
      - alert: TableferrySourceLogRetained
        expr: >-
          max by (namespace, migration) (tableferry_migration_retained_log_bytes{job="OPERATOR"})
          > max by (namespace, migration) (tableferry_migration_max_retained_log_bytes{job="OPERATOR"}) / 2
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The source of {{ $labels.namespace }}/{{ $labels.migration }} keeps {{ $value | humanize1024 }}B of log, over half of sync.maxRetainedLog."
          description: "At the limit the replication slot is dropped, and every table must be loaded again. Get the sync going, or raise the limit if the source's disk has room."
      - alert: TableferrySlotDropped
        expr: max by (namespace, migration) (tableferry_migration_slot_dropped{job="OPERATOR"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The replication slot of {{ $labels.namespace }}/{{ $labels.migration }} was dropped, past sync.maxRetainedLog."
          description: "The target gets no more changes. See kubectl tableferry status -n {{ $labels.namespace }} {{ $labels.migration }}"
      - alert: TableferrySlotUnchecked
        expr: max by (namespace, migration) (tableferry_migration_slot_check_failing{job="OPERATOR"}) == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The replication slot of {{ $labels.namespace }}/{{ $labels.migration }} cannot be checked."
          description: "Nothing limits the log that the source keeps for it. See kubectl tableferry status -n {{ $labels.namespace }} {{ $labels.migration }}"
      - alert: TableferryRuntimeNotReady
        expr: max by (namespace, runtime) (tableferry_runtime_ready{job="OPERATOR"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The runtime {{ $labels.namespace }}/{{ $labels.runtime }} is not ready."
          description: "See kubectl get ir -n {{ $labels.namespace }} {{ $labels.runtime }}"
      - alert: TableferryNoLeader
        expr: absent(tableferry_leader{job="OPERATOR"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Tableferry operator is leading.
          description: Running Jobs go on, but no new step starts and no status changes. See the operator's pods.
      - alert: TableferryReconcilesFailing
        expr: sum by (controller) (rate(tableferry_reconciles_total{job="OPERATOR", result="error"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The operator keeps failing to reconcile {{ $labels.controller }}."
          description: Its log has the cause.
