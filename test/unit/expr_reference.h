/* Evaluates an expression for one row in the simplest way, to compare the engine with. Include
 * after cmocka. */
#ifndef PAIMON_TEST_UNIT_EXPR_REFERENCE_H
#define PAIMON_TEST_UNIT_EXPR_REFERENCE_H

#include <ctype.h>
#include <stdio.h>
#include <time.h>

#include "engine/data/pattern/pattern.h"
#include "engine/data/text/calendar.h"
#include "paimonlite/sys/select.h"
#include "test/unit/values.h"

typedef struct answer {
  bool null;
  bool declined;
  pm_int128 integer;
  double real;
  pm_slice text;
} answer;

static const answer null_answer = {.null = true};

/* Set once any part of an expression has declined, even if the whole has a value without it. */
static bool may_decline;

static answer decline(void) {
  may_decline = true;
  return (answer){.declined = true};
}

static answer integer_answer(pm_int128 integer) {
  return integer == (int64_t)integer ? (answer){.integer = integer} : decline();
}

static answer real_answer(double real) {
  return isnan(real) ? null_answer : (answer){.real = real};
}

static answer text_answer(const void *data, size_t size) {
  return (answer){.text = {pm_arena_copy(&arena, data, size), size}};
}

static bool is_true(answer value) {
  return !value.null && value.integer != 0;
}

static answer column_answer(const paimon_expr *expr, const paimon_vector *column, size_t row) {
  const pm_value value = pm_vector_get(column, row);
  if (value.null) {
    return null_answer;
  }
  if (expr->domain == PAIMON_DOMAIN_BYTES) {
    return text_answer(value.bytes.data, value.bytes.size);
  }
  if (expr->domain != PAIMON_DOMAIN_REAL) {
    return integer_answer(value.integer);
  }
  if (pm_layout_is_real(column->layout)) {
    return real_answer(value.real);
  }
  char digits[PAIMON_SCALAR_TEXT_SIZE];
  paimon_scalar_text(digits, expr->type, value.integer);
  const double real = strtod(digits, NULL);
  return fabs(real) < 0x1p53 ? real_answer(real) : decline();
}

/* Compares 64-bit integers and doubles exactly, as long double holds both. */
static int order_answers(const paimon_expr *expr, const answer *in, size_t other) {
  if (expr->arguments[0]->domain == PAIMON_DOMAIN_BYTES) {
    return pm_slice_compare(in[0].text, in[other].text);
  }
  const long double a =
      expr->arguments[0]->domain == PAIMON_DOMAIN_REAL ? in[0].real : (long double)in[0].integer;
  const long double b = expr->arguments[other]->domain == PAIMON_DOMAIN_REAL
                            ? in[other].real
                            : (long double)in[other].integer;
  return PM_ORDER(a, b);
}

static answer arithmetic_answer(const paimon_expr *expr, const answer *in) {
  const bool is_real = expr->domain == PAIMON_DOMAIN_REAL;
  const answer a = in[0];
  const answer b = in[expr->argument_count - 1];
  switch (expr->op) {
    case PAIMON_EXPR_ADD:
      return is_real ? real_answer(a.real + b.real) : integer_answer(a.integer + b.integer);
    case PAIMON_EXPR_SUBTRACT:
      return is_real ? real_answer(a.real - b.real) : integer_answer(a.integer - b.integer);
    case PAIMON_EXPR_MULTIPLY:
      return is_real ? real_answer(a.real * b.real) : integer_answer(a.integer * b.integer);
    case PAIMON_EXPR_DIVIDE:
      if (is_real) {
        return b.real == 0 ? null_answer : real_answer(a.real / b.real);
      }
      return b.integer == 0 ? null_answer : integer_answer(a.integer / b.integer);
    case PAIMON_EXPR_REMAINDER:
      return b.integer == 0 ? null_answer : integer_answer(a.integer % b.integer);
    case PAIMON_EXPR_ABS:
      return is_real ? real_answer(a.real < 0 ? -a.real : a.real)
                     : integer_answer(a.integer < 0 ? -a.integer : a.integer);
    case PAIMON_EXPR_FLOOR:
      return real_answer(floor(a.real));
    case PAIMON_EXPR_CEILING:
      return real_answer(ceil(a.real));
    default:
      return real_answer((double)(int64_t)a.integer);
  }
}

