/* An open-addressing hash table of item numbers. Its user keeps the items, and compares them.
 *
 * An entry has the top 32 bits of an item's hash, and below them the item's number plus 1. An empty
 * entry is 0. The top bits also say where the search starts, so growing needs no item. */
#pragma once

#include "engine/base/bytes.h"
#include "engine/base/status.h"

/* A zeroed index is empty. */
typedef struct pm_hash_index {
  uint64_t *entries;
  size_t capacity; /* A power of two. */
  unsigned shift;  /* A search starts at `hash >> shift`. */
} pm_hash_index;

/* A search is prefetched this many rows before it is made. */
enum { PM_PREFETCH_ROWS = 16 };

/* The number of entries that an index of `count` items has. */
size_t pm_hash_index_capacity(size_t count);
/* Makes room for `count` items in all. */
paimon_status pm_hash_index_reserve(pm_hash_index *index, size_t count, paimon_error *err);
/* Adds an item that is not there yet, and for which there is room. */
void pm_hash_index_add(pm_hash_index *index, uint64_t entry);
void pm_hash_index_release(pm_hash_index *index);

/* The bytes that the index takes once it has room for `count` items, including the old entries
 * while they are moved. */
size_t pm_hash_index_size(const pm_hash_index *index, size_t count);

static inline uint64_t pm_hash_entry(uint64_t hash, size_t number) {
  return (hash >> 32 << 32) | (number + 1);
}

static inline uint32_t pm_entry_number(uint64_t entry) {
  return (uint32_t)entry - 1;
}

static inline bool pm_entry_has_hash(uint64_t entry, uint64_t hash) {
  return (entry ^ hash) >> 32 == 0;
}

/* Mixes a word into a hash. A hash starts as a random seed, so that nobody can prepare keys that
 * collide. */
static inline uint64_t pm_hash_mix(uint64_t hash, uint64_t word) {
  const pm_uint128 product = (pm_uint128)(hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
  return ((uint64_t)(product >> 64) ^ (uint64_t)product) * UINT64_C(0xD6E8FEB86659FD93);
}
