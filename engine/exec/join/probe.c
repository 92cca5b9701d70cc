/* The operator that looks up the rows of each frame in a join's table.
 *
 * A row of the frame and a row of the table that have the same word are a candidate pair. The pair
 * is a match if its keys are equal, which an exact word implies, and if it meets the conditions. */
#include "engine/data/kernels/kernels.h"
#include "engine/exec/expr/evaluate.h"
#include "engine/exec/join/payload.h"

enum { LIST_ROOM = PM_FRAME_ROWS + 8 };

/* Pairs of a frame's row and a table's row. The frame's rows never descend. */
typedef struct pairs {
  uint32_t rows[LIST_ROOM];
  pm_row_id ids[LIST_ROOM];
  size_t count;
} pairs;

/* What one slot needs while it works on a frame. */
typedef struct worker {
  const struct probe *probe;
  pm_conditions *conditions; /* NULL if there are none. */
  const paimon_vector *frame;
  pm_sender sender;
  uint64_t words[PM_FRAME_ROWS];
  uint32_t numbers[PM_FRAME_ROWS];             /* From pm_join_table_find. */
  uint8_t matched[PM_FRAME_ROWS + PM_PADDING]; /* For each row: whether it has a match. */
  uint32_t found[LIST_ROOM];                   /* The rows whose number is not 0. */
  size_t found_count;
  uint32_t selected[LIST_ROOM];
  pairs candidates;
  pairs output;    /* In a left join: the matches, and the rows that have none. */
  size_t next_row; /* In a left join: the first row that is not yet in any output. */
} worker;

typedef struct probe {
  pm_operator base;
  const pm_exec *exec;
  pm_probe_plan plan;
  pm_operator *next;
  pm_join_memory memory;
  bool checks_pairs; /* Whether a candidate pair may fail to match. */
  pm_row_lists lists;
  pm_payload_column **columns; /* For each variable: NULL unless it is gathered from the table. */
  worker **workers;            /* For each slot; NULL until it pushes. */
} probe;

/* ---- Making frames of pairs ---- */

static bool lists_each_row_once(const uint32_t *rows, size_t count, size_t length) {
  uint32_t differences = count != length;
  for (uint32_t i = 0; count == length && i < (uint32_t)count; i++) {
    differences |= rows[i] ^ i;
  }
  return differences == 0;
}

/* Gives the listed rows of a frame's column, or all of them if `rows` is NULL. */
static paimon_status take_rows(paimon_vector **out, const paimon_vector *column,
                               const uint32_t *rows, size_t count, paimon_error *err) {
  if (rows != NULL) {
    return pm_vector_take(out, column, rows, count, err);
  }
  *out = pm_retain(column);
  return PAIMON_OK;
}

/* Pushes a frame of the listed `rows`, or of all if that is NULL. It has the payload of `ids`
 * unless that is NULL, and `mark` unless that is. */
static paimon_status emit(const worker *w, const uint32_t *rows, const pm_row_id *ids, size_t count,
                          const paimon_vector *mark, paimon_error *err) {
  const probe *p = w->probe;
  const pm_probe_plan *plan = &p->plan;
  if (count == 0) {
    return PAIMON_OK;
  }
  if (rows != NULL && lists_each_row_once(rows, count, w->frame->length)) {
    rows = NULL;
  }
  paimon_vector *frame;
  paimon_status status;
  PM_TRY(pm_batch_new(&frame, p->exec->width, count, err));
  for (size_t i = 0; ids != NULL && i < plan->payload_count; i++) {
    const size_t variable = plan->payload[i].variable;
    PM_STEP(pm_payload_gather(&frame->children[variable], p->columns[variable], ids, count,
                              plan->kind == PM_JOIN_LEFT, err));
  }
  for (size_t i = 0; i < plan->kept.count; i++) {
    const size_t variable = plan->kept.items[i];
    PM_STEP(take_rows(&frame->children[variable], w->frame->children[variable], rows, count, err));
  }
  if (mark != NULL) {
    frame->children[plan->mark] = pm_retain(mark);
  }
  PM_STEP(p->next->push(p->next, frame, w->sender, err));

done:
  pm_release(frame);
  return status;
}

static paimon_status emit_pairs(const worker *w, pairs *list, paimon_error *err) {
  const size_t count = list->count;
  list->count = 0;
  return emit(w, list->rows, list->ids, count, NULL, err);
}

/* ---- Checking candidates ---- */

