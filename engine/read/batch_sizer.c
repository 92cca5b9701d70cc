/* The paimon_batch_sizer of the public API: a batch size that can be changed during a read. */
#include <inttypes.h>

#include "engine/base/object.h"
#include "engine/base/status.h"
#include "paimonlite/paimon_read.h"

struct paimon_batch_sizer {
  pm_object object;
  _Atomic int64_t rows; /* 0 if no size is set. */
};

paimon_status paimon_batch_sizer_new(paimon_batch_sizer **out, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, NULL));
  return PAIMON_OK;
}

void paimon_batch_sizer_free(paimon_batch_sizer *sizer) {
  pm_release(sizer);
}

paimon_status paimon_batch_sizer_set(paimon_batch_sizer *sizer, int64_t rows, paimon_error *err) {
  if (rows <= 0) {
    return pm_invalid(err, "a batch size must be positive, not %" PRId64, rows);
  }
  sizer->rows = rows;
  return PAIMON_OK;
}

void paimon_batch_sizer_clear(paimon_batch_sizer *sizer) {
  sizer->rows = 0;
}

int64_t paimon_batch_sizer_get(const paimon_batch_sizer *sizer) {
  return sizer->rows;
}
