#include "engine/read/merge_stream.h"

#include "engine/read/file_stream.h"
#include "engine/read/key_merge.h"

typedef struct merge_stream {
  pm_stream stream;
  const pm_merging *merging;
  pm_key_merge *keys;
  size_t kind; /* Positions in the input. */
  size_t sequence;
  pm_buffer keep;
} merge_stream;

static paimon_status add_engine_inputs(pm_merging *m, pm_arena *arena, paimon_error *err) {
  const size_t count = m->read->store->schema->row->field_count;
  bool *needed = PM_NEW(arena, bool, count);
  PM_ALLOCATED(needed);
  for (size_t c = 0; c < count; c++) {
    needed[c] = pm_read_position(m->read, c) != PM_ABSENT;
  }
  pm_engine_add_inputs(m->engine, needed);
  for (size_t c = 0; c < count; c++) {
    if (needed[c]) {
      pm_read_add(&m->input, c);
    }
  }
  return PAIMON_OK;
}

static paimon_status keep_key_filter(pm_merging *m, pm_arena *arena, paimon_error *err) {
  const pm_read *read = m->read;
  size_t *positions = PM_NEW(arena, size_t, read->slot_count);
  PM_ALLOCATED(positions);
  for (size_t i = 0; i < read->slot_count; i++) {
    positions[i] = pm_is_key_column(read->store->schema, read->slots[i]) ? i : PM_ABSENT;
  }
  return pm_predicate_remap(&m->input.filter, arena, read->filter, positions, err);
}

paimon_status pm_merging_init(pm_merging *out, pm_arena *arena, const pm_read *read,
                              paimon_error *err) {
  const pm_store *store = read->store;
  const pm_schema *schema = store->schema;
  *out = (pm_merging){.read = read};
  PM_TRY(pm_engine_new(&out->engine, arena, schema, &store->options, err));
  PM_TRY(pm_read_extend(&out->input, arena, read, err));
  PM_TRY(add_engine_inputs(out, arena, err));
  for (size_t i = 0; i < schema->key.count; i++) {
    pm_read_add(&out->input, schema->key.items[i]);
  }
  pm_columns fields;
  PM_TRY(pm_columns_of_option(&fields, arena, schema->row, &store->options, "sequence.field", err));
  PM_ALLOCATED(out->sequence_fields = PM_NEW(arena, size_t, fields.count));
  for (size_t i = 0; i < fields.count; i++) {
    out->sequence_fields[out->sequence_field_count++] = pm_read_add(&out->input, fields.items[i]);
  }
  out->descending = pm_option_is(&store->options, "sequence.field.sort-order", "", "descending");
  pm_read_add(&out->input, PM_SLOT_SEQUENCE);
  pm_read_add(&out->input, PM_SLOT_KIND);
  out->input.output_count = out->input.slot_count;
  return keep_key_filter(out, arena, err);
}

/* Whether record `a` is merged before `b`, of the same key. */
static inline bool is_older(const merge_stream *s, const pm_chunk *chunk, pm_place a, pm_place b) {
  paimon_vector *const *left = chunk->batches[a.source]->children;
  paimon_vector *const *right = chunk->batches[b.source]->children;
  for (size_t i = 0; i < s->merging->sequence_field_count; i++) {
    const size_t field = s->merging->sequence_fields[i];
    const int order = pm_vector_compare(left[field], a.row, right[field], b.row);
    if (order != 0) {
      const bool flipped = s->merging->descending && !pm_vector_is_null(left[field], a.row) &&
                           !pm_vector_is_null(right[field], b.row);
      return (order < 0) != flipped;
    }
  }
  const int64_t a_number = PM_VALUES(left[s->sequence], int64_t)[a.row];
  const int64_t b_number = PM_VALUES(right[s->sequence], int64_t)[b.row];
  return a_number != b_number ? a_number < b_number : a.source < b.source;
}

static void sort_groups(const merge_stream *s, const pm_chunk *chunk) {
  pm_place *places = chunk->places;
  for (size_t g = 0; g < chunk->group_count; g++) {
    const size_t start = chunk->group_starts[g];
    for (size_t i = start + 1; i < chunk->group_starts[g + 1]; i++) {
      const pm_place moved = places[i];
      size_t at = i;
      for (; at > start && is_older(s, chunk, moved, places[at - 1]); at--) {
        places[at] = places[at - 1];
      }
      places[at] = moved;
    }
  }
}

/* Leaves the newest record of each key at the front of the chunk's places. */
static void keep_newest(const merge_stream *s, const pm_chunk *chunk) {
  pm_place *places = chunk->places;
  for (size_t g = 0; g < chunk->group_count; g++) {
    pm_place newest = places[chunk->group_starts[g]];
    for (size_t i = chunk->group_starts[g] + 1; i < chunk->group_starts[g + 1]; i++) {
      newest = is_older(s, chunk, newest, places[i]) ? places[i] : newest;
    }
    places[g] = newest;
  }
}

/* Sets those columns of `batch` that are still unset, from the first of the chunk's places. */
static paimon_status gather(paimon_vector *batch, const merge_stream *s, const pm_chunk *chunk,
                            paimon_error *err) {
  const pm_place first = chunk->places[0];
  for (size_t i = 0; i < batch->child_count; i++) {
    paimon_vector **column = &batch->children[i];
    if (*column == NULL && chunk->one_source && chunk->group_count == chunk->count) {
      PM_TRY(pm_vector_slice(column, chunk->batches[first.source]->children[i], first.row,
                             batch->length, err));
    } else if (*column == NULL) {
      PM_TRY(pm_key_merge_column(column, s->keys, i, chunk->places, batch->length, err));
    }
  }
  return PAIMON_OK;
}

