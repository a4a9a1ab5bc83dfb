-- One table with no index, laid out as an ORM would, with NULLs and strings before most columns.
CREATE TYPE channel AS ENUM ('web', 'phone', 'store', 'partner');
CREATE TABLE payment (
  id bigint, reference text, note text, status varchar(20), amount numeric(12, 2), fee float8, account_id int,
  channel channel, token uuid, is_disputed bool, deleted_at timestamptz, created_at timestamptz
);
SELECT setseed(0);
INSERT INTO payment
SELECT i, 'PAY-' || (random() * 1e8)::int, CASE WHEN random() < 0.1 THEN 'entered by hand' END,
  CASE WHEN random() < 0.02 THEN 'failed' ELSE 'settled' END, random() * 1000, random() * 10, random() * 10000,
  (enum_range(NULL::channel))[1 + floor(4 * random() ^ 8)], md5(i::text)::uuid, random() < 0.01,
  CASE WHEN random() < 0.01 THEN now() END, now() - random() * interval '1000 day'
FROM generate_series(1, (3000000 * :scale)::int) i;
