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
 * All spellings of one time give the same number. With TERM_FOLDS in `uses`, ASCII case and
 * trailing spaces are ignored. With TERM_DECIMALS, a whole number counts as an integer however it
 * is written. */
paimon_status join_key(uint64_t *out, join_hasher *hasher, const cell *value, unsigned uses,
                       paimon_error *err);
/* Replaces the unscaled integers of a FORM_DECIMAL column with what join_key gives for them. */
void join_keys_of_decimals(uint64_t *values, size_t count, int32_t scale);
