/* Rules out rows of a Parquet file without reading its data pages. The cheapest tests come first:
 * the footer's statistics, then the page index, and last the Bloom filters and dictionaries. */
#include "engine/format/parquet/reader.h"

#include "engine/format/parquet/bloom.h"
#include "engine/format/parquet/bounds.h"

typedef struct pruning {
  pq_reading reading;
  const pm_predicate *predicate;
  pm_range span;     /* A range that covers the remaining rows, counted within the group. */
  int64_t row_count; /* The number of remaining rows. */
  paimon_status status;
  paimon_error *err;
} pruning;

/* What the footer says about the column in one leaf (a single-column condition) of a predicate. */
typedef struct leaf_column {
  pq_conversion conversion;
  const pq_chunk *chunk; /* NULL if the chunk's indexes and filters cannot be used. */
  pm_bounds bounds;
} leaf_column;

static leaf_column leaf_column_of(const pruning *p, const pm_leaf *leaf) {
  const pq_footer *footer = pq_footer_of(p->reading.source);
  const pm_field *field = &p->reading.source->columns->fields[leaf->column];
  const pq_node *node =
      pm_pq_child(&footer->schema, footer->schema.nodes, pm_slice_of(field->name));
  leaf_column s = {.bounds = PM_UNKNOWN_BOUNDS};
  paimon_error ignored; /* The error is reported when the column is read. */
  if (node == NULL) {
    s.bounds.may_have_value = false;
  } else if (node->physical != PQ_GROUP && node->repeat == 0 && node->logical != PQ_ALWAYS_NULL &&
             pm_pq_conversion(&s.conversion, node, field->type, &ignored) == PAIMON_OK) {
    const pq_chunk *chunk = pq_chunk_of(&p->reading, node);
    const bool sound = pm_pq_chunk_bounds(&s.bounds, footer, chunk, &s.conversion);
    s.chunk = !sound || chunk->encrypted || chunk->external ? NULL : chunk;
  }
  return s;
}

static bool test_statistics(const pm_leaf *leaf, void *context) {
  const leaf_column s = leaf_column_of(context, leaf);
  return pm_leaf_may_match(leaf, &s.bounds);
}

bool pm_pq_statistics_allow(const pm_source *source, size_t group, const pm_predicate *predicate) {
  pruning p = {.reading = {.source = source, .group = group}};
  return pm_predicate_may_match(predicate, test_statistics, &p);
}

/* ---- The page index ---- */

/* Finds the first page from `page` up to `end` whose maximum is at least `value`. With `by_min` it
 * finds the first whose minimum is above `value`. */
static size_t search_pages(const pq_page_bounds *index, paimon_layout layout, size_t page,
                           size_t end, const pm_value *value, bool by_min) {
  while (page < end) {
    const size_t middle = page + (end - page) / 2;
    const pm_bounds *bounds = &index->pages[middle];
    if (by_min ? pm_value_compare(layout, &bounds->min, value) > 0
               : pm_value_compare(layout, &bounds->max, value) >= 0) {
      end = middle;
    } else {
      page = middle + 1;
    }
  }
  return page;
}

static void match_pages(pm_ranges *out, const pruning *p, const pq_page_bounds *index,
                        const pm_leaf *leaf) {
  size_t page = pm_pq_directory_find(index->directory, p->span.start);
  size_t end = pm_pq_directory_find(index->directory, p->span.end - 1) + 1;
  int64_t skipped = (int64_t)(end - page);
  if (index->ascending && !leaf->null && leaf->interval_count > 0) {
    const pm_value *high = &leaf->intervals[leaf->interval_count - 1].high;
    page = search_pages(index, leaf->layout, page, end, &leaf->intervals[0].low, false);
    end = high->null ? end : search_pages(index, leaf->layout, page, end, high, true);
  }
  const int64_t start = pq_group_start(&p->reading);
  for (; page < end; page++) {
    if (pm_leaf_may_match(leaf, &index->pages[page])) {
      const pq_location *location = pq_location_at(index->directory, page);
      pm_ranges_add(out, start + location[0].first_row, start + location[1].first_row);
      skipped--;
    }
  }
  pm_count(p->reading.source->counters, PAIMON_PAGES_SKIPPED, skipped);
}

