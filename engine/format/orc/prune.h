/* Rules out rows of an ORC file by the statistics of its stripes and its row indexes. */
#pragma once

#include "engine/format/format.h"

/* This is the `prune` member of pm_format. */
paimon_status pm_orc_prune(pm_ranges *rows, const pm_source *source, size_t group,
                           const pm_predicate *predicate, paimon_error *err);
