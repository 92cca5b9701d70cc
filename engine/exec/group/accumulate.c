/* Each loop has three forms: for rows of any groups, for consecutive rows of one group, and for
 * listed rows of one group. */
#include "engine/exec/group/accumulate.h"

#include "engine/base/os/system.h"
#include "engine/data/kernels/kernels.h"

enum {
  /* Runs are only worth a segment each if they have this many rows on average. */
  SHORTEST_RUN = PM_FRAME_ROWS / PM_MOST_SEGMENTS,
  /* Listing rows takes one pass for each group. That pays for this many groups for each loop that
   * uses the lists, up to a limit. */
  LISTED_GROUPS_PER_PASS = 4,
  MOST_LISTED_GROUPS = 16,
  /* The accumulators of more groups than this are prefetched, so many rows ahead. */
  CACHED_GROUPS = 32 << 10,
  PREFETCH_ROWS = 24,
};

/* ---- Segments ---- */

PM_ALSO_COMPILE_FOR("avx2")
static size_t count_runs(const uint32_t *groups, size_t length) {
  uint32_t count = 1;
  for (size_t row = 1; row < length; row++) {
    count += groups[row] != groups[row - 1];
  }
  return count;
}

static void find_runs(pm_row_groups *rows) {
  for (uint32_t start = 0, end = 0; start < rows->length; start = end) {
    const uint32_t group = rows->groups[start];
    while (end < rows->length && rows->groups[end] == group) {
      end++;
    }
    rows->segments[rows->segment_count++] = (pm_segment){group, start, end - start};
  }
}

PM_ALSO_COMPILE_FOR("avx2")
static void list_rows(pm_row_groups *rows, size_t group_count) {
  const size_t length = rows->length;
  uint8_t groups[PM_FRAME_ROWS];
  uint8_t mask[PM_FRAME_ROWS];
  for (size_t row = 0; row < length; row++) {
    groups[row] = (uint8_t)rows->groups[row];
  }
  uint32_t start = 0;
  for (uint32_t group = 0; group < group_count; group++) {
    for (size_t row = 0; row < length; row++) {
      mask[row] = groups[row] == (uint8_t)group;
    }
    const uint32_t count = (uint32_t)pm_mask_select(rows->lists + start, mask, length);
    rows->segments[group] = (pm_segment){group, start, count};
    start += count;
  }
  rows->segment_count = group_count;
  rows->is_listed = true;
}

void pm_find_segments(pm_row_groups *rows, size_t group_count, size_t passes) {
  rows->segment_count = 0;
  rows->is_listed = false;
  rows->is_cached = group_count <= CACHED_GROUPS;
  if (group_count == 1) {
    rows->segments[rows->segment_count++] = (pm_segment){0, 0, (uint32_t)rows->length};
  } else if (count_runs(rows->groups, rows->length) <= rows->length / SHORTEST_RUN) {
    find_runs(rows);
  } else if (group_count <= PM_MIN(passes * LISTED_GROUPS_PER_PASS, MOST_LISTED_GROUPS)) {
    list_rows(rows, group_count);
  }
}

/* How many rows have to be taken one by one, because there are no segments. */
static size_t single_rows(const pm_row_groups *rows) {
  return rows->segment_count == 0 ? rows->length : 0;
}

/* ---- Integers ---- */

void pm_count_rows(uint64_t *counts, const pm_row_groups *rows) {
  for (size_t i = 0; i < rows->segment_count; i++) {
    counts[rows->segments[i].group] += rows->segments[i].count;
  }
  const size_t length = single_rows(rows);
#pragma GCC unroll 4
  for (size_t row = 0; row < length; row++) {
    counts[rows->groups[row]]++;
  }
}

PM_ALSO_COMPILE_FOR("avx2")
static uint64_t sum_of_range(const uint64_t *values, size_t count) {
  uint64_t sum = 0;
  for (size_t i = 0; i < count; i++) {
    sum += values[i];
  }
  return sum;
}

static uint64_t sum_of_list(const uint64_t *values, const uint32_t *list, size_t count) {
  uint64_t sum = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    sum += values[list[i]];
  }
  return sum;
}

void pm_add_words(uint64_t *sums, const pm_row_groups *rows, const uint64_t *values) {
  for (size_t i = 0; i < rows->segment_count; i++) {
    const pm_segment segment = rows->segments[i];
    sums[segment.group] += rows->is_listed
                               ? sum_of_list(values, rows->lists + segment.start, segment.count)
                               : sum_of_range(values + segment.start, segment.count);
  }
  const size_t length = single_rows(rows);
#pragma GCC unroll 4
  for (size_t row = 0; row < length; row++) {
    sums[rows->groups[row]] += values[row];
  }
}

