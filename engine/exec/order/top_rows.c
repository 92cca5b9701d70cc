/* It takes up to three passes.
 *
 * 1. A sample of the most promising file gives a first threshold (threshold.h). If the table is
 *    nearly in order, or in the reverse, that rules out most files and pages.
 * 2. The search reads the keys and the locators of the rows that reach the threshold, which
 *    tightens as it goes.
 * 3. The other columns are fetched for the winners, by their locators. */
#include "engine/exec/order/top_rows.h"

#include "engine/data/text/calendar.h"
#include "engine/format/registry.h"
#include "engine/read/merge/visit.h"
#include "engine/read/read_builder.h"
#include "engine/read/section_reader.h"
#include "engine/scan/statistics.h"

enum {
  SAMPLE_SHARE = 16,  /* A sample has about 1/16 of the rows at most. */
  SAMPLE_ROWS = 2048, /* From each end of a large file, unless the limit is higher. */
  /* With fewer rows for each winner, a fetch would decode every page anyway. */
  ROWS_PER_WINNER = 2048,
  LEAST_BYTES = 64 << 10, /* The threshold may take this much however small the budget is. */
};

typedef struct search {
  const paimon_sort_request *request;
  const pm_store *store;
  size_t limit;
  int64_t stored_rows;
  pm_arena arena;
  pm_threshold *threshold; /* NULL if the first key is the locator, or memory is short. */

  const pm_section *sampled;
  const pm_predicate *pruning; /* The threshold, for the statistics in manifests. */
  pm_buffer winners;           /* Of int64_t: their locators, ascending. */
} search;

/* ---- Choosing sections ---- */

typedef paimon_status (*section_test)(bool *out, const search *s, const pm_store *store,
                                      const pm_section *section, paimon_error *err);

/* Makes a scan of the sections that pass `test`. The caller releases it, even after a failure. */
static paimon_status choose_sections(paimon_scan **out, const search *s, section_test test,
                                     paimon_error *err) {
  PM_TRY(pm_scan_new(out, err));
  (*out)->planned_for = s->request->scan->planned_for;
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(s->request->scan, &splits);
  for (size_t i = 0; i < count; i++) {
    for (size_t n = 0; n < splits[i]->section_count; n++) {
      bool is_chosen;
      PM_TRY(test(&is_chosen, s, splits[i]->store, &splits[i]->sections[n], err));
      if (is_chosen) {
        PM_TRY(pm_scan_add_split(*out, splits[i]->store, &splits[i]->sections[n], 1, err));
      }
    }
  }
  return PAIMON_OK;
}

static paimon_status sort_sections(pm_pass *pass, const search *s, section_test test,
                                   pm_threshold *threshold, paimon_error *err) {
  paimon_scan *chosen = NULL;
  paimon_status status;
  PM_STEP(choose_sections(&chosen, s, test, err));
  PM_STEP(pm_pass_sort(pass, chosen, (int64_t)s->limit, threshold, err));

done:
  paimon_scan_free(chosen);
  return status;
}

/* Sets the filter of the pass to `condition`, ANDed with `filter` unless that is NULL. */
static paimon_status set_filter(pm_pass *pass, const paimon_predicate *filter,
                                const pm_predicate *condition, paimon_error *err) {
  const pm_predicate *parts[] = {filter != NULL ? filter->root : NULL, NULL};
  paimon_predicate *joined;
  paimon_status status;
  PM_TRY(pm_filter_new(&joined, err));
  PM_STEP(pm_predicate_copy(&parts[1], &joined->arena, condition, err));
  PM_STEP(pm_predicate_join(&joined->root, &joined->arena, PM_AND, parts, 2, err));
  paimon_read_builder_set_filter(pm_pass_builder(pass), joined);

done:
  pm_release(joined);
  return status;
}

/* ---- The sample ---- */

/* The best value of the first key that the file's statistics allow, or NULL if that is unknown. */
static pm_value best_bound(const search *s, const pm_data_file *file) {
  const paimon_sort_key *key = s->request->keys;
  if (file->schema_id != s->store->schema->id) {
    return PM_NULL_VALUE;
  }
  const pm_bounds bounds = pm_file_column_bounds(s->store->schema, file, key->column);
  return key->is_descending ? bounds.max : bounds.min;
}

