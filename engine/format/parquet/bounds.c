#include "engine/format/parquet/bounds.h"

#include "engine/format/parquet/thrift.h"

/* Whether the file's bounds for this column follow the same sort order as our comparisons. */
static bool order_is_known(const pq_footer *footer, const pq_node *leaf, bool signed_bounds) {
  if (leaf->physical == PQ_INT96 || leaf->logical == PQ_INTERVAL ||
      leaf->logical == PQ_OTHER_LOGICAL) {
    return false;
  }
  const bool is_binary = leaf->physical == PQ_BYTE_ARRAY || leaf->physical == PQ_FIXED_BYTES;
  if (!is_binary && !leaf->is_unsigned) {
    return true;
  }
  /* Arrow before version 4 called itself parquet-cpp, and misordered decimals stored as bytes. */
  if (leaf->logical == PQ_DECIMAL && pq_was_created_by(footer, "parquet-cpp version")) {
    return false;
  }
  return leaf->has_order && !signed_bounds;
}

/* Sets both bounds or neither, since a NaN in one may mean that the other is wrong too. Returns
 * false if the minimum lies above the maximum. */
static bool set_range(pm_bounds *bounds, const pq_conversion *conversion, pm_slice min,
                      pm_slice max) {
  pm_value low;
  pm_value high;
  if (min.data == NULL || max.data == NULL || !pm_pq_convert_one(&low, conversion, min) ||
      !pm_pq_convert_one(&high, conversion, max)) {
    return true;
  }
  const bool real = pm_layout_is_real(conversion->layout);
  if (real ? low.real <= high.real : pm_value_compare(conversion->layout, &low, &high) <= 0) {
    bounds->min = low;
    bounds->max = high;
    return true;
  }
  return real && (isnan(low.real) || isnan(high.real));
}

bool pm_pq_chunk_bounds(pm_bounds *out, const pq_footer *footer, const pq_chunk *chunk,
                        const pq_conversion *conversion) {
  *out = PM_UNKNOWN_BOUNDS;
  if (chunk->encrypted) {
    return true;
  }
  const bool nullable = conversion->node->definition > 0;
  const bool all_null = chunk->null_count == chunk->value_count;
  if (!pm_null_count_is_possible(chunk->null_count, chunk->value_count, nullable) ||
      (all_null && (chunk->min.data != NULL || chunk->max.data != NULL)) ||
      (order_is_known(footer, conversion->node, chunk->signed_bounds) &&
       !set_range(out, conversion, chunk->min, chunk->max))) {
    return false;
  }
  out->may_have_null = nullable && chunk->null_count != 0;
  out->may_have_value = !all_null;
  return true;
}

/* The lists of a ColumnIndex, each positioned at its first item. An absent one has `failed` set. */
typedef struct index_lists {
  pm_input null_pages;
  pm_input mins;
  pm_input maxes;
  pm_input null_counts;
} index_lists;

static bool find_lists(index_lists *lists, pm_slice bytes, size_t page_count) {
  const pm_input absent = {.failed = true};
  *lists = (index_lists){absent, absent, absent, absent};
  pm_input *targets[] = {NULL, &lists->null_pages, &lists->mins, &lists->maxes,
                         NULL, &lists->null_counts};
  static const pm_thrift_type items[] = {0, PM_THRIFT_TRUE, PM_THRIFT_BINARY, PM_THRIFT_BINARY,
                                         0, PM_THRIFT_I64};
  pm_input in = pm_input_of(bytes);
  PM_THRIFT_FIELDS (&in, field) {
    if (field.id < PM_COUNT(targets) && targets[field.id] != NULL) {
      *targets[field.id] = in;
      if (pm_thrift_list(targets[field.id], field, items[field.id]) != page_count) {
        pm_input_fail(targets[field.id]);
      }
    }
    pm_thrift_skip(&in, field);
  }
  return !in.failed && !lists->null_pages.failed && !lists->mins.failed && !lists->maxes.failed;
}

/* Reads the next page's statistics into `out`, and returns false if they contradict themselves.
 * Adds the page's NULL count to `*all_nulls`, which becomes -1 once a count is unknown. */
static bool next_page_bounds(pm_bounds *out, int64_t *all_nulls, index_lists *lists,
                             const pq_conversion *conversion, bool ordered, int64_t rows) {
  const bool null_page = pm_input_byte(&lists->null_pages) == PM_THRIFT_TRUE;
  const pm_slice min = pm_input_bytes(&lists->mins, pm_input_varint(&lists->mins));
  const pm_slice max = pm_input_bytes(&lists->maxes, pm_input_varint(&lists->maxes));
  const int64_t nulls = lists->null_counts.failed ? -1 : pm_input_zigzag(&lists->null_counts);
  const bool nullable = conversion->node->definition > 0;
  *out = PM_UNKNOWN_BOUNDS;
  if (!pm_null_count_is_possible(nulls, rows, nullable)) {
    return false;
  }
  /* Some writers set `null_page` to mean "no statistics", so trust it only if the count agrees. */
  const bool counted = nulls >= 0 && (!null_page || nulls == rows);
  *all_nulls = counted && *all_nulls >= 0 ? *all_nulls + nulls : -1;
  if (null_page) {
    /* Take the page to be all NULL only if its bounds are also empty, or a single zero byte. */
    out->may_have_value =
        nulls != rows || min.size > 1 || max.size > 1 || (max.size == 1 && max.data[0] != 0);
    return true;
  }
  out->may_have_null = nullable && nulls != 0;
  return nulls != rows && (!ordered || set_range(out, conversion, min, max));
}

