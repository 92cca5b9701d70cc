/* SQL values packed into bytes, which are equal exactly if SQLite would store the same values. */
#pragma once

#include "ext/values/values.h"

typedef struct packed {
  const uint8_t *data;
  size_t size;
} packed;

/* Zero-initialised is empty. The owner frees `data`. */
typedef struct record {
  uint8_t *data;
  size_t size;
  size_t capacity;
} record;

static inline packed record_bytes(const record *r) {
  return (packed){r->data, r->size};
}

paimon_status record_append(record *r, const cell *value, paimon_error *err);
/* Replaces the content with the first `count` columns of the statement's row. */
paimon_status record_of_row(record *r, sqlite3_stmt *statement, size_t count, paimon_error *err);
/* Binds the first `count` values to parameters 1 and up, without copying. Returns a result code. */
int packed_bind(sqlite3_stmt *statement, packed values, size_t count);
