/* Finds and loads the schemas, snapshots and tags of one branch of a table, such as "main". */
#pragma once

#include "engine/meta/context.h"
#include "engine/meta/history/snapshot.h"
#include "engine/meta/schema.h"

typedef struct pm_branch {
  const pm_fs *fs;
  pm_cache *cache;
  const char *name;
  const char *path; /* The table's directory, or branch/branch-NAME in it. */
  const paimon_context *context;
} pm_branch;

/* The table's directory, which is a prefix of the branch's path. */
pm_slice pm_branch_table_path(const pm_branch *branch);

/* Returns the path of a snapshot's file, or NULL if memory runs out. */
const char *pm_snapshot_path(pm_arena *arena, const pm_branch *branch, int64_t id);

/* Fails unless `name` can be part of a file's name. `kind` is "tag", "branch" or "consumer". */
paimon_status pm_branch_check_name(const char *kind, const char *name, paimon_error *err);
/* Also refuses a blank or non-UTF-8 name, under which Java could not open a tag or branch. */
paimon_status pm_branch_check_new_name(const char *kind, const char *name, paimon_error *err);

/* Initializes a branch of the table at `table_path`, without checking that it exists. */
paimon_status pm_branch_init(pm_branch *out, pm_arena *arena, const pm_fs *fs,
                             const paimon_context *context, const char *table_path,
                             const char *name, paimon_error *err);

typedef struct pm_ids {
  int64_t *items; /* Ascending. */
  size_t count;
} pm_ids;

/* Lists the N of each file KIND/KIND-N, such as snapshot/snapshot-7 if `kind` is "snapshot". */
paimon_status pm_branch_ids(pm_ids *out, pm_arena *arena, const pm_branch *branch, const char *kind,
                            paimon_error *err);
/* Lists the X of each KIND/KIND-X, such as tag/tag-v1 if `kind` is "tag". */
paimon_status pm_branch_names(pm_names *out, pm_arena *arena, const pm_branch *branch,
                              const char *kind, paimon_error *err);

/* The caller releases the results of these functions. They fail with PAIMON_NOT_FOUND for what does
 * not exist. */
paimon_status pm_branch_schema(pm_schema **out, const pm_branch *branch, int64_t id,
                               paimon_error *err);
paimon_status pm_branch_latest_schema(pm_schema **out, const pm_branch *branch, paimon_error *err);
paimon_status pm_branch_snapshot(pm_snapshot **out, const pm_branch *branch, int64_t id,
                                 paimon_error *err);
/* Loads changelog/changelog-N, which replaces an expired snapshot whose changes are kept. */
paimon_status pm_branch_changelog(pm_snapshot **out, const pm_branch *branch, int64_t id,
                                  paimon_error *err);
paimon_status pm_branch_tag(pm_snapshot **out, const pm_branch *branch, const char *name,
                            paimon_error *err);
/* Gives NULL if nothing has been committed yet. */
paimon_status pm_branch_latest_snapshot(pm_snapshot **out, const pm_branch *branch,
                                        paimon_error *err);
/* Gives the newest snapshot whose file is not damaged, or NULL. */
paimon_status pm_branch_last_intact(pm_snapshot **out, const pm_branch *branch, paimon_error *err);
/* Like pm_branch_latest_snapshot, but goes only by the files, and never asks a catalog. */
paimon_status pm_branch_latest_file(pm_snapshot **out, const pm_branch *branch, paimon_error *err);

/* A catalog may decide which snapshot is the latest, and pm_branch_ids then leaves out any newer
 * snapshot file. This fails if there is one, since clean-up would remove its data as unused. */
paimon_status pm_branch_check_in_step(const pm_branch *branch, paimon_error *err);
