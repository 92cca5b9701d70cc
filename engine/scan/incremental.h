/* Lists the files for the `incremental-between` options, which read what changed between two
 * snapshots. */
#pragma once

#include "engine/scan/live.h"

bool pm_is_incremental(const pm_store *store);

/* Adds the files to read to the empty `live`. If it sets `*is_diff`, the first `*before_count` are
 * those that only the earlier snapshot has, and the rest those that only the later has. Otherwise
 * they hold the records written in between, which are read unmerged. */
paimon_status pm_incremental_files(pm_live *live, bool *is_diff, size_t *before_count,
                                   const pm_store *store, const pm_live_filter *filter,
                                   paimon_error *err);
