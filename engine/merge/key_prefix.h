/* Key prefixes: each key's first 128 bits as a number, encoded so that a smaller prefix means a
 * smaller key. Sorts and merges compare whole keys only where the prefixes are equal. */
#pragma once

#include "engine/data/vector/interleave.h"

/* A row's prefix, and where the row is. */
typedef struct pm_keyed {
  uint64_t high;
  uint64_t low;
  pm_place place;
} pm_keyed;

/* Whether equal prefixes mean equal keys, for keys of this ROW type that have no NULLs. */
bool pm_key_prefix_is_exact(const paimon_type *key);

/* Fills `out` for every row of `batch`, whose columns at `positions` are the key. `source` is
 * copied to `place.source`. Returns whether, within this batch, equal prefixes mean equal keys. */
bool pm_key_prefixes(pm_keyed *out, const paimon_vector *batch, const size_t *positions,
                     size_t position_count, uint32_t source);

static inline pm_uint128 pm_keyed_prefix(const pm_keyed *keyed) {
  return (pm_uint128)keyed->high << 64 | keyed->low;
}
