/* A list of references to reference-counted objects (object.h), to be released together. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/base/object.h"

/* A zeroed list is empty. */
typedef struct pm_held {
  pm_buffer objects;
} pm_held;

/* Moves the caller's reference to `shared` into the list. On failure, `shared` is released. */
static inline paimon_status pm_hold(pm_held *held, const void *shared, paimon_error *err) {
  if (!pm_buffer_reserve(&held->objects, sizeof shared)) {
    pm_release(shared);
    return pm_no_memory(err);
  }
  pm_buffer_append(&held->objects, &shared, sizeof shared);
  return PAIMON_OK;
}

static inline void pm_held_release(pm_held *held) {
  for (size_t i = 0; i < PM_ITEM_COUNT(held->objects, void *); i++) {
    pm_release(PM_ITEMS(held->objects, void *)[i]);
  }
  pm_buffer_release(&held->objects);
}