/* ---- Text ---- */

static bool has_characters(pm_slice text) {
  return strlen((const char *)text.data) >= text.size && pm_utf8_valid_prefix(text) == text.size;
}

static int64_t character_count(pm_slice text) {
  int64_t count = 0;
  for (size_t i = 0; i < text.size; i++) {
    count += (text.data[i] & 0xC0) != 0x80;
  }
  return count;
}

static answer substring_answer(const answer *in, size_t count) {
  const pm_slice text = in[0].text;
  const pm_int128 first =
      in[1].integer > 0 ? in[1].integer : character_count(text) + in[1].integer + 1;
  const pm_int128 end = first + (count > 2 ? in[2].integer : INT64_MAX);
  if (!has_characters(text)) {
    /* The fault does not matter if it lies beyond the wanted characters. */
    const pm_slice head = {text.data, (size_t)PM_MIN(PM_MAX(end - 1, 0), (pm_int128)text.size)};
    if (in[1].integer < 0 || !has_characters(head) || character_count(head) < (int64_t)head.size) {
      return decline();
    }
    may_decline = true;
    return text_answer(head.data + (size_t)first - 1, (size_t)(end - first));
  }
  pm_buffer part = {0};
  for (size_t i = 0, position = 0; i < text.size; i++) {
    position += (text.data[i] & 0xC0) != 0x80;
    if ((pm_int128)position >= first && (pm_int128)position < end) {
      pm_buffer_byte(&part, text.data[i]);
    }
  }
  return (answer){.text = pm_arena_take(&arena, &part)};
}

static answer position_answer(pm_slice text, pm_slice wanted) {
  for (size_t at = 0; at + wanted.size <= text.size; at++) {
    if (memcmp(text.data + at, wanted.data, wanted.size) == 0) {
      const pm_slice before = {text.data, at};
      const bool starts_inside = wanted.size > 0 && (wanted.data[0] & 0xC0) == 0x80;
      return has_characters(before) && !starts_inside ? integer_answer(character_count(before) + 1)
                                                      : decline();
    }
  }
  return integer_answer(0);
}

static answer pattern_answer(const paimon_expr *expr, const answer *in) {
  const paimon_pattern source = {
      expr->op == PAIMON_EXPR_LIKE ? PAIMON_PATTERN_LIKE : PAIMON_PATTERN_GLOB, in[1].text.data,
      in[1].text.size, expr->argument_count > 2 ? 0xE9 : 0}; /* The escape is always é. */
  const pm_pattern *pattern;
  OK(pm_pattern_compile(&pattern, &arena, &source, &err));
  return integer_answer(pm_pattern_matches(pattern, in[0].text));
}

static answer changed_text_answer(const paimon_expr *expr, const answer *in) {
  pm_buffer text = {0};
  for (size_t i = 0; i < expr->argument_count; i++) {
    pm_buffer_append(&text, in[i].text.data, in[i].text.size);
  }
  while (expr->op == PAIMON_EXPR_TRIM_END && text.size > 0 && text.data[text.size - 1] == ' ') {
    text.size--;
  }
  while (expr->op == PAIMON_EXPR_TRIM_START && text.size > 0 && text.data[0] == ' ') {
    memmove(text.data, text.data + 1, --text.size);
  }
  for (size_t i = 0; i < text.size; i++) {
    text.data[i] = expr->op == PAIMON_EXPR_LOWER   ? (uint8_t)tolower(text.data[i])
                   : expr->op == PAIMON_EXPR_UPPER ? (uint8_t)toupper(text.data[i])
                                                   : text.data[i];
  }
  return (answer){.text = pm_arena_take(&arena, &text)};
}

static answer to_integer_answer(paimon_domain from, answer in) {
  if (from == PAIMON_DOMAIN_REAL) {
    return integer_answer((pm_int128)fmaxl(fminl(in.real, INT64_MAX), INT64_MIN));
  }
  if (from == PAIMON_DOMAIN_TIME) {
    return in;
  }
  const char *text = (const char *)in.text.data;
  const size_t sign = text[0] == '-';
  const size_t digits = strspn(text + sign, "0123456789");
  return digits >= 1 && digits <= 18 && sign + digits == in.text.size
             ? integer_answer(strtoll(text, NULL, 10))
             : decline();
}

