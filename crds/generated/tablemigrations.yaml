# Generated from TableMigration.java by ./dev crds.
---
apiVersion: "apiextensions.k8s.io/v1"
kind: "CustomResourceDefinition"
metadata:
  name: "tablemigrations.tableferry.io"
spec:
  group: "tableferry.io"
  names:
    kind: "TableMigration"
    plural: "tablemigrations"
    shortNames:
    - "tm"
    singular: "tablemigration"
  scope: "Namespaced"
  versions:
  - additionalPrinterColumns:
    - jsonPath: ".status.phase"
      name: "Phase"
      priority: 0
      type: "string"
    - jsonPath: ".status.progress.tables"
      name: "Tables"
      priority: 0
      type: "string"
    - jsonPath: ".status.progress.partitions"
      name: "Partitions"
      priority: 0
      type: "string"
    - jsonPath: ".status.progress.rows"
      name: "Rows"
      priority: 0
      type: "integer"
    - jsonPath: ".status.progress.rowsPerSecond"
      name: "Rows/s"
      priority: 0
      type: "integer"
    - jsonPath: ".status.progress.eta"
      name: "ETA"
      priority: 0
      type: "string"
    - jsonPath: ".status.sync.lag"
      name: "Lag"
      priority: 0
      type: "string"
    - jsonPath: ".status.sync.lastAppliedAt"
      name: "Applied"
      priority: 0
      type: "date"
    - jsonPath: ".status.schedule.nextAt"
      name: "Next"
      priority: 1
      type: "string"
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].message"
      name: "Message"
      priority: 0
      type: "string"
    - jsonPath: ".status.run"
      name: "Run"
      priority: 1
      type: "string"
    - jsonPath: ".metadata.creationTimestamp"
      name: "Age"
      priority: 0
      type: "date"
    name: "v1alpha1"
    schema:
      openAPIV3Schema:
        description: "Copies tables from one database to another, verifies them and\
          \ publishes them."
        properties:
          spec:
            description: "What to move. An edit stops the current run and starts another,\
              \ unless it changes only parallelism, suspend or timeout."
            properties:
              consistency:
                description: "Snapshot (the default): each table shows one point in\
                  \ time, even if the source is being written to. Frozen: you declare\
                  \ that nothing writes to the source. PerPartition: partitions may\
                  \ be read at different times."
                enum:
                - "Frozen"
                - "PerPartition"
                - "Snapshot"
                type: "string"
              dryRun:
                description: "If true, the migration is planned and nothing is changed."
                type: "boolean"
              maxRejectedRows:
                description: "How many rows of each table may be rejected because\
                  \ the target cannot store one of their values. They are recorded\
                  \ in the ledger's rejects table. Default: 0."
                maximum: 10000.0
                minimum: 0.0
                type: "integer"
              parallelism:
                description: "How many workers this migration runs at once. An edit\
                  \ takes effect as workers finish, and stops none. Default: 4."
                maximum: 1000.0
                minimum: 1.0
                type: "integer"
              runId:
                description: "Set this to a value that was never used before to copy\
                  \ published tables again."
                maxLength: 128
                type: "string"
              runtime:
                description: "The IntegrationRuntime, in this namespace, that holds\
                  \ the connections. Default: default."
                maxLength: 253
                minLength: 1
                type: "string"
              sampleRows:
                description: "If set, this many rows of each table are copied and\
                  \ verified as a rehearsal, and nothing is published."
                maximum: 100000.0
                minimum: 1.0
                type: "integer"
              schedule:
                description: "Runs the migration on a schedule. It cannot be combined\
                  \ with sync."
                properties:
                  cron:
                    description: "Five fields, as in a crontab: minute, hour, day\
                      \ of month, month, day of week."
                    maxLength: 128
                    minLength: 1
                    type: "string"
                  timeZone:
                    description: "The time zone of the cron expression, such as Europe/Berlin.\
                      \ Default: UTC."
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
                description: "The Blob container that rows pass through. For Synapse\
                  \ and Fabric only."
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
                description: "If true, the workers are stopped until it is false again.\
                  \ Finished partitions are kept."
                type: "boolean"
              sync:
                description: "Keeps the target up to date after the first load, by\
                  \ change data capture (CDC). It cannot be combined with schedule."
                properties:
                  finish:
                    description: "Set this to true to cut over, once nothing writes\
                      \ to the source: the last changes are applied, all rows are\
                      \ compared, and the sync ends permanently."
                    type: "boolean"
                  interval:
                    description: "For Batch, the time from the start of one batch\
                      \ to that of the next, such as 15m. Default: 15m."
                    maxLength: 16
                    pattern: "^[1-9][0-9]{0,4}(h([0-9]{1,2}m)?([0-9]{1,2}s)?|m([0-9]{1,2}s)?|s)$"
                    type: "string"
                  maxLag:
                    description: "The migration is Ready while the target is less\
                      \ than this behind the source. Default: 5m, plus two intervals\
                      \ for Batch."
                    maxLength: 16
                    pattern: "^[1-9][0-9]{0,4}(h([0-9]{1,2}m)?([0-9]{1,2}s)?|m([0-9]{1,2}s)?|s)$"
                    type: "string"
                  maxRetainedLog:
                    description: "The most log that a PostgreSQL source may keep for\
                      \ this sync, such as 50Gi. Above this size the replication slot\
                      \ is dropped, to protect the source's disk, and every table\
                      \ needs a reload. An edit takes effect at once. Default: 10Gi."
                    maxLength: 16
                    pattern: "^([1-9][0-9]{0,5}([.][0-9]{1,3})?|0[.][1-9][0-9]{0,2})([KMGT]i|[kMGT])$"
                    type: "string"
                  mode:
                    description: "Continuous keeps a worker running. Batch starts\
                      \ one at each interval."
                    enum:
                    - "Batch"
                    - "Continuous"
                    type: "string"
                  transactionConsistency:
                    description: "If true, readers never see part of a source transaction,\
                      \ even one that changes several tables. A stalled table then\
                      \ stops all others. Default: false."
                    type: "boolean"
                required:
                - "mode"
                type: "object"
                x-kubernetes-validations:
                - message: "interval needs mode: Batch"
                  rule: "!has(self.interval) || self.mode == 'Batch'"
              tables:
                description: "The tables to copy. An entry that names a table overrides\
                  \ a wildcard that matches it."
                items:
                  properties:
                    columns:
                      description: "Settings for single columns. With a wildcard,\
                        \ each entry applies to the tables that have that column."
                      items:
                        properties:
                          allow:
                            description: "What may be done to a value that does not\
                              \ fit: Round, Truncate, DropOffset, ToNull. Each use\
                              \ is counted."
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
                            description: "An expression in the source's SQL, whose\
                              \ value is copied instead."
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
                            description: "The column's type if the target table is\
                              \ created, in the target's SQL, such as decimal(20,6)."
                            maxLength: 128
                            minLength: 1
                            type: "string"
                        required:
                        - "name"
                        type: "object"
                        x-kubernetes-validations:
                        - message: "a column that is omitted can have no other settings"
                          rule: "!has(self.omit) || !self.omit || !(has(self.targetName)\
                            \ || has(self.targetType) || has(self.expression) || (has(self.allow)\
                            \ && size(self.allow) > 0))"
                      maxItems: 128
                      type: "array"
                    distribution:
                      description: "For Synapse, how a table that is created is distributed.\
                        \ Default: RoundRobin."
                      properties:
                        columns:
                          description: "For Hash, the columns to hash, by their names\
                            \ in the target."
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
                      description: "Names or patterns that the wildcard leaves out.\
                        \ If schema is a pattern, they may also be schema.table."
                      items:
                        type: "string"
                      maxItems: 1000
                      type: "array"
                    files:
                      description: "If the source is a folder or a container, the\
                        \ files that hold the rows. Then schema and name only give\
                        \ the table its name. If name is a pattern, each file becomes\
                        \ a table with the name of that file."
                      properties:
                        dateFormat:
                          description: "The format of dates in a text file, such as\
                            \ dd.MM.yyyy or M/d/yyyy. Default: yyyy-MM-dd."
                          maxLength: 64
                          minLength: 1
                          type: "string"
                        decimalSeparator:
                          description: "The decimal separator of numbers in a text\
                            \ file. Default: the point."
                          maxLength: 1
                          minLength: 1
                          type: "string"
                        delimiter:
                          description: "The field separator of a text file. Default:\
                            \ the comma, semicolon, tab or vertical bar that is found\
                            \ in its header."
                          maxLength: 8
                          minLength: 1
                          type: "string"
                        emptyRows:
                          description: "Whether to keep or skip a row of a text file\
                            \ whose fields are all empty. Default: such a row fails\
                            \ the table."
                          enum:
                          - "Keep"
                          - "Skip"
                          type: "string"
                        encoding:
                          description: "The encoding of a text file that has no byte-order\
                            \ mark, such as UTF-16LE or windows-1252. Default: UTF-8."
                          maxLength: 40
                          minLength: 1
                          type: "string"
                        escape:
                          description: "Backslash reads a text file as the text format\
                            \ of PostgreSQL's COPY. None reads a backslash as plain\
                            \ text. Default: a field that looks escaped fails the\
                            \ table."
                          enum:
                          - "Backslash"
                          - "None"
                          type: "string"
                        format:
                          description: "Parquet, Delimited or Orc. Default: by the\
                            \ files' extension."
                          enum:
                          - "Delimited"
                          - "Orc"
                          - "Parquet"
                          type: "string"
                        header:
                          description: "If false, a text file has no header line,\
                            \ and its fields are the target table's columns in order."
                          type: "boolean"
                        inPlace:
                          description: "If false, workers read and stage the files,\
                            \ even if the warehouse could load them directly."
                          type: "boolean"
                        nullText:
                          description: "The text that means NULL when it is not in\
                            \ quotes. Default: an empty field."
                          maxLength: 32
                          type: "string"
                        path:
                          description: "A file, a folder or a pattern, relative to\
                            \ the connection's url. * matches any text within a name,\
                            \ and ** matches any number of folders."
                          maxLength: 1024
                          minLength: 1
                          type: "string"
                        quote:
                          description: "The quote character of a text file, or an\
                            \ empty text if the file is never quoted. Default: the\
                            \ double quote; none with rowTerminator or escape: Backslash."
                          maxLength: 1
                          type: "string"
                        quotedNulls:
                          description: "If true, nullText also means NULL when it\
                            \ is in quotes. Set this for files that quote every field."
                          type: "boolean"
                        rowTerminator:
                          description: "The text that ends each row of a text file\
                            \ that is never quoted, as bcp writes it. Default: any\
                            \ line break."
                          maxLength: 10
                          minLength: 1
                          type: "string"
                        skipLines:
                          description: "How many lines to skip at the top of each\
                            \ text file."
                          maximum: 10000.0
                          minimum: 0.0
                          type: "integer"
                        thousandsSeparator:
                          description: "The thousands separator of numbers in a text\
                            \ file. Default: none."
                          maxLength: 1
                          minLength: 1
                          type: "string"
                        timestampFormat:
                          description: "The format of timestamps in a text file, such\
                            \ as M/d/yyyy h:mm a. Default: a date, and then a time\
                            \ of the 24-hour clock."
                          maxLength: 64
                          minLength: 1
                          type: "string"
                        totalRows:
                          description: "Whether to keep or skip the totals at the\
                            \ end of a text file, and its subtotals. Default: such\
                            \ a row fails the table."
                          enum:
                          - "Keep"
                          - "Skip"
                          type: "string"
                        twoDigitYearsFrom:
                          description: "The first of the 100 years that yy means in\
                            \ dateFormat and timestampFormat. With 1950, 50 is 1950\
                            \ and 49 is 2049."
                          maximum: 9900.0
                          minimum: 1.0
                          type: "integer"
                      required:
                      - "path"
                      type: "object"
                    incremental:
                      description: "Copies only the rows that are new or changed since\
                        \ the last run."
                      properties:
                        column:
                          description: "A column whose value rises whenever a row\
                            \ is inserted or changed. Deletes are not copied."
                          maxLength: 128
                          minLength: 1
                          type: "string"
                        lookback:
                          description: "How far before the last copied value (the\
                            \ watermark) each run starts, to catch rows that commit\
                            \ late: a time such as 15m, or a number for a numeric\
                            \ column."
                          maxLength: 24
                          pattern: "^([0-9]{1,18}|[0-9]{1,5}(h([0-9]{1,2}m)?([0-9]{1,2}s)?|m([0-9]{1,2}s)?|s))$"
                          type: "string"
                      required:
                      - "column"
                      type: "object"
                    index:
                      description: "For Synapse, how a table that is created is stored.\
                        \ Default: Columnstore, or Heap if it has a (max) column."
                      properties:
                        columns:
                          description: "The columns to order by, by their names in\
                            \ the target. Clustered needs at least one, and Heap takes\
                            \ none."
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
                      description: "The columns, by their names in the source, that\
                        \ identify a row, for Upsert and for tableferry verify. Default:\
                        \ the primary key."
                      items:
                        type: "string"
                      maxItems: 32
                      type: "array"
                    name:
                      description: "A table or view, or a pattern in which * matches\
                        \ any text. Patterns match tables only."
                      maxLength: 128
                      minLength: 1
                      type: "string"
                    partitioning:
                      description: "How the table is split into partitions that are\
                        \ copied in parallel. Settings that you leave out are chosen\
                        \ automatically."
                      properties:
                        column:
                          description: "The column to partition by. With bounds, it\
                            \ must be a number, a date or a timestamp. Default: the\
                            \ cheapest method that gives even partitions."
                          maxLength: 128
                          minLength: 1
                          type: "string"
                        count:
                          description: "The number of partitions; parallelism sets\
                            \ how many are copied at once. Default: chosen from the\
                            \ table's size."
                          maximum: 10000.0
                          minimum: 1.0
                          type: "integer"
                        inRangeOnly:
                          description: "If true, rows outside the bounds and rows\
                            \ whose partition column is NULL are not copied. Default:\
                            \ false, which copies every row."
                          type: "boolean"
                        lowerBound:
                          anyOf:
                          - type: "integer"
                          - type: "string"
                          description: "Where the first range starts: a whole number,\
                            \ or a decimal, date or timestamp in quotes. With either\
                            \ bound the ranges have equal widths, not equal rows.\
                            \ Default: the column's minimum."
                          x-kubernetes-int-or-string: true
                        upperBound:
                          anyOf:
                          - type: "integer"
                          - type: "string"
                          description: "Where the last range ends, inclusive. Default:\
                            \ the column's maximum."
                          x-kubernetes-int-or-string: true
                      type: "object"
                      x-kubernetes-validations:
                      - message: "lowerBound and upperBound need the column that they\
                          \ bound"
                        rule: "has(self.column) || (!has(self.lowerBound) && !has(self.upperBound))"
                      - message: "inRangeOnly needs both lowerBound and upperBound"
                        rule: "!has(self.inRangeOnly) || !self.inRangeOnly || (has(self.lowerBound)\
                          \ && has(self.upperBound))"
                    query:
                      description: "A SELECT in the source's SQL, whose result is\
                        \ copied in place of a table. Then schema and name only give\
                        \ the result its name."
                      maxLength: 65536
                      minLength: 1
                      type: "string"
                    reload:
                      description: "Under sync, set this to a value that was never\
                        \ used before to load the table again, while the other tables\
                        \ stay in sync."
                      maxLength: 128
                      minLength: 1
                      type: "string"
                    schema:
                      description: "The source schema, or a pattern in which * matches\
                        \ any text. Patterns skip system schemas."
                      maxLength: 128
                      minLength: 1
                      type: "string"
                    targetName:
                      description: "The table's name in the target. Default: its name\
                        \ in the source, as target.names spells it."
                      maxLength: 128
                      minLength: 1
                      type: "string"
                    targetSchema:
                      description: "The target schema of this entry's tables. It overrides\
                        \ target.schema."
                      maxLength: 128
                      minLength: 1
                      type: "string"
                    transform:
                      description: "For Synapse and Fabric, a SELECT that reads the\
                        \ verified rows under the table name staged. Its result is\
                        \ published."
                      maxLength: 65536
                      minLength: 1
                      type: "string"
                    where:
                      description: "A condition in the source's SQL. Only rows that\
                        \ meet it are copied."
                      maxLength: 16384
                      minLength: 1
                      type: "string"
                  required:
                  - "name"
                  - "schema"
                  type: "object"
                  x-kubernetes-validations:
                  - message: "targetName needs an entry that names one table, not\
                      \ a wildcard"
                    rule: "!has(self.targetName) || !self.name.contains('*')"
                  - message: "transform needs a plain name, not a wildcard"
                    rule: "!has(self.transform) || !self.name.contains('*')"
                  - message: "query needs a plain name, not a wildcard"
                    rule: "!has(self.query) || !self.name.contains('*')"
                  - message: "exclude needs a name with a * in it"
                    rule: "!has(self.exclude) || size(self.exclude) == 0 || self.name.contains('*')\
                      \ || self.schema.contains('*')"
                  - message: "query, files and transform need a plain schema, not\
                      \ a wildcard"
                    rule: "(!has(self.query) && !has(self.files) && !has(self.transform))\
                      \ || !self.schema.contains('*')"
                maxItems: 5000
                minItems: 1
                type: "array"
              target:
                description: "The database to write, and how."
                properties:
                  allow:
                    description: "Losses of the target's own data that would otherwise\
                      \ stop the run. EmptySource lets a source with no rows empty\
                      \ the target's tables. ClearedColumns lets Replace clear the\
                      \ values of a column that the source does not have."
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
                    description: "If false, a table that does not exist is refused\
                      \ instead of created. Default: true."
                    type: "boolean"
                  ledgerSchema:
                    description: "The schema of the target that holds the ledger,\
                      \ Tableferry's record of what was copied. Keep it the same for\
                      \ all migrations into one database. Default: tableferry."
                    maxLength: 63
                    minLength: 1
                    type: "string"
                  method:
                    description: "How a warehouse is loaded: Auto (the default), BulkInsert,\
                      \ CopyInto, PolyBase or Ctas. The plan says what Auto chose,\
                      \ and why."
                    enum:
                    - "Auto"
                    - "BulkInsert"
                    - "CopyInto"
                    - "Ctas"
                    - "PolyBase"
                    type: "string"
                  mode:
                    description: "Create (the default) needs the table to be absent\
                      \ or empty. Replace replaces all of its rows, Append adds to\
                      \ them, and Upsert updates those with the same key and adds\
                      \ the rest."
                    enum:
                    - "Append"
                    - "Create"
                    - "Replace"
                    - "Upsert"
                    type: "string"
                  names:
                    description: "How the names of schemas, tables, columns, keys,\
                      \ indexes and sequences are spelt in the target: Keep (the default),\
                      \ Lower (orderdate) or SnakeCase (order_date). Target names\
                      \ that the spec gives stay as typed."
                    enum:
                    - "Keep"
                    - "Lower"
                    - "SnakeCase"
                    type: "string"
                  onSchemaChange:
                    description: "What a schedule or a sync does when a source table's\
                      \ columns change: Stall (the default), AddColumns, or Recreate\
                      \ the target table."
                    enum:
                    - "AddColumns"
                    - "Recreate"
                    - "Stall"
                    type: "string"
                  postSql:
                    description: "Statements in the target's SQL, run once for each\
                      \ runId, after the last table is published."
                    items:
                      type: "string"
                    maxItems: 100
                    type: "array"
                  preSql:
                    description: "Statements in the target's SQL, run once for each\
                      \ runId, before any row is copied."
                    items:
                      type: "string"
                    maxItems: 100
                    type: "array"
                  publish:
                    description: "EachTable (the default) publishes a table when it\
                      \ is verified. Together waits until all are."
                    enum:
                    - "EachTable"
                    - "Together"
                    type: "string"
                  schema:
                    description: "The schema to publish into. Default: each table's\
                      \ source schema."
                    maxLength: 128
                    minLength: 1
                    type: "string"
                required:
                - "connection"
                type: "object"
              timeout:
                description: "How long a run may take, such as 6h, 1h30m or 90s, not\
                  \ counting the time that it is suspended. Default: no limit."
                maxLength: 16
                pattern: "^[1-9][0-9]{0,4}(h([0-9]{1,2}m)?([0-9]{1,2}s)?|m([0-9]{1,2}s)?|s)$"
                type: "string"
              typeRules:
                description: "Settings for all columns of a type. The first matching\
                  \ rule applies, and a column's own settings override it."
                items:
                  properties:
                    allow:
                      description: "What may be done to a value that does not fit:\
                        \ Round, Truncate, DropOffset, ToNull. Each use is counted."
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
                      description: "A type as the plan shows it, with or without its\
                        \ sizes, such as datetime2 or numeric(10,2). * matches any\
                        \ text."
                      maxLength: 128
                      minLength: 1
                      type: "string"
                    targetType:
                      description: "The type that such columns get in a table that\
                        \ is created, in the target's SQL."
                      maxLength: 128
                      minLength: 1
                      type: "string"
                  required:
                  - "sourceType"
                  type: "object"
                maxItems: 200
                type: "array"
              verify:
                description: "What is compared before a table is published: every\
                  \ value (Checksum, the default) or only the number of rows (Count)."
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
            - message: "a table's reload needs sync; without it, a new runId copies\
                \ tables again"
              rule: "has(self.sync) || self.tables.all(t, !has(t.reload))"
            - message: "target.onSchemaChange needs schedule, sync or an incremental\
                \ table"
              rule: "!has(self.target.onSchemaChange) || has(self.sync) || has(self.schedule)\
                \ || self.tables.exists(t, has(t.incremental))"
            - message: "sync needs target.mode Create or Replace"
              rule: "!has(self.sync) || !has(self.target.mode) || self.target.mode\
                \ in ['Create', 'Replace']"
            - message: "sync leaves no row behind; remove maxRejectedRows"
              rule: "!has(self.sync) || !has(self.maxRejectedRows) || self.maxRejectedRows\
                \ == 0"
            - message: "sync follows whole tables; remove where, query, files, transform,\
                \ incremental and inRangeOnly from tables"
              rule: "!has(self.sync) || self.tables.all(t, !has(t.where) && !has(t.query)\
                \ && !has(t.files) && !has(t.transform) && !has(t.incremental) &&\
                \ (!has(t.partitioning) || !has(t.partitioning.inRangeOnly) || !t.partitioning.inRangeOnly))"
          status:
            default:
              observedGeneration: -1
              conditions: []
            description: "The progress of the migration."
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
              lastHandledRetry:
                description: "The last value seen of the annotation tableferry.io/retry."
                type: "string"
              ledger:
                description: "The ledger that records what the migration has published."
                properties:
                  newestRunId:
                    description: "The newest runId when that run was planned. A change\
                      \ of ledgerSchema needs a newer runId."
                    type: "string"
                  schema:
                    description: "The target.ledgerSchema of the latest planned run."
                    type: "string"
                type: "object"
              observedGeneration:
                description: "The generation of the spec that this status is about;\
                  \ -1 until the operator has seen it."
                type: "integer"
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
              run:
                description: "The name of the current MigrationRun."
                type: "string"
              runIds:
                description: "The values that spec.runId has had, oldest first, so\
                  \ that a return to an earlier value is recognized."
                items:
                  type: "string"
                type: "array"
              schedule:
                description: "The times of spec.schedule."
                properties:
                  handledRunNow:
                    description: "Hashes of that annotation's latest values, so that\
                      \ going back to an earlier value starts no run."
                    items:
                      type: "string"
                    type: "array"
                  lastHandledRunNow:
                    description: "The last value of the annotation tableferry.io/run-now\
                      \ that has been handled."
                    type: "string"
                  lastScheduledAt:
                    description: "The scheduled time of the latest run."
                    type: "string"
                  lastSucceededAt:
                    description: "The scheduled time of the latest successful run."
                    type: "string"
                  nextAt:
                    description: "When the next run is due. Absent while suspended."
                    type: "string"
                type: "object"
              sync:
                description: "How up to date the target is. It is present from a sync's\
                  \ first run until its cut-over. During that time, the source may\
                  \ keep log for the sync."
                properties:
                  changes:
                    description: "Changes applied since the sync began."
                    type: "integer"
                  currentAsOf:
                    description: "Every table has all changes that the source committed\
                      \ before this time."
                    type: "string"
                  lag:
                    description: "How far the target is behind the source, for display."
                    type: "string"
                  lagSeconds:
                    description: "The lag in seconds. It grows while no worker runs,\
                      \ or while the worker does not report."
                    type: "integer"
                  lastAppliedAt:
                    description: "When a change was last applied."
                    type: "string"
                  problems:
                    description: "The problems of the first few stalled tables."
                    items:
                      properties:
                        message:
                          description: "The cause and the next step, as a readable\
                            \ message."
                          type: "string"
                        reason:
                          description: "The cause, as a name that scripts may compare."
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
                  route:
                    description: "The settings that must not be edited until the sync\
                      \ has released its source."
                    properties:
                      ledgerSchema:
                        description: "The schema of the ledger."
                        type: "string"
                      runtime:
                        description: "The IntegrationRuntime."
                        type: "string"
                      source:
                        description: "The source's connection."
                        type: "string"
                      target:
                        description: "The target's connection."
                        type: "string"
                    type: "object"
                  slot:
                    description: "The log that a PostgreSQL source keeps for the sync."
                    properties:
                      checkFailure:
                        description: "Why the latest check failed. The limit is not\
                          \ enforced until one succeeds."
                        type: "string"
                      droppedAt:
                        description: "When the slot was dropped for exceeding the\
                          \ limit. Absent once there is a new one."
                        type: "string"
                      droppedBecause:
                        description: "Why the slot was dropped, and what to do next."
                        type: "string"
                      maxRetainedBytes:
                        description: "The limit in force, from sync.maxRetainedLog."
                        type: "integer"
                      name:
                        description: "The slot's name. Absent while the source has\
                          \ none."
                        type: "string"
                      retainedBytes:
                        description: "How much of its log the source keeps for the\
                          \ slot. The value is updated only when it changes noticeably."
                        type: "integer"
                    type: "object"
                  stalled:
                    description: "Tables that are stalled until someone fixes a problem."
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
