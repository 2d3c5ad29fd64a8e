CREATE SCHEMA finished;
CREATE TABLE finished.customer (id serial PRIMARY KEY, mail text UNIQUE);
CREATE TABLE finished.invoice (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, customer int REFERENCES finished.customer, total numeric(9,2));
INSERT INTO finished.customer (mail) SELECT n || '@example.com' FROM generate_series(1, 50) n;
INSERT INTO finished.invoice (customer, total) SELECT 1 + n % 50, n / 4.0 FROM generate_series(1, 200) n;

CREATE SCHEMA half;
CREATE TABLE half.reading (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
CREATE TABLE half.reading_1 PARTITION OF half.reading FOR VALUES FROM (0) TO (100);
CREATE TABLE half.reading_2 PARTITION OF half.reading FOR VALUES FROM (100) TO (200);
CREATE TABLE half.reading_3 PARTITION OF half.reading FOR VALUES FROM (200) TO (300);
CREATE TABLE half.reading_4 PARTITION OF half.reading FOR VALUES FROM (300) TO (400);
INSERT INTO half.reading SELECT n, 'v' || n FROM generate_series(0, 399) n;

CREATE SCHEMA nightly;
CREATE TABLE nightly.job (id int PRIMARY KEY, v text, changed timestamptz NOT NULL DEFAULT now());
INSERT INTO nightly.job SELECT n, 'v' || n, now() - n * interval '1 hour' FROM generate_series(1, 100) n;

CREATE SCHEMA live;
CREATE TABLE live.account (id serial PRIMARY KEY, balance int);
INSERT INTO live.account (balance) SELECT 100 FROM generate_series(1, 100);

ANALYZE;
