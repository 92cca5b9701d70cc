/* AND, OR, NOT, IS NULL and REQUIRE, with SQL's three truth values. */
#include "engine/exec/expr/program.h"

static paimon_status run_is_null(const paimon_vector **out, pm_step *step, const pm_row_set *rows,
                                 paimon_error *err) {
  const paimon_vector *input;
  paimon_vector *result;
  PM_TRY(pm_step_run(&input, step->arguments[0], rows, err));
  PM_TRY(pm_program_mask(&result, rows->program, false, rows->count, err));
  if (input->validity != NULL) {
    rows->program->kernels->set_nulls(result->values, input->validity, rows->count, true);
  }
  *out = result;
  return PAIMON_OK;
}

static paimon_status negate(paimon_vector **out, const paimon_vector *input, pm_program *program,
                            paimon_error *err) {
  PM_TRY(pm_program_vector(out, program, PAIMON_LAYOUT_INT8, input->length, err));
  program->arithmetic->invert((*out)->values, input->values, input->length);
  PM_TRY(pm_inherit_nulls(*out, input, err));
  pm_zero_nulls(*out);
  return PAIMON_OK;
}

static paimon_status run_not(const paimon_vector **out, pm_step *step, const pm_row_set *rows,
                             paimon_error *err) {
  const paimon_vector *input;
  paimon_vector *result;
  PM_TRY(pm_step_run(&input, step->arguments[0], rows, err));
  PM_TRY(negate(&result, input, rows->program, err));
  *out = result;
  return PAIMON_OK;
}

static paimon_status run_require(const paimon_vector **out, pm_step *step, const pm_row_set *rows,
                                 paimon_error *err) {
  const paimon_vector *holds;
  paimon_vector *is_false;
  PM_TRY(pm_step_run(&holds, step->arguments[1], rows, err));
  PM_TRY(negate(&is_false, holds, rows->program, err));
  if (memchr(is_false->values, 1, rows->count) != NULL) {
    return pm_unsupported(err, "a value lies outside those that are sure to give the same answer");
  }
  return pm_step_run(out, step->arguments[0], rows, err);
}

/* A row stays open until an argument settles it: a false one for AND, and a true one for OR. An
 * argument is needed only in the open rows, and a NULL matters only in those that stay open. */
static paimon_status run_and_or(const paimon_vector **out, pm_step *step, const pm_row_set *rows,
                                paimon_error *err) {
  pm_program *program = rows->program;
  const bool is_or = step->op == PAIMON_EXPR_OR;
  paimon_vector *open; /* Its NULL rows are those in which some argument was NULL. */
  PM_TRY(pm_program_mask(&open, program, true, rows->count, err));
  const size_t mark = pm_program_mark(program);
  size_t open_count = rows->count;
  for (size_t i = 0; i < step->argument_count && open_count > 0; i++) {
    const paimon_vector *input;
    PM_TRY(pm_step_run_where(&input, step->arguments[i], rows, open->values, open_count, err));
    PM_TRY(pm_inherit_nulls(open, input, err));
    const bool needs_false_rows = !is_or && input->validity != NULL;
    if (needs_false_rows) {
      paimon_vector *is_false;
      PM_TRY(negate(&is_false, input, program, err));
      input = is_false;
    }
    open_count = program->arithmetic->intersect(open->values, input->values,
                                                is_or || needs_false_rows, rows->count);
    pm_program_give_back(program, mark);
  }

  for (size_t i = 0; open->validity != NULL && i < (rows->count + 7) / 8; i++) {
    open->validity[i] |= (uint8_t)~pm_mask_bits(PM_VALUES(open, uint8_t) + 8 * i);
  }
  if (is_or) {
    program->arithmetic->invert(open->values, open->values, rows->count);
  }
  pm_zero_nulls(open);
  *out = open;
  return PAIMON_OK;
}

paimon_status pm_prepare_logic(pm_step *step, pm_program *program, paimon_error *err) {
  (void)program;
  (void)err;
  step->run = step->op == PAIMON_EXPR_IS_NULL   ? run_is_null
              : step->op == PAIMON_EXPR_NOT     ? run_not
              : step->op == PAIMON_EXPR_REQUIRE ? run_require
                                                : run_and_or;
  return PAIMON_OK;
}

paimon_status pm_steps_put_text_last(pm_step **steps, size_t count, pm_program *program,
                                     paimon_error *err) {
  pm_step **text_steps = PM_NEW(&program->arena, pm_step *, count);
  PM_ALLOCATED(text_steps);
  size_t text_count = 0;
  for (size_t i = 0; i < count; i++) {
    if (steps[i]->reads_text) {
      text_steps[text_count++] = steps[i];
    } else {
      steps[i - text_count] = steps[i];
    }
  }
  pm_copy(steps + count - text_count, text_steps, text_count * sizeof *steps);
  return PAIMON_OK;
}
