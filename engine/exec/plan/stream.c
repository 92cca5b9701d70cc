/* Runs a flow once to collect or check its rows, and then batch by batch if they are many. */
#include "engine/exec/plan/stream.h"

#include <stdatomic.h>

#include "engine/data/type/type.h"
#include "engine/exec/source.h"

/* Collecting more rows than this takes longer than reading them again. */
enum { MOST_COLLECTED_BYTES = 4 << 20 };

struct pm_row_stream {
  pm_operator end; /* The last operator of the flow. */
  pm_flow *flow;
  pm_operator *collect; /* For the first pass. */
  bool checks_all_rows;
  atomic_bool has_overflowed;
  pm_table_cursor *cursor; /* NULL if the first pass has collected every row. */
  pm_buffer frames;        /* The frames that the cursor's last batch has given. */
  size_t next_frame;       /* In `frames`, or if there is no cursor, in `collect`. */
};

static bool may_decline(const paimon_expr *expr) {
  enum { DIGITS_BELOW_2_TO_THE_53 = 15 };
  switch (expr->op) {
    case PAIMON_EXPR_VARIABLE:
      return expr->type != NULL &&
             (expr->type->layout == PAIMON_LAYOUT_INT128 ||
              (expr->type->scale > 0 && expr->type->precision > DIGITS_BELOW_2_TO_THE_53));
    case PAIMON_EXPR_ADD:
    case PAIMON_EXPR_SUBTRACT:
    case PAIMON_EXPR_MULTIPLY:
    case PAIMON_EXPR_DIVIDE:
      if (expr->domain != PAIMON_DOMAIN_REAL) {
        return true;
      }
      break;
    case PAIMON_EXPR_CONSTANT:
    case PAIMON_EXPR_TO_REAL:
    case PAIMON_EXPR_EQUAL:
    case PAIMON_EXPR_NOT_EQUAL:
    case PAIMON_EXPR_LESS:
    case PAIMON_EXPR_LESS_OR_EQUAL:
    case PAIMON_EXPR_GREATER:
    case PAIMON_EXPR_GREATER_OR_EQUAL:
    case PAIMON_EXPR_SAME:
    case PAIMON_EXPR_IS_NULL:
    case PAIMON_EXPR_IN:
    case PAIMON_EXPR_AND:
    case PAIMON_EXPR_OR:
    case PAIMON_EXPR_NOT:
    case PAIMON_EXPR_LIKE:
    case PAIMON_EXPR_GLOB:
      break;
    default:
      return true;
  }
  for (size_t i = 0; i < expr->argument_count; i++) {
    if (may_decline(expr->arguments[i])) {
      return true;
    }
  }
  return false;
}

static bool select_may_decline(const paimon_select *select) {
  bool may = false;
  for (size_t i = 0; i < select->where_count; i++) {
    may = may || may_decline(select->where[i]);
  }
  for (size_t i = 0; i < select->output_count; i++) {
    may = may || may_decline(select->outputs[i].expr);
  }
  return may;
}

bool pm_row_stream_suits(const pm_flow *flow, const paimon_select *select) {
  return select->may_stream && flow->start == PM_FROM_TABLE && !flow->query->has_joins &&
         !flow->query->is_dry_run;
}

static paimon_status collect_push(pm_operator *self, const paimon_vector *frame, pm_sender sender,
                                  paimon_error *err) {
  pm_row_stream *s = (pm_row_stream *)self;
  if (!atomic_load(&s->has_overflowed)) {
    const paimon_status status = s->collect->push(s->collect, frame, sender, err);
    if (status != PAIMON_UNSUPPORTED) {
      return status;
    }
    atomic_store(&s->has_overflowed, true);
  }
  /* Failing is the way to end the first pass early. */
  return s->checks_all_rows ? PAIMON_OK : pm_unsupported(err, "there are too many rows to keep");
}