/* Without statistics, it guesses that later files have greater values. */
static const pm_section *most_promising_section(const search *s) {
  const paimon_sort_key *key = s->request->keys;
  const paimon_layout layout = s->store->schema->row->fields[key->column].type->layout;
  const pm_section *chosen = NULL;
  pm_value best = PM_NULL_VALUE;
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(s->request->scan, &splits);
  for (size_t i = 0; i < count; i++) {
    for (size_t n = 0; splits[i]->store == s->store && n < splits[i]->section_count; n++) {
      const pm_section *section = &splits[i]->sections[n];
      for (size_t f = 0; f < section->files.count; f++) {
        const pm_value bound = best_bound(s, &section->files.files[f].entry->file);
        const int order = pm_value_compare(layout, &bound, &best);
        const bool is_better =
            key->is_descending ? order >= 0 : !bound.null && (best.null || order < 0);
        if (chosen == NULL || is_better) {
          chosen = section;
          best = bound;
        }
      }
    }
  }
  return chosen;
}

static paimon_status is_sampled(bool *out, const search *s, const pm_store *store,
                                const pm_section *section, paimon_error *err) {
  (void)store, (void)err;
  *out = section == s->sampled;
  return PAIMON_OK;
}

/* A small section is sampled whole. Of a large file we take both ends, and of a large merge the
 * start, unless a filter could make that a long read. */
static paimon_status take_sample(search *s, paimon_error *err) {
  const int64_t most_rows = s->stored_rows / SAMPLE_SHARE;
  const int64_t end_rows = PM_MAX((int64_t)s->limit, PM_MIN(most_rows / 2, (int64_t)SAMPLE_ROWS));
  s->sampled = most_promising_section(s);
  if (s->sampled == NULL) {
    return PAIMON_OK;
  }
  const pm_live_file *file = s->sampled->files.files;
  const int64_t rows = pm_section_likely_rows(s->sampled);
  const bool is_large = rows > most_rows;
  const bool is_file = s->sampled->mode == PM_SECTION_FILE;
  const bool is_one_batch = rows == s->stored_rows && rows <= PM_FRAME_ROWS;
  if (is_large &&
      (is_one_batch || end_rows > most_rows || (!is_file && s->request->builder->filter != NULL))) {
    return PAIMON_OK;
  }
  const pm_interval ends[] = {
      {{.integer = pm_locator(file, 0)}, {.integer = pm_locator(file, end_rows - 1)}, false},
      {{.integer = pm_locator(file, PM_MAX(rows - end_rows, (int64_t)0))},
       {.integer = pm_locator(file, PM_MAX(rows - 1, (int64_t)0))},
       false}};
  pm_pass *pass;
  PM_TRY(pm_pass_new(&pass, s->request, NULL, 0, err));
  paimon_read_builder *builder = pm_pass_builder(pass);
  if (is_large && is_file) {
    builder->locators = ends;
    builder->locator_count = PM_COUNT(ends);
  } else if (is_large) {
    paimon_read_builder_set_limit(builder, end_rows);
  }
  const paimon_status status = sort_sections(pass, s, is_sampled, s->threshold, err);
  pm_pass_free(pass);
  return status;
}

static paimon_status start_threshold(search *s, paimon_error *err) {
  const paimon_sort_key *key = s->request->keys;
  const size_t most_bytes = PM_MAX((size_t)s->store->context->memory / 8, (size_t)LEAST_BYTES);
  if (key->column == PAIMON_ROW_LOCATOR || s->limit > most_bytes / PM_THRESHOLD_ROW_BYTES) {
    return PAIMON_OK;
  }
  const paimon_type *type = s->store->schema->row->fields[key->column].type;
  PM_TRY(pm_threshold_new(&s->threshold, key->column, type->layout, key->is_descending, s->limit,
                          err));
  PM_TRY(take_sample(s, err));
  /* Old releases of pypaimon shifted the bounds of timestamps by the writer's time zone. */
  const pm_int128 day =
      pm_type_is_timestamp(type) ? PM_NANOS_PER_DAY / pm_type_unit_nanos(type) : 0;
  return pm_threshold_filter(&s->pruning, &s->arena, s->threshold, day, err);
}

/* ---- The search ---- */

