/* One vector from rows of several. */
#pragma once

#include "engine/data/vector/vector.h"

typedef struct pm_place {
  uint32_t source;
  uint32_t row;
} pm_place;

/* The rows at `places`, at least one, of vectors of one shape. A source that no place names may be
 * NULL. */
paimon_status pm_vector_interleave(paimon_vector **out, const paimon_vector *const *sources,
                                   size_t source_count, const pm_place *places, size_t count,
                                   paimon_error *err);
