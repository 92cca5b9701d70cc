/* Writes a `bitmap` index, of version 1 or 2. engine/scan/index/bitmap_index.c has the layout. */
#include "engine/write/index/kinds.h"

typedef struct writer {
  const pm_index_input *input;
  roaring_bitmap_t *rows; /* The rows of the entry that is written next. */
  pm_buffer null_entry;
  pm_buffer directory;
  size_t block_count;
  pm_buffer blocks;
  pm_buffer block; /* The entries of the current block; in version 1, all entries. */
  size_t block_entries;
  pm_buffer bitmaps;
} writer;

/* Moves the bitmap `w->rows` to `w->bitmaps`, and appends its offset to `out`. If it has only one
 * row, the bitwise complement of that row number is appended instead, and no bitmap is stored. */
static void put_entry(pm_buffer *out, writer *w) {
  const size_t offset = w->bitmaps.size;
  const bool single = roaring_bitmap_get_cardinality(w->rows) == 1;
  if (!single) {
    pm_bitmap_write(&w->bitmaps, w->rows);
  }
  pm_index_put32(out, single ? ~roaring_bitmap_minimum(w->rows) : offset);
  if (w->input->version > 1) {
    pm_index_put32(out, single ? UINT32_MAX : w->bitmaps.size - offset);
  }
  roaring_bitmap_clear(w->rows);
}

static void end_block(writer *w) {
  if (w->block_entries > 0) {
    pm_index_put32(&w->blocks, w->block_entries);
    pm_index_put_part(&w->blocks, &w->block);
    w->block_entries = 0;
  }
}

/* Starts a block with `key` if it is the first, or if its entry would overfill the current one. */
static void make_room(writer *w, const pm_index_item *key) {
  const size_t needed =
      w->block.size + pm_index_key_size(w->input->layout, key) + 3 * sizeof(uint32_t);
  if (w->block_count == 0 || needed > (uint64_t)w->input->block_bytes) {
    end_block(w);
    pm_index_put_key(&w->directory, w->input->layout, key);
    pm_index_put32(&w->directory, w->blocks.size);
    w->block_count++;
  }
  w->block_entries++;
}

/* Collects the rows that have no item, and so are NULL. The items must still be in row order. */
static void add_null_rows(writer *w) {
  const pm_index_item *items = PM_ITEMS(w->input->items, pm_index_item);
  size_t next = 0;
  for (uint32_t row = 0; row < w->input->row_count; row++) {
    if (next < PM_ITEM_COUNT(w->input->items, pm_index_item) && items[next].row == row) {
      next++;
    } else {
      roaring_bitmap_add(w->rows, row);
    }
  }
}

paimon_status pm_bitmap_index_write(pm_buffer *out, pm_index_input *input, paimon_error *err) {
  const pm_index_item *items = PM_ITEMS(input->items, pm_index_item);
  const size_t count = PM_ITEM_COUNT(input->items, pm_index_item);
  const bool has_null = count < input->row_count;
  writer w = {.input = input};
  PM_ALLOCATED(w.rows = roaring_bitmap_create());
  if (has_null) {
    add_null_rows(&w);
    put_entry(&w.null_entry, &w);
  }
  pm_index_sort(input);
  size_t key_count = 0;
  for (size_t i = 0; i < count; key_count++) {
    if (input->version > 1) {
      make_room(&w, &items[i]);
    }
    pm_index_put_key(&w.block, input->layout, &items[i]);
    for (const size_t end = pm_index_next_key(input, i); i < end; i++) {
      roaring_bitmap_add(w.rows, items[i].row);
    }
    put_entry(&w.block, &w);
  }
  pm_bitmap_free(w.rows);

  pm_buffer_byte(out, (uint8_t)input->version);
  pm_index_put32(out, input->row_count);
  pm_index_put32(out, key_count);
  pm_buffer_byte(out, has_null);
  pm_index_put_part(out, &w.null_entry);
  if (input->version > 1) {
    end_block(&w);
    pm_index_put32(out, w.block_count);
    pm_index_put_part(out, &w.directory);
    pm_index_put32(out, w.blocks.size);
  }
  pm_index_put_part(out, input->version > 1 ? &w.blocks : &w.block);
  pm_index_put_part(out, &w.bitmaps);
  return PAIMON_OK;
}
