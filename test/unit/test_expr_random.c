/* Compares random expressions on random frames with a reference that works row by row. The variable
 * RANDOM_EXPRESSIONS sets how many are tried. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "test/unit/expr_reference.h"
#include "test/unit/expressions.h"

static const char *const type_names[] = {
    "BIGINT",  "BIGINT",        "INT",           "INT",           "SMALLINT",      "TINYINT",
    "BOOLEAN", "DECIMAL(38,0)", "DECIMAL(15,2)", "DECIMAL(18,4)", "DECIMAL(38,3)", "DECIMAL(38,30)",
    "FLOAT",   "DOUBLE",        "DOUBLE",        "STRING",        "STRING",        "STRING",
    "DATE",    "DATE",          "TIMESTAMP(3)",  "TIMESTAMP(6)",  "TIMESTAMP(9)",  "TIME(3)"};
enum { COLUMNS = PM_COUNT(type_names), FIRST_TIME = 18, OUTPUTS = 2, FRAMES = 4 };
static const paimon_type *types[COLUMNS];

/* One in this many values is extreme, or none if it is 0. Many of those cause declines. */
static size_t edge_odds;

static bool one_in(size_t odds) {
  return odds > 0 && random_below(odds) == 0;
}

/* ---- Values ---- */

static int64_t random_around_zero(int64_t size) {
  return (int64_t)random_below(2 * (size_t)size + 1) - size;
}

static pm_int128 random_integer(const paimon_type *type) {
  if (type->kind == PAIMON_BOOLEAN) {
    return one_in(2);
  }
  const size_t bits = PM_MIN(8 * pm_layout_width(type->layout), (size_t)121);
  if (one_in(edge_odds)) {
    const size_t exponents[] = {bits - 1, 63, 53, 51, 31, random_below(bits)};
    const size_t exponent = RANDOM_ITEM(exponents);
    const pm_int128 power = (pm_int128)1 << PM_MIN(exponent, bits - 1);
    const pm_int128 edge = (one_in(2) ? power : -power) + random_around_zero(1);
    const pm_int128 most = pm_layout_max(type->layout);
    return PM_MIN(PM_MAX(edge, ~most), most);
  }
  if (!pm_type_is_temporal(type)) {
    return random_around_zero(one_in(2) ? 3 : 120);
  }
  const int64_t per_day = PM_NANOS_PER_DAY / nanos_in_unit(type);
  const int64_t edge_days[] = {PM_FIRST_PLAIN_DAY, PM_END_OF_PLAIN_DAYS, 0};
  const int64_t day = type->kind == PAIMON_TIME ? 0
                      : one_in(edge_odds)       ? RANDOM_ITEM(edge_days)
                                                : random_around_zero(one_in(2) ? 2 : 9000);
  const int64_t within = one_in(edge_odds) ? random_around_zero(1) * (int64_t)random_below(600)
                                           : (int64_t)random_below((size_t)per_day);
  return (pm_int128)day * per_day + within;
}

static double random_real(void) {
  static const double edges[] = {-0.0,    INFINITY, -INFINITY, NAN,    0x1p53,      0x1p63,
                                 -0x1p63, 1e308,    -1e308,    5e-324, 0x1p52 - 0.5};
  return one_in(edge_odds) ? RANDOM_ITEM(edges) : (double)random_around_zero(12) / 4;
}

static pm_slice random_text(void) {
  static const char *const pieces[] = {"a", "B", "z", " ", "1", "20", "-", "é", "€", "%", "@[`{"};
  static const char edges[] = {0, '\x80', '\xC3', '\xFF', '+'};
  pm_buffer text = {0};
  for (size_t count = random_below(one_in(10) ? 30 : 4); count > 0; count--) {
    if (one_in(edge_odds)) {
      pm_buffer_byte(&text, (uint8_t)RANDOM_ITEM(edges));
    } else {
      pm_buffer_text(&text, RANDOM_ITEM(pieces));
    }
  }
  return pm_arena_take(&arena, &text);
}

static pm_value random_value(const paimon_type *type) {
  return type->layout == PAIMON_LAYOUT_BYTES ? (pm_value){.bytes = random_text()}
         : pm_layout_is_real(type->layout)   ? (pm_value){.real = random_real()}
                                             : (pm_value){.integer = random_integer(type)};
}

