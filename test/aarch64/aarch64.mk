# make test-aarch64 builds for aarch64, where every kernel is the portable one, and runs the unit and SQL tests under
#                   qemu-user; it needs `.ci/packages aarch64`, and SQL_TESTS chooses files

ARM := $(abspath build/aarch64)
ARM_CC := aarch64-linux-gnu-gcc --sysroot=$(ARM)/root
ARM_EMULATOR := qemu-aarch64 -L $(ARM)/root

$(ARM)/root:
	.ci/sysroot arm64 $@ $$(.ci/packages --list libraries) libcmocka-dev python3 sqlite3 tzdata

# What the tests start by name. The kernel cannot run aarch64 programs itself, so these are scripts.
$(ARM)/env/installed: test/requirements.txt | $(ARM)/root $(VENV)/installed
	$(VENV)/bin/pip install --quiet --no-compile --upgrade --target $(@D)/site --only-binary :all: --python-version 3.11 \
		--platform manylinux2014_aarch64 --platform manylinux_2_28_aarch64 -r $<
	@mkdir -p $(@D)/bin
	@printf '#!/bin/sh\nexport PYTHONHOME=%s PYTHONPATH=%s:$$PYTHONPATH\nexec %s -0 "$$0" %s "$$@"\n' \
		$(ARM)/root/usr $(@D)/site '$(ARM_EMULATOR)' $(ARM)/root/usr/bin/python3 > $(@D)/bin/python
	@printf '#!/bin/sh\nexec %s "$$@"\n' '$(ARM_EMULATOR) $(ARM)/root/usr/bin/sqlite3' > $(@D)/bin/sqlite3
	@printf '#!/bin/sh\nexec %s "$$@"\n' '$(ARM_CC)' > $(@D)/bin/cc
	@chmod +x $(@D)/bin/*
	@touch $@

# qemu-user ignores a cap on memory, and aborts when the child of a process with threads starts one.
BEYOND_QEMU := test_limits.py::test_a_parquet_page_within_the_limit_that_memory_cannot_hold \
	test_limits.py::test_an_avro_block_that_inflates test_workers.py::test_a_child_process_can_read \
	test_process.py::test_a_child_cannot_go_on_with_a_scan_but_can_start_another

.PHONY: test-aarch64
test-aarch64: $(ARM)/env/installed
	PATH="$(ARM)/env/bin:$$PATH" PYTEST_ADDOPTS='$(addprefix --deselect=test/sql/,$(BEYOND_QEMU))' \
		$(MAKE) test-unit test-sql BUILD=build/aarch64 VENV=build/aarch64/env CC='$(ARM_CC)' \
		AR=aarch64-linux-gnu-ar EMULATOR='$(ARM_EMULATOR)' CFLAGS=-O2
