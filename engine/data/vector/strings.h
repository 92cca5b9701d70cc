/* Copies strings into a vector in bulk, so that its buffer grows once for many strings. */
#pragma once

#include "engine/data/vector/vector.h"

/* Callers gather up to this many slices on the stack, and pass them to pm_strings_store. */
enum { PM_STRING_STEP = 512 };

/* Gives the bytes of a row, or an empty slice for a NULL. */
static inline pm_slice pm_string_at(const paimon_vector *from, size_t row) {
  pm_slice value = pm_vector_bytes(from, row);
  value.size = pm_vector_is_null(from, row) ? 0 : value.size;
  return value;
}

/* Copies `count` strings, at least one, into the rows of `to` from `at` on. `to` is a BYTES vector
 * with no dictionary and with capacity for those rows. The strings must lie in other vectors, whose
 * padding lets us read past their ends. `more` is how many strings later calls will add; it is only
 * a hint for sizing the buffer. */
paimon_status pm_strings_store(paimon_vector *to, size_t at, const pm_slice *values, size_t count,
                               size_t more, paimon_error *err);
