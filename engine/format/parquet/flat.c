#include "engine/format/parquet/flat.h"

#include "engine/base/os/system.h"
#include "engine/data/vector/ascending.h"

/* Rows are decoded one by one when at most one row in this many is wanted. */
#define SPARSE 8
/* A read of at most this many rows may be treated as a point lookup; see pick_and_close. */
#define FEW_PICKS 16

typedef struct pq_open_page {
  pq_data_page data;
  uint8_t *validity; /* NULL if no row is NULL. */
  /* For rank_rows: of the rows before `ranked`, a multiple of 8, `rank` are not NULL. */
  size_t ranked;
  size_t rank;
} pq_open_page;

static void close_page(pq_flat *flat) {
  if (flat->open != NULL) {
    pm_release(flat->open->data.raw);
    free(flat->open->validity);
    free(flat->open);
    flat->open = NULL;
  }
}

void pm_pq_flat_release(pq_flat *flat) {
  close_page(flat);
  pm_release(flat->decoded);
  pm_pq_column_release(&flat->column);
}

static paimon_status decode_validity(pq_open_page *page, paimon_error *err) {
  const size_t rows = page->data.level_count;
  uint8_t *bytes = page->validity = malloc(rows + 8);
  PM_ALLOCATED(bytes);
  PM_TRY(pm_pq_levels_decode(bytes, &page->data.definitions, rows, err));
  memset(bytes + rows, 0, 8);
  /* Pack the bytes into bits. The multiplication gathers eight bytes' low bits in the top byte. */
  for (size_t i = 0; i < rows; i += 8) {
    bytes[i / 8] = (uint8_t)(pm_load_le64(bytes + i) * UINT64_C(0x0102040810204080) >> 56);
  }
  return PAIMON_OK;
}

static paimon_status open_page(pq_flat *flat, pq_reading *reading, double share,
                               paimon_error *err) {
  pq_open_page *page = flat->open = calloc(1, sizeof *page);
  PM_ALLOCATED(page);
  PM_TRY(pm_pq_column_open_page(&page->data, &flat->column, reading, flat->page, share, err));
  size_t count = page->data.level_count;
  if ((int64_t)count != flat->end - flat->start) {
    return pm_corrupt(err, "a page has %zu rows, and the offset index says %lld", count,
                      (long long)(flat->end - flat->start));
  }
  if (!pm_pq_levels_all_max(&page->data.definitions, count)) {
    PM_TRY(decode_validity(page, err));
    count = pm_bits_count(page->validity, count);
  }
  return pm_pq_column_set_count(&page->data, &flat->column, reading, count, err);
}

static paimon_status need_open(pq_flat *flat, pq_reading *reading, paimon_error *err) {
  if (flat->decoded != NULL) {
    return PAIMON_OK;
  }
  const paimon_status status = flat->open != NULL
                                   ? pm_pq_data_page_extend(&flat->open->data, SIZE_MAX, err)
                                   : open_page(flat, reading, 1, err);
  if (status != PAIMON_OK) {
    close_page(flat);
  }
  return status;
}

static void seek(pq_flat *flat, pq_reading *reading, int64_t row) {
  if (row < flat->end) {
    return;
  }
  close_page(flat);
  pm_release(flat->decoded);
  flat->page = pm_pq_directory_find(flat->column.directory, row);
  const pq_location *location = pq_location_at(flat->column.directory, flat->page);
  flat->picked_once = false;
  flat->start = location[0].first_row;
  flat->end = location[1].first_row;
  flat->decoded =
      pm_cache_get(reading->source->cache, pq_page_key(&flat->column, reading, flat->page, false));
  pm_count(reading->source->counters, PAIMON_PAGES_READ, 1);
}

static paimon_status need_decoded(pq_flat *flat, pq_reading *reading, paimon_error *err) {
  if (flat->decoded != NULL) {
    return PAIMON_OK;
  }
  PM_TRY(need_open(flat, reading, err));
  const pq_open_page *page = flat->open;
  paimon_vector *dense;
  PM_TRY(pm_pq_values_decode(&dense, &page->data.values, err));
  const paimon_status status =
      pm_pq_spread(&flat->decoded, dense, page->validity, page->data.level_count, err);
  pm_release(dense);
  PM_TRY(status);
  close_page(flat);
  if (reading->source->keep_pages) {
    pm_cache_put(reading->source->cache, pq_page_key(&flat->column, reading, flat->page, false),
                 flat->decoded, pm_vector_size(flat->decoded));
  }
  return PAIMON_OK;
}

