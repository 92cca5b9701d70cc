/* What a transaction has read of a table, and whether other commits have changed that since. */
#pragma once

#include "engine/meta/store.h"
#include "paimonlite/paimon_write.h"

/* The first `count` reads of a set. */
typedef struct pm_reads {
  const paimon_read_set *set;
  size_t count;
} pm_reads;

/* Fails with PAIMON_CONFLICT if a commit up to `latest`, which may be NULL, may have changed the
 * result of one of the reads. It judges by the manifests, and so errs on the side of failing. */
paimon_status pm_reads_check(pm_reads reads, const pm_snapshot *latest, paimon_error *err);

/* Whether the entry's rows are committed, but hidden from readers until a compaction. */
struct pm_entry;
bool pm_entry_is_hidden(const pm_store *store, const struct pm_entry *entry);
/* The failure of an `action` that builds on what it reads of a table that has such rows. */
paimon_status pm_refuse_hidden_rows(const pm_store *store, const char *action, paimon_error *err);