PM_ALSO_COMPILE_FOR("avx2")
static uint64_t largest_of_range(uint64_t largest, const uint64_t *values, size_t count) {
  /* Most frames have no new extreme, and testing for one is quicker than finding it. */
  uint64_t has_larger = 0;
  for (size_t i = 0; i < count; i++) {
    has_larger |= values[i] > largest;
  }
  for (size_t i = 0; has_larger != 0 && i < count; i++) {
    largest = PM_MAX(largest, values[i]);
  }
  return largest;
}

static uint64_t largest_of_list(uint64_t largest, const uint64_t *values, const uint32_t *list,
                                size_t count) {
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    largest = PM_MAX(largest, values[list[i]]);
  }
  return largest;
}

void pm_keep_largest(uint64_t *largest, const pm_row_groups *rows, const uint64_t *values) {
  for (size_t i = 0; i < rows->segment_count; i++) {
    const pm_segment segment = rows->segments[i];
    uint64_t *kept = &largest[segment.group];
    *kept = rows->is_listed
                ? largest_of_list(*kept, values, rows->lists + segment.start, segment.count)
                : largest_of_range(*kept, values + segment.start, segment.count);
  }
  const size_t length = single_rows(rows);
#pragma GCC unroll 4
  for (size_t row = 0; row < length; row++) {
    uint64_t *kept = &largest[rows->groups[row]];
    *kept = PM_MAX(*kept, values[row]);
  }
}

/* ---- Reals ---- */

/* Knuth's TwoSum, for doubles or vectors of them: adds `value` to `high`, and the exact rounding
 * error of that to `low`. */
#define TWO_SUM(high, low, value)                            \
  do {                                                       \
    const __typeof__(high) rounded = (high) + (value);       \
    const __typeof__(high) added = rounded - (high);         \
    (low) += ((high) - (rounded - added)) + ((value)-added); \
    (high) = rounded;                                        \
  } while (0)

enum { LANES = 4 };
typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));

static inline void add_real(pm_real_sum *sum, double value) {
  double high = sum->high;
  double low = sum->low;
  TWO_SUM(high, low, value);
  sum->high = high;
  sum->low = low;
}

/* Adds the values at the rows in `list`, or the first `count` if it is NULL. */
PM_ALSO_COMPILE_FOR("avx2")
static void add_segment(pm_real_sum *sum, const double *values, const uint32_t *list,
                        size_t count) {
  lanes high = {0};
  lanes low = {0};
  size_t i = 0;
  for (; list == NULL && i + LANES <= count; i += LANES) {
    lanes next;
    memcpy(&next, values + i, sizeof next);
    TWO_SUM(high, low, next);
  }
  for (; list != NULL && i + LANES <= count; i += LANES) {
    const lanes next = {values[list[i]], values[list[i + 1]], values[list[i + 2]],
                        values[list[i + 3]]};
    TWO_SUM(high, low, next);
  }
  pm_real_sum total = *sum;
  for (; i < count; i++) {
    add_real(&total, values[list != NULL ? list[i] : i]);
  }
  for (size_t lane = 0; lane < LANES; lane++) {
    add_real(&total, high[lane]);
    total.low += low[lane];
  }
  *sum = total;
}

PM_ALSO_COMPILE_FOR("avx2")
static void add_single_reals(pm_real_sum *sums, const pm_row_groups *rows, const double *values) {
  const size_t length = single_rows(rows);
  const uint32_t *groups = rows->groups;
  size_t row = 0;
  for (; !rows->is_cached && row + PREFETCH_ROWS < length; row++) {
    __builtin_prefetch(&sums[groups[row + PREFETCH_ROWS]]);
    add_real(&sums[groups[row]], values[row]);
  }
#pragma GCC unroll 2
  for (; row < length; row++) {
    add_real(&sums[groups[row]], values[row]);
  }
}

void pm_add_reals(pm_real_sum *sums, const pm_row_groups *rows, const double *values) {
  for (size_t i = 0; i < rows->segment_count; i++) {
    const pm_segment segment = rows->segments[i];
    if (rows->is_listed) {
      add_segment(&sums[segment.group], values, rows->lists + segment.start, segment.count);
    } else {
      add_segment(&sums[segment.group], values + segment.start, NULL, segment.count);
    }
  }
  add_single_reals(sums, rows, values);
}

void pm_add_real_sums(pm_real_sum *sums, const pm_row_groups *rows, const pm_real_sum *values) {
  for (size_t row = 0; row < rows->length; row++) {
    if (row + PREFETCH_ROWS < rows->length) {
      __builtin_prefetch(&sums[rows->groups[row + PREFETCH_ROWS]]);
    }
    pm_real_sum *sum = &sums[rows->groups[row]];
    add_real(sum, values[row].high);
    sum->low += values[row].low;
  }
}
