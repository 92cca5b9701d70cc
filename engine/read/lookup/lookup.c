/* Implements paimon_look_up: finds records by key through key_directory.h, and makes a batch of
 * their rows from cached columns. In other cases the caller must open an ordinary reader. */
#include "engine/read/lookup/key_directory.h"
#include "engine/read/lookup/probe.h"
#include "engine/read/read_builder.h"
#include "paimonlite/sys/planner.h"

/* A read of the columns that are projected or tested, followed by the record's kind. */
static paimon_status choose_columns(pm_read *read, pm_cached_probe *p,
                                    const pm_projection *projection, const bool *tested,
                                    paimon_error *err) {
  PM_TRY(pm_read_init(read, &p->arena, p->table->store, NULL, err));
  for (size_t i = 0; i < projection->type->field_count; i++) {
    if (projection->columns[i] != PAIMON_ROW_LOCATOR) {
      pm_read_add(read, projection->columns[i]);
    }
  }
  for (size_t c = 0; tested != NULL && c < p->table->store->schema->row->field_count; c++) {
    if (tested[c]) {
      pm_read_add(read, c);
    }
  }
  read->output_count = pm_read_add(read, PM_SLOT_KIND) + 1;
  return PAIMON_OK;
}

/* Drops the hits that are retractions. Sets `blocks[i]` to the batch that has the columns of the
 * remaining hit `i`. */
static paimon_status find_columns(const paimon_vector **blocks, pm_cached_probe *p,
                                  const pm_read *read, paimon_error *err) {
  pm_hit *hits = p->search.hits;
  const size_t count = p->search.hit_count;
  size_t kept = 0;
  for (size_t i = 0, end = 0; i < count;) {
    while (end < count && hits[end].keys == hits[i].keys) {
      end++;
    }
    const paimon_vector *block;
    PM_TRY(pm_hits_fetch(&block, hits + i, end - i, read, &p->search, err));
    const int8_t *kinds = block->children[read->slot_count - 1]->values;
    for (; i < end; i++) {
      blocks[kept] = block;
      hits[kept] = hits[i];
      kept += !pm_kind_retracts(kinds[hits[i].row]);
    }
  }
  p->search.hit_count = kept;
  return PAIMON_OK;
}

/* Makes one column of the result. The caller releases `*out` even on failure, as in the functions
 * below. */
static paimon_status take_column(paimon_vector **out, const pm_search *search,
                                 const paimon_vector *const *blocks, size_t position,
                                 paimon_error *err) {
  const pm_hit *hits = search->hits;
  const size_t count = search->hit_count;
  bool adjacent = true;
  for (size_t i = 1; adjacent && i < count; i++) {
    adjacent = blocks[i] == blocks[0] && hits[i].row == hits[0].row + i;
  }
  if (adjacent) {
    PM_TRY(pm_vector_slice(out, blocks[0]->children[position], hits[0].row, count, err));
    __builtin_prefetch((*out)->values); /* Lets the cache misses of all columns overlap. */
    return PAIMON_OK;
  }
  PM_TRY(pm_vector_like(out, blocks[0]->children[position], count, err));
  for (size_t i = 0; i < count; i++) {
    PM_TRY(pm_vector_append_range(*out, blocks[i]->children[position], hits[i].row, 1, err));
  }
  return PAIMON_OK;
}

static paimon_status take_locators(paimon_vector **out, const pm_search *search,
                                   paimon_error *err) {
  PM_TRY(pm_vector_new(out, PAIMON_LAYOUT_INT64, 0, search->hit_count, err));
  for (size_t i = 0; i < search->hit_count; i++) {
    const pm_hit *hit = &search->hits[i];
    PM_VALUES(*out, int64_t)[i] = pm_locator(hit->file->live, hit->block.start + (int64_t)hit->row);
  }
  (*out)->length = search->hit_count;
  return PAIMON_OK;
}

