/* Checks whether a cast keeps its values. Paimon's casts silently cut, pad, round and wrap around,
 * so we check before we let a column's type change. A value is kept if it is the same number, time,
 * text or bytes afterwards, or if one side is text that spells the other: 5 and '5' are the same
 * value, but 7 and '007' are not. */
#pragma once

#include "engine/data/vector/vector.h"

/* Whether the cast keeps every value that can be stored as `from`. Fields of ROWs are matched by
 * id, and those that only one side has do not count. */
bool pm_cast_is_lossless(const paimon_type *from, const paimon_type *to);

typedef struct pm_cell {
  const paimon_vector *vector;
  const paimon_type *type;
  size_t row;
} pm_cell;

/* Whether `after`, the result of a cast, is the same value as `before`. If it is not, both are
 * changed to point at the innermost part that differs. */
bool pm_cell_is_kept(pm_cell *before, pm_cell *after);

/* Fails with PAIMON_INVALID, showing the two values. */
paimon_status pm_cell_refuse_change(pm_cell before, pm_cell after, paimon_error *err);

/* As pm_cast, but it fails on a value that would not be kept. */
paimon_status pm_cast_exactly(paimon_vector **out, const paimon_vector *vector,
                              const paimon_type *from, const paimon_type *to, paimon_error *err);

/* The digits before the point that the values of an integer or DECIMAL type can have. */
int32_t pm_whole_digits(const paimon_type *type);
