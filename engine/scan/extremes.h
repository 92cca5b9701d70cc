/* Finds a column's least and greatest value from the manifests alone, where they are sure. */
#pragma once

#include "engine/scan/plan.h"

typedef struct pm_extremes {
  bool is_known;
  /* Both are NULL if no row has a value. Bytes are borrowed from the scan. */
  pm_value min;
  pm_value max;
} pm_extremes;

/* Gives the extremes of a column of `store` over all the rows of the scan's splits, before any
 * filter. They are known for a partition column that is not a float, and for integers, dates and
 * decimals of up to 18 digits. Even then they are unknown if files must be merged, if rows are
 * deleted or uncommitted, if a cast changes the values, or if statistics are missing or contradict
 * themselves. */
paimon_status pm_scan_extremes(pm_extremes *out, const paimon_scan *scan, const pm_store *store,
                               size_t column, paimon_error *err);
