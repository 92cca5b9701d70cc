/* Computes the null counts and bounds that a manifest stores for the columns of a file. */
#pragma once

#include "engine/meta/manifest/manifest.h"

/* A statistics mode is one of these, or the length to which string and binary bounds are cut. */
enum { PM_STATS_NONE = -1, PM_STATS_COUNTS = 0, PM_STATS_FULL = INT32_MAX };

/* Parses "none", "counts", "truncate(n)" or "full". */
paimon_status pm_stats_mode_parse(int32_t *out, const char *text, paimon_error *err);

/* The statistics of a column so far. A zero-initialised value has seen no rows. */
typedef struct pm_column_stats {
  int64_t nulls;
  bool has_bounds;
  pm_value bounds[2];
  pm_buffer bytes[2]; /* The memory of string and binary bounds. */
} pm_column_stats;

/* Counts the NULLs of `vector`, and if `bounds` is set widens the bounds to cover its values.
 * Floats are ordered as in Java, where NaN is the greatest. */
paimon_status pm_column_stats_add(pm_column_stats *stats, const paimon_vector *vector, bool bounds,
                                  paimon_error *err);
/* Widens the bounds to cover `found`, which is a minimum and a maximum. */
paimon_status pm_column_stats_widen(pm_column_stats *stats, paimon_layout layout,
                                    const pm_value found[2], paimon_error *err);
void pm_column_stats_release(pm_column_stats *stats);

/* Encodes statistics for the fields of `row`. Field i uses `stats[columns[i]]`, or `stats[i]` if
 * `columns` is NULL. Its mode is `modes[i]`, or PM_STATS_FULL if `modes` is NULL. */
paimon_status pm_stats_encode(pm_stats *out, pm_arena *arena, const paimon_type *row,
                              const pm_column_stats *stats, const size_t *columns,
                              const int32_t *modes, paimon_error *err);
