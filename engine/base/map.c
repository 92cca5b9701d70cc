#include "engine/base/map.h"

#include <stdlib.h>
#include <xxhash.h>

struct pm_map_slot {
  pm_slice key; /* `data` is NULL in a free slot. */
  uint64_t hash;
  size_t value;
};

static struct pm_map_slot *find_slot(const pm_map *map, pm_slice key, uint64_t hash) {
  for (size_t i = hash;; i++) {
    struct pm_map_slot *slot = &map->slots[i & (map->capacity - 1)];
    if (slot->key.data == NULL || (slot->hash == hash && pm_slice_equal(slot->key, key))) {
      return slot;
    }
  }
}

size_t pm_map_get(const pm_map *map, pm_slice key) {
  if (map->count == 0) {
    return PM_ABSENT;
  }
  const struct pm_map_slot *slot = find_slot(map, key, XXH3_64bits(key.data, key.size));
  return slot->key.data == NULL ? PM_ABSENT : slot->value;
}

static paimon_status grow(pm_map *map, paimon_error *err) {
  pm_map grown = *map;
  grown.capacity = PM_MAX(map->capacity * 2, (size_t)16);
  PM_ALLOCATED(grown.slots = calloc(grown.capacity, sizeof *grown.slots));
  for (size_t i = 0; i < map->capacity; i++) {
    if (map->slots[i].key.data != NULL) {
      *find_slot(&grown, map->slots[i].key, map->slots[i].hash) = map->slots[i];
    }
  }
  free(map->slots);
  *map = grown;
  return PAIMON_OK;
}

paimon_status pm_map_put(pm_map *map, pm_slice key, size_t value, paimon_error *err) {
  if (map->count * 2 >= map->capacity) {
    PM_TRY(grow(map, err));
  }
  const uint64_t hash = XXH3_64bits(key.data, key.size);
  struct pm_map_slot *slot = find_slot(map, key, hash);
  if (slot->key.data == NULL) {
    PM_ALLOCATED(slot->key.data = pm_arena_copy(&map->keys, key.data, key.size));
    slot->key.size = key.size;
    slot->hash = hash;
    map->count++;
  }
  slot->value = value;
  return PAIMON_OK;
}

void pm_map_release(pm_map *map) {
  free(map->slots);
  pm_arena_release(&map->keys);
  *map = (pm_map){0};
}
