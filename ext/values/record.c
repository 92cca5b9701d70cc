#include "ext/values/record.h"

/* A value starts with a byte that has its type in the low four bits and its digit_loss above them.
 * Then a number has 8 bytes, a text or blob has a 4-byte size and its bytes, and NULL has nothing.
 */
enum { LARGEST_HEAD = 9 };

static void put(record *r, const void *bytes, size_t size) {
  if (size > 0) {
    memcpy(r->data + r->size, bytes, size);
    r->size += size;
  }
}

paimon_status record_append_exactly(record *r, const cell *value, paimon_error *err) {
  const bool has_bytes = value->type == SQLITE_TEXT || value->type == SQLITE_BLOB;
  const size_t needed = r->size + LARGEST_HEAD + (has_bytes ? value->size : 0);
  if (r->data == NULL || needed > r->capacity) {
    uint8_t *data = realloc(r->data, 2 * needed);
    ALLOCATED(data);
    r->data = data;
    r->capacity = 2 * needed;
  }
  r->data[r->size++] = (uint8_t)(value->type | value->loss << 4);
  if (value->type == SQLITE_INTEGER || value->type == SQLITE_FLOAT) {
    put(r, &value->integer, sizeof value->integer); /* A real shares these bytes. */
  } else if (has_bytes) {
    const uint32_t size = (uint32_t)value->size;
    put(r, &size, sizeof size);
    put(r, value->bytes, size);
  }
  return PAIMON_OK;
}

paimon_status record_append(record *r, const cell *value, paimon_error *err) {
  cell stored = *value;
  stored.loss = LOSES_NOTHING;
  if (stored.type == SQLITE_FLOAT && stored.real == 0) {
    stored.real = 0; /* A REAL column stores -0.0 as 0.0. */
  }
  return record_append_exactly(r, &stored, err);
}

paimon_status record_of_row(record *r, sqlite3_stmt *statement, size_t count, paimon_error *err) {
  r->size = 0;
  for (size_t i = 0; i < count; i++) {
    const cell value = cell_of_value(sqlite3_column_value(statement, (int)i));
    ALLOCATED(value.bytes);
    TRY(record_append(r, &value, err));
  }
  return PAIMON_OK;
}

const uint8_t *packed_read(cell *out, const uint8_t *at) {
  out->loss = (digit_loss)(*at >> 4);
  out->type = *at++ & 15;
  if (out->type == SQLITE_NULL) {
    return at;
  }
  if (out->type == SQLITE_INTEGER || out->type == SQLITE_FLOAT) {
    memcpy(&out->integer, at, sizeof out->integer);
    return at + sizeof out->integer;
  }
  uint32_t size;
  memcpy(&size, at, sizeof size);
  out->size = size;
  out->bytes = at + sizeof size;
  return at + sizeof size + size;
}

bool packed_is_valid(packed values) {
  for (size_t at = 0; at < values.size;) {
    const int type = values.data[at++];
    size_t size = type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sizeof(int64_t) : 0;
    if (type == SQLITE_TEXT || type == SQLITE_BLOB) {
      uint32_t length = 0;
      memcpy(&length, values.data + at, MIN(sizeof length, values.size - at));
      size = sizeof length + (size_t)length;
    }
    if (type < SQLITE_INTEGER || type > SQLITE_NULL || size > values.size - at) {
      return false;
    }
    at += size;
  }
  return true;
}

int packed_bind(sqlite3_stmt *statement, packed values, size_t count) {
  const uint8_t *at = values.data;
  int code = SQLITE_OK;
  for (int i = 1; code == SQLITE_OK && (size_t)i <= count; i++) {
    cell value;
    at = packed_read(&value, at);
    code = cell_bind(statement, i, &value);
  }
  return code;
}
