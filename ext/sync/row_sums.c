#include "ext/sync/row_sums.h"

#include <xxhash.h>

/* One row that differs makes its slot's other rows suspects too, so a slot should have few. */
enum { ROWS_PER_SLOT = 16, MOST_SLOTS = 1 << 18 };

__extension__ typedef unsigned __int128 sum;

struct row_sums {
  uint64_t seed;     /* Random, so that no table's rows can cancel out by design. */
  size_t slot_count; /* A power of two. */
  sum slots[];
};

paimon_status row_sums_new(row_sums **out, int64_t rows, paimon_error *err) {
  size_t count = rows < 0 ? MOST_SLOTS : 1;
  while (count < MOST_SLOTS && (int64_t)count * ROWS_PER_SLOT < rows) {
    count *= 2;
  }
  ALLOCATED(*out = calloc(1, sizeof **out + count * sizeof(sum)));
  (*out)->slot_count = count;
  sqlite3_randomness(sizeof(uint64_t), &(*out)->seed);
  return PAIMON_OK;
}

void row_sums_free(row_sums *sums) {
  free(sums);
}

static size_t slot_of(const row_sums *sums, packed key) {
  return XXH3_64bits(key.data, key.size) & (sums->slot_count - 1);
}

void row_sums_add(row_sums *sums, packed row, size_t key_size, int sign) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(row.data, row.size, sums->seed);
  const sum value = (sum)hash.high64 << 64 | hash.low64;
  sums->slots[slot_of(sums, (packed){row.data, key_size})] += sign > 0 ? value : -value;
}

bool row_sums_may_differ(const row_sums *sums, packed key) {
  return sums == NULL || sums->slots[slot_of(sums, key)] != 0;
}

bool row_sums_all_agree(const row_sums *sums) {
  for (size_t i = 0; i < sums->slot_count; i++) {
    if (sums->slots[i] != 0) {
      return false;
    }
  }
  return true;
}
