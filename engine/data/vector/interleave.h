/* Builds one vector from chosen rows of several others, as a merge does. */
#pragma once

#include "engine/data/vector/distinct_strings.h"

typedef struct pm_place {
  uint32_t source;
  uint32_t row;
} pm_place;

/* Row i of the result is a copy of row `places[i].row` of `sources[places[i].source]`. `count` is
 * at least 1. The sources must have the same layout and children; an unused one may be NULL. */
paimon_status pm_vector_interleave(paimon_vector **out, const paimon_vector *const *sources,
                                   size_t source_count, const pm_place *places, size_t count,
                                   paimon_error *err);

/* Lets a series of interleavings of one column keep its strings as codes, although each source has
 * a dictionary of its own. A zeroed struct is ready to use. */
typedef struct pm_recoder {
  pm_distinct_strings common;
  pm_buffer sources; /* For each source: its latest dictionary, and that one's codes in `common`. */
} pm_recoder;

/* Like pm_vector_interleave, but if all the sources have small dictionaries, so may the result. */
paimon_status pm_recoder_interleave(paimon_vector **out, pm_recoder *recoder,
                                    const paimon_vector *const *sources, size_t source_count,
                                    const pm_place *places, size_t count, paimon_error *err);
void pm_recoder_release(pm_recoder *recoder);
