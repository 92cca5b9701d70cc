/* Sizes and grows a hash index. Searches are written out by its users. */
#include "engine/exec/group/hash_index.h"

#include <stdlib.h>

#include "engine/base/os/system.h"

/* Up to this many items, a collision's mispredicted branch costs more than the cache misses of a
 * sparser table. */
enum { FEW_ITEMS = 32 << 10 };

size_t pm_hash_index_capacity(size_t count) {
  const size_t wanted = count <= FEW_ITEMS ? 4 * count : 2 * count;
  size_t capacity = 16;
  while (capacity < wanted) {
    capacity *= 2;
  }
  return capacity;
}

void pm_hash_index_add(pm_hash_index *index, uint64_t entry) {
  size_t at = entry >> index->shift;
  while (index->entries[at] != 0) {
    at = (at + 1) & (index->capacity - 1);
  }
  index->entries[at] = entry;
}

paimon_status pm_hash_index_reserve(pm_hash_index *index, size_t count, paimon_error *err) {
  const size_t capacity = pm_hash_index_capacity(count);
  if (capacity <= index->capacity) {
    return PAIMON_OK;
  }
  pm_hash_index grown = {.entries = calloc(capacity, sizeof *grown.entries),
                         .capacity = capacity,
                         .shift = 64 - (unsigned)__builtin_ctzll(capacity)};
  PM_ALLOCATED(grown.entries);
  pm_advise_huge_pages(grown.entries, capacity * sizeof *grown.entries);
  /* The used entries are first packed together, which needs no unpredictable branch. */
  size_t used = 0;
  for (size_t i = 0; i < index->capacity; i++) {
    const uint64_t entry = index->entries[i];
    index->entries[used] = entry;
    used += entry != 0;
  }
  for (size_t i = 0; i < used; i++) {
    pm_hash_index_add(&grown, index->entries[i]);
  }
  free(index->entries);
  *index = grown;
  return PAIMON_OK;
}

size_t pm_hash_index_size(const pm_hash_index *index, size_t count) {
  const size_t needed = pm_hash_index_capacity(count);
  return (index->capacity + (needed > index->capacity ? needed : 0)) * sizeof *index->entries;
}

void pm_hash_index_release(pm_hash_index *index) {
  free(index->entries);
  *index = (pm_hash_index){0};
}
