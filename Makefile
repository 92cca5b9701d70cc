# make            build/paimon.so
# make quickstart runs sql/quickstart.sql in the sqlite3 shell
# make test       unit and SQL tests; SANITIZE=1 runs them under ASan and UBSan
# make interop    tests against Java Paimon and pypaimon
# make bench      the benchmark; BENCH_FLAGS=--help lists its options
# make lint       formatting, static analysis and the layer check
# make install    honours PREFIX and DESTDIR

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
PYTHON ?= /usr/bin/python3
VENV ?= .venv
BENCH_VENV ?= build/bench-venv
CFLAGS ?= -O2 -g

ifdef SANITIZE
BUILD ?= build/sanitize
SANITIZER_FLAGS := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# Python is not built with ASan, and leaks by design; the unit tests look for leaks.
PYTEST_ENV := LD_PRELOAD="$(shell $(CC) -print-file-name=libasan.so) $(shell $(CC) -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1
endif
BUILD ?= build

LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I.
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(if $(WERROR),-Werror)
ALL_CFLAGS := $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -fno-semantic-interposition \
	-ftree-vectorize -pthread $(CPPFLAGS) $(CFLAGS) $(SANITIZER_FLAGS)
LIBS := -Wl,--as-needed -lzstd -llz4 -lsnappy -lz -lbz2 -llzma -lxxhash -lroaring -lm

ENGINE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(shell find engine -name '*.c')))
EXT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard ext/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/unit/test_*.c))
C_FILES := $(sort $(shell find engine ext test -name '*.[ch]'))
PYTEST := $(PYTEST_ENV) PAIMON_EXTENSION=$(abspath $(BUILD))/paimon.so $(VENV)/bin/python -m pytest

.PHONY: all quickstart test test-unit test-sql interop bench lint install clean
.SECONDARY:

all: $(BUILD)/paimon.so

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libpaimonlite.a: $(ENGINE_OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

# The soname lets ldconfig find the module under the name that `.load paimon` asks for.
# nodelete spares a host that opens a connection per request from mapping it and its libraries anew.
$(BUILD)/paimon.so: $(EXT_OBJECTS) $(BUILD)/libpaimonlite.a
	@echo "LD $@"
	@$(CC) $(ALL_CFLAGS) -shared -Wl,-soname,paimon.so -Wl,-z,nodelete -Wl,--exclude-libs,ALL $(if $(SANITIZE),,-Wl,-z,defs) \
		$(LDFLAGS) $^ $(LIBS) -o $@

# The engine alone, for the public C API.
$(BUILD)/libpaimonlite.so: $(ENGINE_OBJECTS)
	@echo "LD $@"
	@$(CC) $(ALL_CFLAGS) -shared $(if $(SANITIZE),,-Wl,-z,defs) $(LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/test/unit/%: $(BUILD)/test/unit/%.o $(BUILD)/libpaimonlite.a
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LIBS) -lcmocka -o $@

$(VENV)/installed: test/requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -r $<
	touch $@

$(BENCH_VENV)/installed: test/bench/requirements.txt
	$(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install --quiet -r $<
	touch $@

quickstart: $(BUILD)/paimon.so
	LD_LIBRARY_PATH=$(BUILD) sqlite3 -bail < sql/quickstart.sql

test: test-unit test-sql

test-unit: $(UNIT_TESTS)
	@for program in $^; do $$program || exit 1; done

test-sql: $(BUILD)/paimon.so $(BUILD)/libpaimonlite.so $(VENV)/installed
	$(PYTEST) test/sql $(PYTEST_FLAGS)

interop: $(BUILD)/paimon.so $(VENV)/installed $(BENCH_VENV)/installed
	PYPAIMON_PYTHON=$(abspath $(BENCH_VENV))/bin/python $(PYTEST) test/interop $(PYTEST_FLAGS)

$(BUILD)/floor.so: $(BUILD)/test/bench/floor.o
	@$(CC) $(ALL_CFLAGS) -shared $(LDFLAGS) $< -o $@

$(BUILD)/load: $(BUILD)/test/bench/load.o $(BUILD)/libpaimonlite.a
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

bench: $(BUILD)/paimon.so $(BUILD)/libpaimonlite.so $(BUILD)/floor.so $(BUILD)/load $(BENCH_VENV)/installed
	PAIMON_EXTENSION=$(abspath $(BUILD))/paimon.so $(BENCH_VENV)/bin/python test/bench/run.py $(BENCH_FLAGS)

lint: $(VENV)/installed
	clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(shell nproc) -I{} clang-tidy --quiet {} -- $(LANGUAGE)
	$(VENV)/bin/python .ci/layers.py
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

# ldconfig skips names that lack "lib", so the file is libpaimon.so and paimon.so a link to it.
install: $(BUILD)/paimon.so
	install -d $(DESTDIR)$(LIBDIR)
	install -m 755 $< $(DESTDIR)$(LIBDIR)/libpaimon.so
	ln -sf libpaimon.so $(DESTDIR)$(LIBDIR)/paimon.so
	if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then ldconfig; fi

clean:
	rm -rf $(BUILD)

-include $(ENGINE_OBJECTS:.o=.d) $(EXT_OBJECTS:.o=.d) $(UNIT_TESTS:=.d)
