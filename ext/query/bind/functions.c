/* The table of the scalar functions that the engine can stand in for, and those of them that work
 * on numbers or choose among their arguments. */
#include <math.h>

#include "ext/query/bind/binder.h"

bool function_stand_in(binder *b, const char *name, const char *sample) {
  if (!builtins_have(b->host, name)) {
    binder_decline(b, "the function %s may not be SQLite's own", name);
    return false;
  }
  size_t i = 0;
  while (i < b->call_count && strcmp(b->calls[i], sample) != 0) {
    i++;
  }
  if (i == b->call_count) {
    APPEND(b, b->calls, b->call_count, sample);
  }
  return !binder_failed(b);
}

/* ---- Choices ---- */

static bound_value bind_coalesce(binder *b, const bound_call *call) {
  return value_choose(b, NULL, call->arguments, call->count);
}

static bound_value bind_iif(binder *b, const bound_call *call) {
  const size_t pairs = call->count / 2;
  const paimon_expr **conditions = binder_allocate(b, pairs, sizeof *conditions);
  bound_value *results = binder_allocate(b, pairs + 1, sizeof *results);
  if (conditions == NULL || results == NULL) {
    return value_null();
  }
  for (size_t i = 0; i < pairs; i++) {
    conditions[i] = value_to_condition(b, call->arguments[2 * i]);
    results[i] = call->arguments[2 * i + 1];
  }
  results[pairs] = call->count % 2 == 1 ? call->arguments[call->count - 1] : value_null();
  return value_choose(b, conditions, results, pairs + 1);
}

/* A function compares without affinity, under the collation of the first argument that has one. */
static comparison_rule rule_of_call(const bound_call *call) {
  comparison_rule rule = {SQL_AFFINITY_NONE, COLLATION_NONE};
  for (size_t i = 0; i < call->count && rule.collation == COLLATION_NONE; i++) {
    rule.collation = call->arguments[i].collation;
  }
  return rule;
}

static bound_value bind_nullif(binder *b, const bound_call *call) {
  const bound_value *v = call->arguments;
  const paimon_expr *equal =
      bind_comparison(b, rule_of_call(call), PAIMON_EXPR_EQUAL, v[0], v[1], true);
  return value_choose(b, &equal, (bound_value[]){value_null(), v[0]}, 2);
}

/* Of equal arguments, min gives the last and max the first. The variant is the comparison by which
 * the best argument so far loses to the next. */
static bound_value bind_extreme(binder *b, const bound_call *call) {
  bound_value best = call->arguments[0];
  for (size_t i = 1; i < call->count; i++) {
    const bound_value next = call->arguments[i];
    const paimon_expr *loses =
        bind_comparison(b, rule_of_call(call), (paimon_expr_op)call->variant, best, next, false);
    best = value_choose(b, (const paimon_expr *[]){loses, node_not(b, loses)},
                        (bound_value[]){next, best, value_null()}, 3);
  }
  return best;
}

/* ---- Numbers ---- */

static bool takes_number(binder *b, const bound_call *call) {
  if (call->arguments[0].kind != VALUE_NULL && !value_is_number(&call->arguments[0])) {
    binder_decline_expr(b, call->expr);
  }
  return value_is_number(&call->arguments[0]);
}

/* Gives a number of the same kind as `v`. */
static bound_value with_parts(bound_value v, const paimon_expr *integers,
                              const paimon_expr *reals) {
  if (v.kind == VALUE_MIXED) {
    return value_mixed(integers, reals);
  }
  return value_of(v.kind, v.kind == VALUE_REAL ? reals : integers);
}

static bound_value bind_abs(binder *b, const bound_call *call) {
  if (!takes_number(b, call)) {
    return value_null();
  }
  const bound_value v = call->arguments[0];
  return with_parts(v, node_test(b, PAIMON_EXPR_ABS, value_integers(b, v), NULL),
                    node_of(b, PAIMON_EXPR_ABS, PAIMON_DOMAIN_REAL, value_reals(b, v), NULL));
}

