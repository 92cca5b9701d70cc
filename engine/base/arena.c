#include "engine/base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "paimonlite/sys/arena.h"

enum { SMALLEST_BLOCK = 960, LARGEST_BLOCK = 1 << 20 };

struct pm_arena_block {
  struct pm_arena_block *previous;
  size_t used;
  size_t capacity;
  _Alignas(16) uint8_t data[];
};

struct pm_arena_adopted {
  struct pm_arena_adopted *previous;
  void *object;
  void (*destroy)(void *object);
};

void *pm_arena_array(pm_arena *arena, size_t count, size_t size) {
  size_t total;
  if (__builtin_mul_overflow(count, size, &total) || total > SIZE_MAX / 4) {
    return NULL;
  }
  total = (total + 15) & ~(size_t)15;
  struct pm_arena_block *block = arena->blocks;
  if (block == NULL || total > block->capacity - block->used) {
    const size_t usual = PM_MIN(PM_MAX(arena->size, (size_t)SMALLEST_BLOCK), (size_t)LARGEST_BLOCK);
    const size_t capacity = PM_MAX(total, usual);
    block = malloc(sizeof *block + capacity);
    if (block == NULL) {
      return NULL;
    }
    block->previous = arena->blocks;
    block->used = 0;
    block->capacity = capacity;
    arena->blocks = block;
    arena->size += capacity;
  }
  block->used += total;
  return memset(block->data + block->used - total, 0, total);
}

void *pm_arena_copy(pm_arena *arena, const void *data, size_t size) {
  void *copy = pm_arena_array(arena, size + 1, 1);
  if (copy != NULL) {
    pm_copy(copy, data, size);
  }
  return copy;
}

char *pm_arena_text(pm_arena *arena, const char *text) {
  return pm_arena_copy(arena, text, strlen(text));
}

char *pm_arena_format(pm_arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int size = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  char *text = size < 0 ? NULL : pm_arena_array(arena, (size_t)size + 1, 1);
  if (text != NULL) {
    va_start(arguments, format);
    vsnprintf(text, (size_t)size + 1, format, arguments);
    va_end(arguments);
  }
  return text;
}

bool pm_arena_adopt(pm_arena *arena, void *object, void (*destroy)(void *object)) {
  struct pm_arena_adopted *adopted = PM_NEW(arena, struct pm_arena_adopted, 1);
  if (adopted == NULL) {
    destroy(object);
    return false;
  }
  *adopted = (struct pm_arena_adopted){arena->adopted, object, destroy};
  arena->adopted = adopted;
  return true;
}

void pm_arena_release(pm_arena *arena) {
  for (struct pm_arena_adopted *each = arena->adopted; each != NULL; each = each->previous) {
    each->destroy(each->object);
  }
  for (struct pm_arena_block *block = arena->blocks; block != NULL;) {
    struct pm_arena_block *previous = block->previous;
    free(block);
    block = previous;
  }
  *arena = (pm_arena){0};
}

paimon_arena *paimon_arena_new(void) {
  return calloc(1, sizeof(paimon_arena));
}

void *paimon_arena_array(paimon_arena *arena, size_t count, size_t size) {
  return pm_arena_array(arena, count, size);
}

void *paimon_arena_copy(paimon_arena *arena, const void *data, size_t size) {
  return pm_arena_copy(arena, data, size);
}

bool paimon_arena_adopt(paimon_arena *arena, void *object, void (*destroy)(void *object)) {
  return pm_arena_adopt(arena, object, destroy);
}

void paimon_arena_free(paimon_arena *arena) {
  if (arena != NULL) {
    pm_arena_release(arena);
    free(arena);
  }
}
