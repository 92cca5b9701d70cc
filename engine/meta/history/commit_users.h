/* Remembers the commit users and identifiers of expired snapshots, so that a retried commit is
 * still recognized as a duplicate. Our expiry writes this record to expired/expired-N, where N is
 * the first snapshot that it keeps. Java ignores the file. The record is valid only while that
 * snapshot N exists, so a rollback past it or an expiry by another program invalidates it. */
#pragma once

#include "engine/base/map.h"
#include "engine/meta/history/branch.h"

typedef struct pm_commit_user {
  const char *name;
  int64_t identifier; /* The user's highest commit identifier. */
} pm_commit_user;

/* A zeroed record is empty. Batch commits are left out, since each has a random user name. */
typedef struct pm_commit_users {
  pm_arena arena;
  pm_buffer users; /* Of pm_commit_user. */
  pm_map positions;
  int64_t end;   /* The record covers consecutive snapshots that end just before this id. */
  bool complete; /* Whether those snapshots start with the table's first. */
} pm_commit_users;

/* Loads the newest valid record. If there is none, gives an empty one that ends at `earliest`, the
 * first snapshot that remains. The caller releases `out`, after a failure too. */
paimon_status pm_commit_users_load(pm_commit_users *out, const pm_branch *branch, int64_t earliest,
                                   paimon_error *err);
/* Returns NULL if the record has no commit of this user. */
const pm_commit_user *pm_commit_users_find(const pm_commit_users *record, const char *name);
paimon_status pm_commit_users_add(pm_commit_users *record, const pm_snapshot *snapshot,
                                  paimon_error *err);
/* Stores the record durably, and removes older ones. Every snapshot before `end` must have been
 * added. */
paimon_status pm_commit_users_save(pm_commit_users *record, const pm_branch *branch, int64_t end,
                                   paimon_error *err);
void pm_commit_users_release(pm_commit_users *record);