static paimon_vector *plain_column(const paimon_type *type, size_t length, size_t null_odds) {
  paimon_vector *column;
  OK(pm_vector_of_type(&column, type, length, &err));
  for (size_t row = 0; row < length; row++) {
    OK(pm_vector_append(column, one_in(null_odds) ? PM_NULL_VALUE : random_value(type), &err));
  }
  return column;
}

static paimon_vector *random_column(const paimon_type *type, size_t length) {
  static const size_t all_odds[] = {0, 0, 0, 0, 20, 20, 3, 1};
  const size_t null_odds = RANDOM_ITEM(all_odds);
  if (type->layout != PAIMON_LAYOUT_BYTES || one_in(3)) {
    return plain_column(type, length, null_odds);
  }
  paimon_vector *dictionary = plain_column(type, 1 + random_below(one_in(2) ? 8 : 5 * length), 0);
  paimon_vector *column;
  OK(pm_vector_with_dictionary(&column, dictionary, length, &err));
  OK(null_odds > 0 ? pm_vector_need_validity(column, &err) : PAIMON_OK);
  for (; column->length < length; column->length++) {
    PM_VALUES(column, uint32_t)[column->length] = (uint32_t)random_below(dictionary->length);
    if (one_in(null_odds)) {
      pm_bit_clear(column->validity, column->length);
    }
  }
  pm_release(dictionary);
  return column;
}

/* Makes frames in pairs that are slices of one batch, and so share their dictionaries. */
static void make_frames(paimon_vector **frames) {
  for (size_t i = 0; i < FRAMES; i += 2) {
    const size_t length = 2 + random_below(edge_odds > 0 ? 12 : 300);
    paimon_vector *batch;
    OK(pm_batch_new(&batch, COLUMNS, length, &err));
    for (size_t column = 0; column < COLUMNS; column++) {
      batch->children[column] = random_column(types[column], length);
    }
    const size_t cut = 1 + random_below(length - 1);
    OK(pm_vector_slice(&frames[i], batch, 0, cut, &err));
    OK(pm_vector_slice(&frames[i + 1], batch, cut, length - cut, &err));
    pm_release(batch);
  }
}

/* ---- Expressions. A type stands for a domain: BIGINT, DOUBLE, STRING, or a time's own. ---- */

static const paimon_expr *random_expr(const paimon_type *type, int depth);

static const paimon_type *random_time_type(void) {
  return types[FIRST_TIME + random_below(COLUMNS - FIRST_TIME)];
}

static const paimon_type *random_type(void) {
  const paimon_type *all[] = {&pm_type_bigint, &pm_type_double, &pm_type_string,
                              random_time_type()};
  return RANDOM_ITEM(all);
}

static const paimon_expr *random_constant(const paimon_type *type) {
  const pm_value value = random_value(type);
  paimon_expr *made = constant_of(domain_of(type), (paimon_literal){0});
  made->is_null = one_in(15);
  if (made->domain == PAIMON_DOMAIN_BYTES) {
    made->constant = (paimon_literal){.bytes = value.bytes.data, .size = value.bytes.size};
  } else if (made->domain == PAIMON_DOMAIN_REAL) {
    made->constant.real = isnan(value.real) ? 0 : value.real;
  } else {
    made->constant.integer = (int64_t)value.integer;
    made->type = made->domain == PAIMON_DOMAIN_TIME ? type : NULL;
  }
  return made;
}

static const paimon_expr *random_variable(const paimon_type *type) {
  for (;;) {
    const size_t column = random_below(COLUMNS);
    if (pm_type_is_temporal(type) ? pm_type_equal(type, types[column])
                                  : domain_of(type) == domain_of(types[column])) {
      return variable_of(column, types[column]);
    }
  }
}

/* An op that gives `result` from `count` random arguments of type `input`. */
static paimon_expr *random_call(paimon_expr_op op, const paimon_type *result,
                                const paimon_type *input, size_t count, int depth) {
  const paimon_expr *arguments[MOST_ARGUMENTS];
  for (size_t i = 0; i < count; i++) {
    const bool is_condition = (op == PAIMON_EXPR_CASE && i % 2 == 0 && i + 1 < count) ||
                              (op == PAIMON_EXPR_REQUIRE && i == 1);
    arguments[i] = op == PAIMON_EXPR_IN && i > 0
                       ? random_constant(input)
                       : random_expr(is_condition ? &pm_type_bigint : input, depth - 1);
  }
  paimon_expr *made = expr_of(op, domain_of(result), arguments, count);
  made->type = pm_type_is_temporal(result) ? result : NULL;
  return made;
}

