/* Where a stream starts: as its caller says, or as the option scan.mode does. */
#pragma once

#include "engine/meta/store.h"
#include "paimonlite/paimon_stream.h"

typedef struct pm_startup {
  paimon_startup mode;
  int64_t start;      /* A snapshot's id or a time, for the modes that need one. */
  bool skips_expired; /* Whether FROM_SNAPSHOT moves up to the earliest changes that remain. */
} pm_startup;

/* Checks what the caller has asked for. If that is Java's default, LATEST_FULL, the options of
 * `store` choose instead. */
paimon_status pm_startup_complete(pm_startup *startup, const pm_store *store, paimon_error *err);

/* Whether the stream begins with the rows of its first snapshot, and not with the changes that it
 * made. */
static inline bool pm_startup_is_full(const pm_startup *startup) {
  return startup->mode <= PAIMON_START_FROM_SNAPSHOT_FULL;
}

/* The id of the stream's first snapshot, or 0 if the table has none yet. */
paimon_status pm_startup_find(int64_t *out, pm_arena *arena, const pm_startup *startup,
                              const pm_store *store, paimon_error *err);

/* Fails if scan.mode is one that a read of rows cannot follow, or lacks the option that goes with
 * it. */
paimon_status pm_startup_check_batch(const pm_store *store, paimon_error *err);
/* Sets the id of the snapshot at which scan.mode starts a query of $changes, or 0. Without such a
 * mode the query ends at the snapshot that the options choose, and this fails if it is missing. */
paimon_status pm_startup_of_query(int64_t *first, pm_arena *arena, const pm_store *store,
                                  paimon_error *err);
