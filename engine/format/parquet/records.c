#include "engine/format/parquet/records.h"

#include "engine/base/limits.h"

/* A decoded page, shared through the cache. */
typedef struct pq_level_page {
  pm_object object;
  size_t count;
  uint8_t *repeats;
  uint8_t *definitions;
  paimon_vector *values;
} pq_level_page;

static void level_page_clear(void *self) {
  pq_level_page *page = self;
  free(page->repeats);
  pm_release(page->values);
}

static size_t count_equal(const uint8_t *levels, size_t count, uint8_t level) {
  uint32_t found = 0;
  for (size_t i = 0; i < count; i++) {
    found += levels[i] == level;
  }
  return found;
}

static paimon_status decode_page(pq_level_page *page, pq_data_page *data, pq_records *records,
                                 pq_reading *reading, paimon_error *err) {
  pq_column *column = &records->column;
  PM_TRY(pm_pq_column_open_page(data, column, reading, records->next_page, 1, err));
  const size_t count = page->count = data->level_count;
  PM_ALLOCATED(page->repeats = malloc(2 * count + 1));
  page->definitions = page->repeats + count;
  PM_TRY(pm_pq_levels_decode(page->repeats, &data->repeats, count, err));
  PM_TRY(pm_pq_levels_decode(page->definitions, &data->definitions, count, err));

  const pq_location *location = pq_location_at(column->directory, records->next_page);
  const bool knows_rows = column->directory->knows_rows;
  if ((knows_rows || records->next_page == 0) && count > 0 && page->repeats[0] != 0) {
    return pm_corrupt(err, "a page starts in the middle of a row");
  }
  if (knows_rows && (int64_t)count_equal(page->repeats, count, 0) !=
                        location[1].first_row - location[0].first_row) {
    return pm_corrupt(err, "a page does not have the rows that the offset index says");
  }
  const size_t present =
      records->levels_only ? 0 : count_equal(page->definitions, count, data->definitions.max);
  PM_TRY(pm_pq_column_set_count(data, column, reading, present, err));
  return pm_pq_values_decode(&page->values, &data->values, err);
}

static paimon_status load_next_page(pq_records *records, pq_reading *reading, paimon_error *err) {
  PM_TRY(pm_size_limit_check(reading->limit, records->repeats.size * sizeof(int64_t), err));
  PM_TRY(pm_size_limit_check_vector(reading->limit, records->values, err));
  const pm_source *source = reading->source;
  const pm_cache_key key = pq_page_key(&records->column, reading, records->next_page, true);
  pm_release(records->page);
  records->page = NULL;
  pq_level_page *page = pm_cache_get(source->cache, key);
  pm_count(source->counters, PAIMON_PAGES_READ, 1);
  if (page == NULL) {
    PM_ALLOCATED(page = pm_object_new(sizeof *page, level_page_clear));
    pq_data_page data;
    const paimon_status status = decode_page(page, &data, records, reading, err);
    pm_release(data.raw);
    if (status != PAIMON_OK) {
      pm_release(page);
      return status;
    }
    if (source->keep_pages && !records->levels_only) {
      pm_cache_put(source->cache, key, page, 2 * page->count + pm_vector_size(page->values));
    }
  }
  records->page = page;
  records->next_page++;
  records->level = records->value = 0;
  return PAIMON_OK;
}

/* Moves past the next `count` levels of the page. With `keep`, it adds them to the result. */
static paimon_status consume(pq_records *records, size_t count, bool keep, paimon_error *err) {
  const pq_level_page *page = records->page;
  const uint8_t *definitions = page->definitions + records->level;
  const size_t present =
      records->levels_only
          ? 0
          : count_equal(definitions, count, records->column.conversion.node->definition);
  if (keep && count > PM_MAX_VALUES - records->repeats.size) {
    return pm_unsupported(err, "a batch of rows holds more than %zu nested values", PM_MAX_VALUES);
  }
  if (keep) {
    pm_buffer_append(&records->repeats, page->repeats + records->level, count);
    pm_buffer_append(&records->definitions, definitions, count);
  }
  if (keep && present > 0) {
    if (records->values == NULL) {
      PM_TRY(pm_vector_like(&records->values, page->values, present, err));
    }
    PM_TRY(pm_vector_append_range(records->values, page->values, records->value, present, err));
  }
  records->level += count;
  records->value += present;
  return PAIMON_OK;
}

/* Moves to the start of row `end`. With `keep`, it adds the rows that it passes to the result. */
static paimon_status advance(pq_records *records, pq_reading *reading, int64_t end, bool keep,
                             paimon_error *err) {
  const pq_directory *directory = records->column.directory;
  for (;;) {
    const pq_level_page *page = records->page;
    if (page != NULL && records->level < page->count) {
      size_t stop = records->level;
      int64_t row = records->row;
      for (; stop < page->count && (row < end || page->repeats[stop] != 0); stop++) {
        row += page->repeats[stop] == 0;
      }
      records->row = row;
      PM_TRY(consume(records, stop - records->level, keep, err));
      if (stop < page->count) {
        return end < pq_group_rows(reading) ? PAIMON_OK
                                            : pm_corrupt(err, "the pages hold too many rows");
      }
    }
    const bool is_last = records->next_page == directory->page_count;
    if (records->row == end && (is_last || directory->knows_rows)) {
      return PAIMON_OK;
    }
    if (is_last) {
      return pm_corrupt(err, "the pages hold too few rows");
    }
    PM_TRY(load_next_page(records, reading, err));
  }
}

static paimon_status take_rows(pq_records *records, pq_reading *reading, int64_t start, int64_t end,
                               paimon_error *err) {
  const pq_directory *directory = records->column.directory;
  if (directory->knows_rows && start >= pq_location_at(directory, records->next_page)->first_row) {
    records->next_page = pm_pq_directory_find(directory, start);
    records->row = pq_location_at(directory, records->next_page)->first_row;
    PM_TRY(load_next_page(records, reading, err));
  }
  if (records->row < start) {
    PM_TRY(advance(records, reading, start, false, err));
  }
  return advance(records, reading, end, true, err);
}

paimon_status pm_pq_records_read(pq_records *records, pq_reading *reading, const pm_window *window,
                                 paimon_error *err) {
  PM_TRY(pm_pq_column_need_directory(&records->column, reading, err));
  records->repeats.size = records->definitions.size = 0;
  pm_release(records->values);
  records->values = NULL;
  const int64_t first = window->start - pq_group_start(reading);
  if (window->picks == NULL) {
    PM_TRY(take_rows(records, reading, first, first + (int64_t)window->count, err));
  }
  for (size_t i = 0; window->picks != NULL && i < window->pick_count;) {
    const int64_t start = first + window->picks[i];
    int64_t end = start;
    for (; i < window->pick_count && first + window->picks[i] == end; i++) {
      end++;
    }
    PM_TRY(take_rows(records, reading, start, end, err));
  }
  if (records->values == NULL) {
    PM_TRY(pm_vector_new(&records->values, records->column.conversion.layout, 0, 0, err));
  }
  PM_TRY(pm_buffer_check(&records->repeats, err));
  return pm_buffer_check(&records->definitions, err);
}

void pm_pq_records_release(pq_records *records) {
  pm_release(records->page);
  pm_release(records->values);
  pm_buffer_release(&records->repeats);
  pm_buffer_release(&records->definitions);
  pm_pq_column_release(&records->column);
}
