#include "engine/format/parquet/column.h"

paimon_status pm_pq_column_need_directory(pq_column *column, pq_reading *reading,
                                          paimon_error *err) {
  return column->directory != NULL
             ? PAIMON_OK
             : pm_pq_directory_load(&column->directory, reading, column->conversion.node, err);
}

static paimon_status decode_dictionary(pq_column *column, const pq_raw_page *page,
                                       paimon_error *err) {
  const pq_page_header *header = &page->header;
  if (header->type != PQ_DICTIONARY_PAGE ||
      (header->encoding != PQ_PLAIN && header->encoding != PQ_PLAIN_DICTIONARY)) {
    return pm_corrupt(err, "the dictionary page is malformed");
  }
  const pq_values values = {.conversion = &column->conversion,
                            .encoding = PQ_PLAIN,
                            .count = (size_t)header->value_count,
                            .bytes = page->bytes,
                            .owner = page};
  return pm_pq_values_decode(&column->dictionary, &values, err);
}

paimon_status pm_pq_column_need_dictionary(pq_column *column, pq_reading *reading,
                                           paimon_error *err) {
  const pm_source *source = reading->source;
  const pm_cache_key key = pm_cache_key_of(source->file, PM_CACHED_DICTIONARY, reading->group,
                                           pq_conversion_key(&column->conversion));
  if (column->dictionary == NULL) {
    column->dictionary = pm_cache_get(source->cache, key);
  }
  if (column->dictionary != NULL) {
    return PAIMON_OK;
  }
  PM_TRY(pm_pq_column_need_directory(column, reading, err));
  if (column->directory->dictionary.offset <= 0) {
    return pm_corrupt(err, "the dictionary page is missing");
  }
  pq_raw_page *page;
  PM_TRY(pm_pq_page_read(&page, reading, pq_chunk_of(reading, column->conversion.node),
                         column->directory->dictionary, 1, err));
  const paimon_status status = decode_dictionary(column, page, err);
  pm_release(page);
  if (status == PAIMON_OK) {
    pm_cache_put(source->cache, key, column->dictionary, pm_vector_size(column->dictionary));
  }
  return status;
}

void pm_pq_column_release(pq_column *column) {
  pm_release(column->directory);
  pm_release(column->dictionary);
}

bool pm_pq_levels_all_max(const pq_levels *levels, size_t count) {
  return levels->max == 0 ||
         (!levels->high_bit_first &&
          pm_pq_runs_constant(pq_runs_of(levels->bytes, pq_bits_for(levels->max)), count,
                              levels->max));
}

static bool decode_high_bit_first(uint8_t *to, const pq_levels *levels, size_t count) {
  const unsigned bits = pq_bits_for(levels->max);
  for (size_t i = 0; i < count; i++) {
    const size_t at = i * bits;
    const unsigned word = pm_load_be16(levels->bytes.data + at / 8);
    to[i] = (uint8_t)(word >> (16 - bits - at % 8) & ((1U << bits) - 1));
    if (to[i] > levels->max) {
      return false;
    }
  }
  return true;
}

paimon_status pm_pq_levels_decode(uint8_t *to, const pq_levels *levels, size_t count,
                                  paimon_error *err) {
  if (pm_pq_levels_all_max(levels, count)) {
    memset(to, levels->max, count);
    return PAIMON_OK;
  }
  pq_runs runs = pq_runs_of(levels->bytes, pq_bits_for(levels->max));
  const bool sound = levels->high_bit_first ? decode_high_bit_first(to, levels, count)
                                            : pm_pq_runs_read_bytes(to, &runs, count, levels->max);
  return sound ? PAIMON_OK : pm_corrupt(err, "a page's levels are malformed");
}

/* Takes a page's repetition or definition levels from `in`. `detail` is their encoding in a version
 * 1 page, and their size in a version 2 page. */
static pq_levels take_levels(pm_input *in, const pq_page_header *header, int32_t detail,
                             uint8_t max) {
  pq_levels levels = {.max = max};
  if (header->type == PQ_DATA_PAGE_V2) {
    levels.bytes = pm_input_bytes(in, (uint64_t)detail);
  } else if (max > 0 && detail == PQ_RLE) {
    levels.bytes = pm_input_bytes(in, pm_input_le32(in));
  } else if (max > 0 && detail == PQ_BIT_PACKED) {
    levels.bytes = pm_input_bytes(in, ((uint64_t)header->value_count * pq_bits_for(max) + 7) / 8);
    levels.high_bit_first = true;
  } else if (max > 0) {
    pm_input_fail(in);
  }
  return levels;
}

paimon_status pm_pq_column_open_page(pq_data_page *out, pq_column *column, pq_reading *reading,
                                     size_t page, double share, paimon_error *err) {
  const pq_node *leaf = column->conversion.node;
  const pq_extent extent = pq_location_at(column->directory, page)->extent;
  *out = (pq_data_page){0};
  PM_TRY(pm_pq_page_read(&out->raw, reading, pq_chunk_of(reading, leaf), extent, share, err));
  const pq_page_header *header = &out->raw->header;
  if (header->type != PQ_DATA_PAGE && header->type != PQ_DATA_PAGE_V2) {
    return pm_corrupt(err, "there is no data page at byte %lld", (long long)extent.offset);
  }
  pm_input in = pm_input_of(out->raw->bytes);
  out->level_count = (size_t)header->value_count;
  out->repeats = take_levels(&in, header, header->repeats, leaf->repeat);
  out->definitions = take_levels(&in, header, header->definitions, leaf->definition);
  if (in.failed) {
    return pm_corrupt(err, "a page's levels are malformed");
  }
  out->values = (pq_values){.conversion = &column->conversion,
                            .encoding = header->encoding,
                            .bytes = {in.next, in.left},
                            .owner = out->raw};
  return PAIMON_OK;
}

paimon_status pm_pq_data_page_extend(pq_data_page *page, size_t size, paimon_error *err) {
  const size_t levels = (size_t)(page->values.bytes.data - page->raw->bytes.data);
  PM_TRY(pm_pq_page_extend(page->raw, levels + PM_MIN(size, SIZE_MAX / 2), err));
  page->values.bytes.size = page->raw->bytes.size - levels;
  return PAIMON_OK;
}

paimon_status pm_pq_column_set_count(pq_data_page *page, pq_column *column, pq_reading *reading,
                                     size_t count, paimon_error *err) {
  page->values.count = count;
  /* A page with only NULLs may claim a dictionary encoding although the chunk has no dictionary. */
  if (count > 0 && pq_uses_dictionary(page->values.encoding)) {
    PM_TRY(pm_pq_column_need_dictionary(column, reading, err));
    page->values.dictionary = column->dictionary;
  }
  return PAIMON_OK;
}
