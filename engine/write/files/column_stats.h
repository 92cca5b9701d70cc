/* The statistics that manifests hold. */
#pragma once

#include "engine/meta/manifest/manifest.h"

/* A mode is one of these, or the length to which strings and binary are cut. */
enum { PM_STATS_NONE = -1, PM_STATS_COUNTS = 0, PM_STATS_FULL = INT32_MAX };

/* Parses "none", "counts", "truncate(n)" or "full". */
paimon_status pm_stats_mode_parse(int32_t *out, const char *text, paimon_error *err);

/* What is known of a column so far. Zero-initialised has seen no rows. */
typedef struct pm_column_stats {
  int64_t nulls;
  bool has_bounds;
  pm_value bounds[2];
  pm_buffer bytes[2]; /* Of string bounds. */
} pm_column_stats;

/* Counts NULLs, and follows the bounds if asked. Floats are in Java's order, with NaN on top. */
paimon_status pm_column_stats_add(pm_column_stats *stats, const paimon_vector *vector, bool bounds,
                                  paimon_error *err);
/* Takes in the least and the greatest of some values. */
paimon_status pm_column_stats_widen(pm_column_stats *stats, paimon_layout layout,
                                    const pm_value found[2], paimon_error *err);
void pm_column_stats_release(pm_column_stats *stats);

/* Encodes the fields of `row`, where field i has `stats[columns[i]]` and `modes[i]`. With NULL
 * `columns` it has `stats[i]`, and with NULL `modes` PM_STATS_FULL. */
paimon_status pm_stats_encode(pm_stats *out, pm_arena *arena, const paimon_type *row,
                              const pm_column_stats *stats, const size_t *columns,
                              const int32_t *modes, paimon_error *err);