static void keep_equal_keys(worker *w) {
  const pm_join_table *table = w->probe->plan.table;
  pairs *list = &w->candidates;
  for (size_t k = 0; k < table->keys.count; k++) {
    const paimon_vector *column = w->frame->children[w->probe->plan.keys.items[k]];
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
      const uint32_t row = list->rows[kept] = list->rows[i];
      const pm_row_id id = list->ids[kept] = list->ids[i];
      const paimon_vector *other = table->frames.items[pm_row_id_frame(id) - 1];
      kept +=
          pm_keys_are_equal(column, row, other->children[table->keys.items[k]], pm_row_id_row(id));
    }
    list->count = kept;
  }
}

static paimon_status keep_meeting_conditions(worker *w, paimon_error *err) {
  const probe *p = w->probe;
  pairs *list = &w->candidates;
  const uint32_t *rows =
      lists_each_row_once(list->rows, list->count, w->frame->length) ? NULL : list->rows;
  paimon_vector *frame;
  paimon_status status;
  PM_TRY(pm_batch_new(&frame, p->exec->width, list->count, err));
  for (size_t i = 0; i < p->plan.tested.count; i++) {
    const size_t variable = p->plan.tested.items[i];
    paimon_vector **column = &frame->children[variable];
    PM_STEP(
        p->columns[variable] != NULL
            ? pm_payload_gather(column, p->columns[variable], list->ids, list->count, false, err)
            : take_rows(column, w->frame->children[variable], rows, list->count, err));
  }
  PM_STEP(pm_conditions_select(w->selected, &list->count, w->conditions, frame, err));
  for (size_t i = 0; i < list->count; i++) {
    list->rows[i] = list->rows[w->selected[i]];
    list->ids[i] = list->ids[w->selected[i]];
  }

done:
  pm_release(frame);
  return status;
}

/* Removes the candidates that are not matches. */
static paimon_status check_candidates(worker *w, paimon_error *err) {
  if (!w->probe->plan.table->coding.is_exact) {
    keep_equal_keys(w);
  }
  return w->conditions != NULL && w->candidates.count > 0 ? keep_meeting_conditions(w, err)
                                                          : PAIMON_OK;
}

/* ---- What each kind of join does with a list of matches ---- */

static paimon_status add_output(worker *w, size_t row, pm_row_id id, paimon_error *err) {
  pairs *output = &w->output;
  output->rows[output->count] = (uint32_t)row;
  output->ids[output->count++] = id;
  w->next_row = row + 1;
  return output->count == PM_FRAME_ROWS ? emit_pairs(w, output, err) : PAIMON_OK;
}

/* In a left join, passes on the rows before `end` that have had no match. */
static paimon_status add_unmatched(worker *w, size_t end, paimon_error *err) {
  while (w->next_row < end) {
    PM_TRY(add_output(w, w->next_row, 0, err));
  }
  return PAIMON_OK;
}

/* Checks the candidates, deals with the matches among them, and empties the list. */
static paimon_status use_candidates(worker *w, paimon_error *err) {
  pairs *matches = &w->candidates;
  PM_TRY(check_candidates(w, err));
  if (w->probe->plan.kind == PM_JOIN_INNER) {
    return emit_pairs(w, matches, err);
  }
  if (w->probe->plan.kind == PM_JOIN_LEFT) {
    for (size_t i = 0; i < matches->count; i++) {
      PM_TRY(add_unmatched(w, matches->rows[i], err));
      PM_TRY(add_output(w, matches->rows[i], matches->ids[i], err));
    }
  } else {
    for (size_t i = 0; i < matches->count; i++) {
      w->matched[matches->rows[i]] = 1;
    }
  }
  matches->count = 0;
  return PAIMON_OK;
}

/* ---- Listing candidates ---- */

static paimon_status pair_unique_rows(worker *w, paimon_error *err) {
  const pm_row_id *ids = w->probe->lists.ids;
  pairs *list = &w->candidates;
  list->count = w->found_count;
  memcpy(list->rows, w->found, list->count * sizeof *list->rows);
  for (size_t i = 0; i < list->count; i++) {
    list->ids[i] = ids[w->numbers[w->found[i]]];
  }
  return use_candidates(w, err);
}

