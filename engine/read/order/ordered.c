#include "engine/read/order/ordered.h"

#include "engine/data/vector/interleave.h"
#include "engine/read/order/piece_stream.h"

enum { BATCH_ROWS = 4096 };

struct pm_ordered {
  const pm_order *order;
  const pm_read *const *reads;
  pm_pieces waiting;
  atomic_long runs_left;
};

typedef struct input {
  pm_feed feed;
  uint32_t source; /* Its number among the inputs of the batch in the making, if it is one. */
} input;

typedef struct piece_merge {
  pm_stream stream;
  pm_arena arena;
  pm_ordered *ordered;
  pm_pieces pieces;
  input *inputs; /* One for each piece. */
  size_t opened; /* The pieces from here on have not been due yet. */
  input *hungry; /* One that must get rows, or end, before any can be given. */
  input **heap;  /* The others that have rows, the one with the first row on top. */
  size_t heap_size;
  pm_place *places;
  const paimon_vector **batches; /* By source. */
  const paimon_vector **columns;
} piece_merge;

static paimon_status open_piece(pm_stream **out, pm_ordered *o, const pm_ordered_piece *piece,
                                size_t merged_with, paimon_error *err) {
  const pm_allowance allowance = {merged_with > 0 ? &o->runs_left : NULL,
                                  (size_t)piece->store->context->memory / 4 / (merged_with + 1)};
  return pm_piece_stream_new(out, piece, o->reads[piece->split], allowance, err);
}

/* Whether `row` of `a` comes before the next row of `b`. Ties go to the earlier piece, so that the
 * order does not depend on where batches end. */
static inline bool precedes(const piece_merge *m, const input *a, size_t row, const input *b) {
  const int order =
      pm_order_compare(m->ordered->order, a->feed.batch, row, b->feed.batch, b->feed.used);
  return order != 0 ? order < 0 : a < b;
}

static inline bool is_first(const piece_merge *m, const input *a, const input *b) {
  return precedes(m, a, a->feed.used, b);
}

static void push(piece_merge *m, input *in) {
  size_t at = m->heap_size++;
  for (; at > 0 && is_first(m, in, m->heap[(at - 1) / 2]); at = (at - 1) / 2) {
    m->heap[at] = m->heap[(at - 1) / 2];
  }
  m->heap[at] = in;
}

/* Moves the top input, which has used up some rows, to its place; or out, if it has used all. */
static void settle_top(piece_merge *m) {
  input *moved = m->heap[0];
  if (pm_feed_left(&moved->feed) == 0) {
    m->hungry = moved;
    moved = m->heap[--m->heap_size];
  }
  size_t at = 0;
  for (size_t child; (child = 2 * at + 1) < m->heap_size; at = child) {
    child += child + 1 < m->heap_size && is_first(m, m->heap[child + 1], m->heap[child]);
    if (is_first(m, moved, m->heap[child])) {
      break;
    }
    m->heap[at] = m->heap[child];
  }
  m->heap[at] = moved;
}

/* Whether a piece that is still unopened may have a row before `row` of the top input. */
static bool piece_is_due(const piece_merge *m, size_t row) {
  return m->opened < m->pieces.count &&
         pm_edge_compare_row(m->ordered->order, &m->pieces.items[m->opened].start,
                             m->heap[0]->feed.batch, row) < 0;
}

/* Whether all that is left of the top input's batch comes before any other row. */
static bool top_stands_alone(const piece_merge *m) {
  const size_t last = m->heap[0]->feed.batch->length - 1;
  bool alone = !piece_is_due(m, last);
  for (size_t i = 1; alone && i < PM_MIN(m->heap_size, (size_t)3); i++) {
    alone = precedes(m, m->heap[0], last, m->heap[i]);
  }
  return alone;
}

static paimon_status pass_on(paimon_vector **out, piece_merge *m, paimon_error *err) {
  pm_feed *feed = &m->heap[0]->feed;
  PM_TRY(pm_vector_slice(out, feed->batch, feed->used, pm_feed_left(feed), err));
  feed->used = feed->batch->length;
  settle_top(m);
  return PAIMON_OK;
}

