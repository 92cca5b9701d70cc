#include "engine/read/merge/merge_stream.h"

#include "engine/read/order/backward_stream.h"

typedef struct merge_stream {
  pm_stream stream;
  const pm_merging *merging;
  pm_key_merge *keys;
  const pm_run *runs; /* NULL unless the inputs are runs of files. */
  size_t run_count;
} merge_stream;

static inline pm_record_age age_at(const pm_merging *m, const pm_chunk *chunk, pm_place place) {
  const paimon_vector *batch = chunk->batches[place.source];
  const int64_t number = PM_VALUES(batch->children[m->sequence], int64_t)[place.row];
  return (pm_record_age){batch, place.row, number, chunk->files[place.source]};
}

/* Whether record `a` is merged before record `b`, which has the same key. */
static inline bool is_older(const pm_merging *m, const pm_chunk *chunk, pm_place a, pm_place b) {
  const int order = pm_compare_age(&m->rule, age_at(m, chunk, a), age_at(m, chunk, b));
  return order != 0 ? order < 0 : a.source < b.source;
}

/* Sorts the records of each group from oldest to newest. */
static void sort_groups(const pm_merging *m, const pm_chunk *chunk) {
  pm_place *places = chunk->places;
  for (size_t g = 0; g < chunk->group_count; g++) {
    const size_t start = chunk->group_starts[g];
    for (size_t i = start + 1; i < chunk->group_starts[g + 1]; i++) {
      const pm_place moved = places[i];
      size_t at = i;
      for (; at > start && is_older(m, chunk, moved, places[at - 1]); at--) {
        places[at] = places[at - 1];
      }
      places[at] = moved;
    }
  }
}

static inline void promote_newest(const pm_merging *m, const pm_chunk *chunk, size_t group) {
  pm_place *places = chunk->places;
  const size_t start = chunk->group_starts[group];
  const pm_place *newest = &places[start];
  for (size_t i = start + 1; i < chunk->group_starts[group + 1]; i++) {
    newest = is_older(m, chunk, *newest, places[i]) ? &places[i] : newest;
  }
  places[start] = *newest;
}

/* Moves the newest record of each key to the front of `chunk->places`. A branch on whether a key
 * has several records would often be mispredicted, so branch-free code lists such keys first. */
static void keep_newest(const pm_merging *m, const pm_chunk *chunk) {
  enum { STEP = 1024 };
  const uint32_t *starts = chunk->group_starts;
  pm_place *places = chunk->places;
  for (size_t first = 0; chunk->group_count < chunk->count && first < chunk->group_count;
       first += STEP) {
    const size_t end = PM_MIN(first + STEP, chunk->group_count);
    size_t contested[STEP];
    size_t count = 0;
    for (size_t g = first; g < end; g++) {
      contested[count] = g;
      count += starts[g + 1] - starts[g] > 1;
    }
    for (size_t i = 0; i < count; i++) {
      promote_newest(m, chunk, contested[i]);
    }
    for (size_t g = first; g < end; g++) {
      places[g] = places[starts[g]];
    }
  }
}

/* Runs the merge engine, which sets `kinds` and the columns of `batch` that it computes. Afterwards
 * `chunk->places[g]` is the record from which group g takes its other columns. */
static paimon_status run_engine(paimon_vector *batch, int8_t *kinds, const pm_merging *m,
                                pm_key_merge *keys, const pm_chunk *chunk, paimon_error *err) {
  const pm_read *input = &m->input;
  const size_t width = input->store->schema->row->field_count;
  paimon_vector *records = NULL; /* The schema's columns, then the kinds. */
  paimon_vector *merged = NULL;
  uint32_t *sources = malloc(chunk->group_count * sizeof *sources);
  PM_ALLOCATED(sources);
  paimon_status status;
  PM_STEP(pm_batch_new(&records, width + 1, chunk->count, err));
  PM_STEP(pm_batch_new(&merged, width, chunk->group_count, err));
  sort_groups(m, chunk);
  for (size_t i = 0; i < input->slot_count; i++) {
    if (input->slots[i] < width || i == m->kind) {
      PM_STEP(pm_key_merge_column(&records->children[PM_MIN(input->slots[i], width)], keys, i,
                                  chunk->places, chunk->count, err));
    }
  }
  const pm_records groups = {records->children, records->children[width]->values,
                             chunk->group_starts, chunk->group_count, m->lone_retractions};
  PM_STEP(pm_within(pm_engine_merge(merged->children, kinds, sources, m->engine, &groups, err), err,
                    "table '%s'", input->store->path));
  for (size_t i = 0; i < batch->child_count; i++) {
    batch->children[i] =
        input->slots[i] < width ? pm_retain(merged->children[input->slots[i]]) : NULL;
  }
  for (size_t g = 0; g < chunk->group_count; g++) {
    chunk->places[g] = chunk->places[sources[g]];
  }

done:
  pm_release(records);
  pm_release(merged);
  free(sources);
  return status;
}

