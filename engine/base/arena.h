/* An arena hands out memory in small pieces, and frees it all at once. */
#pragma once

#include "engine/base/buffer.h"

/* An arena that is zero-initialised is empty and ready to use. */
typedef struct pm_arena {
  struct pm_arena_block *blocks;
  struct pm_arena_adopted *adopted; /* See pm_arena_adopt. */
  size_t size;                      /* Bytes taken from the system. */
} pm_arena;

/* The functions that allocate give NULL when memory runs out. */

/* The memory is zeroed and 16-byte aligned. A count of 0 gives a valid pointer too. */
void *pm_arena_array(pm_arena *arena, size_t count, size_t size);
#define PM_NEW(arena, type, count) ((type *)pm_arena_array((arena), (count), sizeof(type)))
/* Copies `size` bytes of `data`, and puts a NUL after the copy. */
void *pm_arena_copy(pm_arena *arena, const void *data, size_t size);
char *pm_arena_text(pm_arena *arena, const char *text);
char *pm_arena_format(pm_arena *arena, const char *format, ...) PM_PRINTF(2);

/* Moves the content of `buffer` into the arena, with a NUL after it, and releases the buffer. The
 * result's `data` is NULL if the copy or an earlier append has failed. */
static inline pm_slice pm_arena_take(pm_arena *arena, pm_buffer *buffer) {
  const pm_slice copy = {buffer->failed ? NULL : pm_arena_copy(arena, buffer->data, buffer->size),
                         buffer->size};
  pm_buffer_release(buffer);
  return copy;
}

/* Has the arena call `destroy(object)` when it is released. If memory runs out, this destroys the
 * object at once and gives false. */
bool pm_arena_adopt(pm_arena *arena, void *object, void (*destroy)(void *object));

/* Frees everything and leaves the arena empty. */
void pm_arena_release(pm_arena *arena);
