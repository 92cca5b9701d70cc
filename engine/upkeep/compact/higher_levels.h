/* Finds where higher levels may hold the keys of level 0, and marks the rows that are replaced. */
#pragma once

#include "engine/upkeep/compact/key_rewrite.h"

/* Narrows `rewrite->older` and sets its `filter`, for the keys in level 0 of its `files`. */
paimon_status pm_lookup_narrow(pm_rewrite *rewrite, pm_arena *arena, pm_compaction *job,
                               paimon_error *err);

/* Adds the rows at `locators`, which it reorders and changes, to the deletion vectors of `files`.
 */
paimon_status pm_lookup_mask(pm_compaction *job, pm_run files, int64_t *locators, size_t count,
                             paimon_error *err);
