/* Exposes the engine's UTF-8 check and number parser to ext/. */
#include "paimonlite/sys/text.h"

#include "engine/data/text/number.h"

bool paimon_is_utf8(const void *text, size_t size) {
  return pm_utf8_valid_prefix((pm_slice){text, size}) == size;
}

bool paimon_numeral_parse(paimon_numeral *out, const char *text, size_t size) {
  pm_number n;
  if (!pm_number_scan(&n, (pm_slice){(const uint8_t *)text, size})) {
    return false;
  }
  *out = (paimon_numeral){.negative = n.negative,
                          .is_integer = (const char *)n.whole.data + n.whole.size == text + size,
                          .whole = (const char *)n.whole.data,
                          .whole_size = n.whole.size,
                          .fraction = (const char *)n.fraction.data,
                          .fraction_size = n.fraction.size,
                          .exponent = n.exponent};
  return true;
}
