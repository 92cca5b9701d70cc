/* Turns expressions into steps. Equal parts become one step, parts with no variable become
 * constants, and some ops are rewritten in terms of others. */
#include "engine/exec/expr/function.h"

/* Compiling and running both recurse through the arguments. */
enum { MOST_DEPTH = 250 };

static paimon_status too_deep(paimon_error *err) {
  return pm_unsupported(err, "an expression is nested over %d deep", MOST_DEPTH);
}

static paimon_layout layout_of(paimon_domain domain) {
  return domain == PAIMON_DOMAIN_REAL    ? PAIMON_LAYOUT_DOUBLE
         : domain == PAIMON_DOMAIN_BYTES ? PAIMON_LAYOUT_BYTES
                                         : PAIMON_LAYOUT_INT64;
}

static bool is_comparison(paimon_expr_op op) {
  return op >= PAIMON_EXPR_EQUAL && op <= PAIMON_EXPR_GREATER_OR_EQUAL;
}

static bool is_condition(paimon_expr_op op) {
  return (op >= PAIMON_EXPR_EQUAL && op <= PAIMON_EXPR_NOT) || op == PAIMON_EXPR_LIKE ||
         op == PAIMON_EXPR_GLOB;
}

static bool is_logic(paimon_expr_op op) {
  return op == PAIMON_EXPR_AND || op == PAIMON_EXPR_OR || op == PAIMON_EXPR_NOT ||
         op == PAIMON_EXPR_IS_NULL || op == PAIMON_EXPR_REQUIRE;
}

static bool is_null_constant(const pm_step *step) {
  return pm_step_is_constant(step) && step->constant.null;
}

/* Whether TO_INTEGER has taken over the arguments of a FORMAT_TIME with the format %s. */
static bool is_seconds(const pm_step *step) {
  return step->op == PAIMON_EXPR_TO_INTEGER && step->argument_count == 2;
}

/* ---- Making steps ---- */

static paimon_status prepare(pm_step *step, pm_program *program, paimon_error *err) {
  if (step->op == PAIMON_EXPR_VARIABLE) {
    return pm_prepare_variable(step, program, err);
  }
  if (step->op == PAIMON_EXPR_CONSTANT) {
    return pm_prepare_constant(step, program, err);
  }
  if (step->op == PAIMON_EXPR_CASE) {
    return pm_prepare_case(step, program, err);
  }
  if (is_logic(step->op)) {
    return pm_prepare_logic(step, program, err);
  }
  if (is_comparison(step->op) || step->op == PAIMON_EXPR_IN) {
    return pm_prepare_comparison(step, program, err);
  }
  if (step->op >= PAIMON_EXPR_ADD && step->op <= PAIMON_EXPR_TO_REAL) {
    return pm_prepare_number(step, program, err);
  }
  if (step->op == PAIMON_EXPR_ROUND) {
    return pm_prepare_round(step, program, err);
  }
  if (step->op == PAIMON_EXPR_FORMAT_TIME || is_seconds(step)) {
    return pm_prepare_time_format(step, program, err);
  }
  const paimon_domain input = step->arguments[0]->domain;
  if (input == PAIMON_DOMAIN_TIME || step->domain == PAIMON_DOMAIN_TIME) {
    return pm_prepare_time(step, program, err);
  }
  if (input == PAIMON_DOMAIN_BYTES || step->domain == PAIMON_DOMAIN_BYTES) {
    return pm_prepare_text(step, program, err);
  }
  return pm_prepare_number(step, program, err);
}

/* Writes bytes that are equal for two steps only if the steps give the same values. */
static void put_definition(pm_buffer *key, const pm_step *step) {
  const paimon_type *time = step->domain == PAIMON_DOMAIN_TIME ? step->type : NULL;
  const size_t header[] = {step->op,
                           step->domain,
                           step->layout,
                           step->variable,
                           step->constant.null,
                           time != NULL ? time->kind : 0,
                           time != NULL ? (size_t)pm_type_unit_nanos(time) : 0};
  pm_buffer_append(key, header, sizeof header);
  pm_buffer_append(key, step->arguments, step->argument_count * sizeof(pm_step *));
  if (!pm_step_is_constant(step) || step->constant.null) {
    return;
  }
  if (step->domain == PAIMON_DOMAIN_BYTES) {
    pm_buffer_append(key, step->constant.bytes.data, step->constant.bytes.size);
  } else if (step->domain == PAIMON_DOMAIN_REAL) {
    pm_buffer_append(key, &step->constant.real, sizeof step->constant.real);
  } else {
    pm_buffer_append(key, &step->constant.integer, sizeof step->constant.integer);
  }
}

