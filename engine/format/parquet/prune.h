/* Rules out rows of a Parquet file without reading its data pages. */
#pragma once

#include "engine/format/format.h"

/* This is the `prune` member of pm_format. */
paimon_status pm_pq_prune(pm_ranges *rows, const pm_source *source, size_t group,
                          const pm_predicate *predicate, paimon_error *err);

/* False if the footer alone rules the group out. */
bool pm_pq_statistics_allow(const pm_source *source, size_t group, const pm_predicate *predicate);
