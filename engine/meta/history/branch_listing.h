/* One listing of a remote branch says which schemas and snapshots it has, and gives the version of
 * each. So opening a table that has not changed takes one request, and one that was dropped and
 * made again is not mistaken for the old one. */
#pragma once

#include "engine/meta/history/branch.h"

typedef struct pm_branch_listing {
  pm_fs fs;         /* Only reads, and answers from the listing where it can. */
  pm_branch branch; /* As it was given, but on `fs`. */
  pm_arena arena;
  pm_listing listing;
} pm_branch_listing;

/* Lists the branch, and brings its latest snapshot, and its latest schema if `with_schema`, into
 * the cache. Gives the file system to open the table with: `out->fs`, or the branch's own if the
 * listing is of no use. The caller releases the survey, after a failure too. */
paimon_status pm_branch_listing_take(const pm_fs **fs, pm_branch_listing *out,
                                     const pm_branch *branch, size_t threads, bool with_schema,
                                     paimon_error *err);
void pm_branch_listing_release(pm_branch_listing *survey);
