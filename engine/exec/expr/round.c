/* ROUND. Most reals have one clear answer. The others are put to the caller's `round_closely`,
 * whose answers are remembered, since data with a fixed number of digits repeats its ties. */
#include "engine/exec/expr/function.h"

enum { MOST_DIGITS = 15, CACHE_BITS = 12 };

typedef struct answer {
  double real; /* 0 in an empty slot. Zero is never asked about. */
  double rounded;
} answer;

typedef struct rounding {
  int digits;
  double factor;
  answer *cache; /* NULL until it is needed. */
} rounding;

/* The real must be below 2^52 in size. */
static inline double nearest_whole(double real) {
  return (double)(int64_t)(real + copysign(0.5, real));
}

static paimon_status round_to_whole(bool *is_done, paimon_vector *out, pm_function *function,
                                    paimon_error *err) {
  (void)err;
  const double *from = function->inputs[0]->values;
  double *to = out->values;
  for (size_t row = 0, count = out->length; row < count; row++) {
    to[row] = fabs(from[row]) < 0x1p52 ? nearest_whole(from[row]) : from[row];
  }
  *is_done = true;
  return PAIMON_OK;
}

static paimon_status ask_caller(double *out, double real, pm_function *function,
                                paimon_error *err) {
  rounding *r = function->state;
  if (fabs(real) > 0x1p52) {
    *out = real;
    return PAIMON_OK;
  }
  if (function->step->round_closely == NULL || fabs(real) * r->factor >= 1e14) {
    return pm_unsupported(err, "a number to be rounded is too long, or nearly halfway");
  }
  if (r->cache == NULL) {
    PM_ALLOCATED(r->cache = PM_NEW(&function->program->arena, answer, 1 << CACHE_BITS));
  }
  answer *slot = &r->cache[pm_load_le64(&real) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - CACHE_BITS)];
  if (slot->real != real) {
    *slot = (answer){real, function->step->round_closely(real, r->digits)};
  }
  *out = slot->rounded;
  return PAIMON_OK;
}

static paimon_status round_to_digits(bool *is_done, paimon_vector *out, pm_function *function,
                                     paimon_error *err) {
  const double factor = ((const rounding *)function->state)->factor;
  const double *from = function->inputs[0]->values;
  double *to = out->values;
  for (size_t row = 0, count = out->length; row < count; row++) {
    const double scaled = from[row] * factor;
    const double whole = fabs(scaled) < 1e9 ? nearest_whole(scaled) : 0;
    /* Whether a negative real rounds to 0.0 or to -0.0 is the caller's business too. */
    if (fabs(scaled - whole) < 0.5 - 1e-6 && (scaled >= 0 || whole != 0)) {
      to[row] = whole / factor;
    } else {
      PM_TRY(ask_caller(&to[row], from[row], function, err));
    }
  }
  *is_done = true;
  return PAIMON_OK;
}

paimon_status pm_prepare_round(pm_step *step, pm_program *program, paimon_error *err) {
  PM_TRY(pm_need_constants(step, 1, err));
  const pm_int128 digits = step->arguments[1]->constant.integer;
  if (step->arguments[0]->domain != PAIMON_DOMAIN_REAL || digits < 0 || digits > MOST_DIGITS) {
    return pm_unknown_op(step, err);
  }
  rounding *r = PM_NEW(&program->arena, rounding, 1);
  PM_ALLOCATED(r);
  *r = (rounding){.digits = (int)digits, .factor = 1};
  for (int i = 0; i < r->digits; i++) {
    r->factor *= 10;
  }
  const pm_function function = {.for_vector = digits == 0 ? round_to_whole : round_to_digits,
                                .state = r};
  return pm_prepare_function(step, program, &function, err);
}
