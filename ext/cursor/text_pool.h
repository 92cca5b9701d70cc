/* A pool of dates and short strings that stay at one address for as long as their virtual table
 * exists. No statement outlives a table that it reads, so SQLite can use the text without a copy.
 * The pool has a fixed size. Its functions return NULL for text that does not fit, and when memory
 * runs out. */
#pragma once

#include "paimonlite/paimon_data.h"

enum { POOL_FIRST_DAY = -25567, POOL_DAYS = 1 << 16 }; /* From 1900 into 2079. */

/* All zeros is an empty pool. */
typedef struct text_pool {
  char (*dates)[sizeof "2000-01-01"]; /* The text of each day; empty until it is first asked for. */
  struct pooled_strings *strings;
} text_pool;

/* Returns the pool's copy of the string, which ends in a NUL. Equal bytes give the same copy. */
const char *text_pool_add(text_pool *pool, const uint8_t *bytes, size_t size);
/* Allocates the dates. It must have returned true before text_pool_date is called. */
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
