/* A sweep is one upkeep call that may delete files, such as an expiry or a rollback. Deletions go
 * through it, so that they stay inside the table's directory, obey a dry run, and are reported. */
#pragma once

#include "engine/base/map.h"
#include "engine/meta/manifest/manifest.h"
#include "engine/upkeep/call.h"
#include "engine/write/commit/latest.h"

typedef struct pm_sweep {
  const char *action; /* What the call does, for error messages. */
  const pm_store *store;
  const pm_branch *branch;
  paimon_upkeep how;
  pm_interrupt interrupt;    /* The caller's. If set, it also stops waits for a remote store. */
  const pm_interrupt *outer; /* The interrupt to restore when the sweep ends. */
  pm_arena arena;
  pm_json *report;   /* An object, to which the call may add members of its own. */
  pm_buffer removed; /* Of `const char *`: the first 1,000 paths deleted, for the report. */
  int64_t before;    /* Only files written before this time, in epoch milliseconds, are deleted. */
  int64_t files;     /* The number of files deleted. */
  int64_t bytes;
  int64_t left_outside; /* The number of files not deleted because they lie outside the table. */

  /* For candidates.h and references.h. */
  pm_buffer candidates;   /* The files that may be deleted, each followed by its fallback paths. */
  pm_map candidate_paths; /* The same files as a set. */
  pm_map needed;          /* The names, without folders, of the files that must stay. */
  pm_map visited;         /* The metadata files already followed: see is_new in references.c. */
  /* More files that must stay (known_tags.h). NULL except in the expiry after a commit. */
  struct pm_known_tags *known_tags;
  /* The branch's tags as the search for expired ones has listed them, until they are marked. */
  struct pm_listed_tag *listed_tags;
  size_t listed_tag_count;
} pm_sweep;

/* Starts a sweep. `how` is NULL, or comes from pm_upkeep_accept. */
void pm_sweep_init(pm_sweep *sweep, const pm_store *store, const paimon_upkeep *how);
/* Starts a sweep for a public call, and refuses a table that upkeep must not change. The message
 * of a failure, here or in pm_sweep_end, starts with "cannot <action> <table>". */
paimon_status pm_sweep_begin(pm_sweep *sweep, const char *action, const paimon_table *table,
                             const paimon_upkeep *how, paimon_error *err);
/* Fills `report` unless it is NULL, and releases the sweep. Returns `status`. */
paimon_status pm_sweep_end(paimon_text *report, pm_sweep *sweep, paimon_status status,
                           paimon_error *err);

/* Deletes a file now, and fails if it lies outside the table's directory. `path` lasts as long as
 * the sweep, or is NULL if memory has run out. */
paimon_status pm_sweep_remove(pm_sweep *sweep, const char *path, paimon_error *err);
/* Like pm_sweep_remove, for a path that pm_confined has found to be inside the table. */
paimon_status pm_sweep_remove_confined(pm_sweep *sweep, const char *path, paimon_error *err);
/* Deletes the files KIND/KIND-NAME of the sweep's branch, such as tag/tag-v1. */
paimon_status pm_sweep_remove_named(pm_sweep *sweep, const char *kind, pm_names names,
                                    paimon_error *err);
/* Fails unless `folder` lies in the table's directory, with no symbolic link on the way. */
paimon_status pm_sweep_check_folder(pm_sweep *sweep, const char *folder, paimon_error *err);

/* Returns the path KIND/KIND-NAME in a branch, or NULL if memory runs out. */
const char *pm_sweep_path(pm_sweep *sweep, const pm_branch *branch, const char *kind,
                          const char *name);
/* Reads the snapshot id in a branch's hint file, EARLIEST or LATEST. Gives 0 if there is none. */
paimon_status pm_sweep_read_hint(int64_t *out, pm_sweep *sweep, const pm_branch *branch,
                                 const char *name, paimon_error *err);
/* Writes a hint file, or deletes it if `id` is 0. Unlike pm_hint_write, it reports a failure. */
paimon_status pm_sweep_write_hint(pm_sweep *sweep, const char *name, int64_t id, paimon_error *err);
