# The code in src/filter, and the kernels of src/batch, on their own, for test/test_filters.py.
EXTENSION = filter_test
MODULE_big = filter_test
DATA = filter_test--1.0.sql

SUBJECTS = $(notdir $(patsubst %.c,%.o,$(wildcard ../../src/filter/*.c))) kernels.o
OBJS = filter_test.o allocator.o $(SUBJECTS)
PG_CPPFLAGS = -I../../src
vpath %.c ../../src/filter ../../src/batch

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(SUBJECTS): override CPPFLAGS += -Dpalloc_extended=metered_alloc -Dpfree=metered_free
