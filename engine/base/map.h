/* A hash map from byte strings to numbers, usually positions in an array. */
#pragma once

#include "engine/base/arena.h"

/* A zeroed map is empty. The map keeps copies of its keys. */
typedef struct pm_map {
  struct pm_map_slot *slots;
  size_t capacity;
  size_t count;
  pm_arena keys;
} pm_map;

#define PM_ABSENT SIZE_MAX

/* The value of `key`, or PM_ABSENT. */
size_t pm_map_get(const pm_map *map, pm_slice key);
/* Adds the key, or replaces its value. */
paimon_status pm_map_put(pm_map *map, pm_slice key, size_t value, paimon_error *err);
void pm_map_release(pm_map *map);
