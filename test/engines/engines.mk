# make test-engines        tests beside a real Flink and a real Spark
# make test-engines-quick  only those that are marked as quick

ENGINES_VENV ?= build/engines-venv
ENGINES_TESTS ?= test/engines

$(ENGINES_VENV)/installed: test/engines/requirements.txt
	$(MAKE_VENV)

downloads: $(ENGINES_VENV)/installed

.PHONY: test-engines test-engines-quick
test-engines-quick: ENGINES_MARKS := -m quick
test-engines test-engines-quick: all $(VENV)/installed $(ENGINES_VENV)/installed
	ENGINES_VENV=$(abspath $(ENGINES_VENV)) $(PYTEST) $(ENGINES_TESTS) $(ENGINES_MARKS) $(PYTEST_FLAGS)
