/* One run of deleting: the files that may go, the names that must stay, and what was done. Files
 * are spared by their bare name, which is unique, so a branch's paths never matter. */
#pragma once

#include "engine/base/map.h"
#include "engine/meta/manifest/manifest.h"
#include "engine/upkeep/call.h"

typedef struct pm_sweep {
  const pm_store *store;
  const pm_branch *branch;
  paimon_upkeep how;
  pm_interrupt interrupt; /* If set, it stops waits for a server in place of `outer`. */
  const pm_interrupt *outer;
  pm_arena arena;
  pm_map needed;        /* Bare names. */
  pm_map visited;       /* The metadata that has been followed, and for what purpose. */
  pm_map offered;       /* Paths. */
  pm_buffer candidates; /* The same paths in order, each followed by its fallbacks. */
  pm_buffer report;     /* The members of a JSON object, each followed by a comma. */
  pm_buffer removed;    /* The items of a JSON array. */
  int64_t before;       /* A candidate that was written since, in epoch milliseconds, stays. */
  int64_t files;
  int64_t bytes;
  int64_t left_outside;
} pm_sweep;

/* `how` is NULL, or has been accepted. */
void pm_sweep_init(pm_sweep *sweep, const pm_store *store, const paimon_upkeep *how);
/* The same, but refuses a table that upkeep may not change. End the sweep in any case. */
paimon_status pm_sweep_begin(pm_sweep *sweep, const paimon_table *table, const paimon_upkeep *how,
                             paimon_error *err);
/* Refuses a table that another system mirrors, since we could not tell it of a change. */
paimon_status pm_sweep_check_options(const pm_sweep *sweep, paimon_error *err);
/* Releases the sweep and returns `status`, with `action` in its message. `report` may be NULL. */
paimon_status pm_sweep_end(paimon_text *report, pm_sweep *sweep, const char *action,
                           paimon_status status, paimon_error *err);

/* Makes the file `name` in `folder` a candidate. A name that leads elsewhere is only counted. */
paimon_status pm_sweep_offer(pm_sweep *sweep, const char *folder, const char *name,
                             paimon_error *err);
/* The same for a file that may be in one of `fallbacks` instead, which each end with a slash. */
paimon_status pm_sweep_offer_among(pm_sweep *sweep, const char *folder, pm_names fallbacks,
                                   const char *name, paimon_error *err);
/* Removes the candidates that are not needed. */
paimon_status pm_sweep_remove_candidates(pm_sweep *sweep, paimon_error *err);
/* Removes one file now, and reports it. One outside the table's directory is an error. */
paimon_status pm_sweep_remove(pm_sweep *sweep, const char *path, paimon_error *err);
/* Fails unless `folder` lies in the table's directory, with no link on the way. */
paimon_status pm_sweep_check_folder(pm_sweep *sweep, const char *folder, paimon_error *err);

/* The file KIND/KIND-NAME of a branch; NULL when out of memory. */
const char *pm_sweep_path(pm_sweep *sweep, const pm_branch *branch, const char *kind,
                          const char *name);
const char *pm_sweep_snapshot_path(pm_sweep *sweep, const pm_branch *branch, int64_t id);
/* Removes the files KIND/KIND-NAME of the sweep's branch. */
paimon_status pm_sweep_remove_named(pm_sweep *sweep, const char *kind, pm_names names,
                                    paimon_error *err);
/* The number in a branch's EARLIEST or LATEST; 0 if that is absent or no number. */
paimon_status pm_sweep_read_hint(int64_t *out, pm_sweep *sweep, const pm_branch *branch,
                                 const char *name, paimon_error *err);
/* Writes EARLIEST or LATEST; with an `id` of 0, removes it. */
paimon_status pm_sweep_write_hint(pm_sweep *sweep, const char *name, int64_t id, paimon_error *err);
