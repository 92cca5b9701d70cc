/* Encodes each kind of file index. The files in engine/scan/index/ describe the byte layouts. */
#pragma once

#include "engine/scan/index/index.h"

/* A non-NULL value to index, and its row number. This takes half the memory of a pm_value. */
typedef struct pm_index_item {
  union {
    int64_t integer;
    double real;
    const uint8_t *bytes;
  };
  uint32_t size; /* Of `bytes`. */
  uint32_t row;
} pm_index_item;

/* One index on a column or map key, with the values collected from the current file. */
typedef struct pm_index_input {
  const struct pm_index_kind *kind;
  const char *name; /* COLUMN or COLUMN[KEY]. */
  const char *column_name;
  size_t column;
  pm_slice map_key;     /* Its data is NULL for a whole column. */
  paimon_layout layout; /* How the items' values are stored. */

  int64_t version;       /* The format version of a bitmap index. */
  int64_t block_bytes;   /* The size of the blocks or chunks that hold the sorted keys. */
  uint32_t filter_bytes; /* The size of a Bloom filter. */
  uint32_t hash_count;

  uint8_t *filter; /* A Bloom filter's bits; NULL until it has a value. */
  pm_buffer items; /* Of pm_index_item, for the other kinds. */
  pm_arena strings;
  size_t string_bytes;
  uint32_t row_count;
  bool left_out; /* Whether this file gets no such index, because its values do not fit. */
} pm_index_input;

paimon_status pm_bloom_index_add(pm_index_input *input, uint64_t hash, paimon_error *err);

/* These append one index to `out`, and may sort the items. */
paimon_status pm_bloom_index_write(pm_buffer *out, pm_index_input *input, paimon_error *err);
paimon_status pm_bitmap_index_write(pm_buffer *out, pm_index_input *input, paimon_error *err);
paimon_status pm_bsi_index_write(pm_buffer *out, pm_index_input *input, paimon_error *err);
paimon_status pm_range_index_write(pm_buffer *out, pm_index_input *input, paimon_error *err);

/* ---- What the kinds share ---- */

/* Appends the low `size` bytes of `value`, big-endian. */
void pm_index_put(pm_buffer *out, uint64_t value, size_t size);
static inline void pm_index_put32(pm_buffer *out, uint64_t value) {
  pm_index_put(out, value, sizeof(uint32_t));
}
/* Appends a key as pm_index_key reads it. */
void pm_index_put_key(pm_buffer *out, paimon_layout layout, const pm_index_item *item);
size_t pm_index_key_size(paimon_layout layout, const pm_index_item *item);
/* Appends `part` to `out` and empties it. An allocation failure in `part` passes to `out`. */
void pm_index_put_part(pm_buffer *out, pm_buffer *part);

/* Sorts the items by key, as Java orders them, and then by row. */
void pm_index_sort(pm_index_input *input);
/* Returns the position of the next item whose key differs from that of item `first`. */
size_t pm_index_next_key(const pm_index_input *input, size_t first);

/* Sets up a zeroed `slices` with an empty bitmap for each bit of numbers up to `greatest`. */
paimon_status pm_bit_slices_init(pm_bit_slices *slices, uint64_t greatest, paimon_error *err);
void pm_bit_slices_add(pm_bit_slices *slices, uint32_t row, uint64_t number);
