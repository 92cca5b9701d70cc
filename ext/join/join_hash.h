/* Hashes join keys so that SQL values have the same hash whenever some affinity could make them
 * equal, like 5, 5.0, '5' and '05'. SQLite then rechecks the rows that a hash finds. */
#pragma once

#include "ext/values/values.h"

/* Set `db`, leave `to_number` NULL, and finalize `to_number` after use. */
typedef struct join_hasher {
  sqlite3 *db;
  sqlite3_stmt *to_number;
} join_hasher;

static inline uint64_t join_hash_mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
  return hash ^ hash >> 32;
}

/* Gives the number to pass to join_hash_mix for `value`; for an integer that is the integer itself.
 * All spellings of one time give the same number. `uses` has the comparison's flags (plan.h): with
 * TERM_FOLDS, ASCII case and trailing spaces are ignored, and with TERM_DECIMALS, text such as
 * '5.00' is read as an integer without being rounded to a double first. */
paimon_status join_key(uint64_t *out, join_hasher *hasher, const cell *value, unsigned uses,
                       paimon_error *err);
/* Replaces `count` unscaled decimals with what join_key gives for their values as REALs. */
void join_keys_of_decimals(uint64_t *values, size_t count, int32_t scale);
