/* Each slot has a sorter of its own, and their results are merged. With a limit, a slot first drops
 * the rows whose first term alone puts them beyond it. */
#include "engine/exec/sort/sort.h"

#include "engine/base/os/system.h"
#include "engine/data/kernels/kernels.h"
#include "engine/exec/sort/terms.h"
#include "engine/read/order/order.h"

/* Fewer rows than this are not worth starting threads for. */
enum { PARALLEL_ROWS = 16 << 10 };

typedef struct slot_sort {
  pm_sorter *sorter; /* NULL once the merge owns it. */
  pm_spill_file file;
  size_t row_count; /* How many rows the sorter was given. */

  /* Scratch for one frame. */
  uint64_t ranks[PM_FRAME_ROWS];
  uint8_t mask[PM_FRAME_ROWS];
  uint32_t candidates[PM_FRAME_ROWS + 8];
} slot_sort;

typedef struct sort_operator {
  pm_operator op;
  const pm_exec *exec;
  pm_sort_plan plan;
  pm_sort_rules rules;

  pm_key_merge *merge;  /* NULL until the first call of pm_sort_next. */
  paimon_vector *batch; /* The latest merged rows, or NULL. */
  size_t used;          /* How many of them have been given. */
  size_t given;         /* How many rows have been given in all. */

  slot_sort *slots[]; /* Each is NULL until that slot pushes. */
} sort_operator;

/* ---- Dropping rows beyond the limit ---- */

/* Lists the rows whose rank is at most `bound`, and returns how many there are. */
PM_ALSO_COMPILE_FOR("avx2")
static size_t select_up_to(slot_sort *slot, size_t length, uint64_t bound) {
  uint64_t found = 0;
  for (size_t row = 0; row < length; row++) {
    found |= slot->ranks[row] <= bound ? UINT64_MAX : 0;
  }
  if (found == 0) {
    return 0;
  }
  for (size_t row = 0; row < length; row++) {
    slot->mask[row] = slot->ranks[row] <= bound;
  }
  return pm_mask_select(slot->candidates, slot->mask, length);
}

/* Lists the rows of `frame` that may be within the limit, and returns how many there are. */
static size_t find_candidates(const sort_operator *s, slot_sort *slot, const paimon_vector *frame) {
  const pm_sort_column *term = &s->plan.columns[0];
  uint64_t bound = UINT64_MAX;
  size_t row;
  const paimon_vector *kept = pm_sorter_cutoff(&row, slot->sorter);
  if (kept != NULL) {
    pm_rank_rows(&bound, kept->children[0], row, 1, term->is_descending);
  }
  pm_rank_rows(slot->ranks, frame->children[term->variable], 0, frame->length, term->is_descending);
  const size_t count = select_up_to(slot, frame->length, bound);
  if (count / 4 < s->rules.limit) {
    return count;
  }
  /* The worst of any `limit` rows is a bound too. If so many rows beat the earlier ones, the best
   * probably come last, as when ascending times are sorted by newest first. */
  bound = 0;
  for (size_t i = count - s->rules.limit; i < count; i++) {
    bound = PM_MAX(bound, slot->ranks[slot->candidates[i]]);
  }
  return select_up_to(slot, frame->length, bound);
}

/* ---- Pushing ---- */

static paimon_status slot_of(slot_sort **out, sort_operator *s, size_t index, paimon_error *err) {
  if (s->slots[index] == NULL) {
    slot_sort *slot = s->slots[index] = calloc(1, sizeof *slot);
    PM_ALLOCATED(slot);
    slot->file.purpose = "sorting";
    const pm_sort_space space = {
        .budget = s->exec->budget,
        .most_bytes = paimon_budget_limit(s->exec->budget) / 4 * 3 / s->exec->slots,
        .file = &slot->file,
        .expected_rows = SIZE_MAX};
    PM_TRY(pm_sorter_new(&slot->sorter, s->rules, space, err));
  }
  *out = s->slots[index];
  return PAIMON_OK;
}

/* Sets the columns of a batch for the sorter. If it is shorter than the frame, it gets `rows`. */
static paimon_status fill_batch(paimon_vector *batch, const pm_sort_plan *plan,
                                const paimon_vector *frame, const uint32_t *rows, uint64_t sequence,
                                paimon_error *err) {
  const size_t length = batch->length;
  for (size_t i = 0; i < plan->column_count; i++) {
    const paimon_vector *column = frame->children[plan->columns[i].variable];
    if (length == frame->length) {
      batch->children[i] = pm_retain(column);
    } else {
      PM_TRY(pm_vector_take(&batch->children[i], column, rows, length, err));
    }
  }
  paimon_vector **sequences = &batch->children[plan->column_count];
  PM_TRY(pm_vector_new(sequences, PAIMON_LAYOUT_INT64, 0, length, err));
  uint64_t *values = (*sequences)->values;
  for (size_t row = 0; row < length; row++) {
    values[row] = sequence ^ (UINT64_C(1) << 63); /* It is compared as a signed number. */
  }
  (*sequences)->length = length;
  return PAIMON_OK;
}