/* Sets the columns of `batch` that the engine computes, and `kinds`. Leaves at the front of the
 * chunk's places the records that the other columns come from. */
static paimon_status run_engine(paimon_vector *batch, int8_t *kinds, const merge_stream *s,
                                const pm_chunk *chunk, paimon_error *err) {
  const pm_read *input = &s->merging->input;
  const size_t width = input->store->schema->row->field_count;
  paimon_vector *records = NULL; /* By column of the schema, then the kinds. */
  paimon_vector *merged = NULL;
  uint32_t *sources = malloc(chunk->group_count * sizeof *sources);
  paimon_status status;
  PM_STEP(sources == NULL ? pm_no_memory(err)
                          : pm_batch_new(&records, width + 1, chunk->count, err));
  PM_STEP(pm_batch_new(&merged, width, chunk->group_count, err));
  sort_groups(s, chunk);
  for (size_t i = 0; i < input->slot_count; i++) {
    if (input->slots[i] < width || i == s->kind) {
      PM_STEP(pm_key_merge_column(&records->children[PM_MIN(input->slots[i], width)], s->keys, i,
                                  chunk->places, chunk->count, err));
    }
  }
  const pm_records groups = {records->children, records->children[width]->values,
                             chunk->group_starts, chunk->group_count};
  PM_STEP(
      pm_within(pm_engine_merge(merged->children, kinds, sources, s->merging->engine, &groups, err),
                err, "table '%s'", input->store->path));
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

/* Fills `batch`, and gives the kind of each of its rows. */
static paimon_status merge_chunk(paimon_vector *batch, paimon_vector **kinds, const merge_stream *s,
                                 const pm_chunk *chunk, paimon_error *err) {
  if (chunk->group_count == chunk->count || pm_engine_keeps_last(s->merging->engine)) {
    keep_newest(s, chunk);
    PM_TRY(pm_key_merge_column(kinds, s->keys, s->kind, chunk->places, batch->length, err));
  } else {
    PM_TRY(pm_vector_new(kinds, PAIMON_LAYOUT_INT8, 0, batch->length, err));
    (*kinds)->length = batch->length;
    PM_TRY(run_engine(batch, (*kinds)->values, s, chunk, err));
  }
  if (s->kind < batch->child_count) {
    batch->children[s->kind] = pm_retain(*kinds);
  }
  return gather(batch, s, chunk, err);
}

/* A flag for each row that stays, or NULL if all do. */
static const uint8_t *surviving(merge_stream *s, const paimon_vector *kinds) {
  /* Of the kinds only PM_NO_RECORD has the top bit, and all that retract have the lowest. */
  const uint8_t unwanted = s->merging->read->exact_kinds ? 0x80 : 1;
  const uint8_t *restrict values = kinds->values;
  uint8_t *restrict keep = s->keep.data;
  const size_t length = kinds->length;
  uint8_t all = 1;
  for (size_t i = 0; i < length; i++) {
    keep[i] = (values[i] & unwanted) == 0;
    all &= keep[i];
  }
  return all ? NULL : keep;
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
  if (!pm_buffer_reserve(&s->keep, chunk.group_count)) {
    return pm_no_memory(err);
  }
  paimon_vector *batch;
  paimon_vector *kinds = NULL;
  paimon_status status;
  PM_TRY(pm_batch_new(&batch, read->slot_count, chunk.group_count, err));
  PM_STEP(merge_chunk(batch, &kinds, s, &chunk, err));
  PM_STEP(pm_read_finish(out, read, batch, surviving(s, kinds), err));

done:
  pm_release(kinds);
  pm_release(batch);
  return status;
}

static void merge_free(pm_stream *stream) {
  merge_stream *s = (merge_stream *)stream;
  pm_key_merge_free(s->keys);
  pm_buffer_release(&s->keep);
  free(s);
}

paimon_status pm_merge_streams(pm_stream **out, const pm_merging *merging, pm_stream **inputs,
                               size_t count, paimon_error *err) {
  merge_stream *s = calloc(1, sizeof *s);
  const paimon_status status =
      s == NULL ? pm_no_memory(err) : pm_key_merge_new(&s->keys, &merging->input, count, err);
  *out = NULL;
  for (size_t i = 0; i < count; i++) {
    if (status == PAIMON_OK) {
      *pm_key_merge_input(s->keys, i) = inputs[i];
    } else {
      pm_stream_free(inputs[i]);
    }
  }
  if (status != PAIMON_OK) {
    free(s);
    return status;
  }
  s->stream = (pm_stream){merge_next, merge_free};
  s->merging = merging;
  s->kind = pm_read_position(&merging->input, PM_SLOT_KIND);
  s->sequence = pm_read_position(&merging->input, PM_SLOT_SEQUENCE);
  *out = &s->stream;
  return PAIMON_OK;
}

paimon_status pm_merge_runs(pm_stream **out, const pm_merging *merging, const pm_run *runs,
                            size_t count, paimon_error *err) {
  *out = NULL;
  pm_stream **inputs = calloc(count + 1, sizeof *inputs);
  PM_ALLOCATED(inputs);
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < count; i++) {
    status = pm_run_stream_new(&inputs[i], &merging->input, runs[i], err);
  }
  if (status == PAIMON_OK) {
    status = pm_merge_streams(out, merging, inputs, count, err);
  } else {
    for (size_t i = 0; i < count; i++) {
      pm_stream_free(inputs[i]);
    }
  }
  free(inputs);
  return status;
}
