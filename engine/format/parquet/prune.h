/* Ruling rows out without reading data pages. */
#pragma once

#include "engine/format/format.h"

/* See pm_format. */
paimon_status pm_pq_prune(pm_ranges *rows, const pm_source *source, size_t group,
                          const pm_predicate *predicate, paimon_error *err);

/* False if the footer alone rules the group out. */
bool pm_pq_statistics_allow(const pm_source *source, size_t group, const pm_predicate *predicate);
