#include "engine/read/order/ordered.h"

#include "engine/read/order/piece_stream.h"
#include "engine/read/read_builder.h"

struct pm_ordered {
  const pm_order *order;
  const pm_read *const *reads;
  pm_pieces waiting;
  atomic_long runs_left;
  size_t limit;         /* See pm_allowance in piece_stream.h. */
  size_t expected_rows; /* See pm_sort_space in sort_stream.h. */
};

/* The stream of a group of overlapping pieces. A piece is opened only when the merge reaches its
 * start, so that a read that ends early opens few files. */
typedef struct group_stream {
  pm_stream stream;
  pm_ordered *ordered;
  pm_pieces pieces;
  size_t opened; /* How many of the pieces have been opened. */
  bool needs_piece;
  pm_key_merge *merge; /* NULL if there is only one piece. */
  pm_stream *only;     /* That piece's rows. */
  pm_merge_order order;
  pm_spill_file spill; /* Shared by the pieces that have to be sorted. */
} group_stream;

static paimon_status open_next_piece(pm_stream **out, group_stream *g, paimon_error *err) {
  const pm_ordered_piece *piece = &g->pieces.items[g->opened++];
  const paimon_context *context = piece->store->context;
  const pm_allowance allowance = {
      .runs_left = g->pieces.count > 1 ? &g->ordered->runs_left : NULL,
      .space = {.budget = context->budget,
                .most_bytes = (size_t)context->memory / 4 / g->pieces.count,
                .file = &g->spill,
                .expected_rows = g->ordered->expected_rows},
      .limit = g->ordered->limit};
  return pm_piece_stream_new(out, piece, g->ordered->reads[piece->split], allowance, err);
}

static void group_prefixes(pm_keyed *out, const paimon_vector *batch, uint32_t source,
                           const void *group) {
  const group_stream *g = group;
  g->order.prefixes(out, batch, source, g->order.context);
}

static int group_compare(const paimon_vector *a, size_t a_row, const paimon_vector *b, size_t b_row,
                         const void *group) {
  return pm_order_compare(((const group_stream *)group)->ordered->order, a, a_row, b, b_row);
}

/* Whether the next piece to open may have a row that comes before this one. */
static bool next_piece_is_due(const paimon_vector *batch, size_t row, const void *group) {
  const group_stream *g = group;
  return g->opened < g->pieces.count &&
         pm_edge_compare_row(g->ordered->order, &g->pieces.items[g->opened].start, batch, row) < 0;
}

static paimon_status group_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  group_stream *g = (group_stream *)stream;
  if (g->only != NULL) {
    return g->only->next(out, g->only, err);
  }
  *out = NULL;
  if (g->needs_piece) {
    pm_stream *piece;
    PM_TRY(open_next_piece(&piece, g, err));
    pm_key_merge_add(g->merge, piece);
  }
  PM_TRY(pm_merged_batch(out, &g->needs_piece, g->merge, g->ordered->reads[0]->output_count, err));
  if (*out == NULL && g->opened < g->pieces.count) {
    g->needs_piece = true;
    return pm_batch_new(out, 0, 0, err);
  }
  return PAIMON_OK;
}

static void group_free(pm_stream *stream) {
  group_stream *g = (group_stream *)stream;
  pm_key_merge_free(g->merge);
  pm_stream_free(g->only);
  pm_spill_close(&g->spill);
  free(g);
}

paimon_status pm_ordered_next(pm_stream **out, void *ordered, paimon_error *err) {
  pm_ordered *o = ordered;
  *out = NULL;
  if (o->waiting.count == 0) {
    return PAIMON_OK;
  }
  group_stream *g = malloc(sizeof *g);
  PM_ALLOCATED(g);
  const size_t count = pm_pieces_overlapping(o->waiting);
  *g = (group_stream){.stream = {.next = group_next, .free = group_free},
                      .ordered = o,
                      .pieces = {o->waiting.items, count},
                      .needs_piece = true,
                      .order = pm_order_for_merge(o->order),
                      .spill = {.purpose = "sorting"}};
  o->waiting = (pm_pieces){o->waiting.items + count, o->waiting.count - count};
  *out = &g->stream;
  if (count == 1) {
    return pm_stream_opened(out, open_next_piece(&g->only, g, err));
  }
  const pm_merge_order order = {group_prefixes, group_compare, next_piece_is_due, g};
  return pm_stream_opened(out, pm_key_merge_in_order(&g->merge, order, count, err));
}

paimon_status pm_ordered_new(pm_ordered **out, pm_arena *arena, const paimon_read_builder *builder,
                             const paimon_split *const *splits, const pm_read *const *reads,
                             size_t count, paimon_error *err) {
  pm_ordered *o = *out = PM_NEW(arena, pm_ordered, 1);
  PM_ALLOCATED(o);
  o->order = builder->order;
  o->reads = reads;
  o->limit = builder->limit >= 0 ? (size_t)builder->limit : SIZE_MAX;
  o->expected_rows = builder->may_stop_early ? 1 : o->limit;
  const pm_read *read = reads[0];
  atomic_init(&o->runs_left, (long)pm_most_open_runs(read->store->context, read->output_count));
  return pm_pieces_plan(&o->waiting, arena, o->order, read, splits, count, err);
}
