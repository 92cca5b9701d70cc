/* Sets of row numbers, as ascending ranges that neither touch nor overlap. */
#pragma once

#include "engine/base/buffer.h"

typedef struct pm_range {
  int64_t start;
  int64_t end; /* One past the last row. */
} pm_range;

/* Initialise it with zeros. As in a pm_buffer, a failed allocation is remembered, not returned. */
typedef struct pm_ranges {
  pm_buffer buffer;
} pm_ranges;

static inline size_t pm_ranges_count(const pm_ranges *ranges) {
  return PM_ITEM_COUNT(ranges->buffer, pm_range);
}

static inline pm_range pm_ranges_at(const pm_ranges *ranges, size_t index) {
  return PM_ITEMS(ranges->buffer, pm_range)[index];
}

/* Adds a range that does not start before the last one does. An empty one is ignored. */
void pm_ranges_add(pm_ranges *ranges, int64_t start, int64_t end);
/* These replace `ranges` with the result. They fail if an allocation has failed in either set. */
paimon_status pm_ranges_intersect(pm_ranges *ranges, const pm_ranges *other, paimon_error *err);
paimon_status pm_ranges_unite(pm_ranges *ranges, const pm_ranges *other, paimon_error *err);
int64_t pm_ranges_rows(const pm_ranges *ranges);
void pm_ranges_release(pm_ranges *ranges);