/* Maps the row numbers in `rows` to positions among the page's stored values, dropping NULL rows,
 * and returns how many remain. Sets bit i of `present` if rows[i] was not NULL. */
static size_t rank_rows(pq_open_page *page, uint32_t *rows, uint8_t *present, size_t count) {
  size_t found = 0;
  for (size_t i = 0; i < count; i++) {
    const size_t row = rows[i];
    if (pm_bit(page->validity, row)) {
      page->rank += pm_bits_count(page->validity + page->ranked / 8, row / 8 * 8 - page->ranked);
      page->ranked = row / 8 * 8;
      rows[found++] = (uint32_t)(page->rank + pm_bits_count(page->validity + row / 8, row % 8));
      pm_bit_set(present, i);
    }
  }
  return found;
}

/* Decodes only the listed `rows` of the page. It may overwrite that list. */
static paimon_status pick(paimon_vector **out, pq_open_page *page, uint32_t *rows, size_t count,
                          paimon_error *err) {
  if (page->validity == NULL) {
    return pm_pq_values_pick(out, &page->data.values, rows, count, err);
  }
  uint8_t *present = calloc(count / 8 + 8, 1);
  PM_ALLOCATED(present);
  paimon_vector *dense;
  const size_t found = rank_rows(page, rows, present, count);
  paimon_status status = pm_pq_values_pick(&dense, &page->data.values, rows, found, err);
  if (status == PAIMON_OK) {
    status = pm_pq_spread(out, dense, present, count, err);
  }
  pm_release(dense);
  free(present);
  return status;
}

static paimon_status append_range(paimon_vector **out, const paimon_vector *from, size_t start,
                                  size_t count, size_t total, paimon_error *err) {
  if (count == total) {
    return pm_vector_slice(out, from, start, count, err);
  }
  if (*out == NULL) {
    PM_TRY(pm_vector_like(out, from, total, err));
  }
  return pm_vector_append_range(*out, from, start, count, err);
}

/* Whether to decode the whole page and cache it, though few rows are wanted. That costs several
 * times as much as one row, so we do it only if the cache shows an earlier request for the page. */
static bool worth_keeping(pq_flat *flat, pq_reading *reading) {
  pm_cache_key key = pq_page_key(&flat->column, reading, flat->page, false);
  key.kind = PM_CACHED_MARK;
  return reading->source->keep_pages && pm_cache_seen(reading->source->cache, key);
}

/* Decodes `count` rows of the current page from `row` on, and decompresses no more than they need.
 * Leaves `*out` NULL unless the page has PLAIN values of one width and no NULLs, and some of it is
 * still compressed. */
static paimon_status decode_part(paimon_vector **out, pq_flat *flat, pq_reading *reading,
                                 size_t row, size_t count, paimon_error *err) {
  const pq_node *leaf = flat->column.conversion.node;
  if (flat->decoded != NULL || leaf->physical == PQ_BYTE_ARRAY || leaf->physical == PQ_BOOLEAN) {
    return PAIMON_OK;
  }
  if (flat->open == NULL) {
    if (worth_keeping(flat, reading)) {
      return PAIMON_OK;
    }
    const paimon_status status = open_page(flat, reading, 0, err);
    if (status != PAIMON_OK) {
      close_page(flat); /* Long levels may have been cut short, so the whole page gets a try. */
      return status == PAIMON_CORRUPT ? PAIMON_OK : status;
    }
  }
  pq_data_page *page = &flat->open->data;
  if (pq_page_is_whole(page->raw) || flat->open->validity != NULL) {
    return PAIMON_OK;
  }
  const size_t width = (size_t)leaf->width;
  PM_TRY(pm_pq_data_page_extend(page, (row + count) * width, err));
  pq_values part = page->values;
  const size_t skipped = PM_MIN(row * width, part.bytes.size);
  part.bytes = (pm_slice){part.bytes.data + skipped, part.bytes.size - skipped};
  part.count = count;
  return pm_pq_values_decode(out, &part, err);
}

