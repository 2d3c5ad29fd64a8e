-- The TDS stand-in's catalog. T-SQL can select from every table and view in this schema, and sees
-- int2 as bit, int4 as int, int8 as bigint and text as nvarchar.
CREATE SCHEMA sys;
CREATE COLLATION sys.ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE COLLATION sys.cs (provider = icu, locale = 'und');
CREATE SEQUENCE sys.ids START 1000;
CREATE SEQUENCE sys.rowversions;
SELECT nextval('sys.rowversions');

-- A transaction shows the least row version that it may hold as an advisory lock.
CREATE FUNCTION sys.next_rowversion() RETURNS bytea LANGUAGE plpgsql AS $$
BEGIN
  IF current_setting('sys.versioning', true) IS DISTINCT FROM 'on' THEN
    PERFORM pg_advisory_xact_lock_shared(189, (last_value + 1)::int4), set_config('sys.versioning', 'on', true)
      FROM sys.rowversions;
  END IF;
  RETURN int8send(nextval('sys.rowversions'));
END $$;

CREATE FUNCTION sys.min_active_rowversion() RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
  unused int8 := (SELECT last_value + 1 FROM sys.rowversions);
BEGIN
  RETURN int8send(LEAST(unused, (
    SELECT min(objid::int8) FROM pg_locks JOIN pg_database d ON d.oid = database
    WHERE locktype = 'advisory' AND classid = 189 AND datname = current_database())));
END $$;

CREATE TABLE sys.schemas (
  name text COLLATE sys.ci CONSTRAINT name_of_schema UNIQUE,
  schema_id int4 PRIMARY KEY DEFAULT nextval('sys.ids'));
INSERT INTO sys.schemas VALUES ('dbo', 1), ('sys', 4);

CREATE TABLE sys.objects (
  name text COLLATE sys.ci,
  object_id int4 PRIMARY KEY DEFAULT nextval('sys.ids'),
  schema_id int4 REFERENCES sys.schemas,
  parent_object_id int4 REFERENCES sys.objects ON DELETE CASCADE,
  type text COLLATE sys.ci,
  is_ms_shipped int2 DEFAULT 0,
  CONSTRAINT name_of_object UNIQUE (schema_id, name));

CREATE TABLE sys.sql_modules (
  object_id int4 PRIMARY KEY REFERENCES sys.objects ON DELETE CASCADE,
  definition text);

CREATE TABLE sys.sql_expression_dependencies (
  referencing_id int4 REFERENCES sys.objects ON DELETE CASCADE,
  referenced_id int4);

CREATE TABLE sys.types (name text COLLATE sys.ci, system_type_id int4, user_type_id int4,
  is_user_defined int2 DEFAULT 0, schema_id int4 DEFAULT 4);

CREATE TABLE sys.extended_properties (name text COLLATE sys.ci, value text, class int4,
  major_id int4 REFERENCES sys.objects ON DELETE CASCADE, minor_id int4, PRIMARY KEY (major_id, class, minor_id, name));

CREATE TABLE sys.databases (name text COLLATE sys.ci, create_date text DEFAULT now(),
  source_database_id int4, snapshot_isolation_state int4 DEFAULT 1,
  is_read_committed_snapshot_on int2 DEFAULT 1, is_cdc_enabled int2 DEFAULT 0);

CREATE TABLE sys.columns (
  object_id int4 REFERENCES sys.objects ON DELETE CASCADE,
  name text COLLATE sys.ci,
  column_id int4,
  system_type_id int4,
  user_type_id int4,
  max_length int4,
  precision int4,
  scale int4,
  collation_name text COLLATE sys.ci,
  is_nullable int2,
  is_identity int2,
  is_computed int2,
  default_object_id int4,
  is_masked int2 DEFAULT 0,
  generated_always_type int4 DEFAULT 0,
  encryption_type int4,
  is_ansi_padded int2 DEFAULT 1,
  is_column_set int2 DEFAULT 0,
  graph_type int4,
  PRIMARY KEY (object_id, column_id),
  CONSTRAINT column_of_object UNIQUE (object_id, name));

CREATE TABLE sys.computed_columns (
  object_id int4 REFERENCES sys.objects ON DELETE CASCADE,
  name text COLLATE sys.ci,
  definition text,
  is_persisted int2);

