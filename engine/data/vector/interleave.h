/* Builds one vector from chosen rows of several others, as a merge does. */
#pragma once

#include "engine/data/vector/vector.h"

typedef struct pm_place {
  uint32_t source;
  uint32_t row;
} pm_place;

/* Row i of the result is a copy of row `places[i].row` of `sources[places[i].source]`. `count` is
 * at least 1. The sources must have the same layout and children; an unused one may be NULL. */
paimon_status pm_vector_interleave(paimon_vector **out, const paimon_vector *const *sources,
                                   size_t source_count, const pm_place *places, size_t count,
                                   paimon_error *err);
