/* Packs a row of SQL values into bytes. paimon_ship stores digests of these bytes in users'
 * databases, so the packing must not change. */
#pragma once

#include "ext/values/values.h"

/* The bytes of packed values, borrowed. */
typedef struct packed {
  const uint8_t *data;
  size_t size;
} packed;

/* A buffer to pack values into. Zero-initialised is empty. The owner frees `data`. */
typedef struct record {
  uint8_t *data;
  size_t size;
  size_t capacity;
} record;

static inline packed record_bytes(const record *r) {
  return (packed){r->data, r->size};
}

/* Appends a value so that packed_read gives back the same cell. */
paimon_status record_append_exactly(record *r, const cell *value, paimon_error *err);
/* Appends a value as a SQLite table would store it. Two records that are made this way have equal
 * bytes if and only if the stored rows would be equal. */
paimon_status record_append(record *r, const cell *value, paimon_error *err);
/* Empties `r`, and calls record_append for the first `count` columns of the statement's row. */
paimon_status record_of_row(record *r, sqlite3_stmt *statement, size_t count, paimon_error *err);

/* Unpacks the value at `at`, whose bytes `*out` borrows, and returns where the next one starts. */
const uint8_t *packed_read(cell *out, const uint8_t *at);
/* Whether bytes from outside hold whole values and nothing else, so that they are safe to read. */
bool packed_is_valid(packed values);
/* Binds the first `count` values to parameters 1 and up, without copying. Returns a result code. */
int packed_bind(sqlite3_stmt *statement, packed values, size_t count);