static paimon_status leaf_rows(pm_ranges *out, const pm_leaf *leaf, void *context,
                               paimon_error *err) {
  pruning *p = context;
  const leaf_column s = leaf_column_of(p, leaf);
  if (!pm_leaf_may_match(leaf, &s.bounds)) {
    return PAIMON_OK;
  }
  if (s.chunk == NULL || s.chunk->column_index.offset <= 0 || s.chunk->offset_index.offset <= 0) {
    const int64_t start = pq_group_start(&p->reading);
    pm_ranges_add(out, start + p->span.start, start + p->span.end);
    return PAIMON_OK;
  }
  pq_page_bounds *index;
  PM_TRY(pm_within(pm_pq_page_bounds_load(&index, &p->reading, &s.conversion, err), err,
                   "column '%.*s'", PQ_NAME(s.conversion.node)));
  match_pages(out, p, index, leaf);
  pm_release(index);
  /* If every matching row must pass this condition, test later ones only on the pages it kept. */
  const size_t count = pm_ranges_count(out);
  if (count > 0 && !out->buffer.failed &&
      pm_predicate_required(p->predicate, leaf->column) == leaf) {
    const int64_t start = pq_group_start(&p->reading);
    p->span.start = PM_MAX(p->span.start, pm_ranges_at(out, 0).start - start);
    p->span.end = PM_MIN(p->span.end, pm_ranges_at(out, count - 1).end - start);
  }
  return PAIMON_OK;
}

/* ---- Bloom filters and dictionaries ---- */

static paimon_status search_dictionary(bool *may_hold, const paimon_vector *dictionary,
                                       const pm_leaf *leaf, paimon_error *err) {
  enum { STEP = 4096 };
  uint8_t mask[STEP + PM_PADDING];
  *may_hold = false;
  for (size_t done = 0; !*may_hold && done < dictionary->length; done += STEP) {
    const size_t count = PM_MIN(dictionary->length - done, (size_t)STEP);
    paimon_vector *part;
    PM_TRY(pm_vector_slice(&part, dictionary, done, count, err));
    pm_leaf_evaluate(mask, leaf, part);
    pm_release(part);
    *may_hold = memchr(mask, 1, count) != NULL;
  }
  return PAIMON_OK;
}

/* Clears `*may_hold` if no dictionary entry passes `leaf`. Loading the dictionary costs nothing
 * extra, as decoding needs it too. A large one is not searched if few rows remain to check. */
static paimon_status test_dictionary(bool *may_hold, pruning *p, const leaf_column *s,
                                     const pm_leaf *leaf) {
  enum { SMALL = 1024, ROWS_PER_ENTRY = 4 };
  pq_column column = {.conversion = s->conversion};
  paimon_status status = pm_pq_column_need_dictionary(&column, &p->reading, p->err);
  if (status == PAIMON_OK &&
      (column.dictionary->length <= SMALL ||
       (int64_t)column.dictionary->length * ROWS_PER_ENTRY <= p->row_count)) {
    status = search_dictionary(may_hold, column.dictionary, leaf, p->err);
  }
  pm_pq_column_release(&column);
  return status;
}

/* If the page index has left only a page or two of a remote file, it is quicker to fetch them at
 * once than to wait for the dictionary first. */
static bool dictionary_is_worth_a_wait(const pruning *p) {
  enum { FEW_ROWS = 1 << 15 };
  const pm_file *file = p->reading.source->file;
  return !file->remote || p->row_count > FEW_ROWS || p->row_count == pq_group_rows(&p->reading);
}

static bool test_contents(const pm_leaf *leaf, void *context) {
  pruning *p = context;
  const leaf_column s = leaf_column_of(p, leaf);
  bool may_hold = pm_leaf_may_match(leaf, &s.bounds);
  if (!may_hold || p->status != PAIMON_OK || s.chunk == NULL ||
      (leaf->null && s.bounds.may_have_null)) {
    return may_hold;
  }
  p->status = pm_pq_bloom_test(&may_hold, &p->reading, &s.conversion, leaf, p->err);
  if (p->status == PAIMON_OK && may_hold && s.chunk->only_dictionary &&
      dictionary_is_worth_a_wait(p)) {
    p->status = test_dictionary(&may_hold, p, &s, leaf);
  }
  pm_within(p->status, p->err, "column '%.*s'", PQ_NAME(s.conversion.node));
  return may_hold;
}

paimon_status pm_pq_prune(pm_ranges *rows, const pm_source *source, size_t group,
                          const pm_predicate *predicate, paimon_error *err) {
  const size_t count = pm_ranges_count(rows);
  if (count == 0 || predicate == NULL) {
    return PAIMON_OK;
  }
  const int64_t start = source->footer->group_starts[group];
  pruning p = {
      .reading = {.source = source, .group = group},
      .span = {pm_ranges_at(rows, 0).start - start, pm_ranges_at(rows, count - 1).end - start},
      .predicate = predicate,
      .err = err};
  bool may_match = pm_predicate_may_match(predicate, test_statistics, &p);
  if (may_match) {
    p.status = pm_predicate_narrow(rows, predicate, leaf_rows, &p, err);
    p.row_count = pm_ranges_rows(rows);
    may_match = p.status == PAIMON_OK && p.row_count > 0 &&
                pm_predicate_may_match(predicate, test_contents, &p);
  }
  if (!may_match) {
    rows->buffer.size = 0;
  }
  pm_pq_reading_release(&p.reading);
  return p.status;
}
