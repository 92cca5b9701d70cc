/* Finds where a streaming read starts, from the caller's choice or the option scan.mode. */
#pragma once

#include "engine/meta/store.h"
#include "paimonlite/paimon_stream.h"

typedef struct pm_startup {
  paimon_startup mode;
  int64_t start; /* A snapshot's id or a time, for the modes that need one. */
  /* Whether FROM_SNAPSHOT starts at the earliest snapshot if `start` has expired. */
  bool skips_expired;
} pm_startup;

/* Checks the caller's choice. PAIMON_START_LATEST_FULL, the default, counts as no choice: it is
 * replaced by the start that the options of `store` give. */
paimon_status pm_startup_complete(pm_startup *startup, const pm_store *store, paimon_error *err);

/* Whether the stream begins with all rows of its first snapshot, and not only with the changes that
 * this snapshot made. */
static inline bool pm_startup_is_full(const pm_startup *startup) {
  return startup->mode <= PAIMON_START_FROM_SNAPSHOT_FULL;
}

/* The id of the stream's first snapshot, or 0 if the table has none yet. */
paimon_status pm_startup_find(int64_t *out, pm_arena *arena, const pm_startup *startup,
                              const pm_store *store, paimon_error *err);

/* For a read that is not streaming: fails if scan.mode is one for streaming only, or if it lacks an
 * option that it needs, as from-snapshot needs scan.snapshot-id. */
paimon_status pm_startup_check_batch(const pm_store *store, paimon_error *err);
/* For a query of $changes: sets `*first` to the snapshot at which scan.mode starts, or to 0 if it
 * names no start. An option such as scan.snapshot-id then gives the query's last snapshot instead,
 * and this fails if that snapshot was made after the table was opened. */
paimon_status pm_startup_of_query(int64_t *first, pm_arena *arena, const pm_store *store,
                                  paimon_error *err);
