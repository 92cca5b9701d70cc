#include "engine/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool pm_buffer_grow(pm_buffer *buffer, size_t extra) {
  if (extra > SIZE_MAX / 4 - buffer->size) {
    buffer->failed = true;
    return false;
  }
  const size_t capacity = PM_MAX(buffer->size + extra, PM_MAX(buffer->capacity * 2, (size_t)64));
  uint8_t *data = realloc(buffer->data, capacity + PM_PADDING);
  if (data == NULL) {
    buffer->failed = true;
    return false;
  }
  buffer->data = data;
  buffer->capacity = capacity;
  return true;
}

void pm_buffer_zeros(pm_buffer *buffer, size_t count) {
  void *to = pm_buffer_extend(buffer, count);
  if (to != NULL) {
    memset(to, 0, count);
  }
}

void pm_buffer_varint(pm_buffer *buffer, uint64_t value) {
  if (!pm_buffer_reserve(buffer, 10)) {
    return;
  }
  for (; value >= 0x80; value >>= 7) {
    buffer->data[buffer->size++] = (uint8_t)(value | 0x80);
  }
  buffer->data[buffer->size++] = (uint8_t)value;
}

void pm_buffer_format(pm_buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int size = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  if (size < 0 || !pm_buffer_reserve(buffer, (size_t)size + 1)) {
    buffer->failed = true;
    return;
  }
  va_start(arguments, format);
  vsnprintf((char *)buffer->data + buffer->size, (size_t)size + 1, format, arguments);
  va_end(arguments);
  buffer->size += (size_t)size;
}

const char *pm_buffer_string(pm_buffer *buffer) {
  if (!pm_buffer_reserve(buffer, 1) || buffer->failed) {
    return NULL;
  }
  buffer->data[buffer->size] = 0;
  return (const char *)buffer->data;
}

void pm_buffer_release(pm_buffer *buffer) {
  free(buffer->data);
  *buffer = (pm_buffer){0};
}