static paimon_status interleave(paimon_vector **out, piece_merge *m, paimon_error *err) {
  size_t count = 0;
  uint32_t sources = 0;
  do {
    input *top = m->heap[0];
    if (top->source >= sources || m->batches[top->source] != top->feed.batch) {
      top->source = sources;
      m->batches[sources++] = top->feed.batch;
    }
    m->places[count++] = (pm_place){top->source, (uint32_t)top->feed.used++};
    settle_top(m);
  } while (count < BATCH_ROWS && m->hungry == NULL && !piece_is_due(m, m->heap[0]->feed.used));

  paimon_vector *batch = NULL;
  paimon_status status;
  PM_STEP(pm_batch_new(&batch, m->ordered->reads[0]->output_count, count, err));
  for (size_t c = 0; c < batch->child_count; c++) {
    for (size_t i = 0; i < sources; i++) {
      m->columns[i] = m->batches[i]->children[c];
    }
    PM_STEP(pm_vector_interleave(&batch->children[c], m->columns, sources, m->places, count, err));
  }
  *out = pm_retain(batch);

done:
  pm_release(batch);
  return status;
}

static bool wants_piece(const piece_merge *m) {
  return m->heap_size == 0 ? m->opened < m->pieces.count : piece_is_due(m, m->heap[0]->feed.used);
}

static paimon_status merge_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  piece_merge *m = (piece_merge *)stream;
  *out = NULL;
  if (m->hungry == NULL && wants_piece(m)) {
    m->hungry = &m->inputs[m->opened];
    PM_TRY(open_piece(&m->hungry->feed.stream, m->ordered, &m->pieces.items[m->opened++],
                      m->pieces.count - 1, err));
  }
  if (m->hungry != NULL) {
    pm_feed *feed = &m->hungry->feed;
    PM_TRY(pm_feed_advance(feed, err));
    if (pm_feed_left(feed) > 0) {
      push(m, m->hungry);
    }
    m->hungry = feed->batch != NULL && feed->batch->length == 0 ? m->hungry : NULL;
  }
  if (m->hungry != NULL || wants_piece(m)) {
    return pm_batch_new(out, 0, 0, err);
  }
  if (m->heap_size == 0) {
    return PAIMON_OK;
  }
  return top_stands_alone(m) ? pass_on(out, m, err) : interleave(out, m, err);
}

static void merge_free(pm_stream *stream) {
  piece_merge *m = (piece_merge *)stream;
  for (size_t i = 0; i < m->opened; i++) {
    pm_feed_release(&m->inputs[i].feed);
  }
  pm_arena_release(&m->arena);
  free(m);
}

static paimon_status merge_new(pm_stream **out, pm_ordered *o, pm_pieces pieces,
                               paimon_error *err) {
  piece_merge *m = malloc(sizeof *m);
  PM_ALLOCATED(m);
  *m = (piece_merge){
      .stream = {.next = merge_next, .free = merge_free}, .ordered = o, .pieces = pieces};
  *out = &m->stream;
  PM_ALLOCATED(m->inputs = PM_NEW(&m->arena, input, pieces.count));
  PM_ALLOCATED(m->heap = PM_NEW(&m->arena, input *, pieces.count));
  PM_ALLOCATED(m->batches = PM_NEW(&m->arena, const paimon_vector *, pieces.count));
  PM_ALLOCATED(m->columns = PM_NEW(&m->arena, const paimon_vector *, pieces.count));
  PM_ALLOCATED(m->places = PM_NEW(&m->arena, pm_place, BATCH_ROWS));
  return PAIMON_OK;
}

paimon_status pm_ordered_next(pm_stream **out, void *ordered, paimon_error *err) {
  pm_ordered *o = ordered;
  *out = NULL;
  if (o->waiting.count == 0) {
    return PAIMON_OK;
  }
  const pm_pieces group = {o->waiting.items, pm_pieces_overlapping(o->waiting)};
  o->waiting = (pm_pieces){group.items + group.count, o->waiting.count - group.count};
  return group.count == 1 ? open_piece(out, o, group.items, 0, err)
                          : pm_stream_opened(out, merge_new(out, o, group, err));
}

paimon_status pm_ordered_new(pm_ordered **out, pm_arena *arena, const pm_order *order,
                             const paimon_split *const *splits, const pm_read *const *reads,
                             size_t count, paimon_error *err) {
  pm_ordered *o = *out = PM_NEW(arena, pm_ordered, 1);
  PM_ALLOCATED(o);
  o->order = order;
  o->reads = reads;
  const pm_read *read = reads[0];
  atomic_init(&o->runs_left, (long)pm_most_open_runs(read->store->context, read->output_count));
  return pm_pieces_plan(&o->waiting, arena, order, read, splits, count, err);
}