static int64_t level_at(const pm_merging *m, const pm_chunk *chunk, pm_place place) {
  return PM_VALUES(chunk->batches[place.source]->children[m->level], int64_t)[place.row];
}

/* Keeps each key's records in level 0 and in the lowest other level that has the key. Compaction
 * has already merged its records in higher levels into that one. */
static void drop_merged_records(const pm_merging *m, pm_chunk *chunk) {
  uint32_t kept = 0;
  for (size_t g = 0; g < chunk->group_count; g++) {
    const size_t start = chunk->group_starts[g];
    const size_t end = chunk->group_starts[g + 1];
    int64_t lowest = INT64_MAX;
    for (size_t i = start; i < end; i++) {
      const int64_t level = level_at(m, chunk, chunk->places[i]);
      lowest = level > 0 ? PM_MIN(lowest, level) : lowest;
    }
    chunk->group_starts[g] = kept;
    for (size_t i = start; i < end; i++) {
      chunk->places[kept] = chunk->places[i];
      kept += level_at(m, chunk, chunk->places[i]) <= lowest;
    }
  }
  chunk->group_starts[chunk->group_count] = kept;
  chunk->one_source &= kept == chunk->count;
  chunk->count = kept;
}

/* Like pm_merge_chunk, but leaves NULL the columns that row g takes from `chunk->places[g]`. */
static paimon_status merge_groups(paimon_vector **out, paimon_vector **kinds,
                                  const pm_merging *merging, pm_key_merge *keys, pm_chunk *chunk,
                                  paimon_error *err) {
  const size_t count = chunk->group_count;
  *kinds = NULL;
  PM_TRY(pm_batch_new(out, merging->read->slot_count, count, err));
  if (merging->level != PM_ABSENT && count < chunk->count) {
    drop_merged_records(merging, chunk);
  }
  if ((count == chunk->count && !merging->lone_retractions) ||
      pm_engine_keeps_last(merging->engine)) {
    keep_newest(merging, chunk);
    PM_TRY(pm_key_merge_column(kinds, keys, merging->kind, chunk->places, count, err));
  } else {
    PM_TRY(pm_vector_new(kinds, PAIMON_LAYOUT_INT8, 0, count, err));
    (*kinds)->length = count;
    PM_TRY(run_engine(*out, (*kinds)->values, merging, keys, chunk, err));
  }
  if (merging->kind < (*out)->child_count) {
    (*out)->children[merging->kind] = pm_retain(*kinds);
  }
  chunk->one_source &= count == chunk->count;
  return PAIMON_OK;
}

paimon_status pm_merge_chunk(paimon_vector **out, paimon_vector **kinds, const pm_merging *merging,
                             pm_key_merge *keys, pm_chunk chunk, paimon_error *err) {
  PM_TRY(merge_groups(out, kinds, merging, keys, &chunk, err));
  return pm_key_merge_fill(*out, keys, chunk.places, chunk.one_source, err);
}

/* Sets `keep` for the rows whose kind is wanted, and returns whether all are. */
static bool mark_wanted_kinds(uint8_t *restrict keep, const paimon_vector *kinds,
                              bool keeps_retractions) {
  /* PM_NO_RECORD is the only kind with the top bit set. The odd kinds are that one, -U and -D. */
  const uint8_t unwanted = keeps_retractions ? 0x80 : 1;
  const size_t length = kinds->length;
  const uint8_t *restrict values = kinds->values;
  uint8_t all = 1;
  for (size_t i = 0; i < length; i++) {
    keep[i] = (values[i] & unwanted) == 0;
    all &= keep[i];
  }
  return all != 0;
}

paimon_status pm_finish_by_kind(paimon_vector **out, const pm_read *read,
                                const paimon_vector *batch, const paimon_vector *kinds,
                                bool keeps_retractions, paimon_error *err) {
  uint8_t *keep = malloc(kinds->length + 1);
  PM_ALLOCATED(keep);
  const bool all = mark_wanted_kinds(keep, kinds, keeps_retractions);
  const paimon_status status = pm_read_finish(out, read, batch, all ? NULL : keep, err);
  free(keep);
  return status;
}

/* Fills in the columns of `batch`, from merge_groups, that `predicate` tests. */
static paimon_status fill_tested(paimon_vector *batch, const pm_predicate *predicate,
                                 pm_key_merge *keys, const pm_place *places, paimon_error *err) {
  if (predicate->node == PM_LEAF && batch->children[predicate->leaf.column] == NULL) {
    const size_t column = predicate->leaf.column;
    return pm_key_merge_column(&batch->children[column], keys, column, places, batch->length, err);
  }
  for (size_t i = 0; i < predicate->child_count; i++) {
    PM_TRY(fill_tested(batch, predicate->children[i], keys, places, err));
  }
  return PAIMON_OK;
}

