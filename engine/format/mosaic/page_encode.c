/* Choosing the smallest encoding of a page. Values are compared in their stored form. */
#include <xxhash.h>

#include "engine/format/mosaic/page_writer.h"

typedef struct entry {
  pm_slice value;
  uint64_t hash;
  uint32_t number; /* In the order of first appearance. */
} entry;

void pm_mosaic_encoder_release(pm_mosaic_encoder *encoder) {
  pm_buffer_release(&encoder->slots);
  pm_buffer_release(&encoder->entries);
  pm_buffer_release(&encoder->indexes);
}

static inline pm_slice value_at(const pm_buffer *values, size_t at, size_t width) {
  pm_input in = {values->data + at, values->size - at, false};
  if (width == 0) {
    width = pm_input_varint(&in);
    width += values->size - at - in.left;
  }
  return (pm_slice){values->data + at, width};
}

/* Distinct for distinct values of one page that fit a word, since those carry their own size. */
static inline uint64_t hash_of(pm_slice value) {
  if (value.size > sizeof(uint64_t)) {
    return XXH3_64bits(value.data, value.size);
  }
  return (pm_load_le64(value.data) & UINT64_MAX >> (64 - 8 * value.size)) * 0x9E3779B97F4A7C15;
}

static inline bool is_entry(const entry *known, pm_slice value, uint64_t hash) {
  return known->hash == hash && known->value.size == value.size &&
         (value.size <= sizeof hash || memcmp(known->value.data, value.data, value.size) == 0);
}

/* Fills the encoder's entries and indexes, and returns the number of entries; 0 if they would
 * exceed a limit. */
static size_t collect(pm_mosaic_encoder *encoder, const pm_mosaic_page_writer *page, size_t count,
                      unsigned slot_bits) {
  const size_t width = pm_mosaic_width(pm_mosaic_page_type(page));
  uint32_t *slots = PM_ITEMS(encoder->slots, uint32_t);
  uint32_t *indexes = PM_ITEMS(encoder->indexes, uint32_t);
  entry *entries = PM_ITEMS(encoder->entries, entry);
  size_t entry_count = 0;
  size_t entry_bytes = 0;
  for (size_t i = 0, at = 0; i < count; i++) {
    const pm_slice value = value_at(&page->values, at, width);
    const uint64_t hash = hash_of(value);
    size_t slot = hash >> (64 - slot_bits);
    while (slots[slot] != 0 && !is_entry(&entries[slots[slot] - 1], value, hash)) {
      slot = (slot + 1) & (((size_t)1 << slot_bits) - 1);
    }
    if (slots[slot] == 0) {
      entry_bytes += width == 0 || width > sizeof hash ? value.size : 0;
      if (entry_count == encoder->max_entries || entry_bytes > encoder->max_bytes) {
        return 0;
      }
      entries[entry_count] = (entry){value, hash, (uint32_t)entry_count};
      slots[slot] = (uint32_t)++entry_count;
    }
    indexes[i] = slots[slot] - 1;
    at += value.size;
  }
  return entry_count;
}

static int compare_entries(const void *a, const void *b) {
  return pm_slice_compare(((const entry *)a)->value, ((const entry *)b)->value);
}

/* Writes whole words, and so up to eight bytes too many. */
static void pack(uint8_t *to, const uint32_t *indexes, const uint32_t *renumbered, size_t count,
                 unsigned bits) {
  uint64_t word = 0;
  unsigned filled = 0;
  for (size_t i = 0; i < count; i++) {
    word |= (uint64_t)renumbered[indexes[i]] << filled;
    filled += bits;
    pm_store_le64(to, word);
    to += filled / 8;
    word >>= filled / 8 * 8;
    filled %= 8;
  }
}

/* Sorted entries compress better, above all where columns share them. */
static void write_dictionary(pm_mosaic_page_writer *page, pm_mosaic_encoder *encoder, size_t count,
                             size_t entry_count) {
  entry *entries = PM_ITEMS(encoder->entries, entry);
  uint32_t *renumbered = PM_ITEMS(encoder->slots, uint32_t);
  const unsigned bits = pm_mosaic_index_bits(entry_count);
  qsort(entries, entry_count, sizeof *entries, compare_entries);
  pm_buffer_varint(&page->entries, entry_count);
  for (size_t i = 0; i < entry_count; i++) {
    renumbered[entries[i].number] = (uint32_t)i;
    pm_buffer_append(&page->entries, entries[i].value.data, entries[i].value.size);
  }
  pack(page->values.data, PM_ITEMS(encoder->indexes, uint32_t), renumbered, count, bits);
  page->values.size = (count * bits + 7) / 8;
  page->encoding = PM_MOSAIC_DICT;
}

static paimon_status try_dictionary(pm_mosaic_page_writer *page, pm_mosaic_encoder *encoder,
                                    size_t count, paimon_error *err) {
  const size_t most = PM_MIN(encoder->max_entries, count);
  const unsigned slot_bits = pm_mosaic_index_bits(most) + 3;
  encoder->slots.size = 0;
  pm_buffer_zeros(&encoder->slots, sizeof(uint32_t) << slot_bits);
  if (encoder->slots.failed || !pm_buffer_reserve(&encoder->entries, most * sizeof(entry)) ||
      !pm_buffer_reserve(&encoder->indexes, count * sizeof(uint32_t))) {
    return pm_no_memory(err);
  }
  const size_t entry_count = collect(encoder, page, count, slot_bits);
  size_t size = 1 + pm_mosaic_index_bits(entry_count + 1) / 8 +
                (count * pm_mosaic_index_bits(entry_count) + 7) / 8;
  for (size_t i = 0; i < entry_count; i++) {
    size += PM_ITEMS(encoder->entries, entry)[i].value.size;
  }
  if (entry_count > 0 && size < page->values.size) {
    write_dictionary(page, encoder, count, entry_count);
  }
  return PAIMON_OK;
}

paimon_status pm_mosaic_page_encode(pm_mosaic_page_writer *page, pm_mosaic_encoder *encoder,
                                    paimon_error *err) {
  const size_t count = page->rows - page->null_count;
  pm_buffer *values = &page->values;
  if (count == 0) {
    page->encoding = PM_MOSAIC_ALL_NULL;
    page->nulls.size = 0;
    return PAIMON_OK;
  }
  const pm_slice first = value_at(values, 0, pm_mosaic_width(pm_mosaic_page_type(page)));
  page->encoding = PM_MOSAIC_PLAIN;
  if (values->size == count * first.size &&
      memcmp(values->data, values->data + first.size, values->size - first.size) == 0) {
    page->encoding = PM_MOSAIC_CONST;
    pm_buffer_append(&page->entries, first.data, first.size);
    values->size = 0;
  } else {
    PM_TRY(try_dictionary(page, encoder, count, err));
  }
  return pm_buffer_check(&page->entries, err);
}
