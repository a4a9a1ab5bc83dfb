-- A filtered scan tests its comparisons with constants a page at a time, too.
\a\t
CREATE TABLE event AS
  SELECT id, shop_id, nullif(id / 20 % 7 - 3, 2)::int2 AS small,
    (ARRAY[-9223372036854775808, -1, 0, 9223372036854775807, NULL])[id / 20 % 5 + 1]::int8 AS big,
    (ARRAY['-infinity', '1999-12-31', '2000-01-01', '2000-01-02', '5000000-01-01', 'infinity'])[id / 20 % 6 + 1]::date AS day,
    timestamp '2000-01-01' + id / 20 % 3 * interval '1 microsecond' AS moment
  FROM sale;
ALTER TABLE event ADD COLUMN added int DEFAULT 5;
VACUUM ANALYZE event;

SELECT condition, compare('SELECT event.id FROM event JOIN shop ON shop.id = shop_id WHERE region_id = 7 AND ' || condition)
FROM unnest(ARRAY[
  -- Each comparison, at its edges, and with a constant of another width
  'small < 0', 'small <= 0', 'small = 0', 'small >= 0', 'small > 0', 'small <> 0',
  'small BETWEEN -1 AND 1', 'small > 1 AND small < 1', 'small < 5000000000', 'small = 65536',
  'big < ''-9223372036854775808''', 'big <= ''-9223372036854775808''',
  'big > 9223372036854775807', 'big >= 9223372036854775807', 'small > 0 AND big < 0',
  -- Dates against dates, midnights and other timestamps
  'day >= ''2000-01-01''', 'day < ''infinity''',
  'day < timestamp ''2000-01-01''', 'day > timestamp ''1999-12-31''', 'day = timestamp ''2000-01-02''',
  'day < timestamp ''2000-01-01 12:00''', 'day >= timestamp ''1999-12-31 12:00''',
  'day < timestamp ''infinity''', 'moment > ''2000-01-01''', 'moment <= date ''2000-01-01''',
  -- A column that the tuples lack, and a comparison that is no condition of its own
  'added = 5', 'added < 5', '(small = 0 OR big = 0)'
]) condition;

DROP TABLE event;