static paimon_status read_range(paimon_vector **out, pq_flat *flat, pq_reading *reading,
                                int64_t first, size_t total, paimon_error *err) {
  for (size_t done = 0; done < total;) {
    PM_TRY(pm_size_limit_check_vector(reading->limit, *out, err));
    const int64_t row = first + (int64_t)done;
    seek(flat, reading, row);
    const size_t count = PM_MIN(total - done, (size_t)(flat->end - row));
    if (reading->source->stops_early && count == total) {
      PM_TRY(decode_part(out, flat, reading, (size_t)(row - flat->start), count, err));
      if (*out != NULL) {
        return PAIMON_OK;
      }
    }
    PM_TRY(need_decoded(flat, reading, err));
    PM_TRY(append_range(out, flat->decoded, (size_t)(row - flat->start), count, total, err));
    done += count;
  }
  return PAIMON_OK;
}

/* Like pick, for a page that is decompressed in part. If that part is too short, it gets longer. */
static paimon_status pick_from_part(paimon_vector **out, pq_open_page *page, const uint32_t *rows,
                                    size_t count, paimon_error *err) {
  enum { LEAST_GROWTH = 8 << 10 };
  for (;;) {
    uint32_t positions[FEW_PICKS];
    memcpy(positions, rows, count * sizeof *rows);
    page->ranked = page->rank = 0;
    const paimon_status status = pick(out, page, positions, count, err);
    if (status != PAIMON_CORRUPT || pq_page_is_whole(page->data.raw)) {
      return status;
    }
    const size_t size = page->data.values.bytes.size;
    PM_TRY(pm_pq_data_page_extend(&page->data, size + size / 4 + LEAST_GROWTH, err));
  }
}

/* Serves a point lookup: decompresses only as far as the rows need, decodes them, and closes the
 * page so that the next column reuses its memory. If that fails, `*out` stays NULL and the caller
 * decodes the whole page, which gives the rows or reports the damage. */
static paimon_status pick_and_close(paimon_vector **out, pq_flat *flat, pq_reading *reading,
                                    const uint32_t *rows, size_t count, paimon_error *err) {
  flat->picked_once = true;
  const double share = (rows[count - 1] + 1.0) / (double)(flat->end - flat->start);
  paimon_status status = open_page(flat, reading, share, err);
  if (status == PAIMON_OK && pm_pq_values_can_pick(&flat->open->data.values)) {
    status = pick_from_part(out, flat->open, rows, count, err);
  } else if (status == PAIMON_OK && flat->open->data.values.encoding != PQ_PLAIN) {
    return PAIMON_OK; /* The page stays open, since the caller is about to decode all of it. */
  }
  close_page(flat);
  return status == PAIMON_CORRUPT ? PAIMON_OK : status;
}

typedef enum density { DENSE, SPARSE_PICKS, LOOKUP } density;

/* Decodes only the listed rows, or leaves `*out` NULL if it is better to decode the whole page. */
static paimon_status try_to_pick(paimon_vector **out, pq_flat *flat, pq_reading *reading,
                                 uint32_t *rows, size_t count, density wanted, paimon_error *err) {
  if (wanted == DENSE || flat->decoded != NULL || worth_keeping(flat, reading)) {
    return PAIMON_OK;
  }
  if (wanted == LOOKUP && flat->open == NULL && !flat->picked_once) {
    return pick_and_close(out, flat, reading, rows, count, err);
  }
  PM_TRY(need_open(flat, reading, err));
  return pm_pq_values_can_pick(&flat->open->data.values) ? pick(out, flat->open, rows, count, err)
                                                         : PAIMON_OK;
}

/* Appends `count` rows of the current page to `*out`, which will have `total` rows in the end. */
static paimon_status append_picks(paimon_vector **out, pq_flat *flat, pq_reading *reading,
                                  uint32_t *rows, size_t count, size_t total, density wanted,
                                  paimon_error *err) {
  paimon_vector *picked = NULL;
  PM_TRY(try_to_pick(&picked, flat, reading, rows, count, wanted, err));
  if (picked != NULL) {
    const paimon_status status = append_range(out, picked, 0, count, total, err);
    pm_release(picked);
    return status;
  }
  PM_TRY(need_decoded(flat, reading, err));
  if (*out == NULL) {
    PM_TRY(pm_vector_like(out, flat->decoded, total, err));
  }
  return pm_vector_append_ascending(*out, flat->decoded, rows, count, err);
}

