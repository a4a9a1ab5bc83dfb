# The code in src/filter on its own, for test/test_filters.py.
EXTENSION = filter_test
MODULE_big = filter_test
DATA = filter_test--1.0.sql

SUBJECTS = $(notdir $(patsubst %.c,%.o,$(wildcard ../../src/filter/*.c)))
OBJS = filter_test.o allocator.o $(SUBJECTS)
PG_CPPFLAGS = -I../../src
vpath %.c ../../src/filter

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(SUBJECTS): override CPPFLAGS += -Dpalloc_extended=metered_alloc -Dpfree=metered_free
