# make test-summaries compares RANDOM_SUMMARIES random queries with plain SQL, on the system's SQLite and the newest

RANDOM_SUMMARIES ?= 100000
SUMMARY_TESTS = RANDOM_SUMMARIES=$(RANDOM_SUMMARIES) $(MAKE) test-sql SQL_TESTS=test/sql/test_random_summaries.py

.PHONY: test-summaries
test-summaries:
	$(SUMMARY_TESTS) SQLITE=
	$(SUMMARY_TESTS) SQLITE=newest
