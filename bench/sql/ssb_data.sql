-- Data in the shape of the Star Schema Benchmark: its table sizes, hierarchies and uniform distributions.
-- Columns that no query reads are filler of about the right width.
SELECT ceil(30000 * :scale)::int AS customers,
       ceil(2000 * :scale)::int AS suppliers,
       ceil(200000 * CASE WHEN :scale < 1 THEN :scale ELSE floor(1 + log(2, :scale)) END)::int AS parts,
       ceil(1500000 * :scale)::int AS orders \gset

-- Five regions of five nations of ten cities.
CREATE TEMPORARY TABLE city AS
SELECT row_number() OVER (ORDER BY nation, digit) - 1 AS id, rpad(nation, 9) || digit AS city, nation, region
FROM (VALUES ('AFRICA', 'ALGERIA,ETHIOPIA,KENYA,MOROCCO,MOZAMBIQUE'),
             ('AMERICA', 'ARGENTINA,BRAZIL,CANADA,PERU,UNITED STATES'),
             ('ASIA', 'CHINA,INDIA,INDONESIA,JAPAN,VIETNAM'),
             ('EUROPE', 'FRANCE,GERMANY,ROMANIA,RUSSIA,UNITED KINGDOM'),
             ('MIDDLE EAST', 'EGYPT,IRAN,IRAQ,JORDAN,SAUDI ARABIA')) regions (region, nations),
     string_to_table(nations, ',') nation, generate_series(0, 9) digit;

INSERT INTO source.customer
SELECT n, 'Customer#' || lpad(n::text, 9, '0'), left(md5(n::text), 15), city, nation, region,
       lpad(n::text, 15, '0'), pg_temp.pick_word(n, 1, '{AUTOMOBILE,BUILDING,FURNITURE,HOUSEHOLD,MACHINERY}')
FROM generate_series(1, :customers) n JOIN city ON id = pg_temp.pick(n, 2, 250) ORDER BY n;

INSERT INTO source.supplier
SELECT n, 'Supplier#' || lpad(n::text, 9, '0'), left(md5(n::text), 15), city, nation, region, lpad(n::text, 15, '0')
FROM generate_series(1, :suppliers) n JOIN city ON id = pg_temp.pick(n, 3, 250) ORDER BY n;

-- Five manufacturers of five categories of forty brands.
INSERT INTO source.part
SELECT n, left(md5(n::text), 12), left(category, 6), category, category || 1 + pg_temp.pick(n, 6, 40),
       'color' || pg_temp.pick(n, 7, 92), left(md5(n::text), 21), 1 + pg_temp.pick(n, 8, 50),
       'BOX ' || pg_temp.pick(n, 9, 40)
FROM generate_series(1, :parts) n,
     concat('MFGR#', 1 + pg_temp.pick(n, 4, 5), 1 + pg_temp.pick(n, 5, 5)) category;

INSERT INTO source.date
SELECT to_char(day, 'YYYYMMDD')::int, to_char(day, 'FMMonth FMDD, YYYY'), to_char(day, 'FMDay'),
       to_char(day, 'FMMonth'), extract(year FROM day), to_char(day, 'YYYYMM')::int, to_char(day, 'MonYYYY'),
       extract(dow FROM day) + 1, extract(day FROM day), extract(doy FROM day), extract(month FROM day),
       extract(doy FROM day)::int / 7 + 1, ('{Winter,Spring,Summer,Fall}'::text[])[extract(quarter FROM day)],
       (extract(dow FROM day) = 6)::int, (extract(day FROM day + '1 day') = 1)::int,
       (to_char(day, 'MMDD') IN ('0101', '1225'))::int, (extract(isodow FROM day) < 6)::int
FROM generate_series(timestamp '1992-01-01', '1998-12-31', '1 day') day;

-- An order has one to seven lines, which share its customer and date. Orders end in August 1998, and every
-- third customer has none.
SELECT array_agg(d_datekey ORDER BY d_datekey) AS days FROM source.date \gset
INSERT INTO source.lineorder
SELECT n, line, least(customer * 3 / 2 + 1, :customers), part, 1 + pg_temp.pick(id, 10, :suppliers),
       (:'days'::int[])[day], pg_temp.pick_word(n, 11, '{1-URGENT,2-HIGH,3-MEDIUM,4-NOT SPECI,5-LOW}'), '0',
       quantity, quantity * price, pg_temp.pick(n, 12, 40000000), discount,
       quantity * price * (100 - discount) / 100, price * 6 / 10, pg_temp.pick(id, 13, 9),
       (:'days'::int[])[day + 30 + pg_temp.pick(id, 14, 61)],
       pg_temp.pick_word(id, 15, '{AIR,FOB,MAIL,RAIL,REG AIR,SHIP,TRUCK}')
FROM (SELECT n, pg_temp.pick(n, 16, greatest(:customers * 2 / 3, 1)) AS customer,
             1 + pg_temp.pick(n, 17, 2406) AS day, generate_series(1, 1 + pg_temp.pick(n, 18, 7)) AS line
      FROM generate_series(1, :orders) n) lines,
     LATERAL (SELECT n * 8::bigint + line AS id) numbered,
     LATERAL (SELECT 1 + pg_temp.pick(id, 19, :parts) AS part, 1 + pg_temp.pick(id, 20, 50) AS quantity,
                     pg_temp.pick(id, 21, 11) AS discount) chosen,
     LATERAL (SELECT 90000 + pg_temp.pick(part, 22, 120000) AS price) priced;
