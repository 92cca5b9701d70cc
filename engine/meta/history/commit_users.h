/* What expired snapshots said of who committed: the file expired/expired-N of a branch, which
 * our expiry writes and Java ignores. It counts only while snapshot N is the one that it was
 * written beside, so another's expiry or a rollback voids it. */
#pragma once

#include "engine/base/map.h"
#include "engine/meta/history/branch.h"

typedef struct pm_commit_user {
  const char *name;
  int64_t identifier; /* The highest. */
} pm_commit_user;

/* Zero-initialised is empty. Batch commits, whose users are random, are left out. */
typedef struct pm_commit_users {
  pm_arena arena;
  pm_buffer users; /* Of pm_commit_user. */
  pm_map positions;
  int64_t end;   /* It covers an unbroken run of snapshots up to, but without, this one. */
  bool complete; /* Whether that run starts with the table's first. */
} pm_commit_users;

/* Loads the newest valid record. With none, it is an empty one that ends at `earliest`, the first
 * snapshot that remains. Release `out` in any case. */
paimon_status pm_commit_users_load(pm_commit_users *out, const pm_branch *branch, int64_t earliest,
                                   paimon_error *err);
/* NULL if the record has no commit of this user. */
const pm_commit_user *pm_commit_users_find(const pm_commit_users *record, const char *name);
paimon_status pm_commit_users_add(pm_commit_users *record, const pm_snapshot *snapshot,
                                  paimon_error *err);
/* Stores it durably, now that every snapshot before `end` was added, and removes older records. */
paimon_status pm_commit_users_save(pm_commit_users *record, const pm_branch *branch, int64_t end,
                                   paimon_error *err);
void pm_commit_users_release(pm_commit_users *record);
