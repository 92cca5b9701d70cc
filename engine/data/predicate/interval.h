/* Union and intersection of intervals, which are how a filter (predicate.h) lists its values. */
#pragma once

#include "engine/data/predicate/predicate.h"

/* Whether `value`, which is neither NULL nor NaN, is within the interval's upper bound. */
static inline bool pm_interval_reaches(paimon_layout layout, const pm_interval *interval,
                                       const pm_value *value) {
  return interval->high.null ||
         pm_value_compare(layout, value, &interval->high) < !interval->high_open;
}

/* Narrows an interval to values that the layout can hold, and gives it the form that pm_interval
 * describes. Returns false if no such value is left. */
bool pm_interval_fit(pm_interval *interval, paimon_layout layout);
/* Whether an interval from pm_interval_fit holds every value of the layout. */
bool pm_interval_is_whole(const pm_interval *interval, paimon_layout layout);

/* Both functions take intervals from pm_interval_fit, in any order. They leave the result,
 * ascending and disjoint, at the start of the array, and return its length. Adjacent points, such
 * as 1 and 2, stay separate intervals. */
size_t pm_intervals_unite(pm_interval *intervals, size_t count, paimon_layout layout);
/* The array holds the intervals of `sets` leaves together. `scratch` has room for `count`. */
size_t pm_intervals_intersect(pm_interval *intervals, pm_interval *scratch, size_t count,
                              size_t sets, paimon_layout layout);
