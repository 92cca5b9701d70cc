/* The inner loops that add a frame's values to the accumulators of their groups. Each takes an
 * array with one accumulator for each group, and one value for each row. */
#pragma once

#include "engine/exec/operator.h"

enum { PM_MOST_SEGMENTS = 256 };

/* Rows of one group, which can be combined in registers before their accumulator is touched. */
typedef struct pm_segment {
  uint32_t group;
  uint32_t start;
  uint32_t count;
} pm_segment;

/* The group of each row of a frame. */
typedef struct pm_row_groups {
  size_t length;
  uint32_t groups[PM_FRAME_ROWS];
  bool is_cached; /* Whether the groups are few enough for the processor's cache. */
  /* If there are any segments, they cover all rows. They are ranges of `lists`, which has row
   * numbers, if `is_listed` is set, and otherwise ranges of the rows themselves. */
  size_t segment_count;
  bool is_listed;
  pm_segment segments[PM_MOST_SEGMENTS];
  /* pm_mask_select asks for a whole frame's room after the rows that are already listed. */
  uint32_t lists[2 * PM_FRAME_ROWS + 8];
} pm_row_groups;

/* Sets the segments, given `length` and `groups`. Without them, a group that comes often would make
 * each row wait for the previous row's store. `passes` is how many loops will use them. */
void pm_find_segments(pm_row_groups *rows, size_t group_count, size_t passes);

/* A sum of reals with twice a double's precision: `low` gathers the rounding errors of `high`. */
typedef struct pm_real_sum {
  double high;
  double low;
} pm_real_sum;

void pm_count_rows(uint64_t *counts, const pm_row_groups *rows);
/* The sums wrap around. */
void pm_add_words(uint64_t *sums, const pm_row_groups *rows, const uint64_t *values);
void pm_keep_largest(uint64_t *largest, const pm_row_groups *rows, const uint64_t *values);
void pm_add_reals(pm_real_sum *sums, const pm_row_groups *rows, const double *values);
void pm_add_real_sums(pm_real_sum *sums, const pm_row_groups *rows, const pm_real_sum *values);
