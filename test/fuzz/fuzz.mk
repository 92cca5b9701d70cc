# make fuzz       runs each of FUZZ_TARGETS for FUZZ_SECONDS under libFuzzer, ASan and UBSan
# make test-found replays what that has found; `make test` includes it

FUZZ_CC ?= clang-14
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(shell grep -o '{"[a-z0-9_]*"' test/fuzz/targets.c | tr -d '{"')
FUZZ_BUILD := $(abspath build/fuzz)

FUZZ_SOURCES := $(filter-out %/replay.c,$(wildcard test/fuzz/*.c))
FUZZ_LINK := $(LIBS) -lsqlite3 $(addprefix -Xlinker --wrap=,$(shell sed -n 's/^WRAP(\(.*\));/\1/p' test/fuzz/confine.c))
FUZZ_CFLAGS := $(LANGUAGE) -pthread -O1 -gline-tables-only -fno-omit-frame-pointer \
	-fsanitize=address,undefined -fno-sanitize-recover=all
# These are compiled as a part of the program, to call the SQLite that it is linked with.
FUZZ_EXT := ext/table/arguments.c ext/table/location.c ext/statement/sql_text.c ext/host.c \
	$(filter-out %/catalog.c,$(wildcard ext/query/syntax/*.c))
FUZZ_OBJECTS := $(patsubst $(BUILD)/%,build/fuzz/%,$(ENGINE_OBJECTS)) $(FUZZ_SOURCES:%.c=build/fuzz/%.o)

build/fuzz/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

build/fuzz/fuzzer: $(FUZZ_OBJECTS) $(FUZZ_EXT)
	@$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer -DSQLITE_CORE $^ $(FUZZ_LINK) -o $@

build/fuzz/seeds: test/fuzz/seeds.py | all $(VENV)/installed
	cd test && $(WITH_EXTENSION) $(abspath $(VENV))/bin/python -m fuzz.seeds $(abspath $@)
	@touch $@

FUZZ_RUNS := $(addprefix fuzz-,$(FUZZ_TARGETS))
.PHONY: fuzz test-found $(FUZZ_RUNS)
fuzz: $(FUZZ_RUNS)

# A file may ask for a block of 1 GiB. Here that fails, as it would under a cap on memory.
$(FUZZ_RUNS): fuzz-%: build/fuzz/fuzzer build/fuzz/seeds
	@mkdir -p build/fuzz/corpus/$* build/fuzz/found/$*
	cd test && FUZZ_TARGET=$* ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=64 \
		$(FUZZ_BUILD)/fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=20 \
		-rss_limit_mb=1500 -malloc_limit_mb=1000000 -print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/found/$*/ \
		$(FUZZ_FLAGS) $(FUZZ_BUILD)/corpus/$* $(FUZZ_BUILD)/seeds/$*

REPLAY_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard test/fuzz/*.c))

$(BUILD)/replay: $(REPLAY_OBJECTS) $(FUZZ_EXT) $(BUILD)/libpaimonlite.a
	@$(CC) $(ALL_CFLAGS) -DSQLITE_CORE $(LDFLAGS) $^ $(FUZZ_LINK) -o $@

# Each target also gets one file that is no input of its kind, so that none can decay unnoticed.
REPLAY = FUZZ_TARGET=$(1) ASAN_OPTIONS=allocator_may_return_null=1 $(abspath $(BUILD))/replay \
	fuzz/fuzz.h $(patsubst test/%,%,$(wildcard test/fuzz/found/$(1)/*))

test: test-found
test-found: $(BUILD)/replay
	@cd test $(foreach target,$(FUZZ_TARGETS),&& $(call REPLAY,$(target)))

-include $(FUZZ_OBJECTS:.o=.d) $(REPLAY_OBJECTS:.o=.d)