static paimon_status may_reach_threshold(bool *out, const search *s, const pm_store *store,
                                         const pm_section *section, paimon_error *err) {
  PM_TRY(pm_section_may_match(out, store, section, s->pruning, err));
  for (size_t i = 0; !*out && i < section->files.count; i++) {
    pm_count_skipped_file(&s->request->builder->tally->counters,
                          &section->files.files[i].entry->file);
  }
  return PAIMON_OK;
}

/* The caller frees `*out`, even after a failure. */
static paimon_status find_rows(pm_pass **out, search *s, const size_t *wanted, size_t count,
                               paimon_error *err) {
  PM_TRY(pm_pass_new(out, s->request, wanted, count, err));
  if (s->threshold != NULL) {
    /* A condition on a key column is applied below a merge, where it must not change. */
    const bool may_run = s->request->builder->table->fallback == NULL &&
                         !pm_is_key_column(s->store->schema, s->request->keys->column);
    const pm_predicate *reached;
    pm_threshold_restart(s->threshold);
    PM_TRY(may_run ? pm_threshold_running_filter(&reached, &s->arena, s->threshold, err)
                   : pm_threshold_filter(&reached, &s->arena, s->threshold, 0, err));
    PM_TRY(set_filter(*out, s->request->builder->filter, reached, err));
  }
  return sort_sections(*out, s, may_reach_threshold, s->threshold, err);
}

/* ---- Fetching the winners ---- */

static bool is_sort_key(const paimon_sort_request *request, size_t column) {
  bool found = false;
  for (size_t k = 0; k < request->key_count; k++) {
    found |= request->keys[k].column == column;
  }
  return found;
}

/* Whether to fetch the wanted columns afterwards. Sets `*merges` if some files must be merged. */
static bool is_worth_fetching(bool *merges, const search *s, const size_t *wanted, size_t count) {
  bool is_worth = false;
  for (size_t i = 0; i < count; i++) {
    is_worth |= wanted[i] != PAIMON_ROW_LOCATOR && !is_sort_key(s->request, wanted[i]);
  }
  is_worth &= s->stored_rows / ROWS_PER_WINNER >= (int64_t)s->limit;
  const paimon_split *const *splits;
  const size_t split_count = paimon_scan_splits(s->request->scan, &splits);
  for (size_t i = 0; is_worth && i < split_count; i++) {
    for (size_t n = 0; n < splits[i]->section_count; n++) {
      const pm_section *section = &splits[i]->sections[n];
      const pm_format *format = pm_format_of_file(section->files.files->entry->file.name);
      *merges |= section->mode == PM_SECTION_MERGE;
      is_worth &= section->mode != PM_SECTION_DIFF && (format == NULL || format->seeks);
    }
  }
  return is_worth;
}

static paimon_status has_winner(bool *out, const search *s, const pm_store *store,
                                const pm_section *section, paimon_error *err) {
  (void)store, (void)err;
  const int64_t *winners = PM_ITEMS(s->winners, int64_t);
  const size_t count = PM_ITEM_COUNT(s->winners, int64_t);
  *out = false;
  for (size_t i = 0; !*out && i < section->files.count; i++) {
    const pm_live_file *file = &section->files.files[i];
    size_t first = 0;
    for (size_t end = count; first < end;) {
      const size_t middle = first + (end - first) / 2;
      if (winners[middle] < pm_locator(file, 0)) {
        first = middle + 1;
      } else {
        end = middle;
      }
    }
    *out = first < count && pm_locator_ordinal(winners[first]) == file->ordinal;
  }
  return PAIMON_OK;
}

/* Makes a leaf, not yet in normal form, of the values that a vector has. */
static paimon_status leaf_of_values(pm_leaf *out, pm_arena *arena, const paimon_vector *values,
                                    paimon_error *err) {
  pm_interval *points = PM_NEW(arena, pm_interval, values->length);
  PM_ALLOCATED(points);
  *out = (pm_leaf){.layout = values->layout, .intervals = points};
  for (size_t row = 0; row < values->length; row++) {
    const pm_value value = pm_vector_get(values, row);
    if (value.null) {
      out->null = true;
    } else if (pm_layout_is_real(values->layout) && isnan(value.real)) {
      out->nan = true;
    } else {
      points[out->interval_count++] = (pm_interval){value, value, false};
    }
  }
  return PAIMON_OK;
}

