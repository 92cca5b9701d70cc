# make test-threads runs many connections and workers at once under ThreadSanitizer

THREAD_BUILD := build/threads
# The loader would choose among the clones of a function before the sanitizer is ready.
THREAD_CFLAGS := $(LANGUAGE) -pthread -O1 -g1 -fsanitize=thread -DSQLITE_CORE '-Dtarget_clones(...)='
THREAD_OBJECTS := $(patsubst $(BUILD)/%,$(THREAD_BUILD)/%,$(ENGINE_OBJECTS) $(EXT_OBJECTS)) \
	$(patsubst %.c,$(THREAD_BUILD)/%.o,$(wildcard test/threads/*.c))

$(THREAD_BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(THREAD_CFLAGS) -MMD -MP -c $< -o $@

$(THREAD_BUILD)/stress: $(THREAD_OBJECTS)
	@$(CC) $(THREAD_CFLAGS) $^ $(LIBS) -lsqlite3 -o $@

# gcc 12's ThreadSanitizer cannot start where the kernel randomizes addresses widely.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

.PHONY: test-threads
test-threads: $(THREAD_BUILD)/stress
	TSAN_OPTIONS="halt_on_error=1 $(TSAN_OPTIONS)" $(FIXED_ADDRESSES) $<

-include $(THREAD_OBJECTS:.o=.d)
