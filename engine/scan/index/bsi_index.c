/* Searches a `bsi` (bit-sliced) index. It has the row count and two halves: one for the values from
 * zero up, and one for the magnitudes of negative values. Either may be absent. Each has a minimum,
 * and then each row's difference from it as pm_bit_slices (index.h). */
#include "engine/scan/index/index.h"

enum { VERSION = 1 };

typedef struct half {
  int64_t minimum;
  pm_bit_slices slices; /* `present` is NULL if the half is absent. */
} half;

/* Clears `*known` if the half has a version that we cannot read. */
static paimon_status read_half(half *out, bool *known, pm_input *in, paimon_error *err) {
  if (pm_input_byte(in) == 0) {
    return in->failed ? pm_corrupt(err, "it is cut short") : PAIMON_OK;
  }
  if (pm_input_byte(in) != VERSION) {
    *known = false;
    return PAIMON_OK;
  }
  out->minimum = (int64_t)pm_input_be64(in);
  pm_input_be64(in); /* The maximum. */
  PM_TRY(pm_bitmap_read(&out->slices.present, in, err));
  out->slices.count = pm_input_be32(in);
  if (in->failed || out->slices.count > PM_COUNT(out->slices.slices)) {
    return pm_corrupt(err, "its number of slices is impossible");
  }
  for (size_t i = 0; i < out->slices.count; i++) {
    PM_TRY(pm_bitmap_read(&out->slices.slices[i], in, err));
  }
  return PAIMON_OK;
}

static paimon_status search_half(pm_index *index, const half *stored, bool negative,
                                 const pm_leaf *keys, paimon_error *err) {
  pm_buffer ranges = {0};
  for (size_t i = 0; i < keys->interval_count; i++) {
    const pm_interval *interval = &keys->intervals[negative ? keys->interval_count - 1 - i : i];
    const pm_int128 low = negative ? -interval->high.integer : interval->low.integer;
    const pm_int128 high = negative ? -interval->low.integer : interval->high.integer;
    const pm_number_range range = {low - stored->minimum, high - stored->minimum + 1};
    pm_buffer_append(&ranges, &range, sizeof range);
  }
  const paimon_status status = pm_bit_slices_select(index->rows, &stored->slices, &ranges, err);
  pm_buffer_release(&ranges);
  return status;
}

paimon_status pm_bsi_index_search(pm_index *index, const pm_leaf *keys, paimon_error *err) {
  pm_input in;
  PM_TRY(pm_index_read(&in, index, 0, index->size, err));
  bool known = pm_input_byte(&in) == VERSION;
  const uint32_t row_count = pm_input_be32(&in);
  half halves[2] = {0};
  paimon_status status = PAIMON_OK;
  roaring_bitmap_t *present = roaring_bitmap_create();
  PM_ALLOCATED(present);
  for (size_t i = 0; known && i < 2; i++) {
    PM_STEP(read_half(&halves[i], &known, &in, err));
    if (halves[i].slices.present != NULL) {
      PM_STEP(search_half(index, &halves[i], i == 1, keys, err));
      roaring_bitmap_or_inplace(present, halves[i].slices.present);
    }
  }
  index->known_rows = known ? row_count : 0;
  if (keys->null) {
    status = pm_index_add_complement(index, present, err);
  }
done:
  pm_bitmap_free(present);
  pm_bit_slices_release(&halves[0].slices);
  pm_bit_slices_release(&halves[1].slices);
  return status;
}