static paimon_expr_op random_op(paimon_expr_op first, paimon_expr_op last) {
  return first + random_below(last - first + 1);
}

static const paimon_expr *random_format(const char *format, int depth) {
  return EXPR(FORMAT_TIME, BYTES, random_expr(random_time_type(), depth - 1),
              text_constant(format));
}

static const paimon_expr *random_condition(int depth) {
  const paimon_type *integer = &pm_type_bigint;
  const paimon_expr_op comparison = random_op(PAIMON_EXPR_EQUAL, PAIMON_EXPR_SAME);
  switch (random_below(11)) {
    case 0:
      return random_call(PAIMON_EXPR_IS_NULL, integer, random_type(), 1, depth);
    case 1:
      return random_call(PAIMON_EXPR_IN, integer, random_type(),
                         2 + random_below(one_in(4) ? MOST_ARGUMENTS - 1 : 3), depth);
    case 2:
    case 3:
      return random_call(random_op(PAIMON_EXPR_AND, PAIMON_EXPR_OR), integer, integer,
                         2 + random_below(2), depth);
    case 4:
      return random_call(PAIMON_EXPR_NOT, integer, integer, 1, depth);
    case 5: {
      const paimon_expr *text = random_expr(&pm_type_string, depth - 1);
      return one_in(3)   ? EXPR(LIKE, INTEGER, text, text_constant("%é%%"), text_constant("é"))
             : one_in(2) ? EXPR(LIKE, INTEGER, text, text_constant("%b%"))
                         : EXPR(GLOB, INTEGER, text, text_constant("?*a*"));
    }
    case 6: {
      const paimon_expr *numbers[2];
      const bool is_real_first = one_in(2);
      numbers[is_real_first] = random_expr(integer, depth - 1);
      numbers[!is_real_first] = random_expr(&pm_type_double, depth - 1);
      return expr_of(comparison, PAIMON_DOMAIN_INTEGER, numbers, 2);
    }
    default:
      return random_call(comparison, integer, random_type(), 2, depth);
  }
}

static const paimon_expr *random_integer_expr(int depth) {
  const paimon_type *integer = &pm_type_bigint;
  switch (random_below(16)) {
    case 0:
      return random_call(PAIMON_EXPR_ABS, integer, integer, 1, depth);
    case 1: {
      const paimon_type *inputs[] = {&pm_type_double, &pm_type_string, random_time_type()};
      return random_call(PAIMON_EXPR_TO_INTEGER, integer, RANDOM_ITEM(inputs), 1, depth);
    }
    case 2:
      return EXPR(TO_INTEGER, INTEGER, random_format(one_in(2) ? "%s" : "-%j", depth));
    case 3:
      return random_call(PAIMON_EXPR_LENGTH, integer, &pm_type_string, 1, depth);
    case 4:
      return random_call(PAIMON_EXPR_POSITION, integer, &pm_type_string, 2, depth);
    case 5:
    case 6:
    case 7:
    case 8:
      return random_call(random_op(PAIMON_EXPR_ADD, PAIMON_EXPR_REMAINDER), integer, integer, 2,
                         depth);
    default:
      return random_condition(depth);
  }
}

static const paimon_expr *random_real_expr(int depth) {
  const paimon_type *real = &pm_type_double;
  if (one_in(5)) {
    return random_call(PAIMON_EXPR_TO_REAL, real, &pm_type_bigint, 1, depth);
  }
  return one_in(3)
             ? random_call(random_op(PAIMON_EXPR_ABS, PAIMON_EXPR_CEILING), real, real, 1, depth)
             : random_call(random_op(PAIMON_EXPR_ADD, PAIMON_EXPR_DIVIDE), real, real, 2, depth);
}

static const paimon_expr *random_substring(const paimon_expr *text, size_t most) {
  const int64_t distance = 1 + (int64_t)random_below(most);
  const paimon_expr *start = integer_constant(one_in(4) ? -distance : distance);
  return one_in(5)
             ? EXPR(SUBSTRING, BYTES, text, start)
             : EXPR(SUBSTRING, BYTES, text, start, integer_constant((int64_t)random_below(most)));
}