/* ---- Times ---- */

static int64_t nanos_in_unit(const paimon_type *type) {
  return type->kind == PAIMON_DATE ? PM_NANOS_PER_DAY : pm_type_unit_nanos(type);
}

static answer format_answer(const paimon_type *type, const answer *in) {
  const char *format = (const char *)in[1].text.data;
  pm_int128 nanos = in[0].integer * nanos_in_unit(type);
  if (type->kind == PAIMON_TIME) {
    if (nanos < 0 || nanos >= PM_NANOS_PER_DAY) {
      return decline();
    }
    nanos += 946684800 * PM_NANOS_PER_SECOND;
  }
  const pm_int128 whole = pm_floor_divide(nanos, PM_NANOS_PER_SECOND);
  if (whole < -62167219200 || whole > 253402300799) {
    return decline();
  }
  const time_t seconds = (time_t)whole;
  if (nanos - whole * PM_NANOS_PER_SECOND >= 999499000 &&
      ((seconds + 1) % 86400 == 0 || strstr(format, "%s") != NULL)) {
    return decline();
  }
  struct tm fields;
  assert_non_null(gmtime_r(&seconds, &fields));
  pm_buffer text = {0};
  for (const char *at = format; *at != 0; at++) {
    if (*at != '%') {
      pm_buffer_byte(&text, (uint8_t)*at);
    } else if (*++at == 'Y') {
      pm_buffer_format(&text, "%04d", fields.tm_year + 1900);
    } else if (*at == 's') {
      pm_buffer_format(&text, "%lld", (long long)seconds);
    } else {
      char field[16];
      pm_buffer_append(&text, field, strftime(field, sizeof field, (char[]){'%', *at, 0}, &fields));
    }
  }
  return (answer){.text = pm_arena_take(&arena, &text)};
}

static answer start_answer(paimon_expr_op op, pm_int128 days) {
  if (days != (int32_t)days) {
    return decline();
  }
  struct tm fields;
  assert_non_null(gmtime_r(&(time_t){(time_t)days * 86400}, &fields));
  return integer_answer(days -
                        (op == PAIMON_EXPR_START_OF_YEAR ? fields.tm_yday : fields.tm_mday - 1));
}

static answer time_answer(const paimon_expr *expr, const answer *in) {
  const paimon_expr *first = expr->arguments[0];
  if (first->domain == PAIMON_DOMAIN_INTEGER) {
    return in[0];
  }
  return integer_answer(
      pm_floor_divide(in[0].integer * nanos_in_unit(first->type), nanos_in_unit(expr->type)));
}

/* ---- Whole expressions ---- */

/* The arguments are not NULL. */
static answer function_answer(const paimon_expr *expr, const answer *in) {
  const paimon_expr *first = expr->arguments[0];
  char text[PAIMON_SCALAR_TEXT_SIZE];
  switch (expr->op) {
    case PAIMON_EXPR_TO_INTEGER:
      return to_integer_answer(first->domain, in[0]);
    case PAIMON_EXPR_TO_TEXT: {
      const paimon_type *type = first->domain == PAIMON_DOMAIN_TIME ? first->type : &pm_type_bigint;
      return text_answer(text, paimon_scalar_text(text, type, in[0].integer));
    }
    case PAIMON_EXPR_TO_TIME:
      return time_answer(expr, in);
    case PAIMON_EXPR_START_OF_MONTH:
    case PAIMON_EXPR_START_OF_YEAR:
      return start_answer(expr->op, in[0].integer);
    case PAIMON_EXPR_FORMAT_TIME:
      return format_answer(first->type, in);
    case PAIMON_EXPR_EQUAL:
    case PAIMON_EXPR_SAME:
      return integer_answer(order_answers(expr, in, 1) == 0);
    case PAIMON_EXPR_NOT_EQUAL:
      return integer_answer(order_answers(expr, in, 1) != 0);
    case PAIMON_EXPR_LESS:
      return integer_answer(order_answers(expr, in, 1) < 0);
    case PAIMON_EXPR_LESS_OR_EQUAL:
      return integer_answer(order_answers(expr, in, 1) <= 0);
    case PAIMON_EXPR_GREATER:
      return integer_answer(order_answers(expr, in, 1) > 0);
    case PAIMON_EXPR_GREATER_OR_EQUAL:
      return integer_answer(order_answers(expr, in, 1) >= 0);
    case PAIMON_EXPR_NOT:
      return integer_answer(in[0].integer == 0);
    case PAIMON_EXPR_LIKE:
    case PAIMON_EXPR_GLOB:
      return pattern_answer(expr, in);
    case PAIMON_EXPR_SUBSTRING:
      return substring_answer(in, expr->argument_count);
    case PAIMON_EXPR_LENGTH:
      return has_characters(in[0].text) ? integer_answer(character_count(in[0].text)) : decline();
    case PAIMON_EXPR_POSITION:
      return position_answer(in[0].text, in[1].text);
    default:
      return expr->domain == PAIMON_DOMAIN_BYTES ? changed_text_answer(expr, in)
                                                 : arithmetic_answer(expr, in);
  }
}