CREATE TABLE sys.default_constraints (
  parent_object_id int4 REFERENCES sys.objects ON DELETE CASCADE,
  parent_column_id int4,
  definition text,
  name text COLLATE sys.ci,
  object_id int4 PRIMARY KEY REFERENCES sys.objects ON DELETE CASCADE);

CREATE TABLE sys.check_constraints (
  object_id int4 PRIMARY KEY REFERENCES sys.objects ON DELETE CASCADE,
  name text COLLATE sys.ci,
  parent_object_id int4,
  definition text,
  is_not_trusted int2,
  is_disabled int2 DEFAULT 0,
  is_not_for_replication int2 DEFAULT 0);

CREATE TABLE sys.indexes (
  object_id int4 REFERENCES sys.objects ON DELETE CASCADE,
  name text COLLATE sys.ci,
  index_id int4,
  is_unique int2,
  is_primary_key int2,
  is_disabled int2 DEFAULT 0,
  has_filter int2 DEFAULT 0,
  filter_definition text,
  is_padded int2 DEFAULT 0,
  type int4,
  is_unique_constraint int2 DEFAULT 0,
  is_hypothetical int2 DEFAULT 0,
  data_space_id int4 DEFAULT 1,
  PRIMARY KEY (object_id, index_id));

CREATE TABLE sys.index_columns (
  object_id int4 REFERENCES sys.objects ON DELETE CASCADE,
  index_id int4,
  column_id int4,
  key_ordinal int4,
  is_descending_key int2 DEFAULT 0,
  is_included_column int2 DEFAULT 0,
  partition_ordinal int4 DEFAULT 0);

CREATE FUNCTION sys.sequence_state(name text, OUT last_value int8, OUT is_called bool) LANGUAGE plpgsql AS $$
  BEGIN EXECUTE 'SELECT last_value, is_called FROM ' || name INTO last_value, is_called; END $$;

-- The current value is the start value both before the first call and after it.
CREATE VIEW sys.sequences AS
  SELECT o.*, seqstart AS start_value, seqincrement AS increment, seqmin AS minimum_value,
    seqmax AS maximum_value, seqcycle::int4::int2 AS is_cycling, last_value AS current_value,
    (is_called AND NOT seqcycle AND last_value::numeric + seqincrement NOT BETWEEN seqmin AND seqmax)::int4::int2 AS is_exhausted
  FROM sys.objects o JOIN pg_sequence ON seqrelid = to_regclass('s' || object_id),
    sys.sequence_state(seqrelid::regclass::text || left(o.type, 0) COLLATE "C");

CREATE VIEW sys.identity_columns AS
  SELECT c.object_id, c.name, seqstart AS seed_value, seqincrement AS increment_value,
    pg_sequence_last_value(seqrelid) AS last_value
  FROM sys.columns c JOIN pg_sequence ON seqrelid = to_regclass('t' || c.object_id || '_identity')
  WHERE is_identity = 1;

-- Always empty: there is no GRANT.
CREATE TABLE sys.database_permissions (class int4, major_id int4);

CREATE TABLE sys.foreign_keys (
  object_id int4 REFERENCES sys.objects ON DELETE CASCADE,
  name text COLLATE sys.ci,
  parent_object_id int4,
  referenced_object_id int4,
  delete_referential_action int4,
  update_referential_action int4,
  is_disabled int2 DEFAULT 0,
  is_not_trusted int2 DEFAULT 0);

CREATE TABLE sys.foreign_key_columns (
  constraint_object_id int4 REFERENCES sys.objects ON DELETE CASCADE,
  constraint_column_id int4,
  parent_object_id int4,
  parent_column_id int4,
  referenced_object_id int4,
  referenced_column_id int4);

-- These are outside sys, so T-SQL does not see them. A test may put a time into last_writes.
CREATE TABLE last_writes (object_id int4, ticks int8);
CREATE TABLE memory_optimized (object_id int4);
CREATE TABLE foreign_key_definitions (
  object_id int4 PRIMARY KEY REFERENCES sys.objects ON DELETE CASCADE,
  definition text);
CREATE TABLE disabled_triggers (object_id int4 PRIMARY KEY REFERENCES sys.objects ON DELETE CASCADE);

CREATE TABLE sys.security_predicates (
  object_id int4 REFERENCES sys.objects ON DELETE CASCADE,
  target_object_id int4);

