\echo Use "CREATE EXTENSION filter_test" to load this file. \quit

-- Divides the codes among so many collectors, and merges those if they are several.
-- "peak" is the most memory in use at once.  Allocations above "ceiling" bytes fail.
CREATE FUNCTION make_filter(codes int8[], memory int, parts int, ceiling int,
	OUT image bytea, OUT kind text, OUT degraded bool, OUT keys float8, OUT peak int8)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION count_passing(image bytea, codes int8[]) RETURNS int
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

-- NULL if this processor runs only the portable kernels.
CREATE FUNCTION kernels_agree(codes int8[], probes int8[], blocks int) RETURNS bool
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

-- The codes that lie in a range, by the portable kernel or by the fastest one.
CREATE FUNCTION codes_in_range(codes int8[], min int8, max int8, portable bool) RETURNS int8[]
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

-- The same for the codes whose bit is set, where bit 0 stands for min and bit "span" is the last.
CREATE FUNCTION codes_in_bitmap(codes int8[], bits bytea, min int8, span int, portable bool) RETURNS int8[]
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

-- The places, from 0, of those codes, given as distances from a base in the machine's byte order.
CREATE FUNCTION distances_in_bitmap(distances bytea, width int, base int8, bits bytea, min int8, span int)
RETURNS int8[] AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

-- Cuts each code to an unsigned integer of 1, 2, 4 or 8 bytes, and adds the base by one of the kernels.
CREATE FUNCTION widen(codes int8[], width int, base int8, portable bool) RETURNS int8[]
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

-- How many codes pass a filter of the ranges that go so far beyond each start, merged down to the limit.
CREATE FUNCTION count_in_ranges(starts int8[], length int8, most int, codes int8[]) RETURNS int
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

-- For how many codes the filter may have a key in the range from so far below the code to so far above.
CREATE FUNCTION count_overlapping(image bytea, codes int8[], below int8, above int8) RETURNS int
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

-- As make_filter(), for a key list.  "listed" is NULL if the keys are unknown.
CREATE FUNCTION list_keys(keys anyarray, memory int, parts int, ceiling int,
	OUT complete bool, OUT listed anyarray)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

-- Opens and probes mutations of an image, and returns how many were accepted.
CREATE FUNCTION fuzz_image(image bytea, seed int, rounds int) RETURNS int
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
