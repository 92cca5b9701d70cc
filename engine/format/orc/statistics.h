/* The statistics that a writer keeps of a column in a page, a stripe or a file. */
#pragma once

#include "engine/data/vector/value.h"
#include "engine/format/orc/spec.h"

/* Zero-initialised is empty. The caller keeps the members before `bounded` itself. */
typedef struct pm_orc_statistics {
  uint64_t values; /* That are not NULL. */
  bool has_null;
  pm_int128 sum; /* Of integers or booleans, or of the sizes of strings. */
  double real_sum;
  bool bounded;
  pm_value bounds[2]; /* The least and the greatest. */
  pm_buffer bytes[2]; /* What those borrow. */
} pm_orc_statistics;

/* Widens the bounds to take in `low` and `high`, which it copies. */
paimon_status pm_orc_statistics_widen(pm_orc_statistics *statistics, paimon_layout layout,
                                      pm_value low, pm_value high, paimon_error *err);
/* Adds `part` to `whole`, and empties it. */
paimon_status pm_orc_statistics_fold(pm_orc_statistics *whole, pm_orc_statistics *part,
                                     paimon_layout layout, paimon_error *err);
/* Appends them as the field `number` of a message. */
void pm_orc_statistics_put(pm_buffer *out, unsigned number, const pm_orc_statistics *statistics,
                           pm_orc_kind kind, const paimon_type *type);
/* Leaves them empty. */
void pm_orc_statistics_release(pm_orc_statistics *statistics);
