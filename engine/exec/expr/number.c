/* Arithmetic, and conversions between integers and reals. */
#include "engine/exec/expr/function.h"

/* ---- One row ---- */

static paimon_status integer_row(pm_value *out, const pm_value *arguments, pm_function *function,
                                 paimon_error *err) {
  const paimon_expr_op op = function->step->op;
  const pm_int128 a = arguments[0].integer;
  const pm_int128 b = arguments[function->step->argument_count - 1].integer;
  if ((op == PAIMON_EXPR_DIVIDE || op == PAIMON_EXPR_REMAINDER) && b == 0) {
    out->null = true;
    return PAIMON_OK;
  }
  switch (op) {
    case PAIMON_EXPR_ADD:
      out->integer = a + b;
      break;
    case PAIMON_EXPR_SUBTRACT:
      out->integer = a - b;
      break;
    case PAIMON_EXPR_MULTIPLY:
      out->integer = a * b;
      break;
    case PAIMON_EXPR_DIVIDE:
      out->integer = b == -1 ? -a : (int64_t)a / (int64_t)b;
      break;
    case PAIMON_EXPR_REMAINDER:
      out->integer = b == -1 ? 0 : (int64_t)a % (int64_t)b;
      break;
    default:
      out->integer = a < 0 ? -a : a;
  }
  return out->integer == (int64_t)out->integer ? PAIMON_OK
                                               : pm_unsupported(err, "an integer overflows");
}

/* This needs no libm. A double of 2^52 or more in size has no fraction. */
static inline double round_down(double real) {
  if (!(fabs(real) < 0x1p52)) {
    return real;
  }
  const double truncated = (double)(int64_t)real;
  return copysign(truncated - (truncated > real), real);
}

static inline double real_of_real(paimon_expr_op op, double real) {
  switch (op) {
    case PAIMON_EXPR_FLOOR:
      return round_down(real);
    case PAIMON_EXPR_CEILING:
      return -round_down(-real);
    default:
      return real < 0 ? -real : real;
  }
}

static inline int64_t truncate_real(double real) {
  return real >= 0x1p63 ? INT64_MAX : real > -0x1p63 ? (int64_t)real : INT64_MIN;
}

static paimon_status real_row(pm_value *out, const pm_value *arguments, pm_function *function,
                              paimon_error *err) {
  (void)err;
  const double a = arguments[0].real;
  const double b = arguments[1].real;
  switch (function->step->op) {
    case PAIMON_EXPR_ADD:
      out->real = a + b;
      break;
    case PAIMON_EXPR_SUBTRACT:
      out->real = a - b;
      break;
    case PAIMON_EXPR_MULTIPLY:
      out->real = a * b;
      break;
    default:
      out->real = b == 0 ? NAN : a / b;
  }
  out->null = isnan(out->real);
  return PAIMON_OK;
}

/* ---- Whole vectors ---- */

/* The 64-bit operands of a function of two numbers. */
typedef struct operands {
  const void *values[2];
  pm_operands shape;
  int64_t integer; /* Holds an integer constant. */
} operands;

static paimon_status get_operands(operands *out, pm_function *function, paimon_error *err) {
  out->shape = PM_TWO_COLUMNS;
  for (size_t i = 0; i < 2; i++) {
    if (function->inputs[i] != NULL) {
      PM_TRY(pm_program_widen(&function->inputs[i], function->program, err));
      out->values[i] = function->inputs[i]->values;
      continue;
    }
    out->shape = i == 0 ? PM_FIRST_IS_CONSTANT : PM_SECOND_IS_CONSTANT;
    if (function->step->domain == PAIMON_DOMAIN_REAL) {
      out->values[i] = &function->arguments[i].real;
    } else {
      out->integer = (int64_t)function->arguments[i].integer;
      out->values[i] = &out->integer;
    }
  }
  return PAIMON_OK;
}

