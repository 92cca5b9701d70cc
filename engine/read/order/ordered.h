/* Reads splits in a given order, as a series of streams for a pipeline. Each stream merges one
 * group of pieces (pieces.h) that overlap each other and no other piece. */
#pragma once

#include "engine/read/order/order.h"

typedef struct pm_ordered pm_ordered;

/* The result lives in `arena`. There must be at least one split. `reads` has a read of each split's
 * store; all have the same slots, which start with those of the builder's order. */
paimon_status pm_ordered_new(pm_ordered **out, pm_arena *arena, const paimon_read_builder *builder,
                             const paimon_split *const *splits, const pm_read *const *reads,
                             size_t count, paimon_error *err);

/* A pm_stream_source, whose context is the pm_ordered. */
paimon_status pm_ordered_next(pm_stream **out, void *ordered, paimon_error *err);