CREATE VIEW sys.security_policies AS
  SELECT *, 1::int2 AS is_enabled FROM sys.objects WHERE type = 'SP';

CREATE VIEW sys.triggers AS
  SELECT name, object_id, parent_object_id AS parent_id,
    (object_id IN (TABLE disabled_triggers))::int4::int2 AS is_disabled
  FROM sys.objects WHERE type = 'TR';

CREATE VIEW sys.views AS SELECT * FROM sys.objects WHERE type = 'V';

CREATE VIEW sys.tables AS
  SELECT o.*, CASE WHEN EXISTS (
      SELECT FROM sys.columns c WHERE c.object_id = o.object_id AND generated_always_type > 0)
    THEN 2 ELSE 0 END AS temporal_type,
    (object_id IN (TABLE memory_optimized))::int4::int2 AS is_memory_optimized
  FROM sys.objects o WHERE type = 'U';

-- Not a count, but like one it moves with each insert and update.
CREATE FUNCTION sys.last_writer(id int4) RETURNS int8 STABLE LANGUAGE plpgsql AS $$
  DECLARE n int8;
  BEGIN EXECUTE 'SELECT max(xmin::text::int8) FROM t' || id INTO n; RETURN n; END $$;

CREATE VIEW sys.dm_db_index_usage_stats AS
  SELECT 5 AS database_id, object_id, sys.last_writer(object_id) AS user_updates, ticks AS last_user_update
  FROM sys.objects LEFT JOIN last_writes USING (object_id) WHERE type = 'U';

CREATE FUNCTION sys.count_rows(id int4) RETURNS int8 STABLE LANGUAGE plpgsql AS $$
  DECLARE n int8;
  BEGIN EXECUTE 'SELECT count(*) FROM t' || id INTO n; RETURN n; END $$;

-- Index 0 stands for the table's own rows, in a heap or in a clustered index. No page is compressed.
CREATE TABLE data_compression (object_id int4 REFERENCES sys.objects ON DELETE CASCADE,
  index_id int4, level int4, PRIMARY KEY (object_id, index_id));

CREATE VIEW sys.partitions AS
  SELECT object_id, (SELECT count(*)::int4 FROM sys.indexes i WHERE i.object_id = o.object_id AND index_id = 1) AS index_id,
    sys.count_rows(object_id) AS rows, object_id::int8 AS partition_id, 1 AS partition_number,
    COALESCE((SELECT level FROM data_compression c WHERE c.object_id = o.object_id AND index_id = 0), 0) AS data_compression
  FROM sys.objects o WHERE type = 'U'
  UNION ALL SELECT object_id, index_id, sys.count_rows(object_id), -(1000::int8 * object_id + index_id), 1, COALESCE(level, 0)
  FROM sys.indexes LEFT JOIN data_compression USING (object_id, index_id) WHERE index_id > 1;

-- A test may set these maximums. Nothing enforces them.
CREATE TABLE azure_tier (edition text COLLATE sys.ci, max_size int8);
CREATE TABLE sys.database_files (name text COLLATE sys.ci, physical_name text, type int4, file_id int4,
  data_space_id int4 DEFAULT 1, size int4 DEFAULT 1024, max_size int4 DEFAULT -1, growth int4 DEFAULT 8192);
CREATE TABLE sys.partition_functions (name text COLLATE sys.ci UNIQUE, function_id int4 DEFAULT nextval('sys.ids'),
  boundary_value_on_right int2, fanout int4);
CREATE TABLE sys.partition_parameters (function_id int4, system_type_id int4, max_length int4, precision int4, scale int4,
  collation_name text COLLATE sys.ci);
CREATE TABLE sys.partition_range_values (function_id int4, boundary_id int4, value text COLLATE sys.ci);
CREATE TABLE sys.partition_schemes (name text COLLATE sys.ci UNIQUE, data_space_id int4 DEFAULT nextval('sys.ids'), function_id int4);
CREATE TABLE sys.filegroups (name text COLLATE sys.ci, type text COLLATE sys.ci, data_space_id int4, is_default int2 DEFAULT 0);
INSERT INTO sys.filegroups VALUES ('PRIMARY', 'FG', 1, 1);