/* Marks as NULL the rows whose divisor is zero. */
static paimon_status exclude_zero_divisors(paimon_vector *out, const pm_function *function,
                                           paimon_error *err) {
  const paimon_vector *divisors = function->inputs[1];
  if (divisors == NULL) {
    return PAIMON_OK;
  }
  const pm_value zero = {.integer = 0};
  paimon_vector *is_zero;
  PM_TRY(pm_program_mask(&is_zero, function->program, false, out->length, err));
  function->program->kernels->between[divisors->layout](is_zero->values, divisors->values,
                                                        out->length, &zero, &zero);
  return memchr(is_zero->values, 1, out->length) != NULL
             ? pm_set_nulls_where(out, is_zero->values, NULL, err)
             : PAIMON_OK;
}

static paimon_status combine(bool *is_done, paimon_vector *out, pm_function *function,
                             paimon_error *err) {
  const pm_step *step = function->step;
  const pm_arithmetic_op first =
      step->domain == PAIMON_DOMAIN_REAL ? PM_ADD_REALS : PM_ADD_INTEGERS;
  const pm_arithmetic_kernel kernel =
      function->program->arithmetic->combine[first + (step->op - PAIMON_EXPR_ADD)];
  operands in;
  PM_TRY(get_operands(&in, function, err));
  *is_done = kernel(out->values, in.values[0], in.values[1], out->length, in.shape);
  return step->op == PAIMON_EXPR_DIVIDE ? exclude_zero_divisors(out, function, err) : PAIMON_OK;
}

static void divide_by_constant(int64_t *restrict to, const int64_t *restrict from, size_t count,
                               int64_t constant, bool wants_remainder) {
  const pm_divisor divisor = pm_divisor_of((uint64_t)constant);
  for (size_t row = 0; row < count; row++) {
    /* Dividing the magnitude truncates. XOR and subtraction with `sign` negate where needed. */
    const uint64_t sign = (uint64_t)(from[row] >> 63);
    const uint64_t magnitude = ((uint64_t)from[row] ^ sign) - sign;
    const uint64_t quotient = pm_divide(magnitude, divisor);
    const uint64_t result = wants_remainder ? magnitude - quotient * (uint64_t)constant : quotient;
    to[row] = (int64_t)((result ^ sign) - sign);
  }
}

static paimon_status divide_integers(bool *is_done, paimon_vector *out, pm_function *function,
                                     paimon_error *err) {
  const bool wants_remainder = function->step->op == PAIMON_EXPR_REMAINDER;
  operands in;
  PM_TRY(get_operands(&in, function, err));
  const int64_t *a = in.values[0];
  const int64_t *b = in.values[1];
  int64_t *to = out->values;
  if (in.shape == PM_SECOND_IS_CONSTANT && *b > 0) {
    divide_by_constant(to, a, out->length, *b, wants_remainder);
    *is_done = true;
  } else if (in.shape == PM_TWO_COLUMNS) {
    for (size_t row = 0, count = out->length; row < count; row++) {
      if (a[row] == INT64_MIN) {
        return PAIMON_OK; /* Only this dividend can overflow. */
      }
      const int64_t divisor = b[row] + (b[row] == 0);
      to[row] = wants_remainder ? a[row] % divisor : a[row] / divisor;
    }
    *is_done = true;
    return exclude_zero_divisors(out, function, err);
  }
  return PAIMON_OK;
}

static paimon_status absolute_integers(bool *is_done, paimon_vector *out, pm_function *function,
                                       paimon_error *err) {
  PM_TRY(pm_program_widen(&function->inputs[0], function->program, err));
  const int64_t *restrict from = function->inputs[0]->values;
  uint64_t *restrict to = out->values;
  uint64_t all_bits = 0;
  for (size_t row = 0, count = out->length; row < count; row++) {
    to[row] = from[row] < 0 ? 0 - (uint64_t)from[row] : (uint64_t)from[row];
    all_bits |= to[row];
  }
  *is_done = all_bits <= INT64_MAX;
  return PAIMON_OK;
}

