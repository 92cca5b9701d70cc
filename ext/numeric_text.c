#include "ext/numeric_text.h"

typedef struct rest {
  const char *at;
  const char *end;
} rest;

static bool take(rest *r, char low, char high) {
  const bool found = r->at < r->end && *r->at >= low && *r->at <= high;
  r->at += found;
  return found;
}

static void skip_spaces(rest *r) {
  while (take(r, ' ', ' ') || take(r, '\t', '\r')) {
  }
}

static bool take_minus(rest *r) {
  return !take(r, '+', '+') && take(r, '-', '-');
}

static size_t take_digits(rest *r, const char **start) {
  *start = r->at;
  while (take(r, '0', '9')) {
  }
  return (size_t)(r->at - *start);
}

static bool take_exponent(int64_t *out, rest *r) {
  const bool negative = take_minus(r);
  const char *digits;
  const size_t size = take_digits(r, &digits);
  for (size_t i = 0; i < size && *out < INT32_MAX; i++) {
    *out = *out * 10 + (digits[i] - '0');
  }
  *out = negative ? -*out : *out;
  return size > 0;
}

bool numeric_text_parse(numeric_text *out, const char *text, size_t size) {
  rest r = {text, text + size};
  skip_spaces(&r);
  *out = (numeric_text){.negative = take_minus(&r)};
  out->whole_size = take_digits(&r, &out->whole);
  out->is_integer = !take(&r, '.', '.');
  out->fraction_size = take_digits(&r, &out->fraction);
  if (take(&r, 'e', 'e') || take(&r, 'E', 'E')) {
    out->is_integer = false;
    if (!take_exponent(&out->exponent, &r)) {
      return false;
    }
  }
  skip_spaces(&r);
  return out->whole_size + out->fraction_size > 0 && (r.at == r.end || *r.at == 0);
}
