/* Records what a transaction has read of a table, so that its commit can fail if another commit has
 * changed that in the meantime. */
#pragma once

#include "engine/meta/store.h"
#include "paimonlite/paimon_write.h"

/* The first `count` reads of a set. */
typedef struct pm_reads {
  const paimon_read_set *set;
  size_t count;
} pm_reads;

/* Fails with PAIMON_CONFLICT if a commit up to `latest`, which may be NULL, may have changed the
 * result of one of the reads. It judges by file statistics, so it may report a false conflict. */
paimon_status pm_reads_check(pm_reads reads, const pm_snapshot *latest, paimon_error *err);
