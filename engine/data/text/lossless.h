/* Whether a cast keeps values. Paimon's casts cut, pad, round and wrap without a word, so whoever
 * asks for one must look. A value is kept if it is the same number, time, text or bytes afterwards,
 * or if text spells it: 5 and '5' are one value, but 7 and '007' are two. */
#pragma once

#include "engine/data/vector/vector.h"

/* Whether the cast keeps every value that can be stored as `from`. Fields of ROWs are matched by
 * id, and those that only one side has do not count. */
bool pm_cast_is_lossless(const paimon_type *from, const paimon_type *to);

/* One value of a vector, with its type. */
typedef struct pm_cell {
  const paimon_vector *vector;
  const paimon_type *type;
  size_t row;
} pm_cell;

/* Whether `after`, which a cast has made, is the value `before`. If not, both are moved to the
 * innermost part that differs. */
bool pm_cell_is_kept(pm_cell *before, pm_cell *after);

/* Fails with PAIMON_INVALID, showing the two values. */
paimon_status pm_cell_refuse_change(pm_cell before, pm_cell after, paimon_error *err);

/* As pm_cast, but it fails on a value that would not be kept. */
paimon_status pm_cast_exactly(paimon_vector **out, const paimon_vector *vector,
                              const paimon_type *from, const paimon_type *to, paimon_error *err);

/* The digits before the point that the values of an integer or DECIMAL type can have. */
int32_t pm_whole_digits(const paimon_type *type);
