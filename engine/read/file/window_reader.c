#include "engine/read/file/window_reader.h"

#include "engine/data/kernels/kernels.h"

enum { PICK_PADDING = 8 }; /* Listing the rows of a mask may write this many more. */

static paimon_status read_slot(paimon_vector **out, const pm_window_reader *r, size_t position,
                               const pm_window *window, paimon_error *err) {
  const pm_footer *footer = r->file->source.footer;
  return pm_file_columns_read(out, &r->file->columns, footer != NULL ? footer->format : NULL,
                              r->reader, position, window, err);
}

paimon_status pm_window_reader_column(paimon_vector **out, pm_window_reader *r, size_t position,
                                      const pm_window *window, paimon_error *err) {
  paimon_vector *whole = r->whole[position];
  paimon_vector **kept = window->picks == NULL ? &r->whole[position] : &r->picked[position];
  if (*kept == NULL) {
    PM_TRY(whole != NULL ? pm_window_take(kept, whole, window, err)
                         : read_slot(kept, r, position, window, err));
  }
  *out = *kept;
  return PAIMON_OK;
}

/* Decodes the columns that `predicate` tests, unless they are decoded already. */
static paimon_status read_tested(pm_window_reader *r, const pm_predicate *predicate,
                                 const pm_window *window, paimon_error *err) {
  if (predicate->node == PM_LEAF) {
    paimon_vector *column;
    return pm_window_reader_column(&column, r, predicate->leaf.column, window, err);
  }
  for (size_t i = 0; i < predicate->child_count; i++) {
    PM_TRY(read_tested(r, predicate->children[i], window, err));
  }
  return PAIMON_OK;
}

/* Whether it is quicker to test a leaf on all `count` rows than to pick out the `alive` ones. */
static bool suits_whole_window(const pm_leaf *leaf, size_t alive, size_t count) {
  return alive * (leaf->test != NULL ? 3 : 8) > count;
}

/* Clears `alive` for the rows that have not `passed`, and returns how many are left. */
static size_t keep_passed(uint8_t *restrict alive, const uint8_t *restrict passed, size_t count) {
  uint32_t left = 0;
  for (size_t i = 0; i < count; i++) {
    left += alive[i] &= passed[i];
  }
  return left;
}

/* While many rows are `left`, applies the simple conditions at the start of the AND `*rest` to the
 * whole window, and removes them from it. Clears `alive` for the rows that fail. */
static paimon_status test_leaves(pm_predicate *rest, uint8_t *alive, size_t *left,
                                 pm_window_reader *r, const pm_window *window, paimon_error *err) {
  uint8_t *passed = alive + window->count + PM_PADDING;
  for (; rest->child_count > 0 && rest->children[0]->node == PM_LEAF &&
         suits_whole_window(&rest->children[0]->leaf, *left, window->count);
       rest->children++, rest->child_count--) {
    const pm_leaf *leaf = &rest->children[0]->leaf;
    PM_TRY(read_tested(r, rest->children[0], window, err));
    pm_leaf_evaluate(passed, leaf, r->whole[leaf->column]);
    *left = keep_passed(alive, passed, window->count);
  }
  return PAIMON_OK;
}

/* Tests only the rows that `window` wants, and narrows it and `r->picked` to those that pass. */
static paimon_status test_picked(pm_window *window, pm_window_reader *r,
                                 const pm_predicate *condition, paimon_error *err) {
  uint32_t *picks = PM_ITEMS(r->picks, uint32_t);
  uint32_t *passed = picks + window->count + PICK_PADDING;
  const size_t tested = pm_window_wanted(window);
  size_t count;
  PM_TRY(read_tested(r, condition, window, err));
  PM_TRY(pm_predicate_select(passed, &count, condition,
                             window->picks == NULL ? r->whole : r->picked, tested, err));
  if (count == tested) {
    return PAIMON_OK;
  }
  for (size_t i = 0; i < count; i++) {
    picks[i] = window->picks == NULL ? passed[i] : picks[passed[i]];
  }
  window->picks = picks;
  window->pick_count = count;
  for (size_t i = 0; count > 0 && i < r->slot_count; i++) {
    paimon_vector *before = r->picked[i];
    if (before != NULL) {
      r->picked[i] = NULL;
      const paimon_status status = pm_vector_take(&r->picked[i], before, passed, count, err);
      pm_release(before);
      PM_TRY(status);
    }
  }
  return PAIMON_OK;
}

static paimon_status pick_rows(pm_window *window, pm_window_reader *r, paimon_error *err) {
  const pm_predicate *filter = r->file->columns.filter;
  uint32_t *picks = PM_ITEMS(r->picks, uint32_t);
  uint8_t *alive = r->mask.data;
  if (filter == NULL && r->file->deletions == NULL && r->file->only == NULL) {
    return PAIMON_OK;
  }
  memset(alive, 1, window->count);
  const bool any =
      pm_open_file_mask(r->file, alive, alive + window->count, window->start, window->count);
  size_t left = any ? window->count : 0;
  pm_predicate rest = {.node = PM_AND, .children = &filter, .child_count = filter != NULL};
  rest = filter != NULL && filter->node == PM_AND ? *filter : rest;
  PM_TRY(test_leaves(&rest, alive, &left, r, window, err));
  left = left == 0 ? 0 : pm_mask_select(picks, alive, window->count);
  if (left < window->count) {
    window->picks = picks;
    window->pick_count = left;
  }
  for (size_t i = 0; i < rest.child_count && pm_window_wanted(window) > 0; i++) {
    PM_TRY(test_picked(window, r, rest.children[i], err));
  }
  return PAIMON_OK;
}

paimon_status pm_window_reader_filter(pm_window *window, pm_window_reader *r, paimon_error *err) {
  const pm_read *read = r->file->columns.read;
  if (!pm_buffer_reserve(&r->picks, 2 * (window->count + PICK_PADDING) * sizeof(uint32_t)) ||
      !pm_buffer_reserve(&r->mask, 2 * window->count + PM_PADDING)) {
    return pm_no_memory(err);
  }
  for (size_t i = 0; read->tuning.no_late_materialization && i < read->output_count; i++) {
    PM_TRY(read_slot(&r->whole[i], r, i, window, err));
  }
  return pick_rows(window, r, err);
}

size_t pm_window_reader_cost(const pm_window_reader *r, size_t position, int64_t row) {
  if (r->reader == NULL || r->whole[position] != NULL || r->picked[position] != NULL) {
    return 0;
  }
  return pm_file_columns_cost(&r->file->columns, r->file->source.footer->format, r->reader,
                              position, row);
}

void pm_window_reader_clear(pm_window_reader *r) {
  for (size_t i = 0; i < r->slot_count; i++) {
    pm_release(r->whole[i]);
    pm_release(r->picked[i]);
    r->whole[i] = r->picked[i] = NULL;
  }
}

void pm_window_reader_release(pm_window_reader *r) {
  pm_window_reader_clear(r);
  pm_buffer_release(&r->picks);
  pm_buffer_release(&r->mask);
}
