/* Reads a single key from overlapping runs without merging them. The files are searched newest
 * first, until one has the key. Large files are searched several at a time, on other threads. */
#pragma once

#include "engine/read/merge/merge_stream.h"

/* A stream of the same rows as pm_merge_runs would give. `*out` is NULL unless the filter allows
 * only one key, and the manifests show which file's records are newer than which. */
paimon_status pm_newest_stream_new(pm_stream **out, const pm_merging *merging,
                                   const pm_section *section, paimon_error *err);
