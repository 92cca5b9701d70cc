# make coverage   runs COVERED_SUITES, and fails unless they reach 90% of the lines of engine/ and ext/

COVERED_SUITES ?= test test-faults test-cloud test-python
COVERAGE := build/coverage

.PHONY: coverage
coverage: $(VENV)/installed
	@[ ! -d $(COVERAGE) ] || find $(COVERAGE) -name '*.gcda' -delete
	$(MAKE) $(COVERED_SUITES) BUILD=$(COVERAGE) CFLAGS='-O0 --coverage'
	$(VENV)/bin/gcovr $(COVERAGE)/engine $(COVERAGE)/ext --filter engine/ --filter ext/ --merge-lines \
		--gcov-ignore-parse-errors all --txt $(COVERAGE)/lines.txt --print-summary --fail-under-line 90
