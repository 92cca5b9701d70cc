/* Grows the buffers of a group table, which are read at random and may be very large. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/base/os/system.h"

/* Makes room for `extra` more bytes, in huge pages once the buffer is large enough for them. */
static inline paimon_status pm_large_buffer_reserve(pm_buffer *buffer, size_t extra,
                                                    paimon_error *err) {
  const size_t old_capacity = buffer->capacity;
  if (!pm_buffer_reserve(buffer, extra)) {
    return pm_no_memory(err);
  }
  if (buffer->capacity != old_capacity) {
    pm_advise_huge_pages(buffer->data, buffer->capacity);
  }
  return PAIMON_OK;
}