static answer in_answer(const paimon_expr *expr, const answer *in) {
  answer result = in[0].null ? null_answer : integer_answer(0);
  for (size_t i = 1; !in[0].null && i < expr->argument_count; i++) {
    if (in[i].null) {
      result = null_answer;
    } else if (order_answers(expr, in, i) == 0) {
      return integer_answer(1);
    }
  }
  return result;
}

/* Gives the answer of an op that needs all of its arguments evaluated. */
static answer combined_answer(const paimon_expr *expr, const answer *in) {
  const bool is_or = expr->op == PAIMON_EXPR_OR;
  size_t nulls = 0;
  bool declined = false;
  for (size_t i = 0; i < expr->argument_count; i++) {
    nulls += in[i].null;
    declined |= in[i].declined;
    if ((is_or || expr->op == PAIMON_EXPR_AND) && !in[i].null && !in[i].declined &&
        is_true(in[i]) == is_or) {
      return integer_answer(is_or);
    }
  }
  switch (expr->op) {
    case PAIMON_EXPR_AND:
    case PAIMON_EXPR_OR:
      return declined ? decline() : nulls > 0 ? null_answer : integer_answer(!is_or);
    case PAIMON_EXPR_IS_NULL:
      return declined ? decline() : integer_answer(nulls);
    case PAIMON_EXPR_IN:
      return declined ? decline() : in_answer(expr, in);
    case PAIMON_EXPR_REQUIRE:
      return declined || (!in[1].null && in[1].integer == 0) ? decline() : in[0];
    case PAIMON_EXPR_SAME:
      return declined    ? decline()
             : nulls > 0 ? integer_answer(nulls == 2)
                         : function_answer(expr, in);
    default:
      return nulls > 0 ? null_answer : declined ? decline() : function_answer(expr, in);
  }
}

enum { MOST_ARGUMENTS = 40 };

static answer answer_of(const paimon_expr *expr, const paimon_vector *frame, size_t row) {
  const size_t count = expr->argument_count;
  if (expr->op == PAIMON_EXPR_VARIABLE) {
    return column_answer(expr, frame->children[expr->variable], row);
  }
  if (expr->op == PAIMON_EXPR_CONSTANT) {
    const paimon_literal *value = &expr->constant;
    return (answer){expr->is_null, false, value->integer, value->real, {value->bytes, value->size}};
  }
  answer in[MOST_ARGUMENTS];
  for (size_t i = 0; i < count; i++) {
    in[i] = answer_of(expr->arguments[i], frame, row);
    if (expr->op == PAIMON_EXPR_COALESCE && (!in[i].null || i + 1 == count)) {
      return in[i];
    }
    if (expr->op == PAIMON_EXPR_CASE) {
      if (in[i].declined || i + 1 == count) {
        return in[i];
      }
      if (is_true(in[i++])) {
        return answer_of(expr->arguments[i], frame, row);
      }
    }
  }
  return combined_answer(expr, in);
}

#endif
