/* Collects and writes an ORC column's statistics, for a row index entry, a stripe or a file. */
#pragma once

#include "engine/data/vector/value.h"
#include "engine/format/orc/spec.h"

/* Starts zeroed. The caller updates the count, the sums and `has_null` directly. */
typedef struct pm_orc_statistics {
  uint64_t values; /* The number of values that are not NULL. */
  bool has_null;
  pm_int128 sum; /* The sum of the integers or booleans, or of the strings' sizes. */
  double real_sum;
  bool bounded;
  pm_value bounds[2]; /* The least and the greatest value. */
  pm_buffer bytes[2]; /* The memory that the bounds of strings point to. */
} pm_orc_statistics;

/* Widens the bounds to include `low` and `high`, which it copies. */
paimon_status pm_orc_statistics_widen(pm_orc_statistics *statistics, paimon_layout layout,
                                      pm_value low, pm_value high, paimon_error *err);
/* Adds `part` to `whole`, and empties `part`. */
paimon_status pm_orc_statistics_fold(pm_orc_statistics *whole, pm_orc_statistics *part,
                                     paimon_layout layout, paimon_error *err);
/* Appends the statistics as the field `number` of a message. */
void pm_orc_statistics_put(pm_buffer *out, unsigned number, const pm_orc_statistics *statistics,
                           pm_orc_kind kind, const paimon_type *type);
/* Frees the memory, and leaves the statistics empty and ready for reuse. */
void pm_orc_statistics_release(pm_orc_statistics *statistics);
