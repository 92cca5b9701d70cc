/* The steps that have no arguments: variables, which are converted from their stored layouts, and
 * constants. */
#include "engine/data/text/decimal.h"
#include "engine/exec/expr/program.h"
#include "paimonlite/sys/rows.h"

/* ---- Variables ---- */

/* Doubles hold the powers of ten up to this one exactly. */
enum { MOST_EXACT_SCALE = 22 };

/* Replaces a vector of 128-bit integers with one of 64 bits. */
static paimon_status narrow(const paimon_vector **vector, pm_program *program, paimon_error *err) {
  const paimon_vector *from = *vector;
  paimon_vector *to;
  PM_TRY(pm_program_vector(&to, program, PAIMON_LAYOUT_INT64, from->length, err));
  const pm_int128 *wide = from->values;
  int64_t *values = to->values;
  for (size_t row = 0, count = from->length; row < count; row++) {
    values[row] = (int64_t)wide[row];
    if (values[row] != wide[row] && !pm_vector_is_null(from, row)) {
      return pm_unsupported(err, "a value needs over 64 bits");
    }
  }
  *vector = to;
  return pm_inherit_nulls(to, from, err);
}

/* Converts with a vectorized loop, unless some value is too large for that. One division of two
 * exact doubles gives the nearest double. */
static paimon_status convert_small_decimals(bool *is_done, paimon_vector *to,
                                            const paimon_vector *from, int32_t scale,
                                            pm_program *program, paimon_error *err) {
  *is_done = false;
  if (scale > MOST_EXACT_SCALE) {
    return PAIMON_OK;
  }
  const paimon_status status = from->layout == PAIMON_LAYOUT_INT128
                                   ? narrow(&from, program, err)
                                   : pm_program_widen(&from, program, err);
  if (status == PAIMON_OK) {
    *is_done = program->arithmetic->to_reals(to->values, from->values,
                                             (double)pm_powers_of_ten[scale], from->length);
  }
  return status == PAIMON_UNSUPPORTED ? PAIMON_OK : status;
}

static paimon_status convert_decimals(const paimon_vector **vector, int32_t scale,
                                      pm_program *program, paimon_error *err) {
  const paimon_vector *from = *vector;
  paimon_vector *to;
  bool is_done;
  PM_TRY(pm_program_vector(&to, program, PAIMON_LAYOUT_DOUBLE, from->length, err));
  PM_TRY(convert_small_decimals(&is_done, to, from, scale, program, err));
  for (size_t row = 0; !is_done && row < from->length; row++) {
    const double real = paimon_decimal_to_double(pm_vector_integer(from, row), scale);
    if (fabs(real) >= 0x1p53 && !pm_vector_is_null(from, row)) {
      return pm_unsupported(err, "a decimal is too large to be used as a real");
    }
    PM_VALUES(to, double)[row] = real;
  }
  *vector = to;
  return pm_inherit_nulls(to, from, err);
}

/* Gives doubles in which each NaN is NULL. */
static paimon_status convert_reals(const paimon_vector **vector, pm_program *program,
                                   paimon_error *err) {
  const paimon_vector *from = *vector;
  const size_t count = from->length;
  if (from->layout == PAIMON_LAYOUT_DOUBLE &&
      program->arithmetic->are_finite(from->values, count)) {
    return PAIMON_OK;
  }
  paimon_vector *to;
  PM_TRY(pm_program_vector(&to, program, PAIMON_LAYOUT_DOUBLE, count, err));
  PM_TRY(pm_inherit_nulls(to, from, err));
  double *values = to->values;
  for (size_t row = 0; row < count; row++) {
    values[row] = pm_vector_real(from, row);
  }
  *vector = to;
  if (program->arithmetic->are_finite(values, count)) {
    return PAIMON_OK;
  }
  PM_TRY(pm_vector_need_validity(to, err));
  for (size_t row = 0; row < count; row++) {
    if (isnan(values[row])) {
      values[row] = 0;
      pm_bit_clear(to->validity, row);
    }
  }
  return PAIMON_OK;
}

