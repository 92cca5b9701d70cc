/* Tags and consumers whose time is up. These only choose; the caller removes. */
#pragma once

#include "engine/upkeep/clean/sweep.h"

/* The tags of the sweep's branch that have outlived their own retention. */
paimon_status pm_find_aged_tags(pm_names *out, pm_sweep *sweep, paimon_error *err);

/* The consumers that have been silent for `consumer.expiration-time`, and the lowest snapshot that
 * any other needs, or INT64_MAX. */
paimon_status pm_find_aged_consumers(pm_names *out, int64_t *needed, pm_sweep *sweep,
                                     paimon_error *err);
