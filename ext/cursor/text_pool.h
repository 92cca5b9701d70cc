/* Short texts that stay where they are for as long as their virtual table does. No statement that
 * reads the table outlives it, so SQLite may keep them without a copy. The pool's size is bounded:
 * for what it cannot take, and without memory, it gives NULL. */
#pragma once

#include "paimonlite/paimon_data.h"

enum { POOL_FIRST_DAY = -25567, POOL_DAYS = 1 << 16 }; /* From 1900 into 2079. */

/* Zero-initialised is ready. */
typedef struct text_pool {
  char (*dates)[sizeof "2000-01-01"]; /* Each is empty until it is first asked for. */
  struct pooled_strings *strings;
} text_pool;

/* A copy that ends in a NUL. Equal bytes give the same copy. */
const char *text_pool_add(text_pool *pool, const uint8_t *bytes, size_t size);
/* Must have returned true before text_pool_date is called. */
bool text_pool_open_dates(text_pool *pool);
void text_pool_write_date(char *to, const paimon_type *type, int32_t day);
void text_pool_release(text_pool *pool);

static inline const char *text_pool_date(text_pool *pool, const paimon_type *type, int32_t day) {
  const uint32_t slot = (uint32_t)day - (uint32_t)POOL_FIRST_DAY;
  if (slot >= POOL_DAYS) {
    return NULL;
  }
  char *text = pool->dates[slot];
  if (text[0] == 0) {
    text_pool_write_date(text, type, day);
  }
  return text;
}
