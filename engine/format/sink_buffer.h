/* Collects the small writes of a file writer, so that its sink gets few and large ones. */
#pragma once

#include "engine/format/writer.h"

/* The caller zeroes it and sets `sink`. It may append to `pending`, and must release that. */
typedef struct pm_sink_buffer {
  pm_sink *sink;
  pm_buffer pending; /* The bytes that the sink has not been given yet. */
  uint64_t flushed;  /* The number of bytes that it has been given. */
} pm_sink_buffer;

/* The size of the file so far, which is the offset of the next byte. */
static inline uint64_t pm_sink_buffer_offset(const pm_sink_buffer *out) {
  return out->flushed + out->pending.size;
}

paimon_status pm_sink_buffer_put(pm_sink_buffer *out, pm_slice bytes, paimon_error *err);
/* Writes all pending bytes to the sink. Fails if an earlier append to them ran out of memory. */
paimon_status pm_sink_buffer_flush(pm_sink_buffer *out, paimon_error *err);
