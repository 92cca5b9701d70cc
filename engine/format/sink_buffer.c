#include "engine/format/sink_buffer.h"

enum { LARGE_WRITE = 256 << 10 };

static paimon_status give(pm_sink_buffer *out, pm_slice bytes, paimon_error *err) {
  out->flushed += bytes.size;
  return bytes.size == 0 ? PAIMON_OK : out->sink->write(out->sink, bytes, err);
}

paimon_status pm_sink_buffer_flush(pm_sink_buffer *out, paimon_error *err) {
  PM_TRY(pm_buffer_check(&out->pending, err));
  const pm_slice bytes = pm_buffer_slice(&out->pending);
  out->pending.size = 0;
  return give(out, bytes, err);
}

paimon_status pm_sink_buffer_put(pm_sink_buffer *out, pm_slice bytes, paimon_error *err) {
  if (bytes.size >= LARGE_WRITE) {
    PM_TRY(pm_sink_buffer_flush(out, err));
    return give(out, bytes, err);
  }
  pm_buffer_append(&out->pending, bytes.data, bytes.size);
  return out->pending.size < LARGE_WRITE ? pm_buffer_check(&out->pending, err)
                                         : pm_sink_buffer_flush(out, err);
}