static pm_step *find_step(const pm_program *program, pm_slice key) {
  const size_t address = pm_map_get(&program->steps, key);
  return address == PM_ABSENT ? NULL : (pm_step *)address;
}

static paimon_status new_step(pm_step **out, pm_program *program, const pm_step *definition,
                              paimon_error *err) {
  pm_step *step = *out = pm_arena_copy(&program->arena, definition, sizeof *definition);
  PM_ALLOCATED(step);
  PM_ALLOCATED(step->arguments = PM_NEW(&program->arena, pm_step *, step->argument_count));
  step->reads_text = step->domain == PAIMON_DOMAIN_BYTES;
  for (size_t i = 0; i < step->argument_count; i++) {
    pm_step *argument = step->arguments[i] = definition->arguments[i];
    argument->uses++;
    step->depth = PM_MAX(step->depth, argument->depth + 1);
    step->reads_text |= argument->reads_text;
  }
  return step->depth > MOST_DEPTH ? too_deep(err) : prepare(step, program, err);
}

/* Gives the program's one step with this definition. */
static paimon_status share_step(pm_step **out, pm_program *program, const pm_step *definition,
                                paimon_error *err) {
  pm_buffer key = {0};
  paimon_status status;
  put_definition(&key, definition);
  PM_STEP(pm_buffer_check(&key, err));
  *out = find_step(program, pm_buffer_slice(&key));
  if (*out == NULL) {
    PM_STEP(new_step(out, program, definition, err));
    PM_STEP(pm_map_put(&program->steps, pm_buffer_slice(&key), (size_t)*out, err));
  }

done:
  pm_buffer_release(&key);
  return status;
}

/* Makes a constant with the domain, layout and type of `model`. */
static paimon_status make_constant(pm_step **out, pm_program *program, const pm_step *model,
                                   pm_value value, paimon_error *err) {
  const pm_step definition = {.op = PAIMON_EXPR_CONSTANT,
                              .domain = model->domain,
                              .layout = model->layout,
                              .type = model->type,
                              .constant = value};
  return share_step(out, program, &definition, err);
}

/* Replaces a step whose arguments are constants with its value. A step that declines stays, since
 * no row may ever reach it. */
static paimon_status fold(pm_step **step, pm_program *program, paimon_error *err) {
  const paimon_vector one_row = {.layout = PAIMON_LAYOUT_ROW, .length = 1};
  const pm_row_set rows = pm_program_begin_frame(program, &one_row);
  const paimon_vector *value;
  paimon_status status = pm_step_run(&value, *step, &rows, err);
  if (status == PAIMON_OK) {
    status = make_constant(step, program, *step, pm_vector_get(value, 0), err);
  }
  pm_program_end_frame(program);
  return status == PAIMON_UNSUPPORTED ? PAIMON_OK : status;
}

static paimon_status make_step(pm_step **out, pm_program *program, const pm_step *definition,
                               paimon_error *err) {
  const bool passes_nulls = !is_logic(definition->op) && definition->op != PAIMON_EXPR_CASE;
  bool is_constant = true;
  for (size_t i = 0; i < definition->argument_count; i++) {
    if (passes_nulls && is_null_constant(definition->arguments[i])) {
      return make_constant(out, program, definition, PM_NULL_VALUE, err);
    }
    is_constant &= pm_step_is_constant(definition->arguments[i]);
  }
  PM_TRY(share_step(out, program, definition, err));
  return is_constant ? fold(out, program, err) : PAIMON_OK;
}

/* `second` is NULL for an op that takes one argument. */
static paimon_status make_condition(pm_step **out, pm_program *program, paimon_expr_op op,
                                    pm_step *first, pm_step *second, paimon_error *err) {
  pm_step *arguments[] = {first, second};
  const pm_step definition = {.op = op,
                              .domain = PAIMON_DOMAIN_INTEGER,
                              .layout = PAIMON_LAYOUT_INT8,
                              .arguments = arguments,
                              .argument_count = second != NULL ? 2 : 1};
  return make_step(out, program, &definition, err);
}

/* ---- Rewriting ---- */

/* Replaces a number with the condition that it is not 0. */
static paimon_status to_condition(pm_step **step, pm_program *program, paimon_error *err) {
  if ((*step)->layout == PAIMON_LAYOUT_INT8) {
    return PAIMON_OK;
  }
  pm_step *zero;
  PM_TRY(make_constant(&zero, program, *step, (pm_value){.integer = 0}, err));
  return make_condition(step, program, PAIMON_EXPR_NOT_EQUAL, *step, zero, err);
}

static paimon_status is_not_null(pm_step **out, pm_program *program, pm_step *value,
                                 paimon_error *err) {
  PM_TRY(make_condition(out, program, PAIMON_EXPR_IS_NULL, value, NULL, err));
  return make_condition(out, program, PAIMON_EXPR_NOT, *out, NULL, err);
}

