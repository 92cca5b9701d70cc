#include "engine/write/index/kinds.h"

void pm_index_put(pm_buffer *out, uint64_t value, size_t size) {
  uint8_t bytes[sizeof value];
  pm_store_be64(bytes, value);
  pm_buffer_append(out, bytes + sizeof bytes - size, size);
}

void pm_index_put_key(pm_buffer *out, paimon_layout layout, const pm_index_item *item) {
  if (layout == PAIMON_LAYOUT_BYTES) {
    pm_index_put32(out, item->size);
    pm_buffer_append(out, item->bytes, item->size);
  } else if (layout == PAIMON_LAYOUT_FLOAT) {
    pm_index_put32(out, pm_load_le32(&(float){(float)item->real}));
  } else {
    /* `integer` and `real` share a union, so this also writes the bits of a double. */
    pm_index_put(out, (uint64_t)item->integer, pm_layout_width(layout));
  }
}

size_t pm_index_key_size(paimon_layout layout, const pm_index_item *item) {
  return layout == PAIMON_LAYOUT_BYTES ? sizeof(uint32_t) + item->size : pm_layout_width(layout);
}

void pm_index_put_part(pm_buffer *out, pm_buffer *part) {
  pm_buffer_append(out, part->data, part->size);
  out->failed |= part->failed;
  pm_buffer_release(part);
}

static int compare_keys(paimon_layout layout, const pm_index_item *a, const pm_index_item *b) {
  if (layout == PAIMON_LAYOUT_BYTES) {
    return pm_slice_compare((pm_slice){a->bytes, a->size}, (pm_slice){b->bytes, b->size});
  }
  return pm_layout_is_real(layout) ? pm_real_compare(a->real, b->real)
                                   : PM_ORDER(a->integer, b->integer);
}

static int compare_items(paimon_layout layout, const pm_index_item *a, const pm_index_item *b) {
  const int order = compare_keys(layout, a, b);
  return order != 0 ? order : PM_ORDER(a->row, b->row);
}

static int by_bytes(const void *a, const void *b) {
  return compare_items(PAIMON_LAYOUT_BYTES, a, b);
}

static int by_real(const void *a, const void *b) {
  return compare_items(PAIMON_LAYOUT_DOUBLE, a, b);
}

static int by_integer(const void *a, const void *b) {
  return compare_items(PAIMON_LAYOUT_INT64, a, b);
}

void pm_index_sort(pm_index_input *input) {
  if (input->items.size > 0) {
    qsort(input->items.data, PM_ITEM_COUNT(input->items, pm_index_item), sizeof(pm_index_item),
          input->layout == PAIMON_LAYOUT_BYTES ? by_bytes
          : pm_layout_is_real(input->layout)   ? by_real
                                               : by_integer);
  }
}

size_t pm_index_next_key(const pm_index_input *input, size_t first) {
  const pm_index_item *items = PM_ITEMS(input->items, pm_index_item);
  size_t next = first + 1;
  while (next < PM_ITEM_COUNT(input->items, pm_index_item) &&
         compare_keys(input->layout, &items[first], &items[next]) == 0) {
    next++;
  }
  return next;
}

paimon_status pm_bit_slices_init(pm_bit_slices *slices, uint64_t greatest, paimon_error *err) {
  PM_ALLOCATED(slices->present = roaring_bitmap_create());
  for (; greatest > 0; greatest >>= 1) {
    PM_ALLOCATED(slices->slices[slices->count++] = roaring_bitmap_create());
  }
  return PAIMON_OK;
}

void pm_bit_slices_add(pm_bit_slices *slices, uint32_t row, uint64_t number) {
  roaring_bitmap_add(slices->present, row);
  for (; number != 0; number &= number - 1) {
    roaring_bitmap_add(slices->slices[__builtin_ctzll(number)], row);
  }
}
