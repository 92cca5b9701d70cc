#include "ext/values/record.h"

/* Each value is a type byte; then a number's 8 bytes, or a 4-byte size and so many bytes. */
enum { LARGEST_HEAD = 9 };

static void put(record *r, const void *bytes, size_t size) {
  if (size > 0) {
    memcpy(r->data + r->size, bytes, size);
    r->size += size;
  }
}

paimon_status record_append(record *r, const cell *value, paimon_error *err) {
  const bool has_bytes = value->type == SQLITE_TEXT || value->type == SQLITE_BLOB;
  const size_t needed = r->size + LARGEST_HEAD + (has_bytes ? value->size : 0);
  if (r->data == NULL || needed > r->capacity) {
    uint8_t *data = realloc(r->data, 2 * needed);
    ALLOCATED(data);
    r->data = data;
    r->capacity = 2 * needed;
  }
  r->data[r->size++] = (uint8_t)value->type;
  if (value->type == SQLITE_INTEGER) {
    put(r, &value->integer, sizeof value->integer);
  } else if (value->type == SQLITE_FLOAT) {
    const double real = value->real == 0 ? 0 : value->real; /* A REAL column loses a zero's sign. */
    put(r, &real, sizeof real);
  } else if (has_bytes) {
    const uint32_t size = (uint32_t)value->size;
    put(r, &size, sizeof size);
    put(r, value->bytes, size);
  }
  return PAIMON_OK;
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

static const uint8_t *take(void *out, const uint8_t *at, size_t size) {
  memcpy(out, at, size);
  return at + size;
}

int packed_bind(sqlite3_stmt *statement, packed values, size_t count) {
  const uint8_t *at = values.data;
  int code = SQLITE_OK;
  for (int i = 1; code == SQLITE_OK && (size_t)i <= count; i++) {
    const int type = *at++;
    if (type == SQLITE_INTEGER) {
      int64_t integer;
      at = take(&integer, at, sizeof integer);
      code = sqlite3_bind_int64(statement, i, integer);
    } else if (type == SQLITE_FLOAT) {
      double real;
      at = take(&real, at, sizeof real);
      code = sqlite3_bind_double(statement, i, real);
    } else if (type == SQLITE_NULL) {
      code = sqlite3_bind_null(statement, i);
    } else {
      uint32_t size;
      at = take(&size, at, sizeof size);
      code = type == SQLITE_TEXT ? sqlite3_bind_text64(statement, i, (const char *)at, size,
                                                       SQLITE_STATIC, SQLITE_UTF8)
                                 : sqlite3_bind_blob64(statement, i, at, size, SQLITE_STATIC);
      at += size;
    }
  }
  return code;
}
