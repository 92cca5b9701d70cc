/* Memory that is freed all at once. */
#pragma once

#include "engine/base/bytes.h"
#include "engine/base/status.h"

/* Zero-initialised is empty. */
typedef struct pm_arena {
  struct pm_arena_block *blocks;
  size_t size; /* Bytes taken from the system. */
} pm_arena;

/* Each gives NULL when out of memory. */

/* Zeroed and 16-byte aligned; not NULL for a count of 0. */
void *pm_arena_array(pm_arena *arena, size_t count, size_t size);
#define PM_NEW(arena, type, count) ((type *)pm_arena_array((arena), (count), sizeof(type)))
/* A copy, followed by a NUL. */
void *pm_arena_copy(pm_arena *arena, const void *data, size_t size);
char *pm_arena_text(pm_arena *arena, const char *text);
char *pm_arena_format(pm_arena *arena, const char *format, ...) PM_PRINTF(2);

/* Frees everything and leaves the arena empty. */
void pm_arena_release(pm_arena *arena);
