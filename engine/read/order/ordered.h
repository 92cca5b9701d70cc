/* A read in order, as a series of streams for a pipeline: one for each piece that overlaps no
 * other, and one that merges each group of those that do. */
#pragma once

#include "engine/read/order/order.h"

typedef struct pm_ordered pm_ordered;

/* It lives in `arena`. There is at least one split, and for each a read of its store, all with the
 * same slots, which start with those of `order`. */
paimon_status pm_ordered_new(pm_ordered **out, pm_arena *arena, const pm_order *order,
                             const paimon_split *const *splits, const pm_read *const *reads,
                             size_t count, paimon_error *err);

/* A pm_stream_source, whose context is the pm_ordered. */
paimon_status pm_ordered_next(pm_stream **out, void *ordered, paimon_error *err);
