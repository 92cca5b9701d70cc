#include "engine/base/bytes.h"

bool pm_load_be_signed(pm_int128 *out, pm_slice bytes) {
  pm_int128 value = bytes.size > 0 && bytes.data[0] >= 0x80 ? -1 : 0;
  for (size_t i = 0; i < bytes.size; i++) {
    const pm_int128 next = (pm_int128)((pm_uint128)value << 8 | bytes.data[i]);
    if (next >> 8 != value) {
      return false;
    }
    value = next;
  }
  *out = value;
  return true;
}

size_t pm_store_be_signed(uint8_t out[16], pm_int128 value) {
  size_t size = 1;
  while (size < 16 && value >> (size * 8 - 1) != value >> 127) {
    size++;
  }
  for (size_t i = 0; i < size; i++) {
    out[i] = (uint8_t)(value >> ((size - 1 - i) * 8));
  }
  return size;
}

size_t pm_bits_count(const uint8_t *bits, size_t count) {
  size_t total = 0;
  size_t i = 0;
  for (; i + 64 <= count; i += 64) {
    total += (size_t)__builtin_popcountll(pm_load_le64(bits + i / 8));
  }
  for (; i < count; i++) {
    total += pm_bit(bits, i);
  }
  return total;
}

static void copy_bit(uint8_t *to, size_t index, bool value) {
  if (value) {
    pm_bit_set(to, index);
  } else {
    pm_bit_clear(to, index);
  }
}

void pm_bits_copy(uint8_t *to, size_t to_start, const uint8_t *from, size_t from_start,
                  size_t count) {
  size_t i = 0;
  for (; i < count && (to_start + i) % 8 != 0; i++) {
    copy_bit(to, to_start + i, pm_bit(from, from_start + i));
  }
  const unsigned shift = (from_start + i) % 8;
  for (; i + 8 <= count; i += 8) {
    const uint8_t *source = from + (from_start + i) / 8;
    to[(to_start + i) / 8] = shift == 0 ? source[0] : (uint8_t)(pm_load_le16(source) >> shift);
  }
  for (; i < count; i++) {
    copy_bit(to, to_start + i, pm_bit(from, from_start + i));
  }
}

/* The size of the multi-byte character at `text`, or 0 if it is malformed. */
static size_t character_size(const uint8_t *text, size_t left) {
  const uint8_t lead = text[0];
  const size_t size = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
  if (size == 0 || size > left) {
    return 0;
  }
  /* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
  const uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const uint8_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (text[1] < low || text[1] > high) {
    return 0;
  }
  for (size_t i = 2; i < size; i++) {
    if ((text[i] & 0xC0) != 0x80) {
      return 0;
    }
  }
  return size;
}

size_t pm_utf8_valid_prefix(pm_slice text) {
  size_t at = 0;
  while (at < text.size) {
    const size_t size = text.data[at] < 0x80 ? 1 : character_size(text.data + at, text.size - at);
    if (size == 0) {
      break;
    }
    at += size;
  }
  return at;
}

bool pm_parse_int64(int64_t *out, pm_slice text) {
  const bool negative = text.size > 0 && text.data[0] == '-';
  const size_t first = negative || (text.size > 0 && text.data[0] == '+');
  int64_t value = 0;
  for (size_t i = first; i < text.size; i++) {
    const int digit = text.data[i] - '0';
    if (digit < 0 || digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, negative ? -digit : digit, &value)) {
      return false;
    }
  }
  *out = value;
  return first < text.size;
}
