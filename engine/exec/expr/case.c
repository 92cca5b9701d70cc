/* CASE. Each arm's result is computed for the rows that take the arm, and blended into one vector.
 * For text, what is blended is indexes into a dictionary that joins those of the arms. */
#include "engine/exec/expr/text_table.h"

/* Says where the entries of an arm's dictionary start in the joined one. */
typedef struct joined_arm {
  const paimon_vector *dictionary;
  uint32_t start;
} joined_arm;

typedef struct text_case {
  pm_text_table joined;
  bool has_rows; /* Whether `joined` has strings of single rows, which serve only one frame. */
  size_t arm_count;
  joined_arm arms[];
} text_case;

static void forget_arms(void *self) {
  text_case *state = self;
  pm_text_table_clear(&state->joined);
  state->has_rows = false;
  for (size_t i = 0; i < state->arm_count; i++) {
    pm_release(state->arms[i].dictionary);
    state->arms[i].dictionary = NULL;
  }
}

static paimon_status join_dictionary(text_case *state, joined_arm *arm,
                                     const paimon_vector *dictionary, paimon_error *err) {
  if (arm->dictionary == dictionary) {
    return PAIMON_OK;
  }
  const size_t start = pm_text_table_count(&state->joined);
  for (size_t i = 0; i < dictionary->length; i++) {
    PM_TRY(pm_text_table_add(&state->joined, pm_vector_bytes(dictionary, i), err));
  }
  pm_release(arm->dictionary);
  *arm = (joined_arm){pm_retain(dictionary), (uint32_t)start};
  return PAIMON_OK;
}

/* Whether copying a dictionary costs no more than copying the strings of one whole frame would. */
static bool is_small(const paimon_vector *dictionary) {
  enum { MOST_ENTRIES = 1 << 11, MOST_BYTES = 1 << 16 };
  return dictionary != NULL && dictionary->length <= MOST_ENTRIES &&
         pm_vector_offset(dictionary, dictionary->length) - pm_vector_offset(dictionary, 0) <=
             MOST_BYTES;
}

static paimon_status blend_text(paimon_vector *result, text_case *state, size_t arm,
                                const paimon_vector *values, const uint8_t *taken,
                                pm_program *program, paimon_error *err) {
  const size_t count = result->length;
  if (!is_small(values->dictionary)) {
    state->has_rows = true;
    for (size_t row = 0; row < count; row++) {
      if (taken[row]) {
        PM_VALUES(result, uint32_t)[row] = (uint32_t)pm_text_table_count(&state->joined);
        PM_TRY(pm_text_table_add(&state->joined, pm_vector_bytes(values, row), err));
      }
    }
    return PAIMON_OK;
  }
  PM_TRY(join_dictionary(state, &state->arms[arm], values->dictionary, err));
  paimon_vector *moved;
  PM_TRY(pm_program_vector(&moved, program, PAIMON_LAYOUT_INT32, count, err));
  uint32_t *restrict to = moved->values;
  const uint32_t *restrict from = values->values;
  const uint32_t start = state->arms[arm].start;
  for (size_t row = 0; row < count; row++) {
    to[row] = from[row] + start;
  }
  program->arithmetic->blend(result->values, to, false, sizeof *to, taken, count);
  return PAIMON_OK;
}

static paimon_status blend_constant(paimon_vector *result, pm_step *step, size_t arm,
                                    const pm_step *constant, const uint8_t *taken,
                                    pm_program *program, paimon_error *err) {
  if (constant->constant.null) {
    return pm_set_nulls_where(result, taken, NULL, err);
  }
  /* The first bytes of a value hold its double, or its integer at any width. */
  const void *value = &constant->constant;
  if (step->layout == PAIMON_LAYOUT_BYTES) {
    text_case *state = step->state;
    PM_TRY(join_dictionary(state, &state->arms[arm], constant->state, err));
    value = &state->arms[arm].start;
  }
  program->arithmetic->blend(result->values, value, true, pm_layout_width(step->layout), taken,
                             result->length);
  return PAIMON_OK;
}

static pm_step *result_of_arm(const pm_step *step, size_t arm) {
  return step->arguments[PM_MIN(2 * arm + 1, step->argument_count - 1)];
}

