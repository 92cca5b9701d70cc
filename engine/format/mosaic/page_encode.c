/* Chooses the smallest encoding for a Mosaic page, which is one column of one row group. */
#include "engine/format/encoding.h"
#include "engine/format/mosaic/page_writer.h"

typedef struct entry {
  pm_slice value;
  uint32_t number; /* Its number in the dictionary, before sorting. */
} entry;

void pm_mosaic_encoder_release(pm_mosaic_encoder *encoder) {
  pm_dictionary_truncate(&encoder->dictionary, 0);
  pm_buffer_release(&encoder->sorted);
  pm_buffer_release(&encoder->renumbered);
  pm_buffer_release(&encoder->indexes);
}

static pm_slice first_value(const pm_buffer *values, size_t width) {
  pm_input in = pm_input_of(pm_buffer_slice(values));
  pm_input_bytes(&in, width > 0 ? width : pm_input_varint(&in));
  return (pm_slice){values->data, values->size - in.left};
}

static int compare_entries(const void *a, const void *b) {
  return pm_slice_compare(((const entry *)a)->value, ((const entry *)b)->value);
}

/* Writes the dictionary, sorted. It then compresses better, above all if columns share values. */
static paimon_status write_dictionary(pm_mosaic_page_writer *page, pm_mosaic_encoder *encoder,
                                      size_t count, paimon_error *err) {
  const size_t entry_count = encoder->dictionary.count;
  if (!pm_buffer_reserve(&encoder->sorted, entry_count * sizeof(entry)) ||
      !pm_buffer_reserve(&encoder->renumbered, entry_count * sizeof(uint32_t))) {
    return pm_no_memory(err);
  }
  entry *entries = PM_ITEMS(encoder->sorted, entry);
  uint32_t *renumbered = PM_ITEMS(encoder->renumbered, uint32_t);
  for (uint32_t i = 0; i < entry_count; i++) {
    entries[i] = (entry){pm_dictionary_entry(&encoder->dictionary, i), i};
  }
  qsort(entries, entry_count, sizeof *entries, compare_entries);
  pm_buffer_varint(&page->entries, entry_count);
  for (size_t i = 0; i < entry_count; i++) {
    renumbered[entries[i].number] = (uint32_t)i;
    pm_buffer_append(&page->entries, entries[i].value.data, entries[i].value.size);
  }
  const unsigned bits = pm_mosaic_index_bits(entry_count);
  pm_pack_bits(page->values.data, PM_ITEMS(encoder->indexes, uint32_t), renumbered, count, bits);
  page->values.size = (count * bits + 7) / 8;
  page->encoding = PM_MOSAIC_DICT;
  return PAIMON_OK;
}

/* Encodes the page with a dictionary, if that stays within the limits and makes it smaller. */
static paimon_status try_dictionary(pm_mosaic_page_writer *page, pm_mosaic_encoder *encoder,
                                    size_t count, paimon_error *err) {
  const size_t width = pm_mosaic_width(pm_mosaic_page_type(page));
  pm_dictionary *dictionary = &encoder->dictionary;
  pm_dictionary_clear(dictionary);
  dictionary->max_count = encoder->max_entries;
  dictionary->max_bytes = width == 0 || width > sizeof(uint64_t) ? encoder->max_bytes : SIZE_MAX;
  if (!pm_buffer_reserve(&encoder->indexes, count * sizeof(uint32_t))) {
    return pm_no_memory(err);
  }
  if (!pm_dictionary_encode(PM_ITEMS(encoder->indexes, uint32_t), dictionary, page->values.data,
                            width > 0 ? width : PM_LENGTH_VARINT, count)) {
    return dictionary->failed ? pm_no_memory(err) : PAIMON_OK;
  }
  const size_t size = 1 + pm_mosaic_index_bits(dictionary->count + 1) / 8 + dictionary->bytes.size +
                      (count * pm_mosaic_index_bits(dictionary->count) + 7) / 8;
  return size < page->values.size ? write_dictionary(page, encoder, count, err) : PAIMON_OK;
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
  const pm_slice first = first_value(values, pm_mosaic_width(pm_mosaic_page_type(page)));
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
