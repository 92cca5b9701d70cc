/* Reference counting, for objects that cross threads or live in the cache. Such a "shared object"
 * is a struct whose first member is a pm_object. Unless its own comment calls it thread-safe, it
 * must not change once a second owner can see it. */
#pragma once

#include <stdatomic.h>
#include <stdlib.h>

typedef struct pm_object {
  atomic_size_t owners;
  void (*clear)(void *self); /* Releases the members, but not the struct. May be NULL. */
} pm_object;

/* A zeroed struct of `size` bytes with one owner, or NULL. */
static inline void *pm_object_new(size_t size, void (*clear)(void *self)) {
  pm_object *object = calloc(1, size);
  if (object != NULL) {
    atomic_init(&object->owners, 1);
    object->clear = clear;
  }
  return object;
}

/* Adds an owner and returns `shared`. Accepts NULL. */
static inline void *pm_retain(const void *shared) {
  pm_object *object = (pm_object *)shared;
  if (object != NULL) {
    atomic_fetch_add_explicit(&object->owners, 1, memory_order_relaxed);
  }
  return object;
}

/* Drops an owner, and frees the struct if that was the last. Accepts NULL. */
void pm_release(const void *shared);

/* Yields the status of `call`. If that is a failure, first releases `*out` and sets it to NULL. A
 * constructor ends with this once it has put its new object into `*out`. */
#define pm_release_if_failed(out, call)       \
  __extension__({                             \
    const paimon_status call_status = (call); \
    if (call_status != PAIMON_OK) {           \
      pm_release(*(out));                     \
      *(out) = NULL;                          \
    }                                         \
    call_status;                              \
  })
