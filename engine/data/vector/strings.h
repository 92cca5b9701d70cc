/* Copies strings from scattered places into a vector, many at a time. */
#pragma once

#include "engine/data/vector/vector.h"

/* How many strings a caller should collect for one call of pm_strings_store. */
enum { PM_STRING_STEP = 512 };

/* Gives the bytes of a row, or an empty slice for a NULL. */
static inline pm_slice pm_string_at(const paimon_vector *from, size_t row) {
  pm_slice value = pm_vector_bytes(from, row);
  value.size = pm_vector_is_null(from, row) ? 0 : value.size;
  return value;
}

/* Stores `count` strings, at least one, as the rows from `at` on. `to` must be a BYTES vector with
 * no dictionary and with room for those rows, and the strings must lie in other vectors. `more` is
 * the number of strings that will follow in later calls, so that room is made for them too. */
paimon_status pm_strings_store(paimon_vector *to, size_t at, const pm_slice *values, size_t count,
                               size_t more, paimon_error *err);