/* How many of the ascending `picks` are below `limit`. */
static size_t count_below(const uint32_t *picks, size_t count, int64_t limit) {
  size_t low = picks[count - 1] < limit ? count : 0;
  while (low < count) {
    const size_t middle = low + (count - low) / 2;
    if (picks[middle] < limit) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static void shift_rows(uint32_t *restrict rows, const uint32_t *restrict picks, size_t count,
                       uint32_t shift) {
  for (size_t i = 0; i < count; i++) {
    rows[i] = picks[i] + shift;
  }
}

static paimon_status read_picks(paimon_vector **out, pq_flat *flat, pq_reading *reading,
                                int64_t first, const pm_window *window, density wanted,
                                paimon_error *err) {
  enum { STEP = 4096 };
  uint32_t rows[STEP];
  const size_t total = window->pick_count;
  for (size_t done = 0; done < total;) {
    PM_TRY(pm_size_limit_check_vector(reading->limit, *out, err));
    const uint32_t *picks = window->picks + done;
    seek(flat, reading, first + picks[0]);
    size_t count = PM_MIN(total - done, (size_t)STEP);
    count = count_below(picks, count, flat->end - first);
    const uint32_t shift = (uint32_t)(first - flat->start);
    shift_rows(rows, picks, count, shift);
    PM_TRY(append_picks(out, flat, reading, rows, count, total, wanted, err));
    done += count;
  }
  return PAIMON_OK;
}

static paimon_status read_window(paimon_vector **out, pq_flat *flat, pq_reading *reading,
                                 const pm_window *window, paimon_error *err) {
  static const uint32_t every[FEW_PICKS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const int64_t first = window->start - pq_group_start(reading);
  const bool whole = window->picks == NULL || window->pick_count == window->count;
  /* If the first read asks for a few rows in the middle of the group, it is likely a lookup. */
  if (whole && window->count <= FEW_PICKS && first > 0 && flat->end == 0) {
    const pm_window picked = {window->start, window->count, every, window->count, window->limit};
    return read_picks(out, flat, reading, first, &picked, LOOKUP, err);
  }
  if (whole) {
    return read_range(out, flat, reading, first, window->count, err);
  }
  const density wanted = window->pick_count * SPARSE > window->count ? DENSE
                         : reading->source->keep_pages && window->pick_count <= FEW_PICKS
                             ? LOOKUP
                             : SPARSE_PICKS;
  return read_picks(out, flat, reading, first, window, wanted, err);
}

paimon_status pm_pq_flat_read(paimon_vector **out, pq_flat *flat, pq_reading *reading,
                              const pm_window *window, paimon_error *err) {
  *out = NULL;
  PM_TRY(pm_pq_column_need_directory(&flat->column, reading, err));
  return pm_release_if_failed(out, read_window(out, flat, reading, window, err));
}

size_t pm_pq_flat_cost(pq_flat *flat, pq_reading *reading, int64_t row) {
  enum { USUAL_PAGE_ROWS = 20000, USUAL_PAGE_LIMIT = 1 << 20 };
  pq_column *column = &flat->column;
  row -= pq_group_start(reading);
  if (row < flat->end) {
    return 0;
  }
  if (column->directory == NULL) {
    column->directory = pm_pq_directory_cached(reading, column->conversion.node);
  }
  if (column->directory == NULL || column->directory->page_count == 0) {
    const pq_chunk *chunk = pq_chunk_of(reading, column->conversion.node);
    const int64_t pages = pq_group_rows(reading) / USUAL_PAGE_ROWS + 1;
    return (size_t)PM_MAX(PM_MIN(chunk->size / pages, (int64_t)USUAL_PAGE_LIMIT), (int64_t)1);
  }
  const size_t page = pm_pq_directory_find(column->directory, row);
  const void *cached =
      pm_cache_get(reading->source->cache, pq_page_key(column, reading, page, false));
  const bool is_cached = cached != NULL;
  pm_release(cached);
  return is_cached ? 0 : (size_t)pq_location_at(column->directory, page)->extent.size;
}
