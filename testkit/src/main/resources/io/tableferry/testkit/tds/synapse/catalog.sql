-- What a dedicated SQL pool's catalog has beyond SQL Server's.
ALTER TABLE sys.index_columns ADD column_store_order_ordinal int4 DEFAULT 0;

CREATE TABLE sys.pdw_table_distribution_properties (
  object_id int4 REFERENCES sys.objects ON DELETE CASCADE,
  distribution_policy_desc text COLLATE sys.ci);

CREATE TABLE sys.pdw_column_distribution_properties (
  object_id int4 REFERENCES sys.objects ON DELETE CASCADE,
  column_id int4,
  distribution_ordinal int4);

DROP VIEW sys.partitions;
CREATE TABLE sys.partitions (
  object_id int4 REFERENCES sys.objects ON DELETE CASCADE,
  partition_number int4);

-- A labelled statement puts its session and label into application_name while it runs.
-- A bulk load has no label, and shows its table in its command.
CREATE VIEW sys.dm_pdw_exec_requests AS
  SELECT split_part(application_name, ' ', 1) COLLATE sys.ci AS session_id,
    substr(application_name, strpos(application_name, ' ') + 1) COLLATE sys.ci AS label,
    'Running' COLLATE sys.ci AS status,
    (SELECT 'insert bulk ' || o.name FROM pg_locks l
      JOIN sys.objects o ON 't' || o.object_id = l.relation::regclass::text
      WHERE l.pid = a.pid AND application_name LIKE '% ' LIMIT 1) COLLATE sys.ci AS command
  FROM pg_stat_activity a WHERE datname = current_database() AND application_name LIKE 'SID%';

-- Locks on tables. A lock is as old as its transaction here.
CREATE VIEW sys.dm_pdw_waits AS
  SELECT 'SID' || a.pid AS session_id, 'QID' || l.virtualtransaction AS request_id,
    'OBJECT' COLLATE sys.ci AS object_type, concat_ws('.', current_database(), s.name, o.name) COLLATE sys.ci AS object_name,
    CASE WHEN l.granted THEN 'Granted' ELSE 'Queued' END COLLATE sys.ci AS state,
    (a.xact_start AT TIME ZONE 'UTC')::text AS acquire_time
  FROM pg_locks l JOIN pg_stat_activity a USING (pid) JOIN pg_class c ON c.oid = l.relation
  JOIN sys.objects o ON 't' || o.object_id = c.relname JOIN sys.schemas s USING (schema_id)
  WHERE a.datname = current_database();

ALTER TABLE sys.databases ADD IF NOT EXISTS is_read_committed_snapshot_on int2;

CREATE TABLE sys.database_scoped_configurations (name text COLLATE sys.ci, value int4);
INSERT INTO sys.database_scoped_configurations VALUES ('DW_COMPATIBILITY_LEVEL', 50);

CREATE TABLE sys.symmetric_keys (name text COLLATE sys.ci PRIMARY KEY);
CREATE TABLE sys.database_scoped_credentials (name text COLLATE sys.ci PRIMARY KEY);
CREATE TABLE sys.external_file_formats (name text COLLATE sys.ci PRIMARY KEY);

CREATE TABLE sys.external_data_sources (
  name text COLLATE sys.ci PRIMARY KEY,
  location text,
  credential text COLLATE sys.ci REFERENCES sys.database_scoped_credentials);

CREATE TABLE sys.external_tables (
  name text COLLATE sys.ci,
  object_id int4 REFERENCES sys.objects,
  location text,
  data_source text COLLATE sys.ci REFERENCES sys.external_data_sources,
  file_format text COLLATE sys.ci REFERENCES sys.external_file_formats);

-- What the session's user, unless that is dbo, was given: roles in lower case, permissions in upper.
-- A permission may be followed by ON and the name of a schema or a table, and may start with DENY.
CREATE VIEW sys.given AS
  SELECT name, place::int4 + 10 AS principal_id, name = lower(name) AS is_role
  FROM unnest(string_to_array(current_setting('tds.given', true), ',')) WITH ORDINALITY g (name, place);

CREATE VIEW sys.database_principals AS
  SELECT name COLLATE sys.ci AS name, principal_id, type COLLATE sys.ci AS type
  FROM (VALUES ('dbo', 1, 'S'), ('reader', 5, 'S')
    UNION ALL SELECT name, principal_id, 'R' FROM sys.given WHERE is_role) p (name, principal_id, type);

CREATE VIEW sys.database_role_members AS
  SELECT principal_id AS role_principal_id, 5 AS member_principal_id FROM sys.given WHERE is_role;

CREATE TABLE sys.stats_columns (
  object_id int4 REFERENCES sys.objects ON DELETE CASCADE, stats_id serial, column_id int4);
CREATE VIEW sys.stats AS SELECT object_id, stats_id, 1 AS user_created FROM sys.stats_columns;

ALTER TABLE sys.database_permissions RENAME TO object_permissions;
CREATE VIEW sys.database_permissions AS
  SELECT CASE WHEN o.name IS NOT NULL THEN 1 WHEN s.name IS NOT NULL THEN 3 ELSE 0 END AS class,
    coalesce(o.object_id, s.schema_id, 0) AS major_id, 0 AS minor_id, 5 AS grantee_principal_id,
    regexp_replace(g.name, '^DENY | ON .*', '', 'g') COLLATE sys.ci AS permission_name,
    CASE WHEN g.name LIKE 'DENY %' THEN 'D' ELSE 'G' END COLLATE sys.ci AS state
  FROM sys.given g LEFT JOIN sys.schemas s ON s.name = split_part(g.name, ' ON ', 2)
  LEFT JOIN sys.objects o ON o.name = split_part(g.name, ' ON ', 2)
  WHERE NOT is_role
  UNION ALL SELECT class, major_id, 0, 0, 'SELECT', 'G' FROM sys.object_permissions;

-- A schema belongs to the user who created it.
ALTER TABLE sys.schemas ADD IF NOT EXISTS principal_id int4;
ALTER TABLE sys.schemas ALTER principal_id
  SET DEFAULT CASE WHEN current_setting('tds.given', true) <> '' THEN 5 ELSE 1 END;
ALTER TABLE sys.objects ADD IF NOT EXISTS principal_id int4;

CREATE INDEX ON sys.pdw_table_distribution_properties (object_id);
CREATE INDEX ON sys.pdw_column_distribution_properties (object_id);
CREATE INDEX ON sys.partitions (object_id);
