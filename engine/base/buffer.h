/* A growable array of bytes, which also serves as a growable array of structs. */
#pragma once

#include "engine/base/bytes.h"
#include "engine/base/status.h"

/* A zeroed buffer is empty. If an allocation fails, that append is dropped and `failed` stays set.
 * So a writer may append freely and call pm_buffer_check once, before it uses the result. */
typedef struct pm_buffer {
  uint8_t *data;
  size_t size;
  size_t capacity;
  bool failed;
} pm_buffer;

/* A buffer has this many spare bytes beyond `capacity`, so decoders may load whole words there. */
#define PM_PADDING 64

/* These view a buffer as an array of `type`. */
#define PM_ITEMS(buffer, type) ((type *)(void *)(buffer).data)
#define PM_ITEM_COUNT(buffer, type) ((buffer).size / sizeof(type))

bool pm_buffer_grow(pm_buffer *buffer, size_t extra);

/* Makes room for `extra` more bytes. On success `data` is not NULL. */
static inline bool pm_buffer_reserve(pm_buffer *buffer, size_t extra) {
  return (buffer->data != NULL && extra <= buffer->capacity - buffer->size) ||
         pm_buffer_grow(buffer, extra);
}

/* Appends `size` bytes for the caller to fill; NULL on failure. */
static inline void *pm_buffer_extend(pm_buffer *buffer, size_t size) {
  if (!pm_buffer_reserve(buffer, size)) {
    return NULL;
  }
  buffer->size += size;
  return buffer->data + buffer->size - size;
}

static inline void pm_buffer_append(pm_buffer *buffer, const void *data, size_t size) {
  void *to = pm_buffer_extend(buffer, size);
  if (to != NULL) {
    pm_copy(to, data, size);
  }
}

static inline void pm_buffer_byte(pm_buffer *buffer, uint8_t byte) {
  pm_buffer_append(buffer, &byte, 1);
}

static inline void pm_buffer_text(pm_buffer *buffer, const char *text) {
  pm_buffer_append(buffer, text, strlen(text));
}

static inline pm_slice pm_buffer_slice(const pm_buffer *buffer) {
  return (pm_slice){buffer->data, buffer->size};
}

static inline paimon_status pm_buffer_check(const pm_buffer *buffer, paimon_error *err) {
  return buffer->failed ? pm_no_memory(err) : PAIMON_OK;
}

/* Appends, and fails if this or an earlier append did. */
static inline paimon_status pm_buffer_push(pm_buffer *buffer, const void *item, size_t size,
                                           paimon_error *err) {
  pm_buffer_append(buffer, item, size);
  return pm_buffer_check(buffer, err);
}

void pm_buffer_zeros(pm_buffer *buffer, size_t count);
void pm_buffer_varint(pm_buffer *buffer, uint64_t value);

/* Appends the size of `bytes` as a varint, and then the bytes. */
static inline void pm_put_sized(pm_buffer *out, pm_slice bytes) {
  pm_buffer_varint(out, bytes.size);
  pm_buffer_append(out, bytes.data, bytes.size);
}

/* Appends like printf. Do not use it for floating point, whose text depends on the locale. */
void pm_buffer_format(pm_buffer *buffer, const char *format, ...) PM_PRINTF(2);
/* The content as a C string, valid until the next change; NULL if an append has failed. */
const char *pm_buffer_string(pm_buffer *buffer);
/* Frees the bytes and leaves the buffer empty. */
void pm_buffer_release(pm_buffer *buffer);
