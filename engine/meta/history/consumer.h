/* Reads and writes consumer/consumer-NAME, where a streaming reader keeps its next snapshot id. */
#pragma once

#include "engine/meta/history/branch.h"

/* Fails with PAIMON_NOT_FOUND if there is no such consumer. */
paimon_status pm_consumer_load(int64_t *next_snapshot, const pm_branch *branch, const char *name,
                               paimon_error *err);
paimon_status pm_consumer_save(const pm_branch *branch, const char *name, int64_t next_snapshot,
                               paimon_error *err);