CREATE VIEW sys.allocation_units AS
  SELECT object_id::int8 AS container_id, 1 AS type, 1 AS data_space_id,
    pg_relation_size(to_regclass('t' || object_id)) / 8192 AS total_pages,
    pg_relation_size(to_regclass('t' || object_id)) / 8192 AS data_pages,
    pg_relation_size(to_regclass('t' || object_id)) / 8192 AS used_pages
  FROM sys.objects WHERE type = 'U';

CREATE VIEW sys.configurations AS
  SELECT 'max text repl size (B)'::text COLLATE sys.ci AS name, 65536 AS value_in_use;

-- Times are ticks of 100 ns since the year 1, which ManagementViews shows as datetime.
CREATE TABLE sys.dm_cdc_log_scan_sessions (session_id int4, start_time int8,
  end_time int8, error_count int4, tran_count int8, empty_scan_count int4);

CREATE FUNCTION sys.ticks(t timestamptz) RETURNS int8 LANGUAGE sql AS $$
  SELECT ((extract(epoch FROM t) + 62135596800) * 1e7)::int8 $$;

CREATE VIEW sys.dm_tran_active_transactions AS
  SELECT hashtext(virtualtransaction)::int8 AS transaction_id, sys.ticks(xact_start) AS transaction_begin_time
  FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE locktype = 'virtualxid' AND granted;

-- A test may put a time here, which SYSDATETIME then shows.
CREATE TABLE local_clock (ticks int8);
CREATE FUNCTION sys.local_time() RETURNS int8 LANGUAGE sql AS $$
  SELECT COALESCE((SELECT ticks FROM local_clock), sys.ticks(clock_timestamp())) $$;

-- For StoredConversions. A stored text has one character for each UTF-16 unit, as Storage says.
CREATE FUNCTION sys.units(t text, OUT unit int4, OUT place int8) RETURNS SETOF record IMMUTABLE LANGUAGE sql AS $$
  SELECT CASE WHEN ascii(c) = 1112064 THEN 0 WHEN ascii(c) >= 1110016 THEN ascii(c) - 1110016 + 55296 ELSE ascii(c) END, n
    FROM string_to_table(t, NULL) WITH ORDINALITY AS s (c, n) $$;
CREATE FUNCTION sys.utf16(t text) RETURNS bytea IMMUTABLE STRICT LANGUAGE sql AS $$
  SELECT COALESCE(string_agg(set_byte(set_byte('\x0000', 0, unit & 255), 1, unit >> 8), '' ORDER BY place), '')
    FROM sys.units(t) $$;
CREATE FUNCTION sys.encoded(t text, encoding name) RETURNS bytea IMMUTABLE STRICT LANGUAGE sql AS $$
  SELECT COALESCE(string_agg(CASE
      WHEN unit = 0 THEN '\x00'
      WHEN unit BETWEEN 55296 AND 56319 THEN convert_to(chr(65536 + (unit - 55296) * 1024 + following - 56320), encoding)
      WHEN unit NOT BETWEEN 56320 AND 57343 THEN convert_to(chr(unit), encoding) END, '' ORDER BY place), '')
    FROM (SELECT unit, place, lead(unit) OVER (ORDER BY place) AS following FROM sys.units(t)) AS u $$;
CREATE FUNCTION sys.reordered(b bytea, places int4[]) RETURNS bytea IMMUTABLE STRICT LANGUAGE sql AS $$
  SELECT string_agg(substr(b, p + 1, 1), '' ORDER BY n) FROM unnest(places) WITH ORDINALITY AS s (p, n) $$;

-- For COLLATIONPROPERTY of a column. It must agree with Collation.named.
CREATE FUNCTION sys.code_page(name text) RETURNS int4 STRICT LANGUAGE sql AS $$
  SELECT CASE WHEN name LIKE '%\_UTF8' THEN 65001 WHEN name LIKE 'J%' THEN 932 ELSE 1252 END $$;

-- Hundreds of tests share a database. Without these indexes, each lookup and each DROP TABLE would
-- read the rows of all their tables. T-SQL compares names as bpchar.
CREATE INDEX ON sys.schemas ((name::bpchar COLLATE sys.ci));
CREATE INDEX ON sys.objects (parent_object_id);
CREATE INDEX ON sys.objects (object_id) WHERE type = 'SP';
CREATE INDEX ON sys.index_columns (object_id);
CREATE INDEX ON sys.default_constraints (parent_object_id);