static paimon_status run_variable(const paimon_vector **out, pm_step *step, const pm_row_set *rows,
                                  paimon_error *err) {
  pm_program *program = rows->program;
  *out = rows->frame->children[step->variable];
  if (rows->list != NULL) {
    PM_TRY(pm_program_take(out, program, *out, rows->list, rows->count, err));
  }
  const paimon_layout stored = (*out)->layout;
  if (pm_layout_is_real(stored)) {
    /* Only a table's column has a type, and only it can hold NaN. */
    return step->type != NULL ? convert_reals(out, program, err) : PAIMON_OK;
  }
  if (step->domain == PAIMON_DOMAIN_REAL) {
    return step->type != NULL ? convert_decimals(out, step->type->scale, program, err)
                              : pm_unsupported(err, "a decimal's scale is not known");
  }
  return stored == PAIMON_LAYOUT_INT128 ? narrow(out, program, err) : PAIMON_OK;
}

paimon_status pm_prepare_variable(pm_step *step, pm_program *program, paimon_error *err) {
  (void)program;
  (void)err;
  step->run = run_variable;
  return PAIMON_OK;
}

/* ---- Constants. Most steps read `constant` instead of running one of these. ---- */

#define REPEAT(type, value)                  \
  for (size_t row = 0; row < count; row++) { \
    ((type *)values)[row] = (type)(value);   \
  }

static paimon_status run_constant(const paimon_vector **out, pm_step *step, const pm_row_set *rows,
                                  paimon_error *err) {
  const pm_value constant = step->constant;
  const size_t count = rows->count;
  paimon_vector *to;
  PM_TRY(pm_program_vector(&to, rows->program, step->layout, count, err));
  *out = to;
  void *values = to->values;
  if (constant.null || step->layout == PAIMON_LAYOUT_BYTES) {
    memset(values, 0, count * pm_layout_width(step->layout));
    to->dictionary = pm_retain(step->state);
  } else if (step->layout == PAIMON_LAYOUT_DOUBLE) {
    REPEAT(double, constant.real)
  } else if (step->layout == PAIMON_LAYOUT_INT64) {
    REPEAT(int64_t, constant.integer)
  } else {
    REPEAT(int8_t, constant.integer)
  }
  if (constant.null) {
    PM_TRY(pm_vector_need_validity(to, err));
    memset(to->validity, 0, count / 8);
    to->validity[count / 8] = (uint8_t)(0xFF << count % 8);
  }
  return PAIMON_OK;
}

static void release_vector(void *vector) {
  pm_release(vector);
}

/* Copies constant text into a dictionary of one entry, which becomes the step's state. */
static paimon_status keep_text(pm_step *step, pm_program *program, paimon_error *err) {
  paimon_vector *entry;
  PM_TRY(pm_vector_new(&entry, PAIMON_LAYOUT_BYTES, 0, 1, err));
  if (!pm_arena_adopt(&program->arena, entry, release_vector)) {
    return pm_no_memory(err);
  }
  const pm_slice text = step->constant.null ? pm_slice_of("") : step->constant.bytes;
  PM_TRY(pm_vector_append_bytes(entry, text, err));
  step->constant.bytes = pm_vector_bytes(entry, 0);
  step->state = entry;
  return PAIMON_OK;
}

paimon_status pm_prepare_constant(pm_step *step, pm_program *program, paimon_error *err) {
  step->run = run_constant;
  if (step->layout == PAIMON_LAYOUT_BYTES) {
    return keep_text(step, program, err);
  }
  if (step->layout == PAIMON_LAYOUT_INT64 && !step->constant.null &&
      step->constant.integer != (int64_t)step->constant.integer) {
    return pm_unsupported(err, "a constant needs over 64 bits");
  }
  return PAIMON_OK;
}