/* Whether a number is a constant below 2^53 in size. Rounding an integer to a double never changes
 * how it compares with such a constant. */
static bool is_small_constant(const pm_step *step) {
  const pm_value *value = &step->constant;
  return pm_step_is_constant(step) && !value->null &&
         fabs(step->domain == PAIMON_DOMAIN_REAL ? value->real : (double)value->integer) < 0x1p53;
}

static paimon_status make_comparison(pm_step **out, pm_program *program, paimon_expr_op op,
                                     pm_step *a, pm_step *b, paimon_error *err) {
  if (pm_step_is_constant(a) && !pm_step_is_constant(b)) {
    return make_comparison(out, program, paimon_expr_mirror(op), b, a, err);
  }
  if ((a->domain == PAIMON_DOMAIN_REAL) != (b->domain == PAIMON_DOMAIN_REAL) &&
      is_small_constant(b)) {
    pm_step **integer = a->domain == PAIMON_DOMAIN_REAL ? &b : &a;
    const pm_step to_real = {.op = PAIMON_EXPR_TO_REAL,
                             .domain = PAIMON_DOMAIN_REAL,
                             .layout = PAIMON_LAYOUT_DOUBLE,
                             .arguments = (pm_step *[]){*integer},
                             .argument_count = 1};
    PM_TRY(make_step(integer, program, &to_real, err));
  }
  return make_condition(out, program, op, a, b, err);
}

/* Makes CASE WHEN a = b THEN true ELSE a IS NULL AND b IS NULL END. */
static paimon_status make_same(pm_step **out, pm_program *program, pm_step *a, pm_step *b,
                               paimon_error *err) {
  pm_step *arguments[3];
  const pm_step definition = {.op = PAIMON_EXPR_CASE,
                              .domain = PAIMON_DOMAIN_INTEGER,
                              .layout = PAIMON_LAYOUT_INT8,
                              .arguments = arguments,
                              .argument_count = PM_COUNT(arguments)};
  PM_TRY(make_comparison(&arguments[0], program, PAIMON_EXPR_EQUAL, a, b, err));
  PM_TRY(make_constant(&arguments[1], program, &definition, (pm_value){.integer = 1}, err));
  PM_TRY(make_condition(&a, program, PAIMON_EXPR_IS_NULL, a, NULL, err));
  PM_TRY(make_condition(&b, program, PAIMON_EXPR_IS_NULL, b, NULL, err));
  PM_TRY(make_condition(&arguments[2], program, PAIMON_EXPR_AND, a, b, err));
  return make_step(out, program, &definition, err);
}

/* A list that has a NULL becomes: x IN (the other values) OR NULL. */
static paimon_status make_in(pm_step **out, pm_program *program, pm_step *definition,
                             paimon_error *err) {
  const size_t count = definition->argument_count;
  definition->argument_count = 1;
  for (size_t i = 1; i < count; i++) {
    if (!is_null_constant(definition->arguments[i])) {
      definition->arguments[definition->argument_count++] = definition->arguments[i];
    }
  }
  PM_TRY(make_step(out, program, definition, err));
  if (definition->argument_count == count) {
    return PAIMON_OK;
  }
  pm_step *null;
  PM_TRY(make_constant(&null, program, definition, PM_NULL_VALUE, err));
  return make_condition(out, program, PAIMON_EXPR_OR, *out, null, err);
}

/* Makes CASE WHEN a IS NOT NULL THEN a WHEN b IS NOT NULL THEN b ELSE c END. */
static paimon_status make_coalesce(pm_step **out, pm_program *program, pm_step *definition,
                                   paimon_error *err) {
  const size_t last = definition->argument_count - 1;
  pm_step **arms = PM_NEW(&program->arena, pm_step *, 2 * last + 1);
  PM_ALLOCATED(arms);
  for (size_t i = 0; i < last; i++) {
    PM_TRY(is_not_null(&arms[2 * i], program, definition->arguments[i], err));
    arms[2 * i + 1] = definition->arguments[i];
  }
  arms[2 * last] = definition->arguments[last];
  definition->op = PAIMON_EXPR_CASE;
  definition->arguments = arms;
  definition->argument_count = 2 * last + 1;
  return make_step(out, program, definition, err);
}

static bool is_time_as_text(const pm_step *step) {
  return step->op == PAIMON_EXPR_TO_TEXT && step->arguments[0]->domain == PAIMON_DOMAIN_TIME;
}

static bool is_seconds_as_text(const pm_step *step) {
  return step->op == PAIMON_EXPR_FORMAT_TIME &&
         pm_slice_is(step->arguments[1]->constant.bytes, "%s");
}

