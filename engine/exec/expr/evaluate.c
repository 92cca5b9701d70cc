/* The operators that filter frames and compute columns. Each slot has a program of its own, which
 * is compiled when the slot's first frame arrives. */
#include "engine/exec/expr/evaluate.h"

#include "engine/exec/expr/program.h"

/* ---- Conditions ---- */

struct pm_conditions {
  pm_program program;
  pm_step **steps;
  size_t count;
};

static paimon_status compile_conditions(pm_conditions *self, const paimon_expr *const *conditions,
                                        size_t count, paimon_error *err) {
  PM_ALLOCATED(self->steps = PM_NEW(&self->program.arena, pm_step *, count));
  for (size_t i = 0; i < count; i++) {
    PM_TRY(pm_program_compile_condition(&self->steps[i], &self->program, conditions[i], err));
  }
  self->count = count;
  return pm_steps_put_text_last(self->steps, count, &self->program, err);
}

/* Gives a mask of the rows for which all the conditions are true, and their number. */
static paimon_status test_rows(const uint8_t **out, size_t *count, pm_conditions *self,
                               const pm_row_set *rows, paimon_error *err) {
  pm_program *program = &self->program;
  paimon_vector *mask;
  PM_TRY(pm_program_mask(&mask, program, true, rows->count, err));
  const size_t mark = pm_program_mark(program);
  *out = mask->values;
  *count = rows->count;
  for (size_t i = 0; i < self->count && *count != 0; i++) {
    const paimon_vector *holds;
    PM_TRY(pm_step_run_where(&holds, self->steps[i], rows, mask->values, *count, err));
    *count = program->arithmetic->intersect(mask->values, holds->values, false, rows->count);
    pm_program_give_back(program, mark);
  }
  return PAIMON_OK;
}

paimon_status pm_conditions_new(pm_conditions **out, const paimon_expr *const *conditions,
                                size_t count, paimon_error *err) {
  PM_ALLOCATED(*out = calloc(1, sizeof **out));
  pm_program_init(&(*out)->program, 0);
  const paimon_status status = compile_conditions(*out, conditions, count, err);
  if (status != PAIMON_OK) {
    pm_conditions_free(*out);
    *out = NULL;
  }
  return status;
}

paimon_status pm_conditions_select(uint32_t *rows, size_t *count, pm_conditions *conditions,
                                   const paimon_vector *frame, paimon_error *err) {
  *count = 0;
  if (frame->length == 0) {
    return PAIMON_OK;
  }
  const pm_row_set all = pm_program_begin_frame(&conditions->program, frame);
  const uint8_t *mask;
  const paimon_status status = test_rows(&mask, count, conditions, &all, err);
  if (status == PAIMON_OK && *count > 0) {
    conditions->program.kernels->select(rows, mask, frame->length, 0);
  }
  pm_program_end_frame(&conditions->program);
  return status;
}

void pm_conditions_free(pm_conditions *conditions) {
  if (conditions != NULL) {
    pm_program_release(&conditions->program);
    free(conditions);
  }
}

/* ---- The operators. One struct serves both: it has conditions or it has bindings. ---- */

typedef struct evaluator_slot {
  pm_conditions conditions; /* Its program runs the bindings too. */
  pm_step **bindings;
} evaluator_slot;

typedef struct evaluator {
  pm_operator base;
  const pm_exec *exec;
  const paimon_expr *const *conditions;
  size_t condition_count;
  const paimon_binding *bindings;
  size_t binding_count;
  pm_variables kept;
  pm_operator *next;
  evaluator_slot *slots[]; /* Each is allocated by its own thread, so they share no cache line. */
} evaluator;

static paimon_status compile_slot(evaluator_slot **out, const evaluator *self, paimon_error *err) {
  evaluator_slot *slot = *out = calloc(1, sizeof *slot);
  PM_ALLOCATED(slot);
  pm_program *program = &slot->conditions.program;
  const paimon_budget *budget = self->exec->budget;
  pm_program_init(program, budget != NULL ? paimon_budget_limit(budget) / self->exec->slots : 0);
  PM_TRY(compile_conditions(&slot->conditions, self->conditions, self->condition_count, err));
  PM_ALLOCATED(slot->bindings = PM_NEW(&program->arena, pm_step *, self->binding_count));
  for (size_t i = 0; i < self->binding_count; i++) {
    PM_TRY(pm_program_compile(&slot->bindings[i], program, self->bindings[i].expr, err));
  }
  return PAIMON_OK;
}

