#include "engine/data/predicate/interval.h"

#include <float.h>

#include "engine/base/os/system.h"
#include "engine/data/predicate/neighbour.h"

static bool fit_integers(pm_interval *interval, paimon_layout layout) {
  const pm_int128 max = pm_layout_max(layout);
  const pm_int128 low = interval->low.null ? ~max : PM_MAX(interval->low.integer, ~max);
  pm_int128 high = interval->high.null ? max : interval->high.integer;
  if (interval->high_open && !interval->high.null) {
    if (high <= low) {
      return false;
    }
    high--;
  }
  high = PM_MIN(high, max);
  *interval = (pm_interval){.low = {.integer = low}, .high = {.integer = high}};
  return low <= high;
}

/* The least FLOAT that is not below `value`. */
static double float_at_least(double value) {
  if (isfinite(value) && fabs(value) > FLT_MAX) {
    return value > 0 ? INFINITY : -FLT_MAX;
  }
  const float nearest = (float)value;
  return nearest < value ? pm_float_above(nearest) : nearest;
}

static bool fit_reals(pm_interval *interval, paimon_layout layout) {
  double low = interval->low.null ? -INFINITY : interval->low.real;
  double high = interval->high.null ? INFINITY : interval->high.real;
  if (interval->high_open && !interval->high.null) {
    if (high <= low) {
      return false;
    }
    high = pm_double_below(high);
  }
  if (layout == PAIMON_LAYOUT_FLOAT) {
    low = float_at_least(low);
    high = -float_at_least(-high);
  }
  /* pm_value_compare puts -0.0 before 0.0, but filters equate them. So a zero bound takes both. */
  *interval = (pm_interval){.low = {.real = low == 0 ? -0.0 : low},
                            .high = {.real = high == 0 ? 0.0 : high}};
  return low <= high;
}

bool pm_interval_fit(pm_interval *interval, paimon_layout layout) {
  if (pm_layout_is_integer(layout)) {
    return fit_integers(interval, layout);
  }
  if (pm_layout_is_real(layout)) {
    return fit_reals(interval, layout);
  }
  if (interval->low.null) {
    interval->low = (pm_value){.bytes = pm_slice_of("")};
  }
  if (interval->high.null) {
    interval->high = PM_NULL_VALUE;
    interval->high_open = false;
  }
  return pm_interval_reaches(layout, interval, &interval->low);
}

bool pm_interval_is_whole(const pm_interval *interval, paimon_layout layout) {
  if (pm_layout_is_integer(layout)) {
    const pm_int128 max = pm_layout_max(layout);
    return interval->low.integer == ~max && interval->high.integer == max;
  }
  if (pm_layout_is_real(layout)) {
    return interval->low.real == -INFINITY && interval->high.real == INFINITY;
  }
  return interval->low.bytes.size == 0 && interval->high.null;
}

static int compare_lows(const void *a, const void *b, void *layout) {
  return pm_value_compare(*(paimon_layout *)layout, &((const pm_interval *)a)->low,
                          &((const pm_interval *)b)->low);
}

static int compare_highs(const void *left, const void *right, void *layout) {
  const pm_interval *a = left;
  const pm_interval *b = right;
  if (a->high.null || b->high.null) {
    return a->high.null - b->high.null;
  }
  const int order = pm_value_compare(*(paimon_layout *)layout, &a->high, &b->high);
  return order != 0 ? order : b->high_open - a->high_open;
}

/* Sorts only if needed, since the intervals usually come in order. */
static void sort(pm_interval *intervals, size_t count,
                 int (*compare)(const void *, const void *, void *), paimon_layout layout) {
  for (size_t i = 1; i < count; i++) {
    if (compare(&intervals[i - 1], &intervals[i], &layout) > 0) {
      pm_qsort_r(intervals, count, sizeof *intervals, compare, &layout);
      return;
    }
  }
}

size_t pm_intervals_unite(pm_interval *intervals, size_t count, paimon_layout layout) {
  sort(intervals, count, compare_lows, layout);
  size_t kept = PM_MIN(count, (size_t)1);
  for (size_t i = 1; i < count; i++) {
    pm_interval *last = &intervals[kept - 1];
    if (!pm_interval_reaches(layout, last, &intervals[i].low)) {
      intervals[kept++] = intervals[i];
    } else if (compare_highs(last, &intervals[i], &layout) < 0) {
      last->high = intervals[i].high;
      last->high_open = intervals[i].high_open;
    }
  }
  return kept;
}

/* Sorts the lower and the upper bounds separately. One leaf's intervals do not overlap, so a value
 * is in every leaf exactly if `sets` intervals contain it. At lower bound i, i + 1 intervals have
 * begun. `sets` of them are still open until upper bound i + 1 - `sets` is passed. */
size_t pm_intervals_intersect(pm_interval *intervals, pm_interval *scratch, size_t count,
                              size_t sets, paimon_layout layout) {
  pm_copy(scratch, intervals, count * sizeof *intervals);
  sort(intervals, count, compare_lows, layout);
  sort(scratch, count, compare_highs, layout);
  size_t kept = 0;
  for (size_t i = sets - 1; i < count; i++) {
    pm_interval common = scratch[i + 1 - sets];
    common.low = intervals[i].low;
    if (pm_interval_reaches(layout, &common, &common.low)) {
      intervals[kept++] = common;
    }
  }
  return kept;
}
