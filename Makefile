# make            build/paimon.so and build/libpaimonlite.so
# make quickstart runs sql/quickstart.sql in the sqlite3 shell
# make test       unit and SQL tests; SANITIZE=1 runs them under ASan and UBSan, and
#                 SQLITE=newest with the newest SQLite from conda-forge
# make interop    tests against Java Paimon and pypaimon
# make test-X     one of the suites aarch64, cloud, faults, hosts, packaging, python, spark and threads;
#                 see CONTRIBUTING.md
# make bench      the benchmark; BENCH_FLAGS=--help lists its options
# make coverage   measures the lines that the tests reach
# make fuzz       runs the fuzzers; it needs clang
# make lint       formatting, static analysis and the layer check
# make install    the module, libpaimonlite and its headers; honours PREFIX and DESTDIR
# make deb        the same as a Debian package
# make dist       build/dist/paimon.so, which needs only libc

PYTHON ?= /usr/bin/python3
VENV ?= .venv
BENCH_VENV ?= build/bench-venv
SPARK_VENV ?= build/spark-venv
SQL_TESTS ?= test/sql
CFLAGS ?= -O2 -g

ifdef SANITIZE
BUILD ?= build/sanitize
SANITIZER_FLAGS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# Python is not built with ASan, and leaks by design; the unit tests look for leaks.
PYTEST_ENV := LD_PRELOAD="$(shell $(CC) -print-file-name=libasan.so) $(shell $(CC) -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1
endif
BUILD ?= build

NEWEST_SQLITE := $(abspath build/sqlite-newest)
ifeq ($(SQLITE),newest)
CHOSEN_SQLITE := $(NEWEST_SQLITE)/bin/sqlite3
PYTEST_ENV += PATH="$(NEWEST_SQLITE)/bin:$$PATH" LD_LIBRARY_PATH=$(NEWEST_SQLITE)/lib
endif

LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I. -Iengine/include
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(if $(WERROR),-Werror)
ALL_CFLAGS := $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -fno-semantic-interposition \
	-ftree-vectorize -pthread $(CPPFLAGS) $(CFLAGS) $(SANITIZER_FLAGS)
LIBS := -Wl,--as-needed -lzstd -llz4 -lz -lxxhash -lroaring -lcjson -lm

ENGINE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(shell find engine -name '*.c')))
EXT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(shell find ext -name '*.c' -not -path 'ext/python/*')))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/unit/test_*.c))
C_FILES := $(sort $(shell find docs engine ext test -name '*.[ch]'))
WITH_EXTENSION := PAIMON_EXTENSION=$(abspath $(BUILD))/paimon.so
PYTEST := $(PYTEST_ENV) $(WITH_EXTENSION) $(VENV)/bin/python -m pytest

.PHONY: all downloads quickstart test test-unit test-sql interop bench lint clean
.PHONY: test-cloud test-hosts test-packaging test-python test-spark
.SECONDARY:

all: $(BUILD)/paimon.so $(BUILD)/libpaimonlite.so $(BUILD)/paimon-python.so

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libpaimonlite.a: $(ENGINE_OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

# nodelete spares a host that opens a connection per request from mapping us and our libraries anew.
LINK_SHARED = $(CC) $(ALL_CFLAGS) -shared -Wl,-z,nodelete $(if $(SANITIZE),,-Wl,-z,defs) $(LDFLAGS) \
	-Wl,--version-script,$(filter %.map,$^)

# The soname lets ldconfig find the module under the name that `.load paimon` asks for.
MODULE_INPUTS := $(EXT_OBJECTS) $(BUILD)/libpaimonlite.a ext/exports.map
LINK_MODULE = $(LINK_SHARED) -Wl,-soname,paimon.so $(filter-out %.map,$(MODULE_INPUTS))

$(BUILD)/paimon.so: $(MODULE_INPUTS)
	@echo "LD $@"
	@$(LINK_MODULE) $(LIBS) -o $@

# The engine alone, for the public C API.
SONAME := libpaimonlite.so.0
LIBRARY_INPUTS := $(ENGINE_OBJECTS) engine/exports.map
LINK_LIBRARY = $(LINK_SHARED) -Wl,-soname,$(SONAME) $(ENGINE_OBJECTS)

$(BUILD)/libpaimonlite.so: $(LIBRARY_INPUTS)
	@echo "LD $@"
	@$(LINK_LIBRARY) $(LIBS) -o $@
	@ln -sf libpaimonlite.so $(@D)/$(SONAME)

# For the Python package. The interpreter supplies the names that it leaves undefined.
$(BUILD)/paimon-python.so: $(BUILD)/ext/python/glue.o
	@$(CC) $(ALL_CFLAGS) -shared $(LDFLAGS) $< -o $@

$(BUILD)/test/unit/%: $(BUILD)/test/unit/%.o $(BUILD)/libpaimonlite.a
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LIBS) -lcmocka -o $@