static void free_slot(evaluator_slot **slot) {
  if (*slot != NULL) {
    pm_program_release(&(*slot)->conditions.program);
    free(*slot);
    *slot = NULL;
  }
}

static void set_column(paimon_vector *frame, size_t variable, const paimon_vector *column) {
  pm_release(frame->children[variable]);
  frame->children[variable] = pm_retain(column);
}

/* Makes the frame to pass on, or gives NULL if no row is left. The caller releases `*out`, even
 * after a failure. */
static paimon_status make_frame(paimon_vector **out, const evaluator *self, evaluator_slot *slot,
                                const paimon_vector *frame, paimon_error *err) {
  pm_program *program = &slot->conditions.program;
  const pm_row_set rows = pm_program_begin_frame(program, frame);
  size_t count = frame->length;
  const uint8_t *mask = NULL;
  paimon_vector *list = NULL;
  if (self->condition_count > 0) {
    PM_TRY(test_rows(&mask, &count, &slot->conditions, &rows, err));
  }
  if (count == 0) {
    return PAIMON_OK;
  }
  if (count < frame->length) {
    PM_TRY(pm_program_vector(&list, program, PAIMON_LAYOUT_INT32, frame->length + 8, err));
    program->kernels->select(list->values, mask, frame->length, 0);
  }
  PM_TRY(pm_batch_new(out, self->exec->width, count, err));
  for (size_t i = 0; i < self->kept.count; i++) {
    const paimon_vector *column = frame->children[self->kept.items[i]];
    if (list != NULL) {
      PM_TRY(pm_program_take(&column, program, column, list->values, count, err));
    }
    set_column(*out, self->kept.items[i], column);
  }
  for (size_t i = 0; i < self->binding_count; i++) {
    const paimon_vector *column;
    PM_TRY(pm_step_run(&column, slot->bindings[i], &rows, err));
    PM_TRY(pm_program_widen(&column, program, err));
    set_column(*out, self->bindings[i].variable, column);
  }
  return PAIMON_OK;
}

static paimon_status push_frame(pm_operator *op, const paimon_vector *frame, pm_sender sender,
                                paimon_error *err) {
  evaluator *self = (evaluator *)op;
  evaluator_slot **slot = &self->slots[sender.slot];
  paimon_status status = *slot == NULL ? compile_slot(slot, self, err) : PAIMON_OK;
  if (status != PAIMON_OK) {
    free_slot(slot);
    return status;
  }
  paimon_vector *made = NULL;
  status = make_frame(&made, self, *slot, frame, err);
  if (status == PAIMON_OK && made != NULL) {
    status = self->next->push(self->next, made, sender, err);
  }
  pm_release(made);
  pm_program_end_frame(&(*slot)->conditions.program);
  return status;
}

static void free_evaluator(pm_operator *op) {
  evaluator *self = (evaluator *)op;
  for (size_t i = 0; i < self->exec->slots; i++) {
    free_slot(&self->slots[i]);
  }
  free(self);
}

static evaluator *new_evaluator(const pm_exec *exec, pm_variables kept, pm_operator *next) {
  evaluator *self = calloc(1, sizeof *self + exec->slots * sizeof(evaluator_slot *));
  if (self != NULL) {
    self->base = (pm_operator){.push = push_frame, .free = free_evaluator};
    self->exec = exec;
    self->kept = kept;
    self->next = next;
  }
  return self;
}

paimon_status pm_where_new(pm_operator **out, const pm_exec *exec,
                           const paimon_expr *const *conditions, size_t count, pm_variables kept,
                           pm_operator *next, paimon_error *err) {
  evaluator *self = new_evaluator(exec, kept, next);
  PM_ALLOCATED(*out = (pm_operator *)self);
  self->conditions = conditions;
  self->condition_count = count;
  return PAIMON_OK;
}

paimon_status pm_compute_new(pm_operator **out, const pm_exec *exec, const paimon_binding *bindings,
                             size_t count, pm_variables kept, pm_operator *next,
                             paimon_error *err) {
  evaluator *self = new_evaluator(exec, kept, next);
  PM_ALLOCATED(*out = (pm_operator *)self);
  self->bindings = bindings;
  self->binding_count = count;
  return PAIMON_OK;
}