/* Makes the step for an op whose arguments have been compiled. It may change `definition`. */
static paimon_status make_operation(pm_step **out, pm_program *program, pm_step *definition,
                                    paimon_error *err) {
  pm_step **arguments = definition->arguments;
  const size_t count = definition->argument_count;
  switch (definition->op) {
    case PAIMON_EXPR_SAME:
      return make_same(out, program, arguments[0], arguments[1], err);
    case PAIMON_EXPR_IN:
      return make_in(out, program, definition, err);
    case PAIMON_EXPR_COALESCE:
      return make_coalesce(out, program, definition, err);
    case PAIMON_EXPR_AND:
    case PAIMON_EXPR_OR:
    case PAIMON_EXPR_NOT:
      for (size_t i = 0; i < count; i++) {
        PM_TRY(to_condition(&arguments[i], program, err));
      }
      PM_TRY(pm_steps_put_text_last(arguments, count, program, err));
      break;
    case PAIMON_EXPR_CASE:
      for (size_t i = 0; i + 1 < count; i += 2) {
        PM_TRY(to_condition(&arguments[i], program, err));
      }
      break;
    case PAIMON_EXPR_REQUIRE:
      PM_TRY(to_condition(&arguments[1], program, err));
      break;
    /* These two take the time itself, so that its whole text is never made. */
    case PAIMON_EXPR_SUBSTRING:
      if (is_time_as_text(arguments[0]) && pm_has_constant_positions(definition)) {
        arguments[0] = arguments[0]->arguments[0];
      }
      break;
    case PAIMON_EXPR_TO_INTEGER:
      if (is_seconds_as_text(arguments[0])) {
        definition->arguments = arguments[0]->arguments;
        definition->argument_count = 2;
      }
      break;
    default:
      break;
  }
  return is_comparison(definition->op)
             ? make_comparison(out, program, definition->op, arguments[0], arguments[1], err)
             : make_step(out, program, definition, err);
}

/* ---- Compiling expressions ---- */

static pm_value value_of(const paimon_expr *constant) {
  const paimon_literal *literal = &constant->constant;
  if (constant->is_null) {
    return PM_NULL_VALUE;
  }
  switch (constant->domain) {
    case PAIMON_DOMAIN_REAL:
      return isnan(literal->real) ? PM_NULL_VALUE : (pm_value){.real = literal->real};
    case PAIMON_DOMAIN_BYTES:
      return (pm_value){.bytes = {literal->bytes, literal->size}};
    default:
      return (pm_value){.integer = literal->integer};
  }
}

static paimon_status compile(pm_step **out, pm_program *program, const paimon_expr *expr,
                             size_t depth, paimon_error *err) {
  /* An expression that is shared is compiled once. A definition is longer than an address, so the
   * two kinds of key never meet. */
  const pm_slice address = {(const uint8_t *)&expr, sizeof expr};
  *out = find_step(program, address);
  if (*out != NULL) {
    return PAIMON_OK;
  }
  if (depth > MOST_DEPTH) {
    return too_deep(err);
  }
  if (expr->select != NULL) {
    return pm_unsupported(err, "a subquery cannot be evaluated in this place");
  }
  pm_step definition = {
      .op = expr->op,
      .domain = expr->domain,
      .layout = is_condition(expr->op) ? PAIMON_LAYOUT_INT8 : layout_of(expr->domain),
      .type = expr->type,
      .round_closely = expr->round_closely,
      .argument_count = expr->argument_count};
  if (expr->op == PAIMON_EXPR_VARIABLE) {
    definition.variable = expr->variable;
    PM_TRY(share_step(out, program, &definition, err));
  } else if (expr->op == PAIMON_EXPR_CONSTANT) {
    PM_TRY(make_constant(out, program, &definition, value_of(expr), err));
  } else {
    PM_ALLOCATED(definition.arguments = PM_NEW(&program->arena, pm_step *, expr->argument_count));
    for (size_t i = 0; i < expr->argument_count; i++) {
      PM_TRY(compile(&definition.arguments[i], program, expr->arguments[i], depth + 1, err));
    }
    PM_TRY(make_operation(out, program, &definition, err));
  }
  return pm_map_put(&program->steps, address, (size_t)*out, err);
}

paimon_status pm_program_compile(pm_step **out, pm_program *program, const paimon_expr *expr,
                                 paimon_error *err) {
  PM_TRY(compile(out, program, expr, 0, err));
  (*out)->uses++;
  return PAIMON_OK;
}

paimon_status pm_program_compile_condition(pm_step **out, pm_program *program,
                                           const paimon_expr *expr, paimon_error *err) {
  PM_TRY(compile(out, program, expr, 0, err));
  PM_TRY(to_condition(out, program, err));
  (*out)->uses++;
  return PAIMON_OK;
}
