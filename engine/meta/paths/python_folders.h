/* Computes pypaimon's partition folders, which sometimes differ from Java's. pypaimon prints a
 * value with str() and escapes nothing: it writes p=2026-01-01 for a date where Java has p=20454. A
 * manifest does not say who wrote a file, so we try these only if the file is not in Java's. */
#pragma once

#include "engine/meta/store.h"

/* Lists the directories, each with a trailing slash, in which some release of pypaimon would keep
 * the bucket and Java would not. Usually there are none. */
paimon_status pm_python_folders(pm_names *out, pm_arena *arena, const pm_store *store,
                                pm_slice partition, int32_t bucket, paimon_error *err);
