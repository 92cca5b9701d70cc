/* Ruling rows out by the statistics of stripes and of row indexes. */
#pragma once

#include "engine/format/format.h"

/* As in pm_format. */
paimon_status pm_orc_prune(pm_ranges *rows, const pm_source *source, size_t group,
                           const pm_predicate *predicate, paimon_error *err);