/* floor and ceiling, which leave an integer as it is. */
static bound_value bind_whole(binder *b, const bound_call *call) {
  if (!takes_number(b, call)) {
    return value_null();
  }
  const bound_value v = call->arguments[0];
  return with_parts(
      v, value_integers(b, v),
      node_of(b, (paimon_expr_op)call->variant, PAIMON_DOMAIN_REAL, value_reals(b, v), NULL));
}

static bound_value bind_sign(binder *b, const bound_call *call) {
  if (!takes_number(b, call)) {
    return value_null();
  }
  const paimon_expr *real = value_to_real(b, call->arguments[0]);
  const paimon_expr *zero = node_real(b, 0);
  return value_of(VALUE_INTEGER,
                  node_test(b, PAIMON_EXPR_SUBTRACT, node_test(b, PAIMON_EXPR_GREATER, real, zero),
                            node_test(b, PAIMON_EXPR_LESS, real, zero)));
}

/* SQLite rounds by printing the digits and parsing them again, and its versions print a number that
 * is nearly halfway differently. So the host's own printf decides. It needs no connection. */
static double round_as_printed(double real, int digits) {
  char text[40];
  sqlite3_snprintf(sizeof text, text, "%!.*f", digits, real);
  double whole = 0;
  double divisor = 1;
  bool is_fraction = false;
  for (const char *at = text + (text[0] == '-'); *at != 0; at++) {
    if (*at == '.') {
      is_fraction = true;
    } else {
      whole = 10 * whole + (*at - '0');
      divisor *= is_fraction ? 10 : 1;
    }
  }
  return (text[0] == '-' ? -whole : whole) / divisor;
}

/* Tries ties that are exact, and ties that as doubles lie just above or just below the middle. */
static bool host_rounds_as_printed(binder *b) {
  static const double ties[] = {0.125, 0.015, 1.005, 2.675, -8.345, 1234567.895, -0.001};
  for (size_t i = 0; i < COUNT(ties); i++) {
    const bound_value tie = value_of(VALUE_REAL, node_real(b, ties[i]));
    const double rounded = constant_cell(constant_apply(b, "round(?1, 2)", tie)).real;
    const double printed = round_as_printed(ties[i], 2);
    if (rounded != printed || !signbit(rounded) != !signbit(printed)) {
      return false;
    }
  }
  return true;
}

static bound_value bind_round(binder *b, const bound_call *call) {
  /* With more digits, SQLite's parser may get the last bit wrong. */
  enum { MOST_DIGITS = 4 };
  const cell digits =
      call->count == 2 ? constant_cell(call->arguments[1]) : (cell){.type = SQLITE_INTEGER};
  if (digits.type != SQLITE_INTEGER || digits.integer < INT32_MIN || digits.integer > MOST_DIGITS) {
    return binder_decline_expr(b, call->expr);
  }
  if (!takes_number(b, call)) {
    return value_null();
  }
  /* SQLite takes a negative number of digits as none. */
  const paimon_expr *operands[] = {value_to_real(b, call->arguments[0]),
                                   node_integer(b, MAX(digits.integer, 0))};
  paimon_expr rounded = {.op = PAIMON_EXPR_ROUND,
                         .domain = PAIMON_DOMAIN_REAL,
                         .arguments = operands,
                         .argument_count = COUNT(operands)};
  if (digits.integer > 0 && host_rounds_as_printed(b)) {
    rounded.round_closely = round_as_printed;
  } else if (digits.integer > 0) {
    binder_take_risk(b);
  }
  return value_of(VALUE_REAL, node_make(b, rounded));
}

/* ---- The table ---- */

enum { ANY_NUMBER = UINT16_MAX };

