/* An arena hands out memory in small pieces, and frees it all at once. Like all of sys/, this
 * header is only for ext/: it is not installed, and may change. */
#pragma once

#include "paimonlite/paimon_base.h"

typedef struct pm_arena paimon_arena;

/* The functions that allocate give NULL when memory runs out. */
paimon_arena *paimon_arena_new(void);
/* The memory is zeroed and 16-byte aligned. A count of 0 gives a valid pointer too. */
void *paimon_arena_array(paimon_arena *arena, size_t count, size_t size);
/* Copies `size` bytes of `data`, and puts a NUL after the copy. */
void *paimon_arena_copy(paimon_arena *arena, const void *data, size_t size);
/* Has the arena call `destroy(object)` when it is freed. If memory runs out, this destroys the
 * object at once and gives false. */
bool paimon_arena_adopt(paimon_arena *arena, void *object, void (*destroy)(void *object));
/* Accepts NULL. */
void paimon_arena_free(paimon_arena *arena);
