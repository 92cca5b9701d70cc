/* Writes a `range-bitmap` index: a header, a dictionary of the sorted distinct keys in chunks, and
 * bitmaps that hold each row's position in that dictionary, one bitmap for each bit. */
#include "engine/write/index/kinds.h"

enum { VERSION = 1 };

typedef struct dictionary {
  const pm_index_input *input;
  size_t key_count;
  size_t chunk_count;
  pm_buffer chunk_starts;
  pm_buffer chunks;
  pm_buffer keys; /* Every key except the first of each chunk. */
} dictionary;

/* Appends a header's size, the version and `fields`, which it empties. */
static void put_header(pm_buffer *out, pm_buffer *fields) {
  pm_index_put32(out, 1 + fields->size);
  pm_buffer_byte(out, VERSION);
  pm_index_put_part(out, fields);
}

/* Adds a chunk that starts with item `first`, and returns the item that starts the next one. */
static size_t add_chunk(dictionary *d, size_t first) {
  const pm_index_input *input = d->input;
  const pm_index_item *items = PM_ITEMS(input->items, pm_index_item);
  const bool strings = input->layout == PAIMON_LAYOUT_BYTES;
  pm_buffer string_starts = {0};
  pm_buffer keys = {0};
  size_t more = 0;
  size_t next = pm_index_next_key(input, first);
  for (; next < PM_ITEM_COUNT(input->items, pm_index_item) &&
         keys.size + pm_index_key_size(input->layout, &items[next]) <= (uint64_t)input->block_bytes;
       next = pm_index_next_key(input, next)) {
    if (strings) {
      pm_index_put32(&string_starts, keys.size);
    }
    pm_index_put_key(&keys, input->layout, &items[next]);
    more++;
  }
  pm_index_put32(&d->chunk_starts, d->chunks.size);
  pm_buffer_byte(&d->chunks, VERSION);
  pm_index_put_key(&d->chunks, input->layout, &items[first]);
  pm_index_put32(&d->chunks, d->key_count);
  pm_index_put32(&d->chunks, d->keys.size);
  pm_index_put32(&d->chunks, more);
  pm_index_put32(&d->chunks, strings ? string_starts.size : keys.size);
  pm_index_put32(&d->chunks, strings ? keys.size : pm_layout_width(input->layout));
  pm_index_put_part(&d->keys, &string_starts);
  pm_index_put_part(&d->keys, &keys);
  d->key_count += 1 + more;
  d->chunk_count++;
  return next;
}

/* Returns the number of distinct keys. */
static size_t put_dictionary(pm_buffer *out, const pm_index_input *input) {
  dictionary d = {.input = input};
  for (size_t i = 0; i < PM_ITEM_COUNT(input->items, pm_index_item);) {
    i = add_chunk(&d, i);
  }
  pm_buffer fields = {0};
  pm_index_put32(&fields, d.chunk_count);
  pm_index_put32(&fields, d.chunk_starts.size);
  pm_index_put32(&fields, d.chunks.size);
  put_header(out, &fields);
  pm_index_put_part(out, &d.chunk_starts);
  pm_index_put_part(out, &d.chunks);
  pm_index_put_part(out, &d.keys);
  return d.key_count;
}

static paimon_status put_codes(pm_buffer *out, pm_bit_slices *slices, const pm_index_input *input,
                               size_t key_count, paimon_error *err) {
  const pm_index_item *items = PM_ITEMS(input->items, pm_index_item);
  PM_TRY(pm_bit_slices_init(slices, key_count > 1 ? key_count - 1 : 1, err));
  for (size_t i = 0, code = 0; code < key_count; code++) {
    for (const size_t end = pm_index_next_key(input, i); i < end; i++) {
      pm_bit_slices_add(slices, items[i].row, code);
    }
  }
  pm_buffer fields = {0};
  pm_buffer bitmaps = {0};
  pm_bitmap_write(&bitmaps, slices->present);
  const size_t present_size = bitmaps.size;
  pm_buffer_byte(&fields, (uint8_t)slices->count);
  pm_index_put32(&fields, present_size);
  pm_index_put32(&fields, 2 * sizeof(uint32_t) * slices->count);
  for (size_t i = 0; i < slices->count; i++) {
    const size_t start = bitmaps.size;
    pm_bitmap_write(&bitmaps, slices->slices[i]);
    pm_index_put32(&fields, start - present_size);
    pm_index_put32(&fields, bitmaps.size - start);
  }
  put_header(out, &fields);
  pm_index_put_part(out, &bitmaps);
  return PAIMON_OK;
}

paimon_status pm_range_index_write(pm_buffer *out, pm_index_input *input, paimon_error *err) {
  const pm_index_item *items = PM_ITEMS(input->items, pm_index_item);
  pm_buffer keys = {0};
  pm_buffer fields = {0};
  pm_index_sort(input);
  const size_t key_count = put_dictionary(&keys, input);
  pm_index_put32(&fields, input->row_count);
  pm_index_put32(&fields, key_count);
  if (key_count > 0) {
    pm_index_put_key(&fields, input->layout, &items[0]);
    pm_index_put_key(&fields, input->layout,
                     &items[PM_ITEM_COUNT(input->items, pm_index_item) - 1]);
  }
  pm_index_put32(&fields, keys.size);
  put_header(out, &fields);
  pm_index_put_part(out, &keys);
  pm_bit_slices slices = {0};
  const paimon_status status = put_codes(out, &slices, input, key_count, err);
  pm_bit_slices_release(&slices);
  return status;
}