/* Like pm_finish_by_kind, for a batch from merge_groups. It copies the columns that the filter does
 * not test only for the rows that pass. */
static paimon_status filter_then_fill(paimon_vector **out, const merge_stream *s,
                                      paimon_vector *batch, const paimon_vector *kinds,
                                      pm_place *places, paimon_error *err) {
  const pm_read *read = s->merging->read;
  const size_t length = batch->length;
  uint32_t *rows = malloc((length + 8) * sizeof *rows + length);
  PM_ALLOCATED(rows);
  uint8_t *keep = (uint8_t *)(rows + length + 8);
  size_t count;
  paimon_status status;
  if (read->filter != NULL) {
    PM_STEP(fill_tested(batch, read->filter, s->keys, places, err));
  }
  PM_STEP(pm_predicate_select(rows, &count, read->filter, batch->children, length, err));
  if (!mark_wanted_kinds(keep, kinds, read->exact_kinds)) {
    count = pm_rows_keep(rows, count, keep);
  }
  for (size_t i = 0; count < length && i < count; i++) {
    places[i] = places[rows[i]];
  }
  PM_STEP(pm_batch_new(out, count == 0 ? 0 : read->output_count, count, err));
  for (size_t i = 0; i < (*out)->child_count; i++) {
    if (batch->children[i] != NULL && count == length) {
      (*out)->children[i] = pm_retain(batch->children[i]);
    } else if (batch->children[i] != NULL) {
      PM_STEP(pm_vector_take(&(*out)->children[i], batch->children[i], rows, count, err));
    }
  }
  PM_STEP(pm_key_merge_fill(*out, s->keys, places, false, err));

done:
  free(rows);
  return pm_release_if_failed(out, status);
}

static paimon_status merge_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  merge_stream *s = (merge_stream *)stream;
  const pm_read *read = s->merging->read;
  pm_chunk chunk;
  *out = NULL;
  PM_TRY(pm_key_merge_next(&chunk, s->keys, err));
  if (chunk.count == 0) {
    return chunk.at_end ? PAIMON_OK : pm_batch_new(out, 0, 0, err);
  }
  paimon_vector *batch = NULL;
  paimon_vector *kinds = NULL;
  paimon_status status;
  PM_STEP(merge_groups(&batch, &kinds, s->merging, s->keys, &chunk, err));
  if (chunk.one_source) {
    PM_STEP(pm_key_merge_fill(batch, s->keys, chunk.places, true, err));
    PM_STEP(pm_finish_by_kind(out, read, batch, kinds, read->exact_kinds, err));
  } else {
    PM_STEP(filter_then_fill(out, s, batch, kinds, chunk.places, err));
  }

done:
  pm_release(kinds);
  pm_release(batch);
  return status;
}

static void merge_free(pm_stream *stream) {
  pm_key_merge_free(((merge_stream *)stream)->keys);
  free(stream);
}

/* A merge whose inputs are yet to be stored. */
static paimon_status merge_new(pm_stream **out, const pm_merging *merging, size_t count,
                               paimon_error *err) {
  merge_stream *s = malloc(sizeof *s);
  *out = (pm_stream *)s;
  PM_ALLOCATED(s);
  *s = (merge_stream){.stream = {merge_next, merge_free}, .merging = merging};
  return pm_stream_opened(out, pm_key_merge_new(&s->keys, &merging->input, count, err));
}

paimon_status pm_merge_sorted(pm_stream **out, const pm_merging *merging, pm_stream *input,
                              paimon_error *err) {
  PM_TRY(pm_stream_opened(&input, merge_new(out, merging, 1, err)));
  *pm_key_merge_input(((merge_stream *)*out)->keys, 0) = input;
  return PAIMON_OK;
}

paimon_status pm_merge_runs(pm_stream **out, const pm_merging *merging, const pm_run *runs,
                            size_t count, paimon_error *err) {
  PM_TRY(merge_new(out, merging, count, err));
  merge_stream *s = (merge_stream *)*out;
  s->runs = runs;
  s->run_count = count;
  for (size_t i = 0; i < count; i++) {
    const pm_read *read = pm_merging_input(merging, runs, count, i);
    pm_stream **input = pm_key_merge_input(s->keys, i);
    const paimon_status status =
        read->backward ? pm_backward_stream_new(input, read, runs[i], (pm_range){0, INT64_MAX}, err)
                       : pm_run_stream_new(input, read, runs[i], err);
    PM_TRY(pm_stream_opened(out, status));
  }
  return PAIMON_OK;
}

pm_key_merge *pm_merge_stream_runs(const pm_stream *stream, const pm_run **runs, size_t *count) {
  const merge_stream *s = stream->next == merge_next ? (const merge_stream *)stream : NULL;
  *runs = s != NULL ? s->runs : NULL;
  *count = s != NULL ? s->run_count : 0;
  return s != NULL ? s->keys : NULL;
}
