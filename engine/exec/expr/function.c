/* Runs a function in the fastest way that it offers: from its cache, on whole vectors, or by rows.
 */
#include "engine/exec/expr/function.h"

#include "engine/exec/expr/text_table.h"

static inline paimon_status call(pm_value *out, pm_function *function, size_t row,
                                 paimon_error *err) {
  for (size_t i = 0; i < function->varying_count; i++) {
    const paimon_vector *input = function->inputs[function->varying[i]];
    pm_value *argument = &function->arguments[function->varying[i]];
    if (input->layout == PAIMON_LAYOUT_BYTES) {
      argument->bytes = pm_vector_bytes(input, row);
    } else if (input->layout == PAIMON_LAYOUT_DOUBLE) {
      argument->real = PM_VALUES(input, double)[row];
    } else {
      argument->integer = pm_vector_integer(input, row);
    }
  }
  function->text.size = 0;
  out->null = false;
  return function->for_row(out, function->arguments, function, err);
}

paimon_status pm_function_call(pm_value *out, pm_function *function, size_t row,
                               paimon_error *err) {
  return call(out, function, row, err);
}

static paimon_status compute_numbers(paimon_vector *out, pm_function *function, paimon_error *err) {
  for (size_t row = 0; row < out->length; row++) {
    if (pm_vector_is_null(out, row)) {
      continue;
    }
    pm_value result;
    PM_TRY(call(&result, function, row, err));
    if (result.null) {
      PM_TRY(pm_vector_need_validity(out, err));
      pm_bit_clear(out->validity, row);
    } else if (out->layout == PAIMON_LAYOUT_INT8) {
      PM_VALUES(out, int8_t)[row] = (int8_t)result.integer;
    } else if (out->layout == PAIMON_LAYOUT_INT64) {
      PM_VALUES(out, int64_t)[row] = (int64_t)result.integer;
    } else {
      PM_VALUES(out, double)[row] = result.real;
    }
  }
  return PAIMON_OK;
}

static paimon_status compute_text(paimon_vector *out, pm_function *function, paimon_error *err) {
  /* Text in a vector or a buffer is followed by padding, so short text can be copied by one move
   * of a fixed size. */
  enum { SHORT = 32 };
  pm_buffer *bytes = &out->bytes;
  for (size_t row = 0; row < out->length; row++) {
    if (!pm_vector_is_null(out, row)) {
      pm_value result;
      PM_TRY(call(&result, function, row, err));
      PM_TRY(pm_check_text_size(bytes->size + result.bytes.size, err));
      uint8_t *to = pm_buffer_extend(bytes, result.bytes.size);
      PM_ALLOCATED(to);
      if (result.bytes.size > SHORT) {
        memcpy(to, result.bytes.data, result.bytes.size);
      } else if (result.bytes.size > 0) {
        memcpy(to, result.bytes.data, SHORT);
      }
    }
    PM_VALUES(out, int32_t)[row + 1] = (int32_t)bytes->size;
  }
  return PAIMON_OK;
}

static paimon_status run_function(const paimon_vector **out, pm_step *step, const pm_row_set *rows,
                                  paimon_error *err) {
  pm_function *function = step->state;
  for (size_t i = 0; i < function->varying_count; i++) {
    const size_t position = function->varying[i];
    PM_TRY(pm_step_run(&function->inputs[position], step->arguments[position], rows, err));
  }
  PM_TRY(pm_function_run_cached(out, function, err));
  if (*out != NULL) {
    return PAIMON_OK;
  }

  paimon_vector *result;
  PM_TRY(pm_program_vector(&result, rows->program, step->layout, rows->count, err));
  *out = result;
  for (size_t i = 0; i < function->varying_count; i++) {
    PM_TRY(pm_inherit_nulls(result, function->inputs[function->varying[i]], err));
  }
  bool is_done = false;
  if (function->for_vector != NULL) {
    PM_TRY(function->for_vector(&is_done, result, function, err));
  }
  if (!is_done || step->arguments[0]->layout == PAIMON_LAYOUT_BYTES) {
    rows->program->slow_runs++;
  }
  if (step->layout == PAIMON_LAYOUT_BYTES) {
    return is_done ? PAIMON_OK : compute_text(result, function, err);
  }
  if (!is_done) {
    PM_TRY(compute_numbers(result, function, err));
  }
  pm_zero_nulls(result);
  return PAIMON_OK;
}

static void release_text(void *function) {
  pm_buffer_release(&((pm_function *)function)->text);
}

paimon_status pm_prepare_function(pm_step *step, pm_program *program, const pm_function *function,
                                  paimon_error *err) {
  pm_arena *arena = &program->arena;
  pm_function *copy = pm_arena_copy(arena, function, sizeof *function);
  PM_ALLOCATED(copy);
  if (!pm_arena_adopt(arena, copy, release_text)) {
    return pm_no_memory(err);
  }
  PM_ALLOCATED(copy->inputs = PM_NEW(arena, const paimon_vector *, step->argument_count));
  PM_ALLOCATED(copy->varying = PM_NEW(arena, size_t, step->argument_count));
  PM_ALLOCATED(copy->arguments = PM_NEW(arena, pm_value, step->argument_count));
  for (size_t i = 0; i < step->argument_count; i++) {
    if (pm_step_is_constant(step->arguments[i])) {
      copy->arguments[i] = step->arguments[i]->constant;
    } else {
      copy->varying[copy->varying_count++] = i;
    }
  }
  copy->varying_count = PM_MAX(copy->varying_count, (size_t)1);
  copy->program = program;
  copy->step = step;
  step->state = copy;
  step->run = run_function;
  return PAIMON_OK;
}

paimon_status pm_built_text(pm_value *out, const pm_function *function, paimon_error *err) {
  out->bytes = function->text.size > 0 ? pm_buffer_slice(&function->text) : pm_slice_of("");
  return pm_buffer_check(&function->text, err);
}

paimon_status pm_need_constants(const pm_step *step, size_t first, paimon_error *err) {
  for (size_t i = first; i < step->argument_count; i++) {
    if (!pm_step_is_constant(step->arguments[i])) {
      return pm_unknown_op(step, err);
    }
  }
  return PAIMON_OK;
}
