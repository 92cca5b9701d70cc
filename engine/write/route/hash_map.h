/* Maps from key hashes to numbers, with which a write remembers each key's dynamic bucket.
 *
 * A write's maps share a memory limit. When they outgrow it, all are moved to sorted runs in a
 * spill file. A Bloom filter of fixed size then spares most new hashes a search of the file. */
#pragma once

#include "engine/io/spill_file.h"
#include "engine/write/route/hash_index.h"

/* The maps of one write. Zero it, set the limit `memory`, and do not move it afterwards. Use it
 * from one thread at a time. */
typedef struct pm_hash_maps {
  size_t memory;
  pm_buffer maps; /* Of `pm_hash_map *`. */
  size_t table_bytes;
  /* The rest is set by the first spill. */
  uint64_t *filter;
  size_t filter_words;
  pm_spill_file file;
  paimon_error failure;
} pm_hash_maps;

typedef struct pm_hash_map pm_hash_map;

/* An empty map, which lives as long as `maps`. */
paimon_status pm_hash_map_new(pm_hash_map **out, pm_hash_maps *maps, paimon_error *err);
void pm_hash_maps_release(pm_hash_maps *maps);

/* The memory that the maps take now, or will take again as they refill after a spill. */
static inline size_t pm_hash_maps_size(const pm_hash_maps *maps) {
  return maps->filter != NULL ? maps->memory : PM_MIN(maps->table_bytes, maps->memory);
}

/* `*out` is 0 if the map lacks the hash. */
paimon_status pm_hash_map_get(uint32_t *out, const pm_hash_map *map, uint32_t hash,
                              paimon_error *err);
/* Adds a hash that the map does not have, with a number other than 0. After a failure to spill,
 * every call on any of the maps fails. */
paimon_status pm_hash_map_add(pm_hash_map *map, uint32_t hash, uint32_t number, paimon_error *err);
/* Starts to fetch into the CPU cache what a lookup of the hash will need. */
void pm_hash_map_prefetch(const pm_hash_map *map, uint32_t hash);