static const paimon_expr *random_text_expr(int depth) {
  static const char *const formats[] = {"%Y-%m",    "%d %H", "%H",    "%M", "%H:%M:%S",
                                        "%j %w %W", "%s",    "%Y %M", "%%", ""};
  const paimon_type *text = &pm_type_string;
  switch (random_below(7)) {
    case 0:
      return random_call(PAIMON_EXPR_TO_TEXT, text,
                         one_in(2) ? &pm_type_bigint : random_time_type(), 1, depth);
    case 1:
      return random_substring(random_call(PAIMON_EXPR_TO_TEXT, text, random_time_type(), 1, depth),
                              12);
    case 2:
      return random_substring(random_expr(text, depth - 1), 4);
    case 3:
      return random_format(RANDOM_ITEM(formats), depth);
    case 4:
      return random_call(PAIMON_EXPR_CONCATENATE, text, text, 2 + random_below(2), depth);
    default:
      return random_call(random_op(PAIMON_EXPR_LOWER, PAIMON_EXPR_TRIM_END), text, text, 1, depth);
  }
}

static const paimon_expr *random_time_expr(const paimon_type *type, int depth) {
  if (type->kind == PAIMON_DATE && one_in(2)) {
    return random_call(random_op(PAIMON_EXPR_START_OF_MONTH, PAIMON_EXPR_START_OF_YEAR), type, type,
                       1, depth);
  }
  const paimon_type *input = random_time_type();
  if (type->kind == PAIMON_TIME || input->kind == PAIMON_TIME) {
    input = &pm_type_bigint;
  }
  return random_call(PAIMON_EXPR_TO_TIME, type, input, 1, depth);
}

/* Expressions that were made lately, to be used again as shared parts. */
static const paimon_expr *recent[PAIMON_DOMAIN_TIME];

static const paimon_expr *random_expr(const paimon_type *type, int depth) {
  const paimon_domain domain = domain_of(type);
  if (domain != PAIMON_DOMAIN_TIME && recent[domain] != NULL && one_in(10)) {
    return recent[domain];
  }
  if (depth <= 0 || one_in(8)) {
    return one_in(4) ? random_constant(type) : random_variable(type);
  }
  if (one_in(60)) {
    return random_call(PAIMON_EXPR_REQUIRE, type, type, 2, depth);
  }
  if (one_in(5)) {
    return one_in(3) ? random_call(PAIMON_EXPR_COALESCE, type, type, 2 + random_below(2), depth)
                     : random_call(PAIMON_EXPR_CASE, type, type, 3 + 2 * random_below(2), depth);
  }
  if (domain == PAIMON_DOMAIN_TIME) {
    return random_time_expr(type, depth);
  }
  return recent[domain] = domain == PAIMON_DOMAIN_INTEGER ? random_integer_expr(depth)
                          : domain == PAIMON_DOMAIN_REAL  ? random_real_expr(depth)
                                                          : random_text_expr(depth);
}

/* ---- Checking ---- */

static void print_expr(const paimon_expr *expr) {
  const paimon_literal *value = &expr->constant;
  if (expr->op == PAIMON_EXPR_VARIABLE) {
    fprintf(stderr, " $%zu", expr->variable);
  } else if (expr->op == PAIMON_EXPR_CONSTANT) {
    fprintf(stderr, " [%s %lld %g '%s']", expr->is_null ? "NULL" : "", (long long)value->integer,
            value->real, value->bytes != NULL ? (const char *)value->bytes : "");
  } else {
    fprintf(stderr, " (op%d", (int)expr->op);
    for (size_t i = 0; i < expr->argument_count; i++) {
      print_expr(expr->arguments[i]);
    }
    fprintf(stderr, ")");
  }
}

static void expect(bool holds, const char *fault, const paimon_expr *const *exprs) {
  if (!holds) {
    for (size_t i = 0; i < OUTPUTS; i++) {
      print_expr(exprs[i]);
      fprintf(stderr, "\n");
    }
    fail_msg("%s", fault);
  }
}