static paimon_status sort_push(pm_operator *self, const paimon_vector *frame, pm_sender sender,
                               paimon_error *err) {
  sort_operator *s = (sort_operator *)self;
  if (s->plan.limit == 0) {
    return PAIMON_OK;
  }
  slot_sort *slot;
  PM_TRY(slot_of(&slot, s, sender.slot, err));
  const size_t count = s->plan.limit < 0 ? frame->length : find_candidates(s, slot, frame);
  if (count == 0) {
    return PAIMON_OK;
  }
  paimon_vector *batch;
  paimon_status status;
  PM_TRY(pm_batch_new(&batch, s->plan.column_count + 1, count, err));
  PM_STEP(fill_batch(batch, &s->plan, frame, slot->candidates, sender.sequence, err));
  PM_STEP(pm_sorter_add(slot->sorter, batch, err));
  slot->row_count += count;

done:
  pm_release(batch);
  return status;
}

/* ---- Giving the sorted rows ---- */

static paimon_status end_slot(void *context, size_t index, size_t slot, paimon_error *err) {
  (void)slot;
  const sort_operator *s = context;
  return s->slots[index] != NULL ? pm_sorter_end(s->slots[index]->sorter, err) : PAIMON_OK;
}

static paimon_status start_merge(sort_operator *s, paimon_error *err) {
  const size_t slot_count = s->exec->slots;
  size_t large_slots = 0;
  for (size_t i = 0; i < slot_count; i++) {
    large_slots += s->slots[i] != NULL && s->slots[i]->row_count >= PARALLEL_ROWS;
  }
  const pm_loop loop = {.run = end_slot, .context = s, .count = slot_count, .slots = large_slots};
  PM_TRY(pm_parallel_for(NULL, loop, err));
  PM_TRY(pm_key_merge_in_order(&s->merge, s->rules.order, slot_count, err));
  for (size_t i = 0; i < slot_count; i++) {
    if (s->slots[i] != NULL) {
      pm_key_merge_add(s->merge, pm_sorter_stream(s->slots[i]->sorter));
      s->slots[i]->sorter = NULL;
    }
  }
  return PAIMON_OK;
}

/* Makes a frame of the next `count` merged rows. */
static paimon_status take_frame(paimon_vector **out, sort_operator *s, size_t count,
                                paimon_error *err) {
  paimon_status status = PAIMON_OK;
  PM_TRY(pm_batch_new(out, s->exec->width, count, err));
  for (size_t i = 0; i < s->plan.column_count; i++) {
    PM_STEP(pm_vector_slice(&(*out)->children[s->plan.columns[i].variable], s->batch->children[i],
                            s->used, count, err));
  }
  s->used += count;
  s->given += count;

done:
  return pm_release_if_failed(out, status);
}

paimon_status pm_sort_next(paimon_vector **out, pm_operator *sort, paimon_error *err) {
  sort_operator *s = (sort_operator *)sort;
  *out = NULL;
  if (s->given == s->rules.limit) {
    return PAIMON_OK;
  }
  if (s->merge == NULL) {
    PM_TRY(start_merge(s, err));
  }
  while (s->batch == NULL || s->used == s->batch->length) {
    pm_release(s->batch);
    s->batch = NULL;
    s->used = 0;
    PM_TRY(pm_interrupt_check(&s->exec->interrupt, err));
    PM_TRY(pm_merged_batch(&s->batch, NULL, s->merge, s->plan.column_count, err));
    if (s->batch == NULL) {
      return PAIMON_OK;
    }
  }
  const size_t wanted = PM_MIN(s->rules.limit - s->given, (size_t)PM_FRAME_ROWS);
  return take_frame(out, s, PM_MIN(s->batch->length - s->used, wanted), err);
}

static void sort_free(pm_operator *self) {
  sort_operator *s = (sort_operator *)self;
  pm_release(s->batch);
  pm_key_merge_free(s->merge);
  for (size_t i = 0; i < s->exec->slots; i++) {
    slot_sort *slot = s->slots[i];
    if (slot == NULL) {
      continue;
    }
    if (slot->sorter != NULL) {
      pm_stream_free(pm_sorter_stream(slot->sorter));
    }
    pm_spill_close(&slot->file);
    free(slot);
  }
  free(s);
}

paimon_status pm_sort_new(pm_operator **out, const pm_exec *exec, const pm_sort_plan *plan,
                          paimon_error *err) {
  sort_operator *s = calloc(1, sizeof *s + exec->slots * sizeof(slot_sort *));
  *out = NULL;
  PM_ALLOCATED(s);
  s->op = (pm_operator){.push = sort_push, .free = sort_free};
  s->exec = exec;
  s->plan = *plan;
  s->rules = pm_rules_of_sort(&s->plan);
  *out = &s->op;
  return PAIMON_OK;
}
