/* Comparisons and IN. A test against constants becomes a set of intervals, as in a table's filter,
 * and so works on a column in its stored layout. */
#include "engine/data/predicate/interval.h"
#include "engine/exec/expr/function.h"

/* ---- Against constants ---- */

typedef struct value_set {
  pm_leaf leaf;
  pm_interval *intervals;
  bool is_inverted; /* Whether the test is true outside the intervals. */
  pm_leaf words;    /* For a list of texts: the set of their words (see word_of). */
  bool has_long_text;
} value_set;

/* Makes the intervals for values of `layout`. */
static void fit_set(value_set *set, const pm_step *step, paimon_layout layout) {
  const bool is_up_to = step->op == PAIMON_EXPR_LESS_OR_EQUAL || step->op == PAIMON_EXPR_GREATER;
  const bool is_from = step->op == PAIMON_EXPR_GREATER_OR_EQUAL || step->op == PAIMON_EXPR_LESS;
  size_t count = 0;
  for (size_t i = 1; i < step->argument_count; i++) {
    const pm_value value = step->arguments[i]->constant;
    set->intervals[count] = (pm_interval){.low = is_up_to ? PM_NULL_VALUE : value,
                                          .high = is_from ? PM_NULL_VALUE : value};
    count += pm_interval_fit(&set->intervals[count], layout);
  }
  set->leaf = (pm_leaf){.layout = layout,
                        .intervals = set->intervals,
                        .interval_count = pm_intervals_unite(set->intervals, count, layout)};
}

static paimon_status test_row(pm_value *out, const pm_value *arguments, pm_function *function,
                              paimon_error *err) {
  (void)err;
  const value_set *set = function->state;
  out->integer = pm_leaf_contains(&set->leaf, &arguments[0]) != set->is_inverted;
  return PAIMON_OK;
}

static paimon_status test_vector(bool *is_done, paimon_vector *out, pm_function *function,
                                 paimon_error *err) {
  (void)err;
  value_set *set = function->state;
  const paimon_vector *input = function->inputs[0];
  if (input->layout != set->leaf.layout) {
    fit_set(set, function->step, input->layout);
  }
  pm_leaf_evaluate(out->values, &set->leaf, input);
  if (set->is_inverted) {
    function->program->arithmetic->invert(out->values, out->values, out->length);
  }
  *is_done = true;
  return PAIMON_OK;
}

/* A text's word is its first bytes and its size, which identify a text of up to this size. */
enum { WORD_BYTES = 7 };

static inline int64_t word_of(pm_slice text) {
  const uint64_t kept = (UINT64_C(1) << 8 * PM_MIN(text.size, (size_t)WORD_BYTES)) - 1;
  return (int64_t)((pm_load_le64(text.data) & kept) | PM_MIN(text.size, (size_t)INT8_MAX) << 56);
}

/* Searching a list for a text takes several unpredictable branches. Searching for its word takes
 * none, and leaves few rows to check, if any. */
static paimon_status test_words(bool *is_done, paimon_vector *out, pm_function *function,
                                paimon_error *err) {
  const value_set *set = function->state;
  const paimon_vector *input = function->inputs[0];
  const size_t count = input->length;
  paimon_vector *words;
  PM_TRY(pm_program_vector(&words, function->program, PAIMON_LAYOUT_INT64, count, err));
  int64_t *restrict to = words->values;
  for (size_t row = 0; row < count; row++) {
    to[row] = word_of(pm_vector_bytes(input, row));
  }
  uint8_t *mask = out->values;
  pm_leaf_evaluate(mask, &set->words, words);
  for (size_t row = 0; set->has_long_text && row < count; row++) {
    if (mask[row]) {
      mask[row] = pm_leaf_contains(&set->leaf, &(pm_value){.bytes = pm_vector_bytes(input, row)});
    }
  }
  *is_done = true;
  return PAIMON_OK;
}

static paimon_status prepare_words(value_set *set, pm_arena *arena, paimon_error *err) {
  const size_t count = set->leaf.interval_count;
  pm_interval *words = PM_NEW(arena, pm_interval, count);
  PM_ALLOCATED(words);
  for (size_t i = 0; i < count; i++) {
    const pm_slice text = set->intervals[i].low.bytes;
    words[i].low.integer = words[i].high.integer = word_of(text);
    set->has_long_text |= text.size > WORD_BYTES;
  }
  set->words = (pm_leaf){.layout = PAIMON_LAYOUT_INT64,
                         .intervals = words,
                         .interval_count = pm_intervals_unite(words, count, PAIMON_LAYOUT_INT64)};
  return PAIMON_OK;
}

static paimon_status prepare_set(pm_step *step, pm_program *program, paimon_error *err) {
  PM_TRY(pm_need_constants(step, 1, err));
  for (size_t i = 1; i < step->argument_count; i++) {
    if (step->arguments[i]->domain != step->arguments[0]->domain) {
      return pm_unknown_op(step, err);
    }
  }
  value_set *set = PM_NEW(&program->arena, value_set, 1);
  PM_ALLOCATED(set);
  PM_ALLOCATED(set->intervals = PM_NEW(&program->arena, pm_interval, step->argument_count));
  set->is_inverted = step->op == PAIMON_EXPR_NOT_EQUAL || step->op == PAIMON_EXPR_LESS ||
                     step->op == PAIMON_EXPR_GREATER;
  fit_set(set, step, step->arguments[0]->layout);
  pm_function function = {.for_row = test_row, .for_vector = test_vector, .state = set};
  if (set->leaf.layout == PAIMON_LAYOUT_BYTES && set->leaf.interval_count > 1) {
    PM_TRY(prepare_words(set, &program->arena, err));
    function.for_vector = test_words;
  }
  return pm_prepare_function(step, program, &function, err);
}

