-- Every kind of object that arrives between two PostgreSQL databases, and a few that do not.
CREATE SCHEMA shop;
CREATE SCHEMA kinds;

CREATE TYPE kinds.size AS ENUM ('small', 'it''s big');
COMMENT ON TYPE kinds.size IS 'An enum';
CREATE DOMAIN kinds.stocked AS kinds.size DEFAULT 'small' CHECK (VALUE::kinds.size <> 'it''s big');
CREATE DOMAIN kinds.code AS varchar(8) COLLATE "C" NOT NULL DEFAULT 'a' CONSTRAINT known CHECK (VALUE IN ('a', 'b', 'cc'));
COMMENT ON DOMAIN kinds.code IS 'A domain';
COMMENT ON CONSTRAINT known ON DOMAIN kinds.code IS 'A domain''s check';
CREATE DOMAIN kinds.short_code AS kinds.code CHECK (length(VALUE) = 1);
CREATE DOMAIN kinds.sizes AS kinds.size[];

CREATE SEQUENCE shop.ticket AS integer START 100 INCREMENT 5 MINVALUE 10 MAXVALUE 90000 CACHE 3 CYCLE;
CREATE SEQUENCE shop.loose;

CREATE TABLE shop.item (
  id serial PRIMARY KEY,
  name text COLLATE "C" NOT NULL DEFAULT 'new' CONSTRAINT named CHECK (name <> ''),
  price numeric(9, 2) DEFAULT 0 CHECK (price BETWEEN 0 AND 1000),
  gross numeric GENERATED ALWAYS AS (price * 1.2) STORED,
  added timestamptz DEFAULT now(),
  token uuid DEFAULT gen_random_uuid() UNIQUE,
  ticket int DEFAULT nextval('shop.ticket'),
  size kinds.size DEFAULT 'small',
  stocked kinds.stocked,
  sizes kinds.sizes,
  code kinds.short_code,
  codes kinds.code[]
);
CREATE INDEX item_big ON shop.item (price DESC) INCLUDE (name) WHERE size <> 'small';
CREATE UNIQUE INDEX item_name ON shop.item (lower(name));
COMMENT ON TABLE shop.item IS 'A table';
COMMENT ON COLUMN shop.item.price IS 'A column';
COMMENT ON INDEX shop.item_name IS 'An index';
COMMENT ON CONSTRAINT named ON shop.item IS 'A check';
INSERT INTO shop.item (name, sizes, codes) VALUES ('one', '{small}', '{a,cc}');

CREATE TABLE shop.line (
  id bigint GENERATED ALWAYS AS IDENTITY (START 10 INCREMENT 2 CACHE 4) PRIMARY KEY,
  item int REFERENCES shop.item ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
  other int REFERENCES shop.item ON UPDATE CASCADE ON DELETE RESTRICT
);
INSERT INTO shop.line (item) VALUES (1);

CREATE TABLE shop.sale (id int, day date, size kinds.size, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
CREATE TABLE shop.sale_2024 PARTITION OF shop.sale FOR VALUES FROM ('2024-01-01') TO ('2025-01-01');
CREATE TABLE shop.sale_rest PARTITION OF shop.sale DEFAULT;
CREATE INDEX sale_size ON shop.sale (size);
INSERT INTO shop.sale VALUES (1, '2024-05-01', 'small'), (2, '2030-01-01', NULL);

CREATE TABLE shop.vehicle (id int PRIMARY KEY, code kinds.code, wheels int DEFAULT 4 CHECK (wheels > 0));
CREATE TABLE shop.truck (tons int) INHERITS (shop.vehicle);
INSERT INTO shop.vehicle VALUES (1);
INSERT INTO shop.truck VALUES (2);

-- These are not converted.
CREATE TYPE shop.unused AS ENUM ();
CREATE VIEW shop.cheap AS SELECT id FROM shop.item WHERE price < 5;
CREATE FUNCTION shop.valid(text) RETURNS boolean IMMUTABLE LANGUAGE sql AS 'SELECT true';
ALTER TABLE shop.item ADD CONSTRAINT by_function CHECK (shop.valid(name));
CREATE FUNCTION shop.stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER stamp BEFORE UPDATE ON shop.item FOR EACH ROW EXECUTE FUNCTION shop.stamp();
GRANT SELECT ON shop.item TO PUBLIC;
