/* The intervals of a predicate's leaf, as sets. */
#pragma once

#include "engine/data/predicate/predicate.h"

/* Whether `value`, which is neither NULL nor NaN, is within the interval's upper bound. */
static inline bool pm_interval_reaches(paimon_layout layout, const pm_interval *interval,
                                       const pm_value *value) {
  return interval->high.null ||
         pm_value_compare(layout, value, &interval->high) < !interval->high_open;
}

/* Brings an interval to the form that a leaf holds. False if it has no value of the layout. */
bool pm_interval_fit(pm_interval *interval, paimon_layout layout);
/* Whether a fitted interval has every value of the layout. */
bool pm_interval_is_whole(const pm_interval *interval, paimon_layout layout);

/* These take fitted intervals in any order, leave the result ascending and disjoint at the start of
 * the array, and return its length. Points that only touch stay apart. */
size_t pm_intervals_unite(pm_interval *intervals, size_t count, paimon_layout layout);
/* The intervals are those of `sets` leaves, and `scratch` has room for as many again. */
size_t pm_intervals_intersect(pm_interval *intervals, pm_interval *scratch, size_t count,
                              size_t sets, paimon_layout layout);