/* The next three always finish, so they need no form for one row. */

static paimon_status integers_to_reals(bool *is_done, paimon_vector *out, pm_function *function,
                                       paimon_error *err) {
  PM_TRY(pm_program_widen(&function->inputs[0], function->program, err));
  const int64_t *from = function->inputs[0]->values;
  double *to = out->values;
  if (!function->program->arithmetic->to_reals(to, from, 1, out->length)) {
    for (size_t row = 0; row < out->length; row++) {
      to[row] = (double)from[row];
    }
  }
  *is_done = true;
  return PAIMON_OK;
}

static paimon_status reals_to_integers(bool *is_done, paimon_vector *out, pm_function *function,
                                       paimon_error *err) {
  (void)err;
  const double *from = function->inputs[0]->values;
  int64_t *to = out->values;
  for (size_t row = 0, count = out->length; row < count; row++) {
    to[row] = truncate_real(from[row]);
  }
  *is_done = true;
  return PAIMON_OK;
}

static paimon_status reals_to_reals(bool *is_done, paimon_vector *out, pm_function *function,
                                    paimon_error *err) {
  (void)err;
  const paimon_expr_op op = function->step->op;
  const double *from = function->inputs[0]->values;
  double *to = out->values;
  for (size_t row = 0, count = out->length; row < count; row++) {
    to[row] = real_of_real(op, from[row]);
  }
  *is_done = true;
  return PAIMON_OK;
}

/* ---- Choosing ---- */

static pm_function function_of_integers(const pm_step *step) {
  switch (step->op) {
    case PAIMON_EXPR_ADD:
    case PAIMON_EXPR_SUBTRACT:
    case PAIMON_EXPR_MULTIPLY:
      return (pm_function){.for_row = integer_row, .for_vector = combine};
    case PAIMON_EXPR_DIVIDE:
    case PAIMON_EXPR_REMAINDER:
      return (pm_function){.for_row = integer_row, .for_vector = divide_integers};
    case PAIMON_EXPR_ABS:
      return (pm_function){.for_row = integer_row, .for_vector = absolute_integers};
    case PAIMON_EXPR_TO_REAL:
      return (pm_function){.for_vector = integers_to_reals};
    default:
      return (pm_function){0};
  }
}

static pm_function function_of_reals(const pm_step *step) {
  switch (step->op) {
    case PAIMON_EXPR_ADD:
    case PAIMON_EXPR_SUBTRACT:
    case PAIMON_EXPR_MULTIPLY:
      return (pm_function){.for_row = real_row, .for_vector = combine};
    case PAIMON_EXPR_DIVIDE: {
      const pm_step *divisor = step->arguments[1];
      const bool is_zero = pm_step_is_constant(divisor) && divisor->constant.real == 0;
      return (pm_function){.for_row = real_row, .for_vector = is_zero ? NULL : combine};
    }
    case PAIMON_EXPR_ABS:
    case PAIMON_EXPR_FLOOR:
    case PAIMON_EXPR_CEILING:
      return (pm_function){.for_vector = reals_to_reals};
    case PAIMON_EXPR_TO_INTEGER:
      return (pm_function){.for_vector = reals_to_integers};
    default:
      return (pm_function){0};
  }
}

paimon_status pm_prepare_number(pm_step *step, pm_program *program, paimon_error *err) {
  const bool is_real = step->arguments[0]->domain == PAIMON_DOMAIN_REAL;
  const bool is_last_real = step->arguments[step->argument_count - 1]->domain == PAIMON_DOMAIN_REAL;
  const pm_function function = is_real ? function_of_reals(step) : function_of_integers(step);
  if (is_real != is_last_real || (function.for_row == NULL && function.for_vector == NULL)) {
    return pm_unknown_op(step, err);
  }
  return pm_prepare_function(step, program, &function, err);
}
