#include "engine/read/merge/diff_stream.h"

#include "engine/read/merge/key_merge.h"
#include "engine/read/merge/merge_stream.h"

/* The two inputs of the merge. Each has at most one record for a key. */
enum { BEFORE, AFTER };

typedef struct diff_stream {
  pm_stream stream;
  pm_arena arena;
  const pm_read *read;
  pm_read whole; /* The slots of `read`, then all other columns, since rows are compared in full. */
  pm_merging merging;
  pm_key_merge *keys;
} diff_stream;

static int8_t kind_at(const diff_stream *s, const pm_chunk *chunk, pm_place place) {
  const size_t position = pm_read_position(&s->whole, PM_SLOT_KIND);
  return PM_VALUES(chunk->batches[place.source]->children[position], int8_t)[place.row];
}

static bool same_row(const diff_stream *s, const pm_chunk *chunk, pm_place a, pm_place b) {
  bool same = pm_kind_retracts(kind_at(s, chunk, a)) == pm_kind_retracts(kind_at(s, chunk, b));
  for (size_t c = 0; same && c < s->read->store->schema->row->field_count; c++) {
    const size_t position = pm_read_position(&s->whole, c);
    same = pm_vector_compare(chunk->batches[a.source]->children[position], a.row,
                             chunk->batches[b.source]->children[position], b.row) == 0;
  }
  return same;
}

/* Moves the records to be returned to the front of `chunk->places`, and sets their `kinds`. */
static void choose(paimon_vector *kinds, const diff_stream *s, const pm_chunk *chunk) {
  for (size_t g = 0; g < chunk->group_count; g++) {
    const pm_place first = chunk->places[chunk->group_starts[g]];
    const pm_place last = chunk->places[chunk->group_starts[g + 1] - 1];
    const pm_place chosen = first.source == AFTER ? first : last;
    const int8_t kind = kind_at(s, chunk, chosen);
    const bool differs = chosen.source == BEFORE
                             ? s->read->exact_kinds && !pm_kind_retracts(kind)
                             : first.source == last.source || !same_row(s, chunk, first, last);
    if (differs) {
      chunk->places[kinds->length] = chosen;
      PM_VALUES(kinds, int8_t)[kinds->length++] = chosen.source == BEFORE ? PM_DELETE : kind;
    }
  }
}

static paimon_status diff_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  diff_stream *s = (diff_stream *)stream;
  pm_chunk chunk;
  *out = NULL;
  PM_TRY(pm_key_merge_next(&chunk, s->keys, err));
  if (chunk.at_end) {
    return PAIMON_OK;
  }
  paimon_vector *kinds;
  paimon_vector *batch = NULL;
  paimon_status status;
  PM_TRY(pm_vector_new(&kinds, PAIMON_LAYOUT_INT8, 0, chunk.group_count, err));
  choose(kinds, s, &chunk);
  if (kinds->length == 0) {
    status = pm_batch_new(out, 0, 0, err);
    goto done;
  }
  PM_STEP(pm_batch_new(&batch, s->read->slot_count, kinds->length, err));
  if (pm_read_position(s->read, PM_SLOT_KIND) != PM_ABSENT) {
    batch->children[pm_read_position(s->read, PM_SLOT_KIND)] = pm_retain(kinds);
  }
  PM_STEP(pm_key_merge_fill(batch, s->keys, chunk.places, false, err));
  PM_STEP(pm_read_finish(out, s->read, batch, NULL, err));

done:
  pm_release(batch);
  pm_release(kinds);
  return status;
}

static void diff_free(pm_stream *stream) {
  diff_stream *s = (diff_stream *)stream;
  pm_key_merge_free(s->keys);
  pm_arena_release(&s->arena);
  free(s);
}

static paimon_status init(diff_stream *s, const pm_section *section, paimon_error *err) {
  const pm_read *read = s->read;
  PM_TRY(pm_read_extend(&s->whole, &s->arena, read, err));
  s->whole.filter = NULL;
  for (size_t c = 0; c < read->store->schema->row->field_count; c++) {
    pm_read_add(&s->whole, c);
  }
  pm_read_add(&s->whole, PM_SLOT_KIND);
  s->whole.output_count = s->whole.slot_count;
  PM_TRY(pm_merging_init(&s->merging, &s->arena, &s->whole, err));
  PM_TRY(pm_key_merge_new(&s->keys, &s->whole, 2, err));
  PM_TRY(pm_merge_runs(pm_key_merge_input(s->keys, BEFORE), &s->merging, section->runs,
                       section->before_runs, err));
  return pm_merge_runs(pm_key_merge_input(s->keys, AFTER), &s->merging,
                       section->runs + section->before_runs,
                       section->run_count - section->before_runs, err);
}

paimon_status pm_diff_stream_new(pm_stream **out, const pm_read *read, const pm_section *section,
                                 paimon_error *err) {
  diff_stream *s = calloc(1, sizeof *s);
  *out = (pm_stream *)s;
  PM_ALLOCATED(s);
  s->stream = (pm_stream){diff_next, diff_free};
  s->read = read;
  return pm_stream_opened(out, init(s, section, err));
}