/* Stores an arm's result in the `count` rows that have taken it. */
static paimon_status blend_arm(paimon_vector *result, pm_step *step, size_t arm,
                               const pm_row_set *rows, const uint8_t *taken, size_t count,
                               paimon_error *err) {
  pm_program *program = rows->program;
  pm_step *source = result_of_arm(step, arm);
  if (pm_step_is_constant(source)) {
    return blend_constant(result, step, arm, source, taken, program, err);
  }
  const paimon_vector *values;
  PM_TRY(pm_step_run_where(&values, source, rows, taken, count, err));
  if (values->validity != NULL) {
    PM_TRY(pm_set_nulls_where(result, taken, values->validity, err));
  }
  if (step->layout == PAIMON_LAYOUT_BYTES) {
    return blend_text(result, step->state, arm, values, taken, program, err);
  }
  if (step->layout == PAIMON_LAYOUT_INT64) {
    PM_TRY(pm_program_widen(&values, program, err));
  }
  program->arithmetic->blend(result->values, values->values, false, pm_layout_width(step->layout),
                             taken, rows->count);
  return PAIMON_OK;
}

/* Moves the rows that satisfy `condition` from the mask `open` to the mask `taken`, and counts
 * them. A NULL condition is that of ELSE. */
static paimon_status take_rows(uint8_t *taken, size_t *count, uint8_t *open, size_t open_count,
                               pm_step *condition, const pm_row_set *rows, paimon_error *err) {
  const pm_arithmetic *arithmetic = rows->program->arithmetic;
  memcpy(taken, open, rows->count);
  *count = open_count;
  if (condition != NULL) {
    const paimon_vector *holds;
    PM_TRY(pm_step_run_where(&holds, condition, rows, open, open_count, err));
    *count = arithmetic->intersect(taken, holds->values, false, rows->count);
    arithmetic->intersect(open, holds->values, true, rows->count);
  }
  return PAIMON_OK;
}

static paimon_status run_case(const paimon_vector **out, pm_step *step, const pm_row_set *rows,
                              paimon_error *err) {
  pm_program *program = rows->program;
  text_case *text = step->state;
  if (text != NULL && (text->has_rows || pm_text_table_is_full(&text->joined, program))) {
    forget_arms(text);
  }
  paimon_vector *open;
  paimon_vector *taken;
  paimon_vector *result;
  PM_TRY(pm_program_mask(&open, program, true, rows->count, err));
  PM_TRY(pm_program_vector(&taken, program, PAIMON_LAYOUT_INT8, rows->count, err));
  PM_TRY(pm_program_vector(&result, program, step->layout, rows->count, err));
  memset(result->values, 0, rows->count * pm_layout_width(step->layout));

  const size_t mark = pm_program_mark(program);
  for (size_t arm = 0, open_count = rows->count, count; open_count > 0; arm++) {
    pm_step *condition = 2 * arm + 1 < step->argument_count ? step->arguments[2 * arm] : NULL;
    PM_TRY(take_rows(taken->values, &count, open->values, open_count, condition, rows, err));
    /* This is the usual outcome of COALESCE. Constant text keeps to the joined dictionary. */
    if (count == rows->count && !pm_step_is_constant(result_of_arm(step, arm))) {
      return pm_step_run(out, result_of_arm(step, arm), rows, err);
    }
    if (count > 0) {
      PM_TRY(blend_arm(result, step, arm, rows, taken->values, count, err));
    }
    open_count -= count;
    pm_program_give_back(program, mark);
  }
  if (text == NULL) {
    *out = result;
    return PAIMON_OK;
  }
  return text->has_rows ? pm_text_table_decode(out, &text->joined, result, program, err)
                        : pm_text_table_attach(out, &text->joined, result, program, err);
}

paimon_status pm_prepare_case(pm_step *step, pm_program *program, paimon_error *err) {
  step->run = run_case;
  if (step->layout != PAIMON_LAYOUT_BYTES) {
    return PAIMON_OK;
  }
  const size_t arm_count = step->argument_count / 2 + 1;
  text_case *state =
      pm_arena_array(&program->arena, 1, sizeof *state + arm_count * sizeof(joined_arm));
  if (state == NULL || !pm_arena_adopt(&program->arena, state, forget_arms)) {
    return pm_no_memory(err);
  }
  state->arm_count = arm_count;
  step->state = state;
  return PAIMON_OK;
}