static const struct {
  const char *name;
  const char *sample; /* A call that does not give NULL. */
  function_binder *bind;
  uint16_t fewest_arguments;
  uint16_t most_arguments;
  int variant;
} functions[] = {
    {"coalesce", "coalesce(1,1)", bind_coalesce, 2, ANY_NUMBER, 0},
    {"ifnull", "ifnull(1,1)", bind_coalesce, 2, 2, 0},
    {"iif", "iif(1,1,1)", bind_iif, 2, ANY_NUMBER, 0},
    {"if", "if(1,1,1)", bind_iif, 2, ANY_NUMBER, 0},
    {"nullif", "nullif(1,2)", bind_nullif, 2, 2, 0},
    {"min", "min(1,2)", bind_extreme, 2, ANY_NUMBER, PAIMON_EXPR_GREATER_OR_EQUAL},
    {"max", "max(1,2)", bind_extreme, 2, ANY_NUMBER, PAIMON_EXPR_LESS},

    {"abs", "abs(1)", bind_abs, 1, 1, 0},
    {"sign", "sign(1)", bind_sign, 1, 1, 0},
    {"round", "round(1)", bind_round, 1, 2, 0},
    {"floor", "floor(1)", bind_whole, 1, 1, PAIMON_EXPR_FLOOR},
    {"ceil", "ceil(1)", bind_whole, 1, 1, PAIMON_EXPR_CEILING},
    {"ceiling", "ceiling(1)", bind_whole, 1, 1, PAIMON_EXPR_CEILING},

    {"length", "length('')", bind_text_operation, 1, 1, PAIMON_EXPR_LENGTH},
    {"lower", "lower('')", bind_text_operation, 1, 1, PAIMON_EXPR_LOWER},
    {"upper", "upper('')", bind_text_operation, 1, 1, PAIMON_EXPR_UPPER},
    {"substr", "substr('a',1)", bind_substr, 2, 3, 0},
    {"substring", "substring('a',1)", bind_substr, 2, 3, 0},
    {"instr", "instr('a','a')", bind_instr, 2, 2, 0},
    {"trim", "trim('a')", bind_trim, 1, 2, TRIM_START | TRIM_END},
    {"ltrim", "ltrim('a')", bind_trim, 1, 2, TRIM_START},
    {"rtrim", "rtrim('a')", bind_trim, 1, 2, TRIM_END},
    {"replace", "replace('a','a','b')", bind_replace, 3, 3, 0},
    {"like", "like('','')", bind_like_function, 2, 3, PAIMON_EXPR_LIKE},
    {"glob", "glob('','')", bind_like_function, 2, 2, PAIMON_EXPR_GLOB},

    {"date", "date(2451545)", bind_time_function, 1, ANY_NUMBER, TIME_DATE},
    {"time", "time(2451545)", bind_time_function, 1, ANY_NUMBER, TIME_TIME},
    {"datetime", "datetime(2451545)", bind_time_function, 1, ANY_NUMBER, TIME_DATETIME},
    {"strftime", "strftime('%Y',2451545)", bind_time_function, 2, ANY_NUMBER, TIME_STRFTIME},
    {"unixepoch", "unixepoch(2451545)", bind_time_function, 1, ANY_NUMBER, TIME_UNIXEPOCH},
    {"julianday", "julianday(2451545)", bind_time_function, 1, ANY_NUMBER, TIME_JULIANDAY},
};

bound_value bind_function(binder *b, scope *s, const sql_expr *expr) {
  size_t i = 0;
  while (i < COUNT(functions) && strcmp(functions[i].name, expr->name) != 0) {
    i++;
  }
  if (i == COUNT(functions) || expr->argument_count < functions[i].fewest_arguments ||
      expr->argument_count > functions[i].most_arguments || expr->filter != NULL) {
    return binder_decline_expr(b, expr);
  }
  if (!function_stand_in(b, expr->name, functions[i].sample)) {
    return value_null();
  }
  const bound_call call = {expr, bind_arguments(b, s, expr), expr->argument_count,
                           functions[i].variant};
  return call.arguments != NULL ? functions[i].bind(b, &call) : value_null();
}
