/* One key of overlapping runs, without a merge: the files are asked newest first, and those older
 * than the one that has the key are never opened. */
#pragma once

#include "engine/read/merge/merge_stream.h"

/* Gives what pm_merge_runs would. `*out` is NULL unless the filter fixes the whole key, and the
 * manifests alone tell which file's record wins. */
paimon_status pm_newest_stream_new(pm_stream **out, const pm_merging *merging,
                                   const pm_section *section, paimon_error *err);
