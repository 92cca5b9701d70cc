/* Gathers a directory's entries, in any order, into a pm_listing. */
#pragma once

#include "engine/io/fs.h"
#include "paimonlite/paimon_fs.h"

struct paimon_listing {
  pm_arena *arena;
  pm_buffer entries;
};

/* Adds `entry` under a copy of `name`, unless that is empty, "." or "..". */
paimon_status pm_listing_add(paimon_listing *listing, pm_slice name, pm_directory_entry entry,
                             paimon_error *err);
/* Releases `listing`. If `status` is PAIMON_OK, it gives the sorted entries; otherwise it returns
 * `status`. */
paimon_status pm_listing_finish(pm_listing *out, paimon_listing *listing, paimon_status status,
                                paimon_error *err);
