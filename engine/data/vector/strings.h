/* Copying scattered strings into a vector. */
#pragma once

#include "engine/data/vector/vector.h"

/* How many strings a caller should collect at a time. */
enum { PM_STRING_STEP = 512 };

/* The bytes of a row; none for a NULL. */
static inline pm_slice pm_string_at(const paimon_vector *from, size_t row) {
  pm_slice value = pm_vector_bytes(from, row);
  value.size = pm_vector_is_null(from, row) ? 0 : value.size;
  return value;
}

/* Stores `count` strings of other vectors, at least one, as rows `at` and on of plain BYTES that
 * have room for those rows. `more` says how many will follow, so that their bytes get room too. */
paimon_status pm_strings_store(paimon_vector *to, size_t at, const pm_slice *values, size_t count,
                               size_t more, paimon_error *err);