/* Makes the pass read only `winners`, which has the locator and then the table's `columns`. A merge
 * cannot skip rows by their locators, but can by their primary keys. */
static paimon_status aim_at(pm_pass *pass, search *s, const paimon_vector *winners,
                            const size_t *columns, paimon_error *err) {
  const pm_predicate *filter = NULL;
  for (size_t i = 0; i < winners->child_count; i++) {
    pm_leaf leaf;
    PM_TRY(leaf_of_values(&leaf, &s->arena, winners->children[i], err));
    if (i == 0) {
      pm_pass_builder(pass)->locators = leaf.intervals;
      pm_pass_builder(pass)->locator_count = leaf.interval_count;
      continue;
    }
    const pm_predicate *parts[] = {filter, NULL};
    leaf.column = columns[i];
    PM_TRY(pm_predicate_leaf(&parts[1], &s->arena, &leaf, err));
    PM_TRY(pm_predicate_join(&filter, &s->arena, PM_AND, parts, 2, err));
  }
  PM_TRY(pm_buffer_push(&s->winners, winners->children[0]->values,
                        winners->length * sizeof(int64_t), err));
  qsort(s->winners.data, winners->length, sizeof(int64_t), pm_order_int64);
  return set_filter(pass, NULL, filter, err);
}

/* Gives all the rows of a search as one batch, or NULL if there are none. The caller releases it,
 * even after a failure. */
static paimon_status find_winners(paimon_vector **out, search *s, const size_t *columns,
                                  size_t count, paimon_error *err) {
  pm_pass *pass = NULL;
  paimon_vector *batch = NULL;
  paimon_status status;
  PM_STEP(find_rows(&pass, s, columns, count, err));
  while (true) {
    pm_release(batch);
    PM_STEP(pm_pass_next(&batch, pass, err));
    if (batch == NULL) {
      break;
    }
    PM_STEP(pm_collect_batch(batch, out, err));
  }

done:
  pm_release(batch);
  pm_pass_free(pass);
  return status;
}

/* The caller frees `*out`, even after a failure. */
static paimon_status find_and_fetch(pm_pass **out, search *s, const size_t *wanted, size_t count,
                                    bool merges, paimon_error *err) {
  const pm_columns *key = &s->store->schema->key;
  const size_t key_count = merges ? key->count : 0;
  size_t *columns = PM_NEW(&s->arena, size_t, key_count + 1);
  PM_ALLOCATED(columns);
  columns[0] = PAIMON_ROW_LOCATOR;
  pm_copy(columns + 1, key->items, key_count * sizeof *columns);
  paimon_vector *winners = NULL;
  paimon_status status;
  PM_STEP(find_winners(&winners, s, columns, key_count + 1, err));
  PM_STEP(pm_pass_new(out, s->request, wanted, count, err));
  if (winners != NULL) {
    PM_STEP(aim_at(*out, s, winners, columns, err));
  }
  PM_STEP(sort_sections(*out, s, has_winner, NULL, err));
  /* A filter on the key can miss a row in a file whose statistics are wrong. */
  if (pm_pass_rows_read(*out) != PM_ITEM_COUNT(s->winners, int64_t)) {
    pm_pass_free(*out);
    PM_STEP(find_rows(out, s, wanted, count, err));
  }

done:
  pm_release(winners);
  return status;
}

paimon_status pm_top_rows(pm_pass **out, const paimon_sort_request *request, const size_t *wanted,
                          size_t count, size_t limit, int64_t stored_rows, paimon_error *err) {
  search s = {.request = request,
              .store = request->builder->table->store,
              .limit = limit,
              .stored_rows = stored_rows};
  bool merges = false;
  paimon_status status;
  *out = NULL;
  PM_STEP(start_threshold(&s, err));
  PM_STEP(is_worth_fetching(&merges, &s, wanted, count)
              ? find_and_fetch(out, &s, wanted, count, merges, err)
              : find_rows(out, &s, wanted, count, err));

done:
  if (status != PAIMON_OK) {
    pm_pass_free(*out);
    *out = NULL;
  }
  pm_release(s.threshold);
  pm_buffer_release(&s.winners);
  pm_arena_release(&s.arena);
  return status;
}
