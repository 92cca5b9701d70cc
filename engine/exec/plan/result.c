/* The entry points of paimonlite/sys/select.h: checks or runs a select, and hands out its rows. */
#include "engine/exec/plan/planner.h"
#include "engine/exec/plan/stream.h"
#include "engine/exec/sort/sort.h"
#include "engine/exec/source.h"
#include "engine/meta/context.h"

struct paimon_result {
  pm_query query;
  const pm_flow *flow;   /* It has no steps left, and starts from sorted or collected rows. */
  pm_row_stream *stream; /* If not NULL, it runs the flow instead. */
  size_t *outputs;
  size_t output_count;
  size_t next_frame; /* For collected rows. */
  int64_t rows_left;
};

/* Rows that are only filtered or joined wait in memory until the last is found. If they need more
 * than this share of the budget, the caller does better to stream them in another way. */
enum { BUDGET_SHARE_FOR_PLAIN_ROWS = 4 };

static paimon_status plan(paimon_result *r, const paimon_select *select, paimon_context *context,
                          pm_interrupt interrupt, paimon_error *err) {
  pm_query *query = &r->query;
  PM_TRY(pm_query_init(query, select, context, interrupt, err));
  if (!pm_set_is_empty(pm_outer_variables(select))) {
    return pm_unsupported(err, "the select refers to a query around it");
  }
  r->output_count = select->output_count;
  PM_ALLOCATED(r->outputs = PM_NEW(&query->arena, size_t, r->output_count));
  for (size_t i = 0; i < r->output_count; i++) {
    r->outputs[i] = select->outputs[i].variable;
  }
  const pm_variable_set outputs = pm_set_of((pm_variables){r->outputs, r->output_count});
  paimon_select planned = *select;
  r->rows_left = select->limit < 0 ? INT64_MAX : select->limit;
  if (select->order_count == 0) {
    planned.limit = -1;
  }
  pm_flow *flow;
  PM_TRY(pm_plan_select(&flow, query, &planned, outputs, NULL, err));
  r->flow = flow;
  if (flow->start == PM_FROM_SORTED && flow->last_step == NULL) {
    return PAIMON_OK;
  }
  if (pm_row_stream_suits(flow, select)) {
    return pm_row_stream_new(&r->stream, flow, select, outputs, err);
  }
  const size_t most_bytes =
      context == NULL || pm_select_is_grouped(select)
          ? SIZE_MAX
          : paimon_budget_limit(context->budget) / BUDGET_SHARE_FOR_PLAIN_ROWS;
  return pm_flow_collect(flow, outputs, most_bytes, err);
}

paimon_status paimon_select_check(const paimon_select *select, paimon_error *err) {
  paimon_result r = {0};
  const paimon_status status = plan(&r, select, NULL, (pm_interrupt){0}, err);
  pm_arena_release(&r.query.arena);
  return status;
}

paimon_status paimon_select_run(paimon_result **out, const paimon_select *select,
                                paimon_context *context, bool (*interrupted)(void *state),
                                void *state, paimon_error *err) {
  *out = NULL;
  /* A shape that would be declined halfway is better declined before anything is read. */
  PM_TRY(paimon_select_check(select, err));
  paimon_result *r = calloc(1, sizeof *r);
  PM_ALLOCATED(r);
  const paimon_status status =
      plan(r, select, pm_retain(context), (pm_interrupt){interrupted, state}, err);
  r->query.exec.context = context;
  if (status != PAIMON_OK) {
    paimon_result_free(r);
    return status;
  }
  *out = r;
  return PAIMON_OK;
}

static paimon_status next_frame(paimon_vector **out, paimon_result *r, paimon_error *err) {
  if (r->stream != NULL) {
    return pm_row_stream_next(out, r->stream, err);
  }
  pm_operator *rows = r->flow->sink->op;
  if (r->flow->start == PM_FROM_SORTED) {
    return pm_sort_next(out, rows, err);
  }
  paimon_vector *const *frames;
  const size_t count = pm_collect_frames(&frames, rows);
  *out = r->next_frame < count ? pm_retain(frames[r->next_frame++]) : NULL;
  return PAIMON_OK;
}

paimon_status paimon_result_next(paimon_vector **out, paimon_result *result, paimon_error *err) {
  paimon_vector *frame = NULL;
  paimon_status status = PAIMON_OK;
  *out = NULL;
  PM_TRY(pm_interrupt_check(&result->query.exec.interrupt, err));
  if (result->rows_left > 0) {
    PM_TRY(next_frame(&frame, result, err));
  }
  if (frame == NULL) {
    return PAIMON_OK;
  }
  const size_t length = (size_t)PM_MIN((int64_t)frame->length, result->rows_left);
  result->rows_left -= (int64_t)length;
  PM_STEP(pm_batch_new(out, result->output_count, length, err));
  for (size_t i = 0; i < result->output_count; i++) {
    PM_STEP(
        pm_vector_slice(&(*out)->children[i], frame->children[result->outputs[i]], 0, length, err));
  }

done:
  pm_release(frame);
  return pm_release_if_failed(out, status);
}

void paimon_result_free(paimon_result *result) {
  if (result != NULL) {
    pm_arena_release(&result->query.arena);
    pm_release(result->query.exec.context);
    free(result);
  }
}
