/* The engine's checks of text: whether it is UTF-8, and whether it is a decimal numeral.
 * Like all of sys/, it is for ext/ alone: it is not installed or exported, and may change. */
#pragma once

#include "paimonlite/paimon_base.h"

bool paimon_is_utf8(const void *text, size_t size);

/* The parts of a numeral such as 12, -.5, 3. or +1.5e-3. The digits are borrowed from its text. */
typedef struct paimon_numeral {
  bool negative;
  bool is_integer; /* It has neither a point nor an exponent. */
  const char *whole;
  size_t whole_size;
  const char *fraction;
  size_t fraction_size;
  int64_t exponent;
} paimon_numeral;

/* Whether all of the text is a numeral. */
bool paimon_numeral_parse(paimon_numeral *out, const char *text, size_t size);