/* Whether the pages' statistics add up to the chunk's. Only integer bounds are compared, since
 * other bounds may be truncated or may leave out NaN. */
static bool pages_agree_with_chunk(const pq_page_bounds *index, int64_t nulls,
                                   const pq_footer *footer, const pq_chunk *chunk,
                                   const pq_conversion *conversion) {
  pm_bounds whole;
  if (!pm_pq_chunk_bounds(&whole, footer, chunk, conversion) ||
      (nulls >= 0 && chunk->null_count >= 0 && nulls != chunk->null_count)) {
    return false;
  }
  if (whole.min.null || !pm_layout_is_integer(conversion->layout)) {
    return true;
  }
  bool reach_min = false;
  bool reach_max = false;
  for (size_t i = 0; i < index->directory->page_count; i++) {
    const pm_bounds *page = &index->pages[i];
    reach_min |= page->min.null ? page->may_have_value : page->min.integer <= whole.min.integer;
    reach_max |= page->max.null ? page->may_have_value : page->max.integer >= whole.max.integer;
  }
  return reach_min && reach_max;
}

static paimon_status read_page_bounds(pq_page_bounds *index, pq_reading *reading,
                                      const pq_conversion *conversion, paimon_error *err) {
  const pq_footer *footer = pq_footer_of(reading->source);
  const pq_chunk *chunk = pq_chunk_of(reading, conversion->node);
  const pq_extent extent = chunk->column_index;
  PM_TRY(pm_pq_directory_load(&index->directory, reading, conversion->node, err));
  PM_TRY(pm_file_read_buffer(&index->bytes, reading->source->file, (uint64_t)extent.offset,
                             (uint64_t)extent.size, err));
  pm_count(reading->source->counters, PAIMON_BYTES_READ, extent.size);
  const size_t count = index->directory->page_count;
  index_lists lists;
  if (!find_lists(&lists, pm_buffer_slice(&index->bytes), count)) {
    return pm_corrupt(err, "the column index is malformed");
  }
  PM_ALLOCATED(index->pages = malloc(count * sizeof *index->pages));
  const bool ordered = order_is_known(footer, conversion->node, false);
  index->ascending = !pm_layout_is_real(conversion->layout);
  int64_t nulls = 0;
  bool sound = true;
  for (size_t i = 0; sound && i < count; i++) {
    const pq_location *location = pq_location_at(index->directory, i);
    pm_bounds *page = &index->pages[i];
    sound = next_page_bounds(page, &nulls, &lists, conversion, ordered,
                             location[1].first_row - location[0].first_row);
    index->ascending &=
        !page->min.null &&
        (i == 0 || (pm_value_compare(conversion->layout, &page[-1].min, &page->min) <= 0 &&
                    pm_value_compare(conversion->layout, &page[-1].max, &page->max) <= 0));
  }
  /* If the index is wrong about one page, it is not trusted for the others. */
  if (!sound || !pages_agree_with_chunk(index, nulls, footer, chunk, conversion)) {
    index->ascending = false;
    for (size_t i = 0; i < count; i++) {
      index->pages[i] = PM_UNKNOWN_BOUNDS;
    }
  }
  return PAIMON_OK;
}

static void page_bounds_clear(void *self) {
  pq_page_bounds *index = self;
  pm_release(index->directory);
  free(index->pages);
  pm_buffer_release(&index->bytes);
}

paimon_status pm_pq_page_bounds_load(pq_page_bounds **out, pq_reading *reading,
                                     const pq_conversion *conversion, paimon_error *err) {
  const pm_source *source = reading->source;
  const pm_cache_key key = pm_cache_key_of(source->file, PM_CACHED_PAGE_INDEX, reading->group,
                                           pq_conversion_key(conversion) | 1);
  *out = pm_cache_get(source->cache, key);
  if (*out != NULL) {
    return PAIMON_OK;
  }
  pq_page_bounds *index = pm_object_new(sizeof *index, page_bounds_clear);
  PM_ALLOCATED(index);
  const paimon_status status = read_page_bounds(index, reading, conversion, err);
  if (status != PAIMON_OK) {
    pm_release(index);
    return status;
  }
  pm_cache_put(
      source->cache, key, index,
      sizeof *index + index->bytes.capacity + index->directory->page_count * sizeof(pm_bounds));
  *out = index;
  return PAIMON_OK;
}