static bool has_answer(const paimon_vector *column, size_t row, paimon_domain domain, answer want) {
  if (want.declined || want.null != pm_vector_is_null(column, row)) {
    return false;
  }
  if (domain == PAIMON_DOMAIN_BYTES) {
    const pm_slice text = pm_vector_bytes(column, row);
    return want.null || pm_slice_equal(text, want.text);
  }
  const bool is_real = domain == PAIMON_DOMAIN_REAL;
  const uint64_t bits = is_real ? pm_load_le64(&want.real) : (uint64_t)want.integer;
  return column->layout == (is_real ? PAIMON_LAYOUT_DOUBLE : PAIMON_LAYOUT_INT64) &&
         pm_load_le64(PM_VALUES(column, int64_t) + row) == (want.null ? 0 : bits);
}

static size_t frames_answered;

static void check_compute(const paimon_expr *const *exprs, paimon_vector *const *frames) {
  const pm_exec exec = {.width = COLUMNS + OUTPUTS, .slots = 1};
  const paimon_binding bindings[OUTPUTS] = {{COLUMNS, exprs[0]}, {COLUMNS + 1, exprs[1]}};
  frame_keeper keeper = {.base.push = keep_frame};
  pm_operator *op;
  OK(pm_compute_new(&op, &exec, bindings, OUTPUTS, (pm_variables){0}, &keeper.base, &err));
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; i < FRAMES && status == PAIMON_OK; i++) {
    status = op->push(op, frames[i], (pm_sender){0}, &err);
  }
  pm_operator_free(op);
  /* Checking only now shows that later frames have left the earlier results alone. */
  for (size_t i = 0; i <= keeper.count && i < FRAMES; i++) {
    may_decline = false;
    for (size_t k = 0; k < OUTPUTS; k++) {
      for (size_t row = 0; row < frames[i]->length; row++) {
        const answer want = answer_of(exprs[k], frames[i], row);
        expect(i == keeper.count ||
                   has_answer(keeper.frames[i]->children[COLUMNS + k], row, exprs[k]->domain, want),
               "a value is wrong", exprs);
      }
    }
    expect(i < keeper.count || (status == PAIMON_UNSUPPORTED && may_decline), err.message, exprs);
  }
  frames_answered += keeper.count;
  drop_frames(&keeper);
}

static void check_conditions(const paimon_expr *const *exprs, paimon_vector *const *frames) {
  const paimon_expr *both = EXPR(AND, INTEGER, exprs[0], exprs[1]);
  pm_conditions *conditions;
  OK(pm_conditions_new(&conditions, exprs, OUTPUTS, &err));
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; i < FRAMES && status == PAIMON_OK; i++) {
    uint32_t *rows = PM_NEW(&arena, uint32_t, frames[i]->length + 8);
    size_t count;
    size_t found = 0;
    status = pm_conditions_select(rows, &count, conditions, frames[i], &err);
    may_decline = false;
    for (size_t row = 0; row < frames[i]->length; row++) {
      if (is_true(answer_of(both, frames[i], row)) && status == PAIMON_OK) {
        expect(found < count && rows[found++] == row, "a row is missing", exprs);
      }
    }
    expect(status == PAIMON_OK ? found == count : may_decline, "a row is extra, or declined",
           exprs);
  }
  pm_conditions_free(conditions);
}

static void test_random_expressions(void **state) {
  const char *wanted = getenv("RANDOM_EXPRESSIONS");
  const size_t rounds = (wanted != NULL ? strtoul(wanted, NULL, 10) : 4000) / 20;
  for (size_t round = 0; round < rounds; round++) {
    for (size_t i = 0; i < COLUMNS; i++) {
      types[i] = type_of(type_names[i]);
    }
    edge_odds = round % 4 == 0 ? 0 : 3 << round % 4;
    paimon_vector *frames[FRAMES];
    make_frames(frames);
    for (size_t i = 0; i < 5; i++) {
      memset(recent, 0, sizeof recent);
      const int depth = 1 + (int)random_below(4);
      const paimon_expr *values[OUTPUTS];
      const paimon_expr *conditions[OUTPUTS];
      for (size_t k = 0; k < OUTPUTS; k++) {
        values[k] = random_expr(random_type(), depth);
        conditions[k] = random_expr(&pm_type_bigint, depth);
      }
      check_compute(values, frames);
      check_conditions(conditions, frames);
    }
    for (size_t i = 0; i < FRAMES; i++) {
      pm_release(frames[i]);
    }
    release_arena(state);
  }
  assert_true(frames_answered > rounds * 5 * FRAMES / 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_random_expressions)};
  return cmocka_run_group_tests(tests, NULL, release_arena);
}