static paimon_status test_hits(const paimon_vector **blocks, pm_search *search, const pm_read *read,
                               const bool *tested, paimon_error *err) {
  const size_t width = read->store->schema->row->field_count;
  uint32_t rows[PM_MOST_HITS + 8];
  paimon_vector *batch;
  paimon_status status;
  PM_TRY(pm_batch_new(&batch, width, search->hit_count, err));
  for (size_t c = 0; c < width; c++) {
    if (tested[c]) {
      PM_STEP(take_column(&batch->children[c], search, blocks, pm_read_position(read, c), err));
    }
  }
  PM_STEP(pm_predicate_select(rows, &search->hit_count, search->filter, batch->children,
                              batch->length, err));
  for (size_t i = 0; i < search->hit_count; i++) {
    search->hits[i] = search->hits[rows[i]];
    blocks[i] = blocks[rows[i]];
  }

done:
  pm_release(batch);
  return status;
}

/* Leaves `*out` NULL if no hit is a row that passes the filter. */
static paimon_status make_rows(paimon_vector **out, pm_cached_probe *p,
                               const pm_projection *projection, paimon_error *err) {
  pm_search *search = &p->search;
  const paimon_vector *blocks[PM_MOST_HITS];
  pm_read read;
  bool *tested = NULL; /* For each column of the schema, whether the hits must be tested on it. */
  if (p->tests_more) {
    PM_ALLOCATED(tested = PM_NEW(&p->arena, bool, p->table->store->schema->row->field_count));
    pm_predicate_columns(search->filter, tested);
  }
  PM_TRY(choose_columns(&read, p, projection, tested, err));
  PM_TRY(find_columns(blocks, p, &read, err));
  if (tested != NULL && search->hit_count > 0) {
    PM_TRY(test_hits(blocks, search, &read, tested, err));
  }
  if (search->hit_count == 0) {
    return PAIMON_OK;
  }
  pm_count(p->search.counters, PAIMON_ROWS_RETURNED, (int64_t)search->hit_count);
  PM_TRY(pm_batch_new(out, projection->type->field_count, search->hit_count, err));
  for (size_t i = 0; i < (*out)->child_count; i++) {
    const size_t column = projection->columns[i];
    paimon_vector **child = &(*out)->children[i];
    PM_TRY(column == PAIMON_ROW_LOCATOR
               ? take_locators(child, search, err)
               : take_column(child, search, blocks, pm_read_position(&read, column), err));
  }
  return PAIMON_OK;
}

/* Whether the builder asks only for a filter and some columns of a local, committed table. */
static bool is_plain_read(const paimon_read_builder *builder) {
  const paimon_table *table = builder->table;
  const pm_store *store = table->store;
  return table->view == PM_VIEW_ROWS && builder->filter != NULL && pm_has_plain_key(store) &&
         !store->branch.fs->remote && store->overlay == NULL && table->fallback == NULL &&
         builder->partitions == NULL && builder->order == NULL && builder->limit < 0 &&
         builder->buckets.size == 0 && builder->shard_count == 0 &&
         builder->projections[PM_BY_SCHEMA] == NULL;
}

paimon_status paimon_look_up(paimon_vector **out, bool *answered,
                             const paimon_read_builder *builder, paimon_error *err) {
  *out = NULL;
  *answered = false;
  if (!is_plain_read(builder)) {
    return PAIMON_OK;
  }
  pm_hit hits[PM_MOST_HITS];
  pm_counters counters = {0};
  pm_cached_probe probe = {.table = builder->table,
                           .search = {.filter = builder->filter->root,
                                      .interrupt = builder->interrupt,
                                      .counters = &counters,
                                      .hits = hits}};
  paimon_status status = pm_cached_probe_run(&probe, err);
  if (status == PAIMON_OK && probe.search.hit_count > 0) {
    status = make_rows(out, &probe, builder->projections[pm_builder_way(builder)], err);
  }
  *answered = status == PAIMON_OK;
  /* Without an answer, report only the bytes read. The ordinary read will count the rest. */
  for (size_t i = 0; i < PAIMON_COUNTER_COUNT; i++) {
    if (counters.values[i] != 0 && (*answered || i == PAIMON_BYTES_READ)) {
      pm_count(&builder->tally->counters, (paimon_counter)i, counters.values[i]);
    }
  }
  if (!*answered) {
    pm_release(*out);
    *out = NULL;
  }
  pm_cached_probe_end(&probe, status);
  return status == PAIMON_INTERRUPTED || status == PAIMON_NO_MEMORY ? status : PAIMON_OK;
}