/* ---- Two columns ---- */

/* Rounding an integer never carries it past a double, so only a tie needs a closer look. */
static int order_integer_and_real(int64_t integer, double real) {
  const double rounded = (double)integer;
  if (rounded != real) {
    return PM_ORDER(rounded, real);
  }
  return real >= 0x1p63 ? -1 : PM_ORDER(integer, (int64_t)real);
}

static int order_values(const pm_step *step, const pm_value *a, const pm_value *b) {
  const paimon_domain first = step->arguments[0]->domain;
  const bool is_second_real = step->arguments[1]->domain == PAIMON_DOMAIN_REAL;
  if (first == PAIMON_DOMAIN_BYTES) {
    return pm_slice_compare(a->bytes, b->bytes);
  }
  if (first == PAIMON_DOMAIN_REAL) {
    return is_second_real ? PM_ORDER(a->real, b->real)
                          : -order_integer_and_real((int64_t)b->integer, a->real);
  }
  return is_second_real ? order_integer_and_real((int64_t)a->integer, b->real)
                        : PM_ORDER(a->integer, b->integer);
}

static paimon_status compare_row(pm_value *out, const pm_value *arguments, pm_function *function,
                                 paimon_error *err) {
  (void)err;
  const int order = order_values(function->step, &arguments[0], &arguments[1]);
  switch (function->step->op) {
    case PAIMON_EXPR_EQUAL:
      out->integer = order == 0;
      break;
    case PAIMON_EXPR_NOT_EQUAL:
      out->integer = order != 0;
      break;
    case PAIMON_EXPR_LESS:
      out->integer = order < 0;
      break;
    case PAIMON_EXPR_LESS_OR_EQUAL:
      out->integer = order <= 0;
      break;
    case PAIMON_EXPR_GREATER:
      out->integer = order > 0;
      break;
    default:
      out->integer = order >= 0;
  }
  return PAIMON_OK;
}

/* Replaces integers with the same values as doubles, unless they are too large for that. */
static paimon_status try_reals(const paimon_vector **vector, pm_program *program,
                               paimon_error *err) {
  paimon_vector *reals;
  PM_TRY(pm_program_vector(&reals, program, PAIMON_LAYOUT_DOUBLE, (*vector)->length, err));
  if (program->arithmetic->to_reals(reals->values, (*vector)->values, 1, reals->length)) {
    *vector = reals;
  }
  return PAIMON_OK;
}

static paimon_status compare_numbers(bool *is_done, paimon_vector *out, pm_function *function,
                                     paimon_error *err) {
  static const pm_comparison comparisons[] = {
      [PAIMON_EXPR_EQUAL] = PM_IS_EQUAL,  [PAIMON_EXPR_NOT_EQUAL] = PM_IS_NOT_EQUAL,
      [PAIMON_EXPR_LESS] = PM_IS_LESS,    [PAIMON_EXPR_LESS_OR_EQUAL] = PM_IS_LESS_OR_EQUAL,
      [PAIMON_EXPR_GREATER] = PM_IS_LESS, [PAIMON_EXPR_GREATER_OR_EQUAL] = PM_IS_LESS_OR_EQUAL};
  pm_program *program = function->program;
  const paimon_expr_op op = function->step->op;
  const bool is_mirrored = op == PAIMON_EXPR_GREATER || op == PAIMON_EXPR_GREATER_OR_EQUAL;
  const paimon_vector *a = function->inputs[is_mirrored];
  const paimon_vector *b = function->inputs[!is_mirrored];
  if (a->layout != PAIMON_LAYOUT_INT32 || b->layout != PAIMON_LAYOUT_INT32) {
    PM_TRY(pm_program_widen(&a, program, err));
    PM_TRY(pm_program_widen(&b, program, err));
  }
  if (a->layout != b->layout) {
    PM_TRY(try_reals(a->layout == PAIMON_LAYOUT_INT64 ? &a : &b, program, err));
  }
  *is_done = a->layout == b->layout;
  if (*is_done) {
    program->arithmetic->compare[a->layout](out->values, a->values, b->values, out->length,
                                            comparisons[op]);
  }
  return PAIMON_OK;
}

paimon_status pm_prepare_comparison(pm_step *step, pm_program *program, paimon_error *err) {
  if (step->op == PAIMON_EXPR_IN) {
    return prepare_set(step, program, err);
  }
  const pm_step *a = step->arguments[0];
  const pm_step *b = step->arguments[1];
  if ((a->domain == PAIMON_DOMAIN_BYTES) != (b->domain == PAIMON_DOMAIN_BYTES)) {
    return pm_unknown_op(step, err);
  }
  if (pm_step_is_constant(b) && a->domain == b->domain) {
    return prepare_set(step, program, err);
  }
  const bool has_kernel =
      a->domain != PAIMON_DOMAIN_BYTES && !pm_step_is_constant(a) && !pm_step_is_constant(b);
  const pm_function function = {.for_row = compare_row,
                                .for_vector = has_kernel ? compare_numbers : NULL};
  return pm_prepare_function(step, program, &function, err);
}
