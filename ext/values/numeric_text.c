#include "ext/values/numeric_text.h"

#include "ext/values/values.h"

static bool is_space(char character) {
  return character == ' ' || (character >= '\t' && character <= '\r');
}

bool numeric_text_parse(numeric_text *out, const char *text, size_t size) {
  while (size > 0 && is_space(*text)) {
    text++;
    size--;
  }
  if (size == 0 || (uint8_t)*text > '9') {
    return false; /* Reject most strings quickly, since a join asks this for each text key. */
  }
  const char *nul = memchr(text, 0, size);
  if (nul != NULL) {
    size = (size_t)(nul - text);
  }
  while (size > 0 && is_space(text[size - 1])) {
    size--;
  }
  return paimon_numeral_parse(out, text, size);
}

size_t numeric_text_digit_count(const numeric_text *n) {
  return n->whole_size + n->fraction_size;
}

int numeric_text_digit_at(const numeric_text *n, size_t i) {
  return i >= numeric_text_digit_count(n)
             ? 0
             : (i < n->whole_size ? n->whole[i] : n->fraction[i - n->whole_size]) - '0';
}

int64_t numeric_text_power_at(const numeric_text *n, size_t i) {
  return (int64_t)n->whole_size - 1 - (int64_t)i + n->exponent;
}

static size_t leading_zeros(const numeric_text *n) {
  size_t count = 0;
  while (count < numeric_text_digit_count(n) && numeric_text_digit_at(n, count) == 0) {
    count++;
  }
  return count;
}

static int sign_of(const numeric_text *n) {
  return leading_zeros(n) == numeric_text_digit_count(n) ? 0 : n->negative ? -1 : 1;
}

/* Compares the exact values, and returns a sign as strcmp does. */
static int numeric_text_compare(const numeric_text *a, const numeric_text *b) {
  const int sign = sign_of(a);
  if (sign != sign_of(b) || sign == 0) {
    return sign - sign_of(b);
  }
  size_t i = leading_zeros(a);
  size_t j = leading_zeros(b);
  if (numeric_text_power_at(a, i) != numeric_text_power_at(b, j)) {
    return numeric_text_power_at(a, i) > numeric_text_power_at(b, j) ? sign : -sign;
  }
  for (; i < numeric_text_digit_count(a) || j < numeric_text_digit_count(b); i++, j++) {
    if (numeric_text_digit_at(a, i) != numeric_text_digit_at(b, j)) {
      return sign * (numeric_text_digit_at(a, i) - numeric_text_digit_at(b, j));
    }
  }
  return 0;
}

paimon_int128 numeric_text_floor(bool *exact, const numeric_text *n, int32_t scale) {
  enum { MOST_DIGITS = 38 };
  size_t i = leading_zeros(n);
  *exact = true;
  if (sign_of(n) == 0) {
    return 0;
  }
  if (numeric_text_power_at(n, i) + scale >= MOST_DIGITS) {
    *exact = false;
    return sign_of(n) * BEYOND_DECIMALS;
  }
  paimon_int128 magnitude = 0;
  for (; numeric_text_power_at(n, i) + scale >= 0; i++) {
    magnitude = magnitude * 10 + numeric_text_digit_at(n, i);
  }
  for (; i < numeric_text_digit_count(n); i++) {
    *exact &= numeric_text_digit_at(n, i) == 0;
  }
  if (!n->negative) {
    return magnitude;
  }
  return *exact ? -magnitude : -magnitude - 1;
}

double numeric_text_magnitude(const numeric_text *n) {
  enum { KEPT_DIGITS = 20 };
  /* A numeral with no point means the same to strtod in every locale. */
  char text[KEPT_DIGITS + 24];
  const size_t first = leading_zeros(n);
  for (size_t i = 0; i < KEPT_DIGITS; i++) {
    text[i] = (char)('0' + numeric_text_digit_at(n, first + i));
  }
  sqlite3_snprintf(sizeof text - KEPT_DIGITS, text + KEPT_DIGITS, "e%lld",
                   (long long)numeric_text_power_at(n, first + KEPT_DIGITS - 1));
  return strtod(text, NULL);
}

int decimal_collate(void *unused, int a_size, const void *a, int b_size, const void *b) {
  (void)unused;
  numeric_text left;
  numeric_text right;
  const bool a_is_number = numeric_text_parse(&left, a_size > 0 ? a : "", (size_t)a_size);
  const bool b_is_number = numeric_text_parse(&right, b_size > 0 ? b : "", (size_t)b_size);
  if (a_is_number != b_is_number) {
    return a_is_number ? -1 : 1;
  }
  return a_is_number ? numeric_text_compare(&left, &right)
                     : cell_compare_bytes(&(cell){.bytes = a, .size = (size_t)a_size},
                                          &(cell){.bytes = b, .size = (size_t)b_size});
}
