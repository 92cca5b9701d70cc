/* The schemas, snapshots and tags of one branch of a table; "main" is a branch too. */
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

/* The table's directory, with which the branch's path starts. */
pm_slice pm_branch_table_path(const pm_branch *branch);

/* Fails unless `name` can be part of a file's name. `kind` is "tag", "branch" or "consumer". */
paimon_status pm_branch_check_name(const char *kind, const char *name, paimon_error *err);
/* The same, and unless Java would find the file again under that name. */
paimon_status pm_branch_check_new_name(const char *kind, const char *name, paimon_error *err);

/* Names a branch of the table at `table_path`, without looking whether it exists. */
paimon_status pm_branch_init(pm_branch *out, pm_arena *arena, const pm_fs *fs,
                             const paimon_context *context, const char *table_path,
                             const char *name, paimon_error *err);

typedef struct pm_ids {
  int64_t *items; /* Ascending. */
  size_t count;
} pm_ids;

/* The numbers N of the files KIND/KIND-N, where `kind` is "schema", "snapshot" or "changelog". */
paimon_status pm_branch_ids(pm_ids *out, pm_arena *arena, const pm_branch *branch, const char *kind,
                            paimon_error *err);
/* The names X of the entries KIND/KIND-X, where `kind` is "tag", "branch" or "consumer". */
paimon_status pm_branch_names(pm_names *out, pm_arena *arena, const pm_branch *branch,
                              const char *kind, paimon_error *err);

/* The caller releases what these give. What does not exist is PAIMON_NOT_FOUND. */
paimon_status pm_branch_schema(pm_schema **out, const pm_branch *branch, int64_t id,
                               paimon_error *err);
paimon_status pm_branch_latest_schema(pm_schema **out, const pm_branch *branch, paimon_error *err);
paimon_status pm_branch_snapshot(pm_snapshot **out, const pm_branch *branch, int64_t id,
                                 paimon_error *err);
/* What is kept of an expired snapshot whose changelog lives longer. */
paimon_status pm_branch_changelog(pm_snapshot **out, const pm_branch *branch, int64_t id,
                                  paimon_error *err);
paimon_status pm_branch_tag(pm_snapshot **out, const pm_branch *branch, const char *name,
                            paimon_error *err);
/* NULL if nothing was committed yet. */
paimon_status pm_branch_latest_snapshot(pm_snapshot **out, const pm_branch *branch,
                                        paimon_error *err);
/* The newest snapshot whose file is not damaged, or NULL. */
paimon_status pm_branch_last_intact(pm_snapshot **out, const pm_branch *branch, paimon_error *err);
/* As pm_branch_latest_snapshot, by the files alone, even if a catalog keeps the snapshots. */
paimon_status pm_branch_latest_file(pm_snapshot **out, const pm_branch *branch, paimon_error *err);

/* Fails if a catalog keeps the snapshots and the files are ahead of it. What those need is hidden
 * from the calls above, and so would pass for unused. */
paimon_status pm_branch_check_in_step(const pm_branch *branch, paimon_error *err);