/* Pairs each found row with its candidates, from the one after `skipped` on, and at most `most`. */
static paimon_status pair_repeated_rows(worker *w, size_t skipped, size_t most, paimon_error *err) {
  const pm_row_lists lists = w->probe->lists;
  pairs *list = &w->candidates;
  size_t count = 0;
  for (size_t i = 0; i < w->found_count; i++) {
    const uint32_t row = w->found[i];
    const size_t start = lists.starts[w->numbers[row]] + skipped;
    const size_t end = start + PM_MIN(lists.starts[w->numbers[row] + 1] - start, most);
    for (size_t at = start; at < end; at++) {
      if (count == PM_FRAME_ROWS) {
        list->count = count;
        count = 0;
        PM_TRY(use_candidates(w, err));
        PM_TRY(pm_io_check(err));
      }
      list->rows[count] = row;
      list->ids[count++] = lists.ids[at];
    }
  }
  list->count = count;
  return use_candidates(w, err);
}

static paimon_status pair_all_rows(worker *w, paimon_error *err) {
  return w->probe->lists.starts == NULL ? pair_unique_rows(w, err)
                                        : pair_repeated_rows(w, 0, SIZE_MAX, err);
}

/* Finds out which rows have a match. A row's first match settles that, so its candidates are tried
 * in rounds, with twice as many in each round. */
static paimon_status find_first_matches(worker *w, paimon_error *err) {
  const uint32_t *starts = w->probe->lists.starts;
  memset(w->matched, 0, w->frame->length);
  if (starts == NULL) {
    return pair_unique_rows(w, err);
  }
  for (size_t tried = 0; w->found_count > 0;) {
    const size_t round = tried + 1;
    PM_TRY(pair_repeated_rows(w, tried, round, err));
    tried += round;
    size_t kept = 0;
    for (size_t i = 0; i < w->found_count; i++) {
      const uint32_t row = w->found[kept] = w->found[i];
      const size_t candidates = starts[w->numbers[row] + 1] - starts[w->numbers[row]];
      kept += (w->matched[row] == 0) & (candidates > tried);
    }
    w->found_count = kept;
  }
  return PAIMON_OK;
}

/* ---- Whole frames ---- */

static paimon_status join_left(worker *w, paimon_error *err) {
  const probe *p = w->probe;
  const size_t length = w->frame->length;
  if (p->lists.starts == NULL && !p->checks_pairs) {
    for (size_t row = 0; row < length; row++) {
      w->output.ids[row] = p->lists.ids[w->numbers[row]];
    }
    return emit(w, NULL, w->output.ids, length, NULL, err);
  }
  w->next_row = 0;
  PM_TRY(pair_all_rows(w, err));
  PM_TRY(add_unmatched(w, length, err));
  return emit_pairs(w, &w->output, err);
}

/* Makes a row's mark NULL if it has no match, but its key or one of the table's is NULL. */
static paimon_status mark_unknown(paimon_vector *mark, const worker *w, paimon_error *err) {
  const pm_join_table *table = w->probe->plan.table;
  const paimon_vector *key = w->frame->children[w->probe->plan.keys.items[0]];
  const bool table_has_null = table->indexed_rows < table->rows;
  if (table->rows == 0 || (!table_has_null && key->validity == NULL)) {
    return PAIMON_OK;
  }
  PM_TRY(pm_vector_need_validity(mark, err));
  for (size_t row = 0; row < mark->length; row++) {
    if (w->matched[row] == 0 && (table_has_null || pm_vector_is_null(key, row))) {
      pm_bit_clear(mark->validity, row);
    }
  }
  return PAIMON_OK;
}

static paimon_status emit_marked(const worker *w, paimon_error *err) {
  const size_t length = w->frame->length;
  paimon_vector *mark;
  paimon_status status;
  PM_TRY(pm_vector_new(&mark, PAIMON_LAYOUT_INT64, 0, length, err));
  int64_t *restrict marks = mark->values;
  for (size_t row = 0; row < length; row++) {
    marks[row] = w->matched[row];
  }
  mark->length = length;
  if (w->probe->plan.kind == PM_JOIN_IN) {
    PM_STEP(mark_unknown(mark, w, err));
  }
  PM_STEP(emit(w, NULL, NULL, length, mark, err));

done:
  pm_release(mark);
  return status;
}

static paimon_status join_frame(worker *w, paimon_error *err) {
  const probe *p = w->probe;
  const size_t length = w->frame->length;
  pm_join_table_find(w->numbers, w->words, p->plan.table, w->frame, p->plan.keys);
  for (size_t row = 0; row < length; row++) {
    w->matched[row] = w->numbers[row] != 0;
  }
  w->found_count = pm_mask_select(w->found, w->matched, length);
  if (p->plan.kind == PM_JOIN_INNER) {
    return pair_all_rows(w, err);
  }
  if (p->plan.kind == PM_JOIN_LEFT) {
    return join_left(w, err);
  }
  if (p->checks_pairs) {
    PM_TRY(find_first_matches(w, err));
    w->found_count = pm_mask_select(w->found, w->matched, length);
  }
  return p->plan.kind == PM_JOIN_SEMI ? emit(w, w->found, NULL, w->found_count, NULL, err)
                                      : emit_marked(w, err);
}

