/* Maps from key hashes to numbers that together stay within a budget of memory.
 *
 * When their tables outgrow it, all move to sorted runs in a temporary file. A filter of fixed size
 * then saves most new hashes from being looked for there. */
#pragma once

#include "engine/write/route/hash_index.h"

/* Zero-initialised but for `memory`. It must stay where it is. For one thread at a time. */
typedef struct pm_hash_maps {
  size_t memory;
  pm_buffer maps; /* Of `pm_hash_map *`. */
  size_t table_bytes;
  /* From the first spill on. */
  uint64_t *filter;
  size_t filter_words;
  int descriptor;
  uint64_t file_size;
  paimon_error failure;
} pm_hash_maps;

typedef struct pm_hash_map pm_hash_map;

/* An empty map, which lives as long as `maps`. */
paimon_status pm_hash_map_new(pm_hash_map **out, pm_hash_maps *maps, paimon_error *err);
void pm_hash_maps_release(pm_hash_maps *maps);

/* What they take, or will soon take again. */
static inline size_t pm_hash_maps_size(const pm_hash_maps *maps) {
  return maps->filter != NULL ? maps->memory : PM_MIN(maps->table_bytes, maps->memory);
}

/* `*out` is 0 if the map lacks the hash. */
paimon_status pm_hash_map_get(uint32_t *out, const pm_hash_map *map, uint32_t hash,
                              paimon_error *err);
/* For a hash that the map lacks, and a number that is not 0. After a failure to spill, every
 * call on any of the maps fails. */
paimon_status pm_hash_map_add(pm_hash_map *map, uint32_t hash, uint32_t number, paimon_error *err);
/* Says that the hash will soon be asked for. */
void pm_hash_map_prefetch(const pm_hash_map *map, uint32_t hash);
