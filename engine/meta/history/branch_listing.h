/* Opens a remote branch from a single listing, which names its schemas and snapshots and gives the
 * version of each file. Opening a table that has not changed then takes one request, and a table
 * that was dropped and created again is not mistaken for the old one. */
#pragma once

#include "engine/meta/history/branch.h"

typedef struct pm_branch_listing {
  pm_fs fs;         /* A read-only file system that answers from the listing where it can. */
  pm_branch branch; /* A copy of the branch that uses `fs`. */
  pm_arena arena;
  pm_listing listing;
} pm_branch_listing;

/* Lists the branch, and loads its latest snapshot into the cache, and its latest schema too if
 * `with_schema`. Sets `*fs` to the file system to open the table with: `out->fs`, or the branch's
 * own if the listing cannot be used. The caller releases `out`, after a failure too. */
paimon_status pm_branch_listing_take(const pm_fs **fs, pm_branch_listing *out,
                                     const pm_branch *branch, size_t threads, bool with_schema,
                                     paimon_error *err);
void pm_branch_listing_release(pm_branch_listing *listing);