define MAKE_VENV
$(PYTHON) -m venv $(@D)
$(@D)/bin/pip install --quiet $(addprefix -r ,$^)
touch $@
endef

$(VENV)/installed: test/requirements.txt
	$(MAKE_VENV)

$(BENCH_VENV)/installed: test/bench/requirements.txt
	$(MAKE_VENV)

$(SPARK_VENV)/installed: test/spark/requirements.txt
	$(MAKE_VENV)

FROM_CONDA_FORGE = micromamba create --quiet --yes --prefix $(abspath $(@D)/..) --override-channels --channel conda-forge

$(NEWEST_SQLITE)/bin/sqlite3:
	$(FROM_CONDA_FORGE) sqlite

# Debian 12's Node is too old for better-sqlite3.
# Two runs of micromamba would wait for each other's lock.
build/node/bin/node: | $(NEWEST_SQLITE)/bin/sqlite3
	$(FROM_CONDA_FORGE) nodejs=20

# What the suites fetch, so that it can arrive while the compiler works.
downloads: $(addsuffix /installed,$(VENV) $(BENCH_VENV) $(SPARK_VENV)) $(NEWEST_SQLITE)/bin/sqlite3 build/node/bin/node

quickstart: $(BUILD)/paimon.so
	LD_LIBRARY_PATH=$(BUILD) sqlite3 -bail < sql/quickstart.sql

test: test-unit test-sql

test-unit: $(UNIT_TESTS)
	@for program in $^; do $(EMULATOR) $$program || exit 1; done

test-sql: all $(VENV)/installed $(CHOSEN_SQLITE)
	$(PYTEST) $(SQL_TESTS) --numprocesses auto $(PYTEST_FLAGS)

interop: all $(VENV)/installed $(BENCH_VENV)/installed
	PYPAIMON_PYTHON=$(abspath $(BENCH_VENV))/bin/python $(PYTEST) test/interop $(PYTEST_FLAGS)

test-cloud test-packaging test-python: test-%: all $(VENV)/installed
	$(PYTEST) test/$* $(PYTEST_FLAGS)

test-hosts: all $(VENV)/installed build/node/bin/node
	PATH="$(abspath build/node/bin):$$PATH" $(PYTEST) test/hosts $(PYTEST_FLAGS)

test-spark: all $(SPARK_VENV)/installed
	$(WITH_EXTENSION) $(SPARK_VENV)/bin/python -m pytest test/spark $(PYTEST_FLAGS)

$(BUILD)/floor.so: $(BUILD)/test/bench/floor.o
	@$(CC) $(ALL_CFLAGS) -shared $(LDFLAGS) $< -o $@

$(BUILD)/load: $(BUILD)/test/bench/load.o $(BUILD)/libpaimonlite.a
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

bench: all $(BUILD)/floor.so $(BUILD)/load $(VENV)/installed $(BENCH_VENV)/installed
	PYARROW_PYTHON=$(abspath $(VENV))/bin/python $(WITH_EXTENSION) $(BENCH_VENV)/bin/python test/bench/run.py $(BENCH_FLAGS)

# How far the analyzer follows the paths of one function. Its own default, 225000, takes seven times as long.
ANALYZER_STEPS ?= 20000
TIDY := $(addprefix tidy/,$(filter %.c,$(C_FILES)))
.PHONY: $(TIDY)
$(TIDY): tidy/%:
	@clang-tidy --quiet $* -- $(LANGUAGE) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_STEPS)

lint: $(VENV)/installed $(ENGINE_OBJECTS) $(EXT_OBJECTS) $(TIDY)
	@clang-format --dry-run --Werror $(C_FILES)
	$(VENV)/bin/python .ci/layers.py $(BUILD)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

clean:
	rm -rf $(BUILD)

include .packaging/packaging.mk
# The source archive has no tests.
include $(wildcard test/*/*.mk)
-include $(ENGINE_OBJECTS:.o=.d) $(EXT_OBJECTS:.o=.d) $(UNIT_TESTS:=.d)
