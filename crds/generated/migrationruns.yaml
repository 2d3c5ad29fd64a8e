# Generated from MigrationRun.java by ./dev crds.
---
apiVersion: "apiextensions.k8s.io/v1"
kind: "CustomResourceDefinition"
metadata:
  name: "migrationruns.tableferry.io"
spec:
  group: "tableferry.io"
  names:
    kind: "MigrationRun"
    plural: "migrationruns"
    singular: "migrationrun"
  scope: "Namespaced"
  versions:
  - additionalPrinterColumns:
    - jsonPath: ".spec.migration.scheduledAt"
      name: "Scheduled"
      priority: 0
      type: "string"
    - jsonPath: ".status.phase"
      name: "Phase"
      priority: 0
      type: "string"
    - jsonPath: ".status.progress.tables"
      name: "Tables"
      priority: 0
      type: "string"
    - jsonPath: ".status.progress.rows"
      name: "Rows"
      priority: 0
      type: "integer"
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].message"
      name: "Message"
      priority: 0
      type: "string"
    - jsonPath: ".metadata.creationTimestamp"
      name: "Age"
      priority: 0
      type: "date"
    name: "v1alpha1"
    schema:
      openAPIV3Schema:
        description: "One attempt at a TableMigration. The operator creates these\
          \ resources."
        properties:
          spec:
            description: "The migration and its runtime as they were when the run\
              \ began."
            properties:
              attempt:
                description: "Which attempt at the TableMigration this is, from 1."
                type: "integer"
              migration:
                description: "The TableMigration, with its connections looked up."
                properties:
                  maxWorkers:
                    description: "The runtime's maxWorkers when the run began."
                    type: "integer"
                  name:
                    description: "The TableMigration's name."
                    type: "string"
                  namespace:
                    description: "The TableMigration's namespace."
                    type: "string"
                  runIds:
                    description: "The runIds that the TableMigration has had, oldest\
                      \ first."
                    items:
                      type: "string"
                    type: "array"
                  scheduledAt:
                    description: "Under a schedule, the time that this run is for,\
                      \ as an ISO instant."
                    type: "string"
                  source:
                    description: "The connection that is read."
                    properties:
                      access:
                        description: "Read lets migrations use this connection only\
                          \ as their source. Default: ReadWrite."
                        enum:
                        - "Read"
                        - "ReadWrite"
                        type: "string"
                      auth:
                        description: "The credential: Secret (the default), WorkloadIdentity,\
                          \ ManagedIdentity or ServicePrincipal. There is no fallback\
                          \ to another kind."
                        enum:
                        - "ManagedIdentity"
                        - "Secret"
                        - "ServicePrincipal"
                        - "WorkloadIdentity"
                        type: "string"
                      authorityHost:
                        description: "Entra's address in a sovereign cloud, such as\
                          \ https://login.microsoftonline.us."
                        maxLength: 253
                        pattern: "^https://[A-Za-z0-9][-.A-Za-z0-9]*(:[0-9]{1,5})?/?$"
                        type: "string"
                      claimName:
                        description: "For a Directory, the PersistentVolumeClaim that\
                          \ worker pods mount at the url's path."
                        maxLength: 253
                        minLength: 1
                        pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"
                        type: "string"
                      clientId:
                        description: "The Entra identity's application (client) ID.\
                          \ WorkloadIdentity defaults to the service account's, and\
                          \ ManagedIdentity to the machine's own."
                        maxLength: 36
                        pattern: "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"
                        type: "string"
                      databaseSnapshots:
                        description: "For a SqlServer source, true lets a run create\
                          \ one database snapshot, so that all its workers read one\
                          \ point in time. The snapshot takes disk space on the server\
                          \ and slows its writes. Default: false."
                        type: "boolean"
                      maxConnections:
                        description: "The most connections that workers hold to this\
                          \ server at once, over all migrations of the runtime. For\
                          \ storage, the most workers. Default: no limit."
                        maximum: 10000.0
                        minimum: 1.0
                        type: "integer"
                      maxRowsPerSecond:
                        description: "The most rows that all workers together read\
                          \ from this source in a second. Each reader gets this divided\
                          \ by maxConnections. Default: no limit."
                        maximum: 1.0E9
                        minimum: 1.0
                        type: "integer"
                      name:
                        description: "The name by which migrations refer to this connection."
                        maxLength: 63
                        minLength: 1
                        pattern: "^[A-Za-z0-9]([-_A-Za-z0-9]*[A-Za-z0-9])?$"
                        type: "string"
                      secretName:
                        description: "A Secret in this namespace with the keys username\
                          \ and password; for AzureBlob, accountKey or sasToken; for\
                          \ a ServicePrincipal, clientSecret. Its key ca.crt may hold\
                          \ a private certificate authority."
                        maxLength: 253
                        minLength: 1
                        pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"
                        type: "string"
                      tenantId:
                        description: "The Entra tenant's ID or domain. WorkloadIdentity\
                          \ defaults to the cluster's."
                        maxLength: 253
                        minLength: 1
                        pattern: "^[A-Za-z0-9][-.A-Za-z0-9]*$"
                        type: "string"
                      timeouts:
                        description: "How long workers wait for an answer before they\
                          \ treat the connection as hung."
                        properties:
                          stallSeconds:
                            description: "How long to wait for an answer that should\
                              \ come quickly: in a login, a commit, a bulk load, a\
                              \ stream of rows, or a request to storage. Default:\
                              \ 300, and 60 for AzureBlob."
                            maximum: 1209600.0
                            minimum: 1.0
                            type: "integer"
                          statementSeconds:
                            description: "How long to wait for a statement that can\
                              \ normally take hours, such as a count, an index build\
                              \ or a publish. Default: 86400."
                            maximum: 1209600.0
                            minimum: 1.0
                            type: "integer"
                        type: "object"
                      type:
                        description: "The kind of server. SqlServer covers Azure SQL;\
                          \ Synapse is a dedicated SQL pool; Fabric is a Warehouse;\
                          \ AzureBlob covers ADLS Gen2; Directory is a mounted folder."
                        enum:
                        - "AzureBlob"
                        - "Db2"
                        - "Directory"
                        - "Fabric"
                        - "PostgreSQL"
                        - "SqlServer"
                        - "Synapse"
                        type: "string"
                      url:
                        description: "A JDBC URL, or for AzureBlob the URL of a container,\
                          \ optionally with a folder. It may not hold a password or\
                          \ token."
                        maxLength: 2048
                        minLength: 1
                        type: "string"
                      warehouseAuth:
                        description: "For AzureBlob, how a warehouse logs in to the\
                          \ storage: Sas (the default), or ManagedIdentity for the\
                          \ warehouse's own identity. Storage behind a firewall needs\
                          \ ManagedIdentity."
                        enum:
                        - "ManagedIdentity"
                        - "Sas"
                        type: "string"
                    required:
                    - "name"
                    - "type"
                    - "url"
                    type: "object"
                    x-kubernetes-validations:
                    - message: "url must fit the type: jdbc:db2://, jdbc:postgresql://,\
                        \ jdbc:sqlserver://, https:// for AzureBlob, or file:/// for\
                        \ Directory"
                      rule: "self.url.matches(self.type == 'Db2' ? '^jdbc:db2://'\
                        \ : self.type == 'PostgreSQL' ? '^jdbc:postgresql://' : self.type\
                        \ == 'AzureBlob' ? '^https?://' : self.type == 'Directory'\
                        \ ? '^file:///' : '^jdbc:sqlserver://')"
                    - message: "url may not hold a password or token; put it in the\
                        \ connection's Secret"
                      rule: "!self.url.matches('(?i)(password|pwd|secret|token|apikey|providerclientkey|[?&]sig)\
                        \ *=|//[^/;?]*@')"
                    - message: "a Directory takes no auth or secretName, and only\
                        \ a Directory takes claimName"
                      rule: "self.type == 'Directory' ? !has(self.auth) && !has(self.secretName)\
                        \ : !has(self.claimName)"
                    - message: "secretName is needed, unless auth is WorkloadIdentity\
                        \ or ManagedIdentity"
                      rule: "self.type == 'Directory' || has(self.secretName) || ((has(self.auth)\
                        \ && self.auth != 'Secret') && !(has(self.auth) && self.auth\
                        \ == 'ServicePrincipal'))"
                    - message: "Db2 takes only a username and password; remove auth"
                      rule: "self.type != 'Db2' || !(has(self.auth) && self.auth !=\
                        \ 'Secret')"
                    - message: "Fabric takes no password; set auth to WorkloadIdentity,\
                        \ ManagedIdentity or ServicePrincipal"
                      rule: "self.type != 'Fabric' || (has(self.auth) && self.auth\
                        \ != 'Secret')"
                    - message: "a ServicePrincipal needs clientId and tenantId"
                      rule: "!(has(self.auth) && self.auth == 'ServicePrincipal')\
                        \ || (has(self.clientId) && has(self.tenantId))"
                    - message: "clientId, tenantId and authorityHost need auth WorkloadIdentity,\
                        \ ManagedIdentity or ServicePrincipal"
                      rule: "(has(self.auth) && self.auth != 'Secret') || !(has(self.clientId)\
                        \ || has(self.tenantId) || has(self.authorityHost))"
                    - message: "a ManagedIdentity is in its machine's tenant; remove\
                        \ tenantId"
                      rule: "!has(self.tenantId) || !has(self.auth) || self.auth !=\
                        \ 'ManagedIdentity'"
                    - message: "warehouseAuth belongs on the AzureBlob connection\
                        \ that the warehouse reads"
                      rule: "self.type == 'AzureBlob' || !has(self.warehouseAuth)"
                    - message: "maxRowsPerSecond is shared out equally, so it needs\
                        \ maxConnections, and at least 200 rows for each"
                      rule: "!has(self.maxRowsPerSecond) || (has(self.maxConnections)\
                        \ && self.maxRowsPerSecond >= 200 * self.maxConnections)"
                    - message: "a Directory takes no timeouts, and AzureBlob only\
                        \ stallSeconds"
                      rule: "!has(self.timeouts) || (self.type != 'Directory' && (self.type\
                        \ != 'AzureBlob' || !has(self.timeouts.statementSeconds)))"
                    - message: "only a SqlServer connection takes databaseSnapshots"
                      rule: "self.type == 'SqlServer' || !has(self.databaseSnapshots)"
                  spec:
                    description: "The TableMigration's spec, with its defaults filled\
                      \ in."
                    properties:
                      consistency:
                        description: "Snapshot (the default): each table shows one\
                          \ point in time, even if the source is being written to.\
                          \ Frozen: you declare that nothing writes to the source.\
                          \ PerPartition: partitions may be read at different times."
                        enum:
                        - "Frozen"
                        - "PerPartition"
                        - "Snapshot"
                        type: "string"
                      dryRun:
                        description: "If true, the migration is planned and nothing\
                          \ is changed."
                        type: "boolean"
                      maxRejectedRows:
                        description: "How many rows of each table may be rejected\
                          \ because the target cannot store one of their values. They\
                          \ are recorded in the ledger's rejects table. Default: 0."
                        maximum: 10000.0
                        minimum: 0.0
                        type: "integer"
                      parallelism:
                        description: "How many workers this migration runs at once.\
                          \ An edit takes effect as workers finish, and stops none.\
                          \ Default: 4."
                        maximum: 1000.0
                        minimum: 1.0
                        type: "integer"
                      runId:
                        description: "Set this to a value that was never used before\
                          \ to copy published tables again."
                        maxLength: 128
                        type: "string"
                      runtime:
                        description: "The IntegrationRuntime, in this namespace, that\
                          \ holds the connections. Default: default."
                        maxLength: 253
                        minLength: 1
                        type: "string"
                      sampleRows:
                        description: "If set, this many rows of each table are copied\
                          \ and verified as a rehearsal, and nothing is published."
                        maximum: 100000.0
                        minimum: 1.0
                        type: "integer"
                      schedule:
                        description: "Runs the migration on a schedule. It cannot\
                          \ be combined with sync."
                        properties:
                          cron:
                            description: "Five fields, as in a crontab: minute, hour,\
                              \ day of month, month, day of week."
                            maxLength: 128
                            minLength: 1
                            type: "string"
                          timeZone:
                            description: "The time zone of the cron expression, such\
                              \ as Europe/Berlin. Default: UTC."
                            maxLength: 64
                            minLength: 1
                            type: "string"
                        required:
                        - "cron"
                        type: "object"
                      source:
                        description: "The database to read."
                        properties:
                          connection:
                            description: "The name of a connection in the IntegrationRuntime."
                            maxLength: 63
                            minLength: 1
                            type: "string"
                        required:
                        - "connection"
                        type: "object"
                      staging:
                        description: "The Blob container that rows pass through. For\
                          \ Synapse and Fabric only."
                        properties:
                          connection:
                            description: "The name of a connection in the IntegrationRuntime."
                            maxLength: 63
                            minLength: 1
                            type: "string"
                        required:
                        - "connection"
                        type: "object"
                      suspend:
                        description: "If true, the workers are stopped until it is\
                          \ false again. Finished partitions are kept."
                        type: "boolean"
                      sync:
                        description: "Keeps the target up to date after the first\
                          \ load, by change data capture (CDC). It cannot be combined\
                          \ with schedule."
                        properties:
                          finish:
                            description: "Set this to true to cut over, once nothing\
                              \ writes to the source: the last changes are applied,\
                              \ all rows are compared, and the sync ends permanently."
                            type: "boolean"
                          interval:
                            description: "For Batch, the time from the start of one\
                              \ batch to that of the next, such as 15m. Default: 15m."
                            maxLength: 16
                            pattern: "^[1-9][0-9]{0,4}(h([0-9]{1,2}m)?([0-9]{1,2}s)?|m([0-9]{1,2}s)?|s)$"
                            type: "string"
                          maxLag:
                            description: "The migration is Ready while the target\
                              \ is less than this behind the source. Default: 5m,\
                              \ plus two intervals for Batch."
                            maxLength: 16
                            pattern: "^[1-9][0-9]{0,4}(h([0-9]{1,2}m)?([0-9]{1,2}s)?|m([0-9]{1,2}s)?|s)$"
                            type: "string"
                          maxRetainedLog:
                            description: "The most log that a PostgreSQL source may\
                              \ keep for this sync, such as 50Gi. Above this size\
                              \ the replication slot is dropped, to protect the source's\
                              \ disk, and every table needs a reload. An edit takes\
                              \ effect at once. Default: 10Gi."
                            maxLength: 16
                            pattern: "^([1-9][0-9]{0,5}([.][0-9]{1,3})?|0[.][1-9][0-9]{0,2})([KMGT]i|[kMGT])$"
                            type: "string"
                          mode:
                            description: "Continuous keeps a worker running. Batch\
                              \ starts one at each interval."
                            enum:
                            - "Batch"
                            - "Continuous"
                            type: "string"
                          transactionConsistency:
                            description: "If true, readers never see part of a source\
                              \ transaction, even one that changes several tables.\
                              \ A stalled table then stops all others. Default: false."
                            type: "boolean"
                        required:
                        - "mode"
                        type: "object"
                        x-kubernetes-validations:
                        - message: "interval needs mode: Batch"
                          rule: "!has(self.interval) || self.mode == 'Batch'"
                      tables:
                        description: "The tables to copy. An entry that names a table\
                          \ overrides a wildcard that matches it."
                        items:
                          properties:
                            columns:
                              description: "Settings for single columns. With a wildcard,\
                                \ each entry applies to the tables that have that\
                                \ column."
                              items:
                                properties:
                                  allow:
                                    description: "What may be done to a value that\
                                      \ does not fit: Round, Truncate, DropOffset,\
                                      \ ToNull. Each use is counted."
                                    items:
                                      enum:
                                      - "DropOffset"
                                      - "Round"
                                      - "ToNull"
                                      - "Truncate"
                                      type: "string"
                                    maxItems: 4
                                    type: "array"
                                  expression:
                                    description: "An expression in the source's SQL,\
                                      \ whose value is copied instead."
                                    maxLength: 4096
                                    minLength: 1
                                    type: "string"
                                  name:
                                    description: "A column of the source. With expression,\
                                      \ it may also be a new column."
                                    maxLength: 128
                                    minLength: 1
                                    type: "string"
                                  omit:
                                    description: "If true, the column is not copied."
                                    type: "boolean"
                                  targetName:
                                    description: "The column's name in the target."
                                    maxLength: 128
                                    minLength: 1
                                    type: "string"
                                  targetType:
                                    description: "The column's type if the target\
                                      \ table is created, in the target's SQL, such\
                                      \ as decimal(20,6)."
                                    maxLength: 128
                                    minLength: 1
                                    type: "string"
                                required:
                                - "name"
                                type: "object"
                                x-kubernetes-validations:
                                - message: "a column that is omitted can have no other\
                                    \ settings"
                                  rule: "!has(self.omit) || !self.omit || !(has(self.targetName)\
                                    \ || has(self.targetType) || has(self.expression)\
                                    \ || (has(self.allow) && size(self.allow) > 0))"
                              maxItems: 128
                              type: "array"
                            distribution:
                              description: "For Synapse, how a table that is created\
                                \ is distributed. Default: RoundRobin."
                              properties:
                                columns:
                                  description: "For Hash, the columns to hash, by\
                                    \ their names in the target."
                                  items:
                                    type: "string"
                                  maxItems: 8
                                  type: "array"
                                type:
                                  description: "RoundRobin, Hash or Replicate."
                                  enum:
                                  - "Hash"
                                  - "Replicate"
                                  - "RoundRobin"
                                  type: "string"
                              required:
                              - "type"
                              type: "object"
                            exclude:
                              description: "Names or patterns that the wildcard leaves\
                                \ out. If schema is a pattern, they may also be schema.table."
                              items:
                                type: "string"
                              maxItems: 1000
                              type: "array"
                            files:
                              description: "If the source is a folder or a container,\
                                \ the files that hold the rows. Then schema and name\
                                \ only give the table its name. If name is a pattern,\
                                \ each file becomes a table with the name of that\
                                \ file."
                              properties:
                                dateFormat:
                                  description: "The format of dates in a text file,\
                                    \ such as dd.MM.yyyy or M/d/yyyy. Default: yyyy-MM-dd."
                                  maxLength: 64
                                  minLength: 1
                                  type: "string"
                                decimalSeparator:
                                  description: "The decimal separator of numbers in\
                                    \ a text file. Default: the point."
                                  maxLength: 1
                                  minLength: 1
                                  type: "string"
                                delimiter:
                                  description: "The field separator of a text file.\
                                    \ Default: the comma, semicolon, tab or vertical\
                                    \ bar that is found in its header."
                                  maxLength: 8
                                  minLength: 1
                                  type: "string"
                                emptyRows:
                                  description: "Whether to keep or skip a row of a\
                                    \ text file whose fields are all empty. Default:\
                                    \ such a row fails the table."
                                  enum:
                                  - "Keep"
                                  - "Skip"
                                  type: "string"
                                encoding:
                                  description: "The encoding of a text file that has\
                                    \ no byte-order mark, such as UTF-16LE or windows-1252.\
                                    \ Default: UTF-8."
                                  maxLength: 40
                                  minLength: 1
                                  type: "string"
                                escape:
                                  description: "Backslash reads a text file as the\
                                    \ text format of PostgreSQL's COPY. None reads\
                                    \ a backslash as plain text. Default: a field\
                                    \ that looks escaped fails the table."
                                  enum:
                                  - "Backslash"
                                  - "None"
                                  type: "string"
                                format:
                                  description: "Parquet, Delimited or Orc. Default:\
                                    \ by the files' extension."
                                  enum:
                                  - "Delimited"
                                  - "Orc"
                                  - "Parquet"
                                  type: "string"
                                header:
                                  description: "If false, a text file has no header\
                                    \ line, and its fields are the target table's\
                                    \ columns in order."
                                  type: "boolean"
                                inPlace:
                                  description: "If false, workers read and stage the\
                                    \ files, even if the warehouse could load them\
                                    \ directly."
                                  type: "boolean"
                                nullText:
                                  description: "The text that means NULL when it is\
                                    \ not in quotes. Default: an empty field."
                                  maxLength: 32
                                  type: "string"
                                path:
                                  description: "A file, a folder or a pattern, relative\
                                    \ to the connection's url. * matches any text\
                                    \ within a name, and ** matches any number of\
                                    \ folders."
                                  maxLength: 1024
                                  minLength: 1
                                  type: "string"
                                quote:
                                  description: "The quote character of a text file,\
                                    \ or an empty text if the file is never quoted.\
                                    \ Default: the double quote; none with rowTerminator\
                                    \ or escape: Backslash."
                                  maxLength: 1
                                  type: "string"
                                quotedNulls:
                                  description: "If true, nullText also means NULL\
                                    \ when it is in quotes. Set this for files that\
                                    \ quote every field."
                                  type: "boolean"
                                rowTerminator:
                                  description: "The text that ends each row of a text\
                                    \ file that is never quoted, as bcp writes it.\
                                    \ Default: any line break."
                                  maxLength: 10
                                  minLength: 1
                                  type: "string"
                                skipLines:
                                  description: "How many lines to skip at the top\
                                    \ of each text file."
                                  maximum: 10000.0
                                  minimum: 0.0
                                  type: "integer"
                                thousandsSeparator:
                                  description: "The thousands separator of numbers\
                                    \ in a text file. Default: none."
                                  maxLength: 1
                                  minLength: 1
                                  type: "string"
                                timestampFormat:
                                  description: "The format of timestamps in a text\
                                    \ file, such as M/d/yyyy h:mm a. Default: a date,\
                                    \ and then a time of the 24-hour clock."
                                  maxLength: 64
                                  minLength: 1
                                  type: "string"
                                totalRows:
                                  description: "Whether to keep or skip the totals\
                                    \ at the end of a text file, and its subtotals.\
                                    \ Default: such a row fails the table."
                                  enum:
                                  - "Keep"
                                  - "Skip"
                                  type: "string"
                                twoDigitYearsFrom:
                                  description: "The first of the 100 years that yy\
                                    \ means in dateFormat and timestampFormat. With\
                                    \ 1950, 50 is 1950 and 49 is 2049."
                                  maximum: 9900.0
                                  minimum: 1.0
                                  type: "integer"
                              required:
                              - "path"
                              type: "object"
                            incremental:
                              description: "Copies only the rows that are new or changed\
                                \ since the last run."
                              properties:
                                column:
                                  description: "A column whose value rises whenever\
                                    \ a row is inserted or changed. Deletes are not\
                                    \ copied."
                                  maxLength: 128
                                  minLength: 1
                                  type: "string"
                                lookback:
                                  description: "How far before the last copied value\
                                    \ (the watermark) each run starts, to catch rows\
                                    \ that commit late: a time such as 15m, or a number\
                                    \ for a numeric column."
                                  maxLength: 24
                                  pattern: "^([0-9]{1,18}|[0-9]{1,5}(h([0-9]{1,2}m)?([0-9]{1,2}s)?|m([0-9]{1,2}s)?|s))$"
                                  type: "string"
                              required:
                              - "column"
                              type: "object"
                            index:
                              description: "For Synapse, how a table that is created\
                                \ is stored. Default: Columnstore, or Heap if it has\
                                \ a (max) column."
                              properties:
                                columns:
                                  description: "The columns to order by, by their\
                                    \ names in the target. Clustered needs at least\
                                    \ one, and Heap takes none."
                                  items:
                                    type: "string"
                                  maxItems: 16
                                  type: "array"
                                type:
                                  description: "Columnstore, Heap or Clustered."
                                  enum:
                                  - "Clustered"
                                  - "Columnstore"
                                  - "Heap"
                                  type: "string"
                              required:
                              - "type"
                              type: "object"
                            keys:
                              description: "The columns, by their names in the source,\
                                \ that identify a row, for Upsert and for tableferry\
                                \ verify. Default: the primary key."
                              items:
                                type: "string"
                              maxItems: 32
                              type: "array"
                            name:
                              description: "A table or view, or a pattern in which\
                                \ * matches any text. Patterns match tables only."
                              maxLength: 128
                              minLength: 1
                              type: "string"
                            partitioning:
                              description: "How the table is split into partitions\
                                \ that are copied in parallel. Settings that you leave\
                                \ out are chosen automatically."
                              properties:
                                column:
                                  description: "The column to partition by. With bounds,\
                                    \ it must be a number, a date or a timestamp.\
                                    \ Default: the cheapest method that gives even\
                                    \ partitions."
                                  maxLength: 128
                                  minLength: 1
                                  type: "string"
                                count:
                                  description: "The number of partitions; parallelism\
                                    \ sets how many are copied at once. Default: chosen\
                                    \ from the table's size."
                                  maximum: 10000.0
                                  minimum: 1.0
                                  type: "integer"
                                inRangeOnly:
                                  description: "If true, rows outside the bounds and\
                                    \ rows whose partition column is NULL are not\
                                    \ copied. Default: false, which copies every row."
                                  type: "boolean"
                                lowerBound:
                                  anyOf:
                                  - type: "integer"
                                  - type: "string"
                                  description: "Where the first range starts: a whole\
                                    \ number, or a decimal, date or timestamp in quotes.\
                                    \ With either bound the ranges have equal widths,\
                                    \ not equal rows. Default: the column's minimum."
                                  x-kubernetes-int-or-string: true
                                upperBound:
                                  anyOf:
                                  - type: "integer"
                                  - type: "string"
                                  description: "Where the last range ends, inclusive.\
                                    \ Default: the column's maximum."
                                  x-kubernetes-int-or-string: true
                              type: "object"
                              x-kubernetes-validations:
                              - message: "lowerBound and upperBound need the column\
                                  \ that they bound"
                                rule: "has(self.column) || (!has(self.lowerBound)\
                                  \ && !has(self.upperBound))"
                              - message: "inRangeOnly needs both lowerBound and upperBound"
                                rule: "!has(self.inRangeOnly) || !self.inRangeOnly\
                                  \ || (has(self.lowerBound) && has(self.upperBound))"
                            query:
                              description: "A SELECT in the source's SQL, whose result\
                                \ is copied in place of a table. Then schema and name\
                                \ only give the result its name."
                              maxLength: 65536
                              minLength: 1
                              type: "string"
                            reload:
                              description: "Under sync, set this to a value that was\
                                \ never used before to load the table again, while\
                                \ the other tables stay in sync."
                              maxLength: 128
                              minLength: 1
                              type: "string"
                            schema:
                              description: "The source schema, or a pattern in which\
                                \ * matches any text. Patterns skip system schemas."
                              maxLength: 128
                              minLength: 1
                              type: "string"
                            targetName:
                              description: "The table's name in the target. Default:\
                                \ its name in the source, as target.names spells it."
                              maxLength: 128
                              minLength: 1
                              type: "string"
                            targetSchema:
                              description: "The target schema of this entry's tables.\
                                \ It overrides target.schema."
                              maxLength: 128
                              minLength: 1
                              type: "string"
                            transform:
                              description: "For Synapse and Fabric, a SELECT that\
                                \ reads the verified rows under the table name staged.\
                                \ Its result is published."
                              maxLength: 65536
                              minLength: 1
                              type: "string"
                            where:
                              description: "A condition in the source's SQL. Only\
                                \ rows that meet it are copied."
                              maxLength: 16384
                              minLength: 1
                              type: "string"
                          required:
                          - "name"
                          - "schema"
                          type: "object"
                          x-kubernetes-validations:
                          - message: "targetName needs an entry that names one table,\
                              \ not a wildcard"
                            rule: "!has(self.targetName) || !self.name.contains('*')"
                          - message: "transform needs a plain name, not a wildcard"
                            rule: "!has(self.transform) || !self.name.contains('*')"
                          - message: "query needs a plain name, not a wildcard"
                            rule: "!has(self.query) || !self.name.contains('*')"
                          - message: "exclude needs a name with a * in it"
                            rule: "!has(self.exclude) || size(self.exclude) == 0 ||\
                              \ self.name.contains('*') || self.schema.contains('*')"
                          - message: "query, files and transform need a plain schema,\
                              \ not a wildcard"
                            rule: "(!has(self.query) && !has(self.files) && !has(self.transform))\
                              \ || !self.schema.contains('*')"
                        maxItems: 5000
                        minItems: 1
                        type: "array"
                      target:
                        description: "The database to write, and how."
                        properties:
                          allow:
                            description: "Losses of the target's own data that would\
                              \ otherwise stop the run. EmptySource lets a source\
                              \ with no rows empty the target's tables. ClearedColumns\
                              \ lets Replace clear the values of a column that the\
                              \ source does not have."
                            items:
                              enum:
                              - "ClearedColumns"
                              - "EmptySource"
                              type: "string"
                            maxItems: 2
                            type: "array"
                          connection:
                            description: "The name of a connection in the IntegrationRuntime."
                            maxLength: 63
                            minLength: 1
                            type: "string"
                          createMissing:
                            description: "If false, a table that does not exist is\
                              \ refused instead of created. Default: true."
                            type: "boolean"
                          ledgerSchema:
                            description: "The schema of the target that holds the\
                              \ ledger, Tableferry's record of what was copied. Keep\
                              \ it the same for all migrations into one database.\
                              \ Default: tableferry."
                            maxLength: 63
                            minLength: 1
                            type: "string"
                          method:
                            description: "How a warehouse is loaded: Auto (the default),\
                              \ BulkInsert, CopyInto, PolyBase or Ctas. The plan says\
                              \ what Auto chose, and why."
                            enum:
                            - "Auto"
                            - "BulkInsert"
                            - "CopyInto"
                            - "Ctas"
                            - "PolyBase"
                            type: "string"
                          mode:
                            description: "Create (the default) needs the table to\
                              \ be absent or empty. Replace replaces all of its rows,\
                              \ Append adds to them, and Upsert updates those with\
                              \ the same key and adds the rest."
                            enum:
                            - "Append"
                            - "Create"
                            - "Replace"
                            - "Upsert"
                            type: "string"
                          names:
                            description: "How the names of schemas, tables, columns,\
                              \ keys, indexes and sequences are spelt in the target:\
                              \ Keep (the default), Lower (orderdate) or SnakeCase\
                              \ (order_date). Target names that the spec gives stay\
                              \ as typed."
                            enum:
                            - "Keep"
                            - "Lower"
                            - "SnakeCase"
                            type: "string"
                          onSchemaChange:
                            description: "What a schedule or a sync does when a source\
                              \ table's columns change: Stall (the default), AddColumns,\
                              \ or Recreate the target table."
                            enum:
                            - "AddColumns"
                            - "Recreate"
                            - "Stall"
                            type: "string"
                          postSql:
                            description: "Statements in the target's SQL, run once\
                              \ for each runId, after the last table is published."
                            items:
                              type: "string"
                            maxItems: 100
                            type: "array"
                          preSql:
                            description: "Statements in the target's SQL, run once\
                              \ for each runId, before any row is copied."
                            items:
                              type: "string"
                            maxItems: 100
                            type: "array"
                          publish:
                            description: "EachTable (the default) publishes a table\
                              \ when it is verified. Together waits until all are."
                            enum:
                            - "EachTable"
                            - "Together"
                            type: "string"
                          schema:
                            description: "The schema to publish into. Default: each\
                              \ table's source schema."
                            maxLength: 128
                            minLength: 1
                            type: "string"
                        required:
                        - "connection"
                        type: "object"
                      timeout:
                        description: "How long a run may take, such as 6h, 1h30m or\
                          \ 90s, not counting the time that it is suspended. Default:\
                          \ no limit."
                        maxLength: 16
                        pattern: "^[1-9][0-9]{0,4}(h([0-9]{1,2}m)?([0-9]{1,2}s)?|m([0-9]{1,2}s)?|s)$"
                        type: "string"
                      typeRules:
                        description: "Settings for all columns of a type. The first\
                          \ matching rule applies, and a column's own settings override\
                          \ it."
                        items:
                          properties:
                            allow:
                              description: "What may be done to a value that does\
                                \ not fit: Round, Truncate, DropOffset, ToNull. Each\
                                \ use is counted."
                              items:
                                enum:
                                - "DropOffset"
                                - "Round"
                                - "ToNull"
                                - "Truncate"
                                type: "string"
                              maxItems: 4
                              type: "array"
                            sourceType:
                              description: "A type as the plan shows it, with or without\
                                \ its sizes, such as datetime2 or numeric(10,2). *\
                                \ matches any text."
                              maxLength: 128
                              minLength: 1
                              type: "string"
                            targetType:
                              description: "The type that such columns get in a table\
                                \ that is created, in the target's SQL."
                              maxLength: 128
                              minLength: 1
                              type: "string"
                          required:
                          - "sourceType"
                          type: "object"
                        maxItems: 200
                        type: "array"
                      verify:
                        description: "What is compared before a table is published:\
                          \ every value (Checksum, the default) or only the number\
                          \ of rows (Count)."
                        enum:
                        - "Checksum"
                        - "Count"
                        type: "string"
                    required:
                    - "source"
                    - "tables"
                    - "target"
                    type: "object"
                    x-kubernetes-validations:
                    - message: "choose dryRun or sampleRows, not both"
                      rule: "!has(self.sampleRows) || !has(self.dryRun) || !self.dryRun"
                    - message: "choose schedule or sync, not both"
                      rule: "!has(self.sync) || !has(self.schedule)"
                    - message: "a table's reload needs sync; without it, a new runId\
                        \ copies tables again"
                      rule: "has(self.sync) || self.tables.all(t, !has(t.reload))"
                    - message: "target.onSchemaChange needs schedule, sync or an incremental\
                        \ table"
                      rule: "!has(self.target.onSchemaChange) || has(self.sync) ||\
                        \ has(self.schedule) || self.tables.exists(t, has(t.incremental))"
                    - message: "sync needs target.mode Create or Replace"
                      rule: "!has(self.sync) || !has(self.target.mode) || self.target.mode\
                        \ in ['Create', 'Replace']"
                    - message: "sync leaves no row behind; remove maxRejectedRows"
                      rule: "!has(self.sync) || !has(self.maxRejectedRows) || self.maxRejectedRows\
                        \ == 0"
                    - message: "sync follows whole tables; remove where, query, files,\
                        \ transform, incremental and inRangeOnly from tables"
                      rule: "!has(self.sync) || self.tables.all(t, !has(t.where) &&\
                        \ !has(t.query) && !has(t.files) && !has(t.transform) && !has(t.incremental)\
                        \ && (!has(t.partitioning) || !has(t.partitioning.inRangeOnly)\
                        \ || !t.partitioning.inRangeOnly))"
                  staging:
                    description: "The connection that rows are staged in."
                    properties:
                      access:
                        description: "Read lets migrations use this connection only\
                          \ as their source. Default: ReadWrite."
                        enum:
                        - "Read"
                        - "ReadWrite"
                        type: "string"
                      auth:
                        description: "The credential: Secret (the default), WorkloadIdentity,\
                          \ ManagedIdentity or ServicePrincipal. There is no fallback\
                          \ to another kind."
                        enum:
                        - "ManagedIdentity"
                        - "Secret"
                        - "ServicePrincipal"
                        - "WorkloadIdentity"
                        type: "string"
                      authorityHost:
                        description: "Entra's address in a sovereign cloud, such as\
                          \ https://login.microsoftonline.us."
                        maxLength: 253
                        pattern: "^https://[A-Za-z0-9][-.A-Za-z0-9]*(:[0-9]{1,5})?/?$"
                        type: "string"
                      claimName:
                        description: "For a Directory, the PersistentVolumeClaim that\
                          \ worker pods mount at the url's path."
                        maxLength: 253
                        minLength: 1
                        pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"
                        type: "string"
                      clientId:
                        description: "The Entra identity's application (client) ID.\
                          \ WorkloadIdentity defaults to the service account's, and\
                          \ ManagedIdentity to the machine's own."
                        maxLength: 36
                        pattern: "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"
                        type: "string"
                      databaseSnapshots:
                        description: "For a SqlServer source, true lets a run create\
                          \ one database snapshot, so that all its workers read one\
                          \ point in time. The snapshot takes disk space on the server\
                          \ and slows its writes. Default: false."
                        type: "boolean"
                      maxConnections:
                        description: "The most connections that workers hold to this\
                          \ server at once, over all migrations of the runtime. For\
                          \ storage, the most workers. Default: no limit."
                        maximum: 10000.0
                        minimum: 1.0
                        type: "integer"
                      maxRowsPerSecond:
                        description: "The most rows that all workers together read\
                          \ from this source in a second. Each reader gets this divided\
                          \ by maxConnections. Default: no limit."
                        maximum: 1.0E9
                        minimum: 1.0
                        type: "integer"
                      name:
                        description: "The name by which migrations refer to this connection."
                        maxLength: 63
                        minLength: 1
                        pattern: "^[A-Za-z0-9]([-_A-Za-z0-9]*[A-Za-z0-9])?$"
                        type: "string"
                      secretName:
                        description: "A Secret in this namespace with the keys username\
                          \ and password; for AzureBlob, accountKey or sasToken; for\
                          \ a ServicePrincipal, clientSecret. Its key ca.crt may hold\
                          \ a private certificate authority."
                        maxLength: 253
                        minLength: 1
                        pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"
                        type: "string"
                      tenantId:
                        description: "The Entra tenant's ID or domain. WorkloadIdentity\
                          \ defaults to the cluster's."
                        maxLength: 253
                        minLength: 1
                        pattern: "^[A-Za-z0-9][-.A-Za-z0-9]*$"
                        type: "string"
                      timeouts:
                        description: "How long workers wait for an answer before they\
                          \ treat the connection as hung."
                        properties:
                          stallSeconds:
                            description: "How long to wait for an answer that should\
                              \ come quickly: in a login, a commit, a bulk load, a\
                              \ stream of rows, or a request to storage. Default:\
                              \ 300, and 60 for AzureBlob."
                            maximum: 1209600.0
                            minimum: 1.0
                            type: "integer"
                          statementSeconds:
                            description: "How long to wait for a statement that can\
                              \ normally take hours, such as a count, an index build\
                              \ or a publish. Default: 86400."
                            maximum: 1209600.0
                            minimum: 1.0
                            type: "integer"
                        type: "object"
                      type:
                        description: "The kind of server. SqlServer covers Azure SQL;\
                          \ Synapse is a dedicated SQL pool; Fabric is a Warehouse;\
                          \ AzureBlob covers ADLS Gen2; Directory is a mounted folder."
                        enum:
                        - "AzureBlob"
                        - "Db2"
                        - "Directory"
                        - "Fabric"
                        - "PostgreSQL"
                        - "SqlServer"
                        - "Synapse"
                        type: "string"
                      url:
                        description: "A JDBC URL, or for AzureBlob the URL of a container,\
                          \ optionally with a folder. It may not hold a password or\
                          \ token."
                        maxLength: 2048
                        minLength: 1
                        type: "string"
                      warehouseAuth:
                        description: "For AzureBlob, how a warehouse logs in to the\
                          \ storage: Sas (the default), or ManagedIdentity for the\
                          \ warehouse's own identity. Storage behind a firewall needs\
                          \ ManagedIdentity."
                        enum:
                        - "ManagedIdentity"
                        - "Sas"
                        type: "string"
                    required:
                    - "name"
                    - "type"
                    - "url"
                    type: "object"
                    x-kubernetes-validations:
                    - message: "url must fit the type: jdbc:db2://, jdbc:postgresql://,\
                        \ jdbc:sqlserver://, https:// for AzureBlob, or file:/// for\
                        \ Directory"
                      rule: "self.url.matches(self.type == 'Db2' ? '^jdbc:db2://'\
                        \ : self.type == 'PostgreSQL' ? '^jdbc:postgresql://' : self.type\
                        \ == 'AzureBlob' ? '^https?://' : self.type == 'Directory'\
                        \ ? '^file:///' : '^jdbc:sqlserver://')"
                    - message: "url may not hold a password or token; put it in the\
                        \ connection's Secret"
                      rule: "!self.url.matches('(?i)(password|pwd|secret|token|apikey|providerclientkey|[?&]sig)\
                        \ *=|//[^/;?]*@')"
                    - message: "a Directory takes no auth or secretName, and only\
                        \ a Directory takes claimName"
                      rule: "self.type == 'Directory' ? !has(self.auth) && !has(self.secretName)\
                        \ : !has(self.claimName)"
                    - message: "secretName is needed, unless auth is WorkloadIdentity\
                        \ or ManagedIdentity"
                      rule: "self.type == 'Directory' || has(self.secretName) || ((has(self.auth)\
                        \ && self.auth != 'Secret') && !(has(self.auth) && self.auth\
                        \ == 'ServicePrincipal'))"
                    - message: "Db2 takes only a username and password; remove auth"
                      rule: "self.type != 'Db2' || !(has(self.auth) && self.auth !=\
                        \ 'Secret')"
                    - message: "Fabric takes no password; set auth to WorkloadIdentity,\
                        \ ManagedIdentity or ServicePrincipal"
                      rule: "self.type != 'Fabric' || (has(self.auth) && self.auth\
                        \ != 'Secret')"
                    - message: "a ServicePrincipal needs clientId and tenantId"
                      rule: "!(has(self.auth) && self.auth == 'ServicePrincipal')\
                        \ || (has(self.clientId) && has(self.tenantId))"
                    - message: "clientId, tenantId and authorityHost need auth WorkloadIdentity,\
                        \ ManagedIdentity or ServicePrincipal"
                      rule: "(has(self.auth) && self.auth != 'Secret') || !(has(self.clientId)\
                        \ || has(self.tenantId) || has(self.authorityHost))"
                    - message: "a ManagedIdentity is in its machine's tenant; remove\
                        \ tenantId"
                      rule: "!has(self.tenantId) || !has(self.auth) || self.auth !=\
                        \ 'ManagedIdentity'"
                    - message: "warehouseAuth belongs on the AzureBlob connection\
                        \ that the warehouse reads"
                      rule: "self.type == 'AzureBlob' || !has(self.warehouseAuth)"
                    - message: "maxRowsPerSecond is shared out equally, so it needs\
                        \ maxConnections, and at least 200 rows for each"
                      rule: "!has(self.maxRowsPerSecond) || (has(self.maxConnections)\
                        \ && self.maxRowsPerSecond >= 200 * self.maxConnections)"
                    - message: "a Directory takes no timeouts, and AzureBlob only\
                        \ stallSeconds"
                      rule: "!has(self.timeouts) || (self.type != 'Directory' && (self.type\
                        \ != 'AzureBlob' || !has(self.timeouts.statementSeconds)))"
                    - message: "only a SqlServer connection takes databaseSnapshots"
                      rule: "self.type == 'SqlServer' || !has(self.databaseSnapshots)"
                  target:
                    description: "The connection that is written."
                    properties:
                      access:
                        description: "Read lets migrations use this connection only\
                          \ as their source. Default: ReadWrite."
                        enum:
                        - "Read"
                        - "ReadWrite"
                        type: "string"
                      auth:
                        description: "The credential: Secret (the default), WorkloadIdentity,\
                          \ ManagedIdentity or ServicePrincipal. There is no fallback\
                          \ to another kind."
                        enum:
                        - "ManagedIdentity"
                        - "Secret"
                        - "ServicePrincipal"
                        - "WorkloadIdentity"
                        type: "string"
                      authorityHost:
                        description: "Entra's address in a sovereign cloud, such as\
                          \ https://login.microsoftonline.us."
                        maxLength: 253
                        pattern: "^https://[A-Za-z0-9][-.A-Za-z0-9]*(:[0-9]{1,5})?/?$"
                        type: "string"
                      claimName:
                        description: "For a Directory, the PersistentVolumeClaim that\
                          \ worker pods mount at the url's path."
                        maxLength: 253
                        minLength: 1
                        pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"
                        type: "string"
                      clientId:
                        description: "The Entra identity's application (client) ID.\
                          \ WorkloadIdentity defaults to the service account's, and\
                          \ ManagedIdentity to the machine's own."
                        maxLength: 36
                        pattern: "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"
                        type: "string"
                      databaseSnapshots:
                        description: "For a SqlServer source, true lets a run create\
                          \ one database snapshot, so that all its workers read one\
                          \ point in time. The snapshot takes disk space on the server\
                          \ and slows its writes. Default: false."
                        type: "boolean"
                      maxConnections:
                        description: "The most connections that workers hold to this\
                          \ server at once, over all migrations of the runtime. For\
                          \ storage, the most workers. Default: no limit."
                        maximum: 10000.0
                        minimum: 1.0
                        type: "integer"
                      maxRowsPerSecond:
                        description: "The most rows that all workers together read\
                          \ from this source in a second. Each reader gets this divided\
                          \ by maxConnections. Default: no limit."
                        maximum: 1.0E9
                        minimum: 1.0
                        type: "integer"
                      name:
                        description: "The name by which migrations refer to this connection."
                        maxLength: 63
                        minLength: 1
                        pattern: "^[A-Za-z0-9]([-_A-Za-z0-9]*[A-Za-z0-9])?$"
                        type: "string"
                      secretName:
                        description: "A Secret in this namespace with the keys username\
                          \ and password; for AzureBlob, accountKey or sasToken; for\
                          \ a ServicePrincipal, clientSecret. Its key ca.crt may hold\
                          \ a private certificate authority."
                        maxLength: 253
                        minLength: 1
                        pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"
                        type: "string"
                      tenantId:
                        description: "The Entra tenant's ID or domain. WorkloadIdentity\
                          \ defaults to the cluster's."
                        maxLength: 253
                        minLength: 1
                        pattern: "^[A-Za-z0-9][-.A-Za-z0-9]*$"
                        type: "string"
                      timeouts:
                        description: "How long workers wait for an answer before they\
                          \ treat the connection as hung."
                        properties:
                          stallSeconds:
                            description: "How long to wait for an answer that should\
                              \ come quickly: in a login, a commit, a bulk load, a\
                              \ stream of rows, or a request to storage. Default:\
                              \ 300, and 60 for AzureBlob."
                            maximum: 1209600.0
                            minimum: 1.0
                            type: "integer"
                          statementSeconds:
                            description: "How long to wait for a statement that can\
                              \ normally take hours, such as a count, an index build\
                              \ or a publish. Default: 86400."
                            maximum: 1209600.0
                            minimum: 1.0
                            type: "integer"
                        type: "object"
                      type:
                        description: "The kind of server. SqlServer covers Azure SQL;\
                          \ Synapse is a dedicated SQL pool; Fabric is a Warehouse;\
                          \ AzureBlob covers ADLS Gen2; Directory is a mounted folder."
                        enum:
                        - "AzureBlob"
                        - "Db2"
                        - "Directory"
                        - "Fabric"
                        - "PostgreSQL"
                        - "SqlServer"
                        - "Synapse"
                        type: "string"
                      url:
                        description: "A JDBC URL, or for AzureBlob the URL of a container,\
                          \ optionally with a folder. It may not hold a password or\
                          \ token."
                        maxLength: 2048
                        minLength: 1
                        type: "string"
                      warehouseAuth:
                        description: "For AzureBlob, how a warehouse logs in to the\
                          \ storage: Sas (the default), or ManagedIdentity for the\
                          \ warehouse's own identity. Storage behind a firewall needs\
                          \ ManagedIdentity."
                        enum:
                        - "ManagedIdentity"
                        - "Sas"
                        type: "string"
                    required:
                    - "name"
                    - "type"
                    - "url"
                    type: "object"
                    x-kubernetes-validations:
                    - message: "url must fit the type: jdbc:db2://, jdbc:postgresql://,\
                        \ jdbc:sqlserver://, https:// for AzureBlob, or file:/// for\
                        \ Directory"
                      rule: "self.url.matches(self.type == 'Db2' ? '^jdbc:db2://'\
                        \ : self.type == 'PostgreSQL' ? '^jdbc:postgresql://' : self.type\
                        \ == 'AzureBlob' ? '^https?://' : self.type == 'Directory'\
                        \ ? '^file:///' : '^jdbc:sqlserver://')"
                    - message: "url may not hold a password or token; put it in the\
                        \ connection's Secret"
                      rule: "!self.url.matches('(?i)(password|pwd|secret|token|apikey|providerclientkey|[?&]sig)\
                        \ *=|//[^/;?]*@')"
                    - message: "a Directory takes no auth or secretName, and only\
                        \ a Directory takes claimName"
                      rule: "self.type == 'Directory' ? !has(self.auth) && !has(self.secretName)\
                        \ : !has(self.claimName)"
                    - message: "secretName is needed, unless auth is WorkloadIdentity\
                        \ or ManagedIdentity"
                      rule: "self.type == 'Directory' || has(self.secretName) || ((has(self.auth)\
                        \ && self.auth != 'Secret') && !(has(self.auth) && self.auth\
                        \ == 'ServicePrincipal'))"
                    - message: "Db2 takes only a username and password; remove auth"
                      rule: "self.type != 'Db2' || !(has(self.auth) && self.auth !=\
                        \ 'Secret')"
                    - message: "Fabric takes no password; set auth to WorkloadIdentity,\
                        \ ManagedIdentity or ServicePrincipal"
                      rule: "self.type != 'Fabric' || (has(self.auth) && self.auth\
                        \ != 'Secret')"
                    - message: "a ServicePrincipal needs clientId and tenantId"
                      rule: "!(has(self.auth) && self.auth == 'ServicePrincipal')\
                        \ || (has(self.clientId) && has(self.tenantId))"
                    - message: "clientId, tenantId and authorityHost need auth WorkloadIdentity,\
                        \ ManagedIdentity or ServicePrincipal"
                      rule: "(has(self.auth) && self.auth != 'Secret') || !(has(self.clientId)\
                        \ || has(self.tenantId) || has(self.authorityHost))"
                    - message: "a ManagedIdentity is in its machine's tenant; remove\
                        \ tenantId"
                      rule: "!has(self.tenantId) || !has(self.auth) || self.auth !=\
                        \ 'ManagedIdentity'"
                    - message: "warehouseAuth belongs on the AzureBlob connection\
                        \ that the warehouse reads"
                      rule: "self.type == 'AzureBlob' || !has(self.warehouseAuth)"
                    - message: "maxRowsPerSecond is shared out equally, so it needs\
                        \ maxConnections, and at least 200 rows for each"
                      rule: "!has(self.maxRowsPerSecond) || (has(self.maxConnections)\
                        \ && self.maxRowsPerSecond >= 200 * self.maxConnections)"
                    - message: "a Directory takes no timeouts, and AzureBlob only\
                        \ stallSeconds"
                      rule: "!has(self.timeouts) || (self.type != 'Directory' && (self.type\
                        \ != 'AzureBlob' || !has(self.timeouts.statementSeconds)))"
                    - message: "only a SqlServer connection takes databaseSnapshots"
                      rule: "self.type == 'SqlServer' || !has(self.databaseSnapshots)"
                type: "object"
              retry:
                description: "The value of the TableMigration's retry annotation."
                type: "string"
              worker:
                description: "The settings of the worker pods."
                properties:
                  caBundle:
                    description: "Certificate authorities, as PEM, that all connections\
                      \ trust besides the public ones. The key defaults to ca.crt."
                    properties:
                      configMapName:
                        description: "The ConfigMap's name."
                        maxLength: 253
                        minLength: 1
                        pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"
                        type: "string"
                      key:
                        description: "The key that holds the file."
                        maxLength: 253
                        minLength: 1
                        pattern: "^[A-Za-z0-9_][-._A-Za-z0-9]*$"
                        type: "string"
                    required:
                    - "configMapName"
                    type: "object"
                  debug:
                    description: "Logs each statement's shape and time, and the stack\
                      \ of an internal error, without values or secrets. A change\
                      \ applies to later Jobs, and starts no new run. Default: false."
                    type: "boolean"
                  env:
                    description: "Environment variables, such as HTTPS_PROXY."
                    items:
                      properties:
                        name:
                          description: "The variable's name."
                          maxLength: 253
                          minLength: 1
                          pattern: "^[A-Za-z_][A-Za-z0-9_]*$"
                          type: "string"
                        value:
                          description: "The variable's value. Anyone who may read\
                            \ Jobs can see it."
                          maxLength: 8192
                          type: "string"
                      required:
                      - "name"
                      - "value"
                      type: "object"
                      x-kubernetes-validations:
                      - message: "the operator sets JOB_COMPLETION_INDEX, and all\
                          \ TABLEFERRY_ variables but TABLEFERRY_JAVA_OPTS and TABLEFERRY_LOG_FORMAT"
                        rule: "self.name != 'JOB_COMPLETION_INDEX' && (!self.name.startsWith('TABLEFERRY_')\
                          \ || self.name in ['TABLEFERRY_JAVA_OPTS', 'TABLEFERRY_LOG_FORMAT'])"
                    maxItems: 64
                    type: "array"
                  envSecretName:
                    description: "A Secret whose keys become environment variables,\
                      \ for values that hold a password."
                    maxLength: 253
                    minLength: 1
                    pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"
                    type: "string"
                  fsGroup:
                    description: "The pods' fsGroup: an additional group of the workers,\
                      \ which owns their volumes."
                    minimum: 1.0
                    type: "integer"
                  image:
                    description: "The worker's image. Default: the one that the operator\
                      \ was started with."
                    maxLength: 512
                    minLength: 1
                    type: "string"
                  imagePullPolicy:
                    description: "When the image is pulled. Default: the cluster's\
                      \ rule."
                    enum:
                    - "Always"
                    - "IfNotPresent"
                    - "Never"
                    type: "string"
                  imagePullSecrets:
                    description: "Secrets with which the image is pulled."
                    items:
                      properties:
                        name:
                          description: "The Secret's name."
                          maxLength: 253
                          minLength: 1
                          pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"
                          type: "string"
                      required:
                      - "name"
                      type: "object"
                    maxItems: 16
                    type: "array"
                  jars:
                    description: "Jars that go before the worker's own on the class\
                      \ path, such as a Db2 Connect licence or another version of\
                      \ a driver."
                    properties:
                      claimName:
                        description: "A PersistentVolumeClaim with jars at its root."
                        maxLength: 253
                        minLength: 1
                        pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"
                        type: "string"
                      secretName:
                        description: "A Secret whose keys are jars. A Secret holds\
                          \ at most 1 MiB."
                        maxLength: 253
                        minLength: 1
                        pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"
                        type: "string"
                    type: "object"
                  kerberosConfig:
                    description: "The Kerberos configuration. The key defaults to\
                      \ krb5.conf."
                    properties:
                      configMapName:
                        description: "The ConfigMap's name."
                        maxLength: 253
                        minLength: 1
                        pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"
                        type: "string"
                      key:
                        description: "The key that holds the file."
                        maxLength: 253
                        minLength: 1
                        pattern: "^[A-Za-z0-9_][-._A-Za-z0-9]*$"
                        type: "string"
                    required:
                    - "configMapName"
                    type: "object"
                  nodeSelector:
                    additionalProperties:
                      type: "string"
                    description: "Labels that a node must have to run workers."
                    type: "object"
                  podAnnotations:
                    additionalProperties:
                      type: "string"
                    description: "Additional annotations for worker pods. Keys that\
                      \ start with tableferry.io/ are ignored."
                    type: "object"
                  podLabels:
                    additionalProperties:
                      type: "string"
                    description: "Additional labels for worker pods. Keys that start\
                      \ with tableferry.io/ are ignored."
                    type: "object"
                  priorityClassName:
                    description: "The PriorityClass of workers."
                    maxLength: 253
                    minLength: 1
                    pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"
                    type: "string"
                  resources:
                    description: "The requests and limits of each worker. Default:\
                      \ a request of 500m if cpu is not set, and a request and limit\
                      \ of 1Gi if memory is not set. Pods that move no rows request\
                      \ less."
                    properties:
                      limits:
                        description: "The most that a worker may use."
                        properties:
                          cpu:
                            anyOf:
                            - type: "integer"
                            - type: "string"
                            description: "Cores, such as 2 or 500m."
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            anyOf:
                            - type: "integer"
                            - type: "string"
                            description: "Bytes of the node's disk, such as 20Gi.\
                              \ A sync writes large transactions there."
                            x-kubernetes-int-or-string: true
                          memory:
                            anyOf:
                            - type: "integer"
                            - type: "string"
                            description: "Bytes, such as 1Gi."
                            x-kubernetes-int-or-string: true
                        type: "object"
                      requests:
                        description: "What the scheduler sets aside for a worker."
                        properties:
                          cpu:
                            anyOf:
                            - type: "integer"
                            - type: "string"
                            description: "Cores, such as 2 or 500m."
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            anyOf:
                            - type: "integer"
                            - type: "string"
                            description: "Bytes of the node's disk, such as 20Gi.\
                              \ A sync writes large transactions there."
                            x-kubernetes-int-or-string: true
                          memory:
                            anyOf:
                            - type: "integer"
                            - type: "string"
                            description: "Bytes, such as 1Gi."
                            x-kubernetes-int-or-string: true
                        type: "object"
                    type: "object"
                  serviceAccountName:
                    description: "The workers' service account, which must be allowed\
                      \ to patch migrationruns/status. Default: tableferry-worker."
                    maxLength: 253
                    minLength: 1
                    pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"
                    type: "string"
                  tolerations:
                    description: "Taints that workers tolerate."
                    items:
                      properties:
                        effect:
                          description: "The taint's effect. Default: any."
                          enum:
                          - "NoExecute"
                          - "NoSchedule"
                          - "PreferNoSchedule"
                          type: "string"
                        key:
                          description: "The taint's key; none, with Exists, matches\
                            \ every taint."
                          maxLength: 317
                          type: "string"
                        operator:
                          description: "Equal (the default) or Exists."
                          enum:
                          - "Equal"
                          - "Exists"
                          type: "string"
                        tolerationSeconds:
                          description: "For NoExecute, how long a worker stays on\
                            \ a node that gets the taint."
                          minimum: 0.0
                          type: "integer"
                        value:
                          description: "The taint's value, for Equal."
                          maxLength: 63
                          type: "string"
                      type: "object"
                    maxItems: 32
                    type: "array"
                type: "object"
            required:
            - "attempt"
            - "migration"
            - "worker"
            type: "object"
            x-kubernetes-validations:
            - message: "a MigrationRun cannot be changed; edit its TableMigration"
              rule: "self == oldSelf"
          status:
            default:
              observedGeneration: -1
            description: "The progress of the run. Workers write plan and reports;\
              \ the operator writes the rest."
            properties:
              conditions:
                description: "Ready is true once every table is verified and published,\
                  \ or in sync. Reconciling is present while work continues, and Stalled\
                  \ while someone must fix a problem."
                items:
                  properties:
                    lastTransitionTime:
                      description: "When status last changed."
                      type: "string"
                    message:
                      description: "The cause, as a readable message."
                      type: "string"
                    observedGeneration:
                      description: "The generation of the spec that this is about."
                      type: "integer"
                    reason:
                      description: "The cause, as a name that scripts may compare."
                      type: "string"
                    status:
                      description: "True or False."
                      type: "string"
                    type:
                      description: "Ready, Reconciling or Stalled."
                      type: "string"
                  required:
                  - "lastTransitionTime"
                  - "message"
                  - "reason"
                  - "status"
                  - "type"
                  type: "object"
                type: "array"
              copied:
                additionalProperties:
                  properties:
                    indexes:
                      description: "The Job's completed indexes, as ranges."
                      type: "string"
                    rows:
                      description: "The rows that those indexes copied."
                      type: "integer"
                  type: "object"
                description: "What has been copied of each unit that is not yet published.\
                  \ The key is the plan and the unit."
                type: "object"
              inForce:
                description: "The current values of the settings that may change during\
                  \ a run."
                properties:
                  parallelism:
                    description: "The migration's spec.parallelism."
                    type: "integer"
                  suspendedSeconds:
                    description: "How long earlier suspensions lasted."
                    type: "integer"
                  suspendedSince:
                    description: "When the present suspension began."
                    type: "string"
                  timeout:
                    description: "The migration's spec.timeout."
                    type: "string"
                type: "object"
              observedGeneration:
                description: "The generation of the spec that this status is about;\
                  \ -1 until the operator has seen it."
                type: "integer"
              outage:
                description: "The server that a worker is waiting for. Written by\
                  \ workers."
                properties:
                  message:
                    description: "What the server said, and how long the worker will\
                      \ wait."
                    type: "string"
                  reason:
                    description: "Why the worker waits."
                    enum:
                    - "AuthenticationFailed"
                    - "Blocked"
                    - "ChangesLost"
                    - "ConnectionFailed"
                    - "InternalError"
                    - "InvalidSpec"
                    - "LedgerIncompatible"
                    - "NewRunIdNeeded"
                    - "NotCaptured"
                    - "OutOfMemory"
                    - "PausedTooLong"
                    - "PermissionDenied"
                    - "SchemaChanged"
                    - "SecretIncomplete"
                    - "ServerBusy"
                    - "ServerPaused"
                    - "ServerUnavailable"
                    - "SourceChanged"
                    - "SourceChanging"
                    - "StatementFailed"
                    - "Superseded"
                    - "TableNotFound"
                    - "TargetChanged"
                    - "TargetFull"
                    - "TargetIncompatible"
                    - "TargetNotEmpty"
                    - "TimedOut"
                    - "UnreadableFile"
                    - "UnsupportedType"
                    - "ValueDoesNotFit"
                    - "VerificationFailed"
                    - "WorkerLost"
                    type: "string"
                  until:
                    description: "When this notice expires, unless it is renewed."
                    type: "string"
                type: "object"
              phase:
                description: "The conditions in one word, for display."
                enum:
                - "Copying"
                - "Planning"
                - "Publishing"
                - "Stalled"
                - "Succeeded"
                - "Superseded"
                - "Suspended"
                - "Syncing"
                - "Tried"
                - "Waiting"
                type: "string"
              plan:
                description: "The outline of the plan. Written by the plan step."
                properties:
                  alreadyPublished:
                    description: "What earlier runs published, and is not copied again."
                    properties:
                      alteredValues:
                        description: "Values that were changed by an allowed loss."
                        type: "integer"
                      countedOnly:
                        description: "Published tables that were verified only by\
                          \ their row count."
                        type: "integer"
                      partitions:
                        description: "Partitions copied."
                        type: "integer"
                      pointInTime:
                        description: "Which state of the source the published tables\
                          \ show."
                        properties:
                          asOf:
                            description: "The earliest point in time, by the source's\
                              \ clock, that a table shows."
                            type: "string"
                          driftRows:
                            description: "For PerPartition, the difference between\
                              \ the number of rows in the source and the number copied."
                            type: "integer"
                          guarantee:
                            description: "The weakest guarantee that a table met.\
                              \ Snapshot: its rows come from one snapshot of the source.\
                              \ Unchanged: a second read found the same rows. Frozen:\
                              \ you declared that nothing writes to the source, and\
                              \ the row counts matched. PerPartition: the partitions\
                              \ were read at different times."
                            enum:
                            - "Frozen"
                            - "PerPartition"
                            - "Snapshot"
                            - "Unchanged"
                            type: "string"
                          lag:
                            description: "Set if the source is a replica: the worst\
                              \ lag at which a table was read."
                            properties:
                              seconds:
                                description: "If Behind, the age of the last change\
                                  \ that the replica had applied. Otherwise 0."
                                type: "integer"
                              state:
                                description: "CaughtUp: the replica was connected\
                                  \ to its primary, and had applied everything that\
                                  \ it had received. Behind: it had changes left to\
                                  \ apply, was paused or disconnected, or is a database\
                                  \ snapshot. Unknown: it does not report its lag,\
                                  \ so the rows may be older than asOf."
                                enum:
                                - "Behind"
                                - "CaughtUp"
                                - "Unknown"
                                type: "string"
                            type: "object"
                          until:
                            description: "The latest point in time that a table shows."
                            type: "string"
                        type: "object"
                      rejectedRows:
                        description: "Rows that were rejected and not copied, as maxRejectedRows\
                          \ allows."
                        type: "integer"
                      rows:
                        description: "Rows copied."
                        type: "integer"
                      tables:
                        description: "Tables published."
                        type: "integer"
                    type: "object"
                  id:
                    description: "The plan's key in the ledger."
                    type: "string"
                  leftOut:
                    description: "Set if some tables could not be planned. The run\
                      \ then ends as failed."
                    properties:
                      problems:
                        description: "Their problems. The plan step's log has them\
                          \ in full."
                        items:
                          properties:
                            message:
                              description: "The cause and the next step, as a readable\
                                \ message."
                              type: "string"
                            reason:
                              description: "The cause, as a name that scripts may\
                                \ compare."
                              enum:
                              - "AuthenticationFailed"
                              - "Blocked"
                              - "ChangesLost"
                              - "ConnectionFailed"
                              - "InternalError"
                              - "InvalidSpec"
                              - "LedgerIncompatible"
                              - "NewRunIdNeeded"
                              - "NotCaptured"
                              - "OutOfMemory"
                              - "PausedTooLong"
                              - "PermissionDenied"
                              - "SchemaChanged"
                              - "SecretIncomplete"
                              - "ServerBusy"
                              - "ServerPaused"
                              - "ServerUnavailable"
                              - "SourceChanged"
                              - "SourceChanging"
                              - "StatementFailed"
                              - "Superseded"
                              - "TableNotFound"
                              - "TargetChanged"
                              - "TargetFull"
                              - "TargetIncompatible"
                              - "TargetNotEmpty"
                              - "TimedOut"
                              - "UnreadableFile"
                              - "UnsupportedType"
                              - "ValueDoesNotFit"
                              - "VerificationFailed"
                              - "WorkerLost"
                              type: "string"
                          type: "object"
                        type: "array"
                      tables:
                        description: "How many tables have a problem, or must be published\
                          \ with one that has."
                        type: "integer"
                    type: "object"
                  slot:
                    description: "The sync's replication slot, if its source has one."
                    type: "string"
                  sync:
                    description: "Whether a Sync step keeps the published tables current."
                    type: "boolean"
                  trial:
                    description: "Set by a dry run or a rehearsal, which leave nothing\
                      \ to copy."
                    properties:
                      report:
                        description: "The start of the full report, which is in the\
                          \ plan Job's log."
                        type: "string"
                      summary:
                        description: "The outcome in one line."
                        type: "string"
                    type: "object"
                  units:
                    description: "What is left to copy and publish."
                    items:
                      properties:
                        estimatedRows:
                          description: "The source's estimate of its rows."
                          type: "integer"
                        held:
                          description: "Whether a hold step keeps a snapshot of the\
                            \ source open for its copy step."
                          type: "boolean"
                        indexes:
                          description: "How many indexes its copy step has. Index\
                            \ i copies every partition p with p mod indexes = i."
                          type: "integer"
                        label:
                          description: "The name of the unit's first table, and how\
                            \ many more tables it has."
                          type: "string"
                        number:
                          description: "The unit's position in the plan, from 0."
                          type: "integer"
                        partitions:
                          description: "How many partitions its tables have in all."
                          type: "integer"
                        tables:
                          description: "How many tables the unit has."
                          type: "integer"
                        verifiers:
                          description: "How many indexes its verify step has; 0 if\
                            \ its publish step verifies alone."
                          type: "integer"
                      type: "object"
                    type: "array"
                type: "object"
              progress:
                description: "Totals so far, once there is a plan."
                properties:
                  eta:
                    description: "How long copying will take at that rate, by the\
                      \ source's estimate of its rows."
                    type: "string"
                  partitions:
                    description: "Partitions copied, out of all."
                    type: "string"
                  rows:
                    description: "Rows copied. The number goes down if a worker dies\
                      \ in the middle of a partition."
                    type: "integer"
                  rowsPerSecond:
                    description: "The recent rate, while rows are copied."
                    type: "integer"
                  sample:
                    description: "The sample from which the next rate is measured."
                    properties:
                      rows:
                        description: "Rows copied by then."
                        type: "integer"
                      time:
                        description: "When the sample was taken."
                        type: "string"
                    type: "object"
                  tables:
                    description: "Tables published, out of all."
                    type: "string"
                type: "object"
              proof:
                description: "What was verified, once every table is published."
                properties:
                  alteredValues:
                    description: "Values that were changed by an allowed loss."
                    type: "integer"
                  consistency:
                    description: "Which state of the source the tables show, and as\
                      \ of when."
                    properties:
                      asOf:
                        description: "The earliest point in time, by the source's\
                          \ clock, that a table shows."
                        type: "string"
                      driftRows:
                        description: "For PerPartition, the difference between the\
                          \ number of rows in the source and the number copied."
                        type: "integer"
                      guarantee:
                        description: "The weakest guarantee that a table met. Snapshot:\
                          \ its rows come from one snapshot of the source. Unchanged:\
                          \ a second read found the same rows. Frozen: you declared\
                          \ that nothing writes to the source, and the row counts\
                          \ matched. PerPartition: the partitions were read at different\
                          \ times."
                        enum:
                        - "Frozen"
                        - "PerPartition"
                        - "Snapshot"
                        - "Unchanged"
                        type: "string"
                      lag:
                        description: "Set if the source is a replica: the worst lag\
                          \ at which a table was read."
                        properties:
                          seconds:
                            description: "If Behind, the age of the last change that\
                              \ the replica had applied. Otherwise 0."
                            type: "integer"
                          state:
                            description: "CaughtUp: the replica was connected to its\
                              \ primary, and had applied everything that it had received.\
                              \ Behind: it had changes left to apply, was paused or\
                              \ disconnected, or is a database snapshot. Unknown:\
                              \ it does not report its lag, so the rows may be older\
                              \ than asOf."
                            enum:
                            - "Behind"
                            - "CaughtUp"
                            - "Unknown"
                            type: "string"
                        type: "object"
                      until:
                        description: "The latest point in time that a table shows."
                        type: "string"
                    type: "object"
                  rejectedRows:
                    description: "Rows that were rejected and not copied, as maxRejectedRows\
                      \ allows."
                    type: "integer"
                  rows:
                    description: "The rows of those tables."
                    type: "integer"
                  tables:
                    description: "Tables verified and published."
                    type: "integer"
                  verifiedBy:
                    description: "The comparison that every table passed: of all values\
                      \ (Checksum) or of the number of rows (Count)."
                    enum:
                    - "Checksum"
                    - "Count"
                    type: "string"
                type: "object"
              reports:
                additionalProperties:
                  properties:
                    copying:
                      additionalProperties:
                        properties:
                          index:
                            description: "The index of the copy step."
                            type: "integer"
                          partitions:
                            description: "Partitions finished."
                            type: "integer"
                          rows:
                            description: "Rows sent."
                            type: "integer"
                        type: "object"
                      description: "The progress of recent indexes of the copy step.\
                        \ It is removed when the unit is published."
                      type: "object"
                    failed:
                      description: "Set if one of the unit's steps has failed because\
                        \ of its tables."
                      properties:
                        failure:
                          description: "The start of the failure. The pod's log has\
                            \ it in full."
                          properties:
                            message:
                              description: "The cause and the next step, as a readable\
                                \ message."
                              type: "string"
                            reason:
                              description: "The cause, as a name that scripts may\
                                \ compare."
                              enum:
                              - "AuthenticationFailed"
                              - "Blocked"
                              - "ChangesLost"
                              - "ConnectionFailed"
                              - "InternalError"
                              - "InvalidSpec"
                              - "LedgerIncompatible"
                              - "NewRunIdNeeded"
                              - "NotCaptured"
                              - "OutOfMemory"
                              - "PausedTooLong"
                              - "PermissionDenied"
                              - "SchemaChanged"
                              - "SecretIncomplete"
                              - "ServerBusy"
                              - "ServerPaused"
                              - "ServerUnavailable"
                              - "SourceChanged"
                              - "SourceChanging"
                              - "StatementFailed"
                              - "Superseded"
                              - "TableNotFound"
                              - "TargetChanged"
                              - "TargetFull"
                              - "TargetIncompatible"
                              - "TargetNotEmpty"
                              - "TimedOut"
                              - "UnreadableFile"
                              - "UnsupportedType"
                              - "ValueDoesNotFit"
                              - "VerificationFailed"
                              - "WorkerLost"
                              type: "string"
                          type: "object"
                        publishedTables:
                          description: "How many of the unit's tables were published\
                            \ nevertheless."
                          type: "integer"
                      type: "object"
                    published:
                      description: "What was verified and published."
                      properties:
                        alteredValues:
                          description: "Values that were changed by an allowed loss."
                          type: "integer"
                        countedOnly:
                          description: "Published tables that were verified only by\
                            \ their row count."
                          type: "integer"
                        partitions:
                          description: "Partitions copied."
                          type: "integer"
                        pointInTime:
                          description: "Which state of the source the published tables\
                            \ show."
                          properties:
                            asOf:
                              description: "The earliest point in time, by the source's\
                                \ clock, that a table shows."
                              type: "string"
                            driftRows:
                              description: "For PerPartition, the difference between\
                                \ the number of rows in the source and the number\
                                \ copied."
                              type: "integer"
                            guarantee:
                              description: "The weakest guarantee that a table met.\
                                \ Snapshot: its rows come from one snapshot of the\
                                \ source. Unchanged: a second read found the same\
                                \ rows. Frozen: you declared that nothing writes to\
                                \ the source, and the row counts matched. PerPartition:\
                                \ the partitions were read at different times."
                              enum:
                              - "Frozen"
                              - "PerPartition"
                              - "Snapshot"
                              - "Unchanged"
                              type: "string"
                            lag:
                              description: "Set if the source is a replica: the worst\
                                \ lag at which a table was read."
                              properties:
                                seconds:
                                  description: "If Behind, the age of the last change\
                                    \ that the replica had applied. Otherwise 0."
                                  type: "integer"
                                state:
                                  description: "CaughtUp: the replica was connected\
                                    \ to its primary, and had applied everything that\
                                    \ it had received. Behind: it had changes left\
                                    \ to apply, was paused or disconnected, or is\
                                    \ a database snapshot. Unknown: it does not report\
                                    \ its lag, so the rows may be older than asOf."
                                  enum:
                                  - "Behind"
                                  - "CaughtUp"
                                  - "Unknown"
                                  type: "string"
                              type: "object"
                            until:
                              description: "The latest point in time that a table\
                                \ shows."
                              type: "string"
                          type: "object"
                        rejectedRows:
                          description: "Rows that were rejected and not copied, as\
                            \ maxRejectedRows allows."
                          type: "integer"
                        rows:
                          description: "Rows copied."
                          type: "integer"
                        tables:
                          description: "Tables published."
                          type: "integer"
                      type: "object"
                  type: "object"
                description: "What the workers have reported about each unit. The\
                  \ key is the plan and the unit."
                type: "object"
              sync:
                description: "The state of the sync. Written by the Sync step."
                properties:
                  compared:
                    description: "What the cut-over compared, once that has ended."
                    properties:
                      alteredValues:
                        description: "Values that were changed by an allowed loss."
                        type: "integer"
                      countedOnly:
                        description: "Published tables that were verified only by\
                          \ their row count."
                        type: "integer"
                      partitions:
                        description: "Partitions copied."
                        type: "integer"
                      pointInTime:
                        description: "Which state of the source the published tables\
                          \ show."
                        properties:
                          asOf:
                            description: "The earliest point in time, by the source's\
                              \ clock, that a table shows."
                            type: "string"
                          driftRows:
                            description: "For PerPartition, the difference between\
                              \ the number of rows in the source and the number copied."
                            type: "integer"
                          guarantee:
                            description: "The weakest guarantee that a table met.\
                              \ Snapshot: its rows come from one snapshot of the source.\
                              \ Unchanged: a second read found the same rows. Frozen:\
                              \ you declared that nothing writes to the source, and\
                              \ the row counts matched. PerPartition: the partitions\
                              \ were read at different times."
                            enum:
                            - "Frozen"
                            - "PerPartition"
                            - "Snapshot"
                            - "Unchanged"
                            type: "string"
                          lag:
                            description: "Set if the source is a replica: the worst\
                              \ lag at which a table was read."
                            properties:
                              seconds:
                                description: "If Behind, the age of the last change\
                                  \ that the replica had applied. Otherwise 0."
                                type: "integer"
                              state:
                                description: "CaughtUp: the replica was connected\
                                  \ to its primary, and had applied everything that\
                                  \ it had received. Behind: it had changes left to\
                                  \ apply, was paused or disconnected, or is a database\
                                  \ snapshot. Unknown: it does not report its lag,\
                                  \ so the rows may be older than asOf."
                                enum:
                                - "Behind"
                                - "CaughtUp"
                                - "Unknown"
                                type: "string"
                            type: "object"
                          until:
                            description: "The latest point in time that a table shows."
                            type: "string"
                        type: "object"
                      rejectedRows:
                        description: "Rows that were rejected and not copied, as maxRejectedRows\
                          \ allows."
                        type: "integer"
                      rows:
                        description: "Rows copied."
                        type: "integer"
                      tables:
                        description: "Tables published."
                        type: "integer"
                    type: "object"
                  report:
                    description: "What the Sync step reported."
                    properties:
                      changes:
                        description: "Changes applied since the sync began."
                        type: "integer"
                      currentAsOf:
                        description: "Every table has all changes that the source\
                          \ committed before this time."
                        type: "string"
                      flowing:
                        description: "Tables whose changes are being applied."
                        type: "integer"
                      lastAppliedAt:
                        description: "When a change was last applied."
                        type: "string"
                      loading:
                        description: "Tables that are being loaded, or are catching\
                          \ up after their load."
                        type: "integer"
                      problems:
                        description: "The problems of the first few stalled tables."
                        items:
                          properties:
                            message:
                              description: "The cause and the next step, as a readable\
                                \ message."
                              type: "string"
                            reason:
                              description: "The cause, as a name that scripts may\
                                \ compare."
                              enum:
                              - "AuthenticationFailed"
                              - "Blocked"
                              - "ChangesLost"
                              - "ConnectionFailed"
                              - "InternalError"
                              - "InvalidSpec"
                              - "LedgerIncompatible"
                              - "NewRunIdNeeded"
                              - "NotCaptured"
                              - "OutOfMemory"
                              - "PausedTooLong"
                              - "PermissionDenied"
                              - "SchemaChanged"
                              - "SecretIncomplete"
                              - "ServerBusy"
                              - "ServerPaused"
                              - "ServerUnavailable"
                              - "SourceChanged"
                              - "SourceChanging"
                              - "StatementFailed"
                              - "Superseded"
                              - "TableNotFound"
                              - "TargetChanged"
                              - "TargetFull"
                              - "TargetIncompatible"
                              - "TargetNotEmpty"
                              - "TimedOut"
                              - "UnreadableFile"
                              - "UnsupportedType"
                              - "ValueDoesNotFit"
                              - "VerificationFailed"
                              - "WorkerLost"
                              type: "string"
                          type: "object"
                        type: "array"
                      reportedAt:
                        description: "When this was reported."
                        type: "string"
                      stalled:
                        description: "Tables that are stalled until someone fixes\
                          \ a problem."
                        type: "integer"
                      state:
                        description: "What the worker is doing, or why it ended."
                        enum:
                        - "AwaitingQuiet"
                        - "Comparing"
                        - "Finished"
                        - "Following"
                        - "NeedsPlan"
                        - "Resting"
                        type: "string"
                      waitingFor:
                        description: "What the sync waits for: tables that are loading,\
                          \ or writes that delay the cut-over."
                        type: "string"
                    type: "object"
                  round:
                    description: "The round that reported. Each start of the Sync\
                      \ step is a round, counted from 0."
                    type: "integer"
                type: "object"
            type: "object"
        required:
        - "spec"
        type: "object"
    served: true
    storage: true
    subresources:
      status: {}
