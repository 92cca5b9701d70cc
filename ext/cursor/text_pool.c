#include "ext/cursor/text_pool.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "paimonlite/sys/rows.h"

enum { LONGEST_STRING = 64, SLOTS = 4096, MOST_PROBES = 8, STRING_BYTES = 56 << 10 };

typedef struct pooled_strings {
  uint16_t slots[SLOTS]; /* A hash table of offsets into `bytes`; 0 is an empty slot. */
  size_t used;
  char bytes[STRING_BYTES]; /* Each string is a size byte, its bytes and a NUL. */
} pooled_strings;

static const char *store(pooled_strings *s, uint16_t *slot, const uint8_t *bytes, size_t size) {
  if (size + 2 > STRING_BYTES - s->used || memchr(bytes, 0, size) != NULL) {
    return NULL;
  }
  s->bytes[s->used] = (char)size;
  *slot = (uint16_t)(s->used + 1);
  s->used += size + 2;
  return memcpy(s->bytes + *slot, bytes, size);
}

const char *text_pool_add(text_pool *pool, const uint8_t *bytes, size_t size) {
  if (size == 0) {
    return ""; /* `bytes` may be NULL. */
  }
  if (size > LONGEST_STRING ||
      (pool->strings == NULL && (pool->strings = calloc(1, sizeof *pool->strings)) == NULL)) {
    return NULL;
  }
  pooled_strings *s = pool->strings;
  const size_t hash = XXH32(bytes, size, 0);
  for (size_t probe = 0; probe < MOST_PROBES; probe++) {
    uint16_t *slot = &s->slots[(hash + probe) % SLOTS];
    if (*slot == 0) {
      return store(s, slot, bytes, size);
    }
    const char *text = s->bytes + *slot;
    if ((size_t)text[-1] == size && memcmp(text, bytes, size) == 0) {
      return text;
    }
  }
  return NULL;
}

bool text_pool_open_dates(text_pool *pool) {
  return pool->dates != NULL || (pool->dates = calloc(POOL_DAYS, sizeof *pool->dates)) != NULL;
}

void text_pool_write_date(char *to, const paimon_type *type, int32_t day) {
  char text[PAIMON_SCALAR_TEXT_SIZE];
  memcpy(to, text, paimon_scalar_text(text, type, day));
}

void text_pool_release(text_pool *pool) {
  free(pool->dates);
  free(pool->strings);
}
