# make test-faults fails each file operation, and every FAULT_STRIDE-th allocation, in turn;
#                  FAULT_SCENARIO=sync chooses by name

FAULT_STRIDE ?= 41
FAULT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard test/faults/*.c))
FAULT_CALLS := $(shell sed -En 's/^(WRAP|FAILING).([a-z_]*).*/\2/p' test/faults/inject.c)

$(BUILD)/sweep: $(FAULT_OBJECTS) $(EXT_OBJECTS) $(BUILD)/libpaimonlite.a
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LIBS) -lsqlite3 $(addprefix -Xlinker --wrap=,$(FAULT_CALLS)) -o $@

.PHONY: test-faults
test-faults: $(BUILD)/sweep
	$< $(FAULT_STRIDE) $(FAULT_SCENARIO)

-include $(FAULT_OBJECTS:.o=.d)
