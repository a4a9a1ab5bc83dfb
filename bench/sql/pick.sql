-- A number from 0 to choices - 1 that depends only on the row and the seed. Unlike random(), it gives the
-- same data under every plan and PostgreSQL version.
CREATE FUNCTION pg_temp.pick(row_id bigint, seed int, choices int) RETURNS int IMMUTABLE
RETURN (hashint8extended(row_id, seed) & 9223372036854775807) % choices;

CREATE FUNCTION pg_temp.pick_word(row_id bigint, seed int, words text[]) RETURNS text IMMUTABLE
RETURN words[1 + pg_temp.pick(row_id, seed, cardinality(words))];

-- Spreads keys over the whole range of bigint, so that neither a bitmap nor min/max can describe them.
CREATE FUNCTION pg_temp.sparse(key bigint) RETURNS bigint IMMUTABLE
RETURN hashint8extended(key, 0);

