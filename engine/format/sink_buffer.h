/* Collects the small writes of a file writer, so that its sink gets few and large ones. */
#pragma once

#include "engine/format/writer.h"

/* Starts zeroed, but for `sink`. The owner may append to `pending` itself, and releases it. */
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
/* Gives the sink all pending bytes, or reports that an append to them has failed. */
paimon_status pm_sink_buffer_flush(pm_sink_buffer *out, paimon_error *err);