static paimon_status queue_push(pm_operator *self, const paimon_vector *frame, pm_sender sender,
                                paimon_error *err) {
  (void)sender;
  paimon_vector **place = pm_buffer_extend(&((pm_row_stream *)self)->frames, sizeof frame);
  PM_ALLOCATED(place);
  *place = NULL;
  PM_TRY(pm_batch_new(place, frame->child_count, frame->length, err));
  for (size_t i = 0; i < frame->child_count; i++) {
    (*place)->children[i] = pm_retain(frame->children[i]);
  }
  return PAIMON_OK;
}

static void empty_queue(pm_row_stream *s) {
  for (size_t i = 0; i < PM_ITEM_COUNT(s->frames, paimon_vector *); i++) {
    pm_release(PM_ITEMS(s->frames, paimon_vector *)[i]);
  }
  s->frames.size = 0;
  s->next_frame = 0;
}

static void stream_clear(void *self) {
  pm_row_stream *s = self;
  pm_table_cursor_free(s->cursor);
  pm_flow_close(s->flow);
  pm_operator_free(s->collect);
  empty_queue(s);
  pm_buffer_release(&s->frames);
}

/* Collects the rows if they are few, and checks them all if need be. */
static paimon_status run_first_pass(pm_row_stream *s, pm_variable_set wanted, paimon_error *err) {
  pm_query *query = s->flow->query;
  pm_variables kept;
  pm_operator *head;
  PM_TRY(pm_query_list(&kept, query, wanted, err));
  PM_TRY(pm_collect_new(&s->collect, &query->exec, kept, MOST_COLLECTED_BYTES, err));
  s->end.push = collect_push;
  PM_TRY(pm_flow_open(&head, &wanted, s->flow, &s->end, err));
  const paimon_status status = pm_table_scan_push(s->flow->table, &wanted, head, err);
  pm_flow_close(s->flow);
  const bool has_ended_early =
      status == PAIMON_UNSUPPORTED && atomic_load(&s->has_overflowed) && !s->checks_all_rows;
  return has_ended_early ? PAIMON_OK : status;
}

paimon_status pm_row_stream_new(pm_row_stream **out, pm_flow *flow, const paimon_select *select,
                                pm_variable_set wanted, paimon_error *err) {
  pm_row_stream *s = *out = PM_NEW(&flow->query->arena, pm_row_stream, 1);
  PM_ALLOCATED(s);
  s->flow = flow;
  s->checks_all_rows = select_may_decline(select);
  if (!pm_arena_adopt(&flow->query->arena, s, stream_clear)) {
    return pm_no_memory(err);
  }
  PM_TRY(run_first_pass(s, wanted, err));
  if (!atomic_load(&s->has_overflowed)) {
    return PAIMON_OK;
  }
  pm_operator_free(s->collect);
  s->collect = NULL;
  s->end.push = queue_push;
  pm_operator *head;
  PM_TRY(pm_flow_open(&head, &wanted, flow, &s->end, err));
  return pm_table_scan_open(&s->cursor, flow->table, &wanted, head, err);
}

paimon_status pm_row_stream_next(paimon_vector **out, pm_row_stream *stream, paimon_error *err) {
  *out = NULL;
  if (stream->cursor == NULL) {
    paimon_vector *const *frames;
    if (stream->next_frame < pm_collect_frames(&frames, stream->collect)) {
      *out = pm_retain(frames[stream->next_frame++]);
    }
    return PAIMON_OK;
  }
  while (stream->next_frame == PM_ITEM_COUNT(stream->frames, paimon_vector *)) {
    bool has_pushed;
    empty_queue(stream);
    PM_TRY(pm_table_cursor_push(&has_pushed, stream->cursor, err));
    if (!has_pushed) {
      return PAIMON_OK;
    }
  }
  *out = pm_retain(PM_ITEMS(stream->frames, paimon_vector *)[stream->next_frame++]);
  return PAIMON_OK;
}
