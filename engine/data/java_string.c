#include "engine/data/java_string.h"

/* The code point at `*at`, which it moves on. A stray byte stands for itself. */
static uint32_t next_character(pm_slice text, size_t *at) {
  uint32_t c = text.data[(*at)++];
  const size_t more = c >= 0xF0 ? 3 : c >= 0xE0 ? 2 : c >= 0xC0;
  if (more > 0 && more <= text.size - *at) {
    c &= 0x3FU >> more;
    for (size_t i = 0; i < more; i++) {
      c = c << 6 | (text.data[(*at)++] & 0x3FU);
    }
  }
  return c;
}

bool pm_java_is_blank(pm_slice text) {
  for (size_t at = 0; at < text.size;) {
    const uint32_t c = next_character(text, &at);
    if (!((c >= 0x09 && c <= 0x0D) || (c >= 0x1C && c <= 0x20) || c == 0x1680 ||
          (c >= 0x2000 && c <= 0x200A && c != 0x2007) || c == 0x2028 || c == 0x2029 ||
          c == 0x205F || c == 0x3000)) {
      return false;
    }
  }
  return true;
}

static int rank(uint8_t byte) {
  return byte == 0xEE || byte == 0xEF ? byte + 0x100 : byte;
}

int pm_java_string_compare(pm_slice a, pm_slice b) {
  for (size_t i = 0; i < a.size && i < b.size; i++) {
    if (a.data[i] != b.data[i]) {
      return rank(a.data[i]) - rank(b.data[i]);
    }
  }
  return (a.size > b.size) - (a.size < b.size);
}

uint32_t pm_java_string_hash(pm_slice text) {
  uint32_t hash = 0;
  for (size_t at = 0; at < text.size;) {
    uint32_t c = next_character(text, &at);
    if (c > 0xFFFF) {
      hash = 31 * hash + 0xD7C0 + (c >> 10);
      c = 0xDC00 + (c & 0x3FF);
    }
    hash = 31 * hash + c;
  }
  return hash;
}
