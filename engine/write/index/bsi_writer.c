/* Writes a `bsi` (bit-sliced) index: for each bit of a number's magnitude, a bitmap of the rows
 * that have it set. One half of the index is for values from 0 up, the other for negative ones. */
#include "engine/write/index/kinds.h"

enum { VERSION = 1 };

/* Whether the item belongs to the half that `negative` selects. Also gives its absolute value. */
static bool is_in_half(uint64_t *magnitude, const pm_index_item *item, bool negative) {
  *magnitude = negative ? 0 - (uint64_t)item->integer : (uint64_t)item->integer;
  return (item->integer < 0) == negative;
}

static paimon_status put_half(pm_buffer *out, pm_bit_slices *slices, const pm_index_input *input,
                              bool negative, paimon_error *err) {
  const pm_index_item *items = PM_ITEMS(input->items, pm_index_item);
  const size_t count = PM_ITEM_COUNT(input->items, pm_index_item);
  uint64_t magnitude;
  uint64_t greatest = 0;
  bool has_any = false;
  for (size_t i = 0; i < count; i++) {
    if (is_in_half(&magnitude, &items[i], negative)) {
      greatest = PM_MAX(greatest, magnitude);
      has_any = true;
    }
  }
  pm_buffer_byte(out, has_any);
  if (!has_any) {
    return PAIMON_OK;
  }
  PM_TRY(pm_bit_slices_init(slices, greatest, err));
  for (size_t i = 0; i < count; i++) {
    if (is_in_half(&magnitude, &items[i], negative)) {
      pm_bit_slices_add(slices, items[i].row, magnitude);
    }
  }
  pm_buffer_byte(out, VERSION);
  pm_index_put(out, 0, sizeof(int64_t)); /* The minimum, which Java also leaves at 0. */
  pm_index_put(out, greatest, sizeof(int64_t));
  pm_bitmap_write(out, slices->present);
  pm_index_put32(out, slices->count);
  for (size_t i = 0; i < slices->count; i++) {
    pm_bitmap_write(out, slices->slices[i]);
  }
  return PAIMON_OK;
}

paimon_status pm_bsi_index_write(pm_buffer *out, pm_index_input *input, paimon_error *err) {
  pm_buffer_byte(out, VERSION);
  pm_index_put32(out, input->row_count);
  for (int negative = 0; negative < 2; negative++) {
    pm_bit_slices slices = {0};
    const paimon_status status = put_half(out, &slices, input, negative, err);
    pm_bit_slices_release(&slices);
    PM_TRY(status);
  }
  return PAIMON_OK;
}
