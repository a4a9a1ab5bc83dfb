-- runtime_filter_passes() takes its filter from anyone, and must check it.
\a\t
\set VERBOSITY terse
CREATE FUNCTION pg_temp.little_endian(n int8) RETURNS bytea
  RETURN (SELECT string_agg(substr(int8send(n), i, 1), '' ORDER BY i DESC) FROM generate_series(1, 8) i);
CREATE FUNCTION pg_temp.image(kind int, min int8, max int8, data bytea DEFAULT '', size int8 DEFAULT NULL)
RETURNS bytea
  RETURN set_byte('RTFL\001\000\000\000', 5, kind) || pg_temp.little_endian(min) ||
    pg_temp.little_endian(max) || pg_temp.little_endian(coalesce(size, length(data))) || data;
CREATE FUNCTION pg_temp.passing(image bytea) RETURNS int[]
  RETURN ARRAY(SELECT i FROM generate_series(-20, 20) i WHERE runtime_filter_passes(image, i));

-- The format is fixed: empty, min/max, exact and bloom.
SELECT pg_temp.passing(pg_temp.image(0, 0, 0));
SELECT pg_temp.passing(pg_temp.image(1, -2, 3));
SELECT pg_temp.passing(pg_temp.image(2, -2, 7, '\x0502'));
SELECT pg_temp.passing(pg_temp.image(3, 1, 4, decode(repeat('ff', 32), 'hex')));
SELECT pg_temp.passing(pg_temp.image(3, 1, 4, decode(repeat('00', 32), 'hex')));

-- So are the hashes, which servers of different releases must agree on.
\set bloom 'pg_temp.image(3, -9223372036854775808, 9223372036854775807, decode(repeat(''ffffffefff7f'', 16), ''hex''))'
SELECT string_agg(runtime_filter_passes(:bloom, i)::int::text, ''),
  string_agg(runtime_filter_passes(:bloom, i::text)::int::text, ''),
  string_agg(runtime_filter_passes(:bloom, i, 'x'::text)::int::text, '')
FROM generate_series(1, 40) i;

-- Integers of every width are the same key.  NULL passes nothing.
SELECT pg_temp.image(1, -2, 3) AS image \gset
SELECT runtime_filter_passes(:'image', -1::int2), runtime_filter_passes(:'image', -1::int8),
  runtime_filter_passes(:'image', 4294967296), runtime_filter_passes(:'image', NULL::int) IS NULL;

-- A key that has no portable encoding.
SELECT runtime_filter_passes(:'image', 1.5);
SELECT runtime_filter_passes(:'image', VARIADIC ARRAY[1, 2]);

-- Truncated and oversized images.
SELECT runtime_filter_passes('', 1);
SELECT runtime_filter_passes(substr(:'image'::bytea, 1, 31), 1);
SELECT runtime_filter_passes(pg_temp.image(2, 0, 15, '\xff', size => 2), 1);
SELECT runtime_filter_passes(:'image'::bytea || '\x00'::bytea, 1);
SELECT runtime_filter_passes(pg_temp.image(3, 0, 1, size => -1), 1);
SELECT runtime_filter_passes(pg_temp.image(3, 0, 1, size => 4294967296), 1);

-- Another format, version or kind.
SELECT runtime_filter_passes(set_byte(:'image', 0, 0), 1);
SELECT runtime_filter_passes(set_byte(:'image', 4, 2), 1);
SELECT runtime_filter_passes(pg_temp.image(4, 0, 1), 1);

-- Headers that would send a test outside the data.
SELECT runtime_filter_passes(set_byte(:'image', 7, 1), 1);
SELECT runtime_filter_passes(pg_temp.image(2, 1, 0, '\xff'), 1);
SELECT runtime_filter_passes(pg_temp.image(2, 0, 8, '\xff'), 1);
SELECT runtime_filter_passes(pg_temp.image(2, -9223372036854775808, 9223372036854775807), 1);
SELECT runtime_filter_passes(pg_temp.image(3, 0, 1), 1);
SELECT runtime_filter_passes(pg_temp.image(3, 0, 1, '\xff'), 1);