/* ---- The operator ---- */

static paimon_status start_worker(worker **out, const probe *p, paimon_error *err) {
  worker *w = *out = malloc(sizeof *w);
  PM_ALLOCATED(w);
  w->probe = p;
  w->conditions = NULL;
  w->candidates.count = w->output.count = 0;
  return p->plan.condition_count == 0
             ? PAIMON_OK
             : pm_conditions_new(&w->conditions, p->plan.conditions, p->plan.condition_count, err);
}

static paimon_status probe_push(pm_operator *self, const paimon_vector *frame, pm_sender sender,
                                paimon_error *err) {
  const probe *p = (const probe *)self;
  if (p->workers[sender.slot] == NULL) {
    PM_TRY(start_worker(&p->workers[sender.slot], p, err));
  }
  worker *w = p->workers[sender.slot];
  w->frame = frame;
  w->sender = sender;
  return join_frame(w, err);
}

static void probe_free(pm_operator *self) {
  probe *p = (probe *)self;
  for (size_t slot = 0; p->workers != NULL && slot < p->exec->slots; slot++) {
    if (p->workers[slot] != NULL && p->workers[slot]->conditions != NULL) {
      pm_conditions_free(p->workers[slot]->conditions);
    }
    free(p->workers[slot]);
  }
  pm_join_memory_release(&p->memory);
  free(p);
}

static paimon_status add_column(probe *p, pm_payload payload, paimon_error *err) {
  pm_payload_column **column = &p->columns[payload.variable];
  if (*column != NULL) {
    return PAIMON_OK;
  }
  PM_ALLOCATED(*column = PM_NEW(&p->memory.arena, pm_payload_column, 1));
  return pm_payload_column_init(*column, &p->memory, p->plan.table, payload, err);
}

/* Prepares those variables of the conditions that come from the table. */
static paimon_status add_tested_columns(probe *p, paimon_error *err) {
  const pm_frames frames = p->plan.table->frames;
  for (size_t i = 0; frames.count > 0 && i < p->plan.tested.count; i++) {
    const size_t variable = p->plan.tested.items[i];
    const paimon_vector *column = frames.items[0]->children[variable];
    if (column != NULL) {
      PM_TRY(add_column(p, (pm_payload){variable, column->layout}, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status prepare(probe *p, paimon_error *err) {
  const pm_probe_plan *plan = &p->plan;
  const bool gives_pairs = plan->kind == PM_JOIN_INNER || plan->kind == PM_JOIN_LEFT;
  if (plan->kind == PM_JOIN_IN && (plan->condition_count > 0 || plan->keys.count != 1)) {
    return pm_unsupported(err, "the value of IN is computed only for one key and no condition");
  }
  PM_ALLOCATED(p->workers = PM_NEW(&p->memory.arena, worker *, p->exec->slots));
  PM_ALLOCATED(p->columns = PM_NEW(&p->memory.arena, pm_payload_column *, p->exec->width));
  p->checks_pairs = plan->condition_count > 0 || !plan->table->coding.is_exact;
  for (size_t i = 0; gives_pairs && i < plan->payload_count; i++) {
    PM_TRY(add_column(p, plan->payload[i], err));
  }
  PM_TRY(add_tested_columns(p, err));
  return gives_pairs || p->checks_pairs ? pm_row_lists_init(&p->lists, &p->memory, plan->table, err)
                                        : PAIMON_OK;
}

paimon_status pm_join_probe_new(pm_operator **out, const pm_exec *exec, const pm_probe_plan *plan,
                                pm_operator *next, paimon_error *err) {
  *out = NULL;
  probe *p = malloc(sizeof *p);
  PM_ALLOCATED(p);
  *p = (probe){.base = {probe_push, probe_free},
               .exec = exec,
               .plan = *plan,
               .next = next,
               .memory.reservation = paimon_reservation_of(exec->budget)};
  const paimon_status status = prepare(p, err);
  if (status == PAIMON_OK) {
    *out = &p->base;
  } else {
    probe_free(&p->base);
  }
  return status;
}
