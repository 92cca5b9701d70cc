/* Text that spells a number. */
#ifndef PAIMON_EXT_NUMERIC_TEXT_H
#define PAIMON_EXT_NUMERIC_TEXT_H

#include "ext/host.h"

/* [spaces] [sign] whole [. fraction] [e exponent] [spaces], with at least one digit. */
typedef struct numeric_text {
  bool negative;
  const char *whole;
  size_t whole_size;
  const char *fraction;
  size_t fraction_size;
  int64_t exponent;
  bool is_integer; /* It has neither a point nor an exponent. */
} numeric_text;

/* False if the text, up to any NUL in it, is not such a number. */
bool numeric_text_parse(numeric_text *out, const char *text, size_t size);

#endif
