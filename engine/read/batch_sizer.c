#include "engine/read/batch_sizer.h"

#include <inttypes.h>

#include "engine/base/limits.h"

struct paimon_batch_sizer {
  pm_object object;
  _Atomic int64_t rows; /* 0 if it is cleared. */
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

/* Fetches the next batch if the current one is used up and the stream has not ended. */
static paimon_status refill(pm_feed *feed, paimon_error *err) {
  if (pm_feed_left(feed) == 0 && feed->stream != NULL) {
    return pm_feed_advance(feed, err);
  }
  return PAIMON_OK;
}

static paimon_status join(paimon_vector *joined, pm_feed *feed, size_t rows, size_t memory,
                          paimon_error *err) {
  /* Whatever is asked for, a batch stays well within what a vector can hold. */
  const size_t most_bytes = PM_MIN(memory, PM_MAX_BLOCK_BYTES);
  rows = PM_MIN(rows, PM_MAX_VALUES / 2);
  while (pm_feed_left(feed) > 0) {
    const size_t count = PM_MIN(pm_feed_left(feed), rows - joined->length);
    PM_TRY(pm_vector_append_range(joined, feed->batch, feed->used, count, err));
    feed->used += count;
    if (joined->length == rows || pm_vector_size(joined) >= most_bytes) {
      break;
    }
    PM_TRY(refill(feed, err));
  }
  return PAIMON_OK;
}

paimon_status pm_sized_next(paimon_vector **out, pm_feed *feed, const paimon_batch_sizer *sizer,
                            size_t usual_rows, size_t memory, paimon_error *err) {
  const size_t sized = sizer == NULL ? 0 : (size_t)sizer->rows;
  const size_t wanted = sized != 0 ? sized : usual_rows;
  *out = NULL;
  PM_TRY(refill(feed, err));
  const size_t left = pm_feed_left(feed);
  if (left == 0) {
    return PAIMON_OK;
  }
  if (wanted > left) {
    PM_TRY(pm_vector_like(out, feed->batch, 0, err));
    const paimon_status status = join(*out, feed, wanted, memory, err);
    if (status != PAIMON_OK) {
      pm_release(*out);
      *out = NULL;
    }
    return status;
  }
  const size_t count = wanted == 0 ? left : wanted;
  if (count == feed->batch->length) {
    *out = feed->batch;
    feed->batch = NULL;
    return PAIMON_OK;
  }
  feed->used += count;
  return pm_vector_slice(out, feed->batch, feed->used - count, count, err);
}
