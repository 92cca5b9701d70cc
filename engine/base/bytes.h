/* Slices of borrowed bytes, and checked ways to read them. The processor must be little-endian. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "big-endian hosts are not supported");

typedef __int128 pm_int128;
typedef unsigned __int128 pm_uint128;
#define PM_INT128_MAX ((pm_int128)(~(pm_uint128)0 >> 1))
#define PM_INT128_MIN (-PM_INT128_MAX - 1)

typedef struct pm_slice {
  const uint8_t *data;
  size_t size;
} pm_slice;

static inline pm_slice pm_slice_of(const char *text) {
  return (pm_slice){(const uint8_t *)text, strlen(text)};
}

/* memcpy that accepts NULL when there is nothing to copy. */
static inline void pm_copy(void *to, const void *from, size_t size) {
  if (size > 0) {
    memcpy(to, from, size);
  }
}

static inline int pm_slice_compare(pm_slice a, pm_slice b) {
  const size_t common = a.size < b.size ? a.size : b.size;
  const int order = common == 0 ? 0 : memcmp(a.data, b.data, common);
  return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool pm_slice_equal(pm_slice a, pm_slice b) {
  return a.size == b.size && pm_slice_compare(a, b) == 0;
}

static inline bool pm_slice_is(pm_slice slice, const char *text) {
  return pm_slice_equal(slice, pm_slice_of(text));
}

/* The lower case of an ASCII letter, whatever the locale; any other byte as it is. */
static inline uint8_t pm_lower(uint8_t byte) {
  return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
}

#define PM_DEFINE_ENDIAN(bits)                                           \
  static inline uint##bits##_t pm_load_le##bits(const void *from) {      \
    uint##bits##_t value;                                                \
    memcpy(&value, from, sizeof value);                                  \
    return value;                                                        \
  }                                                                      \
  static inline uint##bits##_t pm_load_be##bits(const void *from) {      \
    return __builtin_bswap##bits(pm_load_le##bits(from));                \
  }                                                                      \
  static inline void pm_store_le##bits(void *to, uint##bits##_t value) { \
    memcpy(to, &value, sizeof value);                                    \
  }                                                                      \
  static inline void pm_store_be##bits(void *to, uint##bits##_t value) { \
    pm_store_le##bits(to, __builtin_bswap##bits(value));                 \
  }
PM_DEFINE_ENDIAN(16)
PM_DEFINE_ENDIAN(32)
PM_DEFINE_ENDIAN(64)

/* Reads a big-endian two's complement number of any length; no bytes mean zero. Returns false if it
 * does not fit. */
bool pm_load_be_signed(pm_int128 *out, pm_slice bytes);
/* Writes the shortest big-endian two's complement, as Java's BigInteger does; returns its size. */
size_t pm_store_be_signed(uint8_t out[16], pm_int128 value);

static inline int64_t pm_zigzag_decode(uint64_t value) {
  return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

static inline uint64_t pm_zigzag_encode(int64_t value) {
  return ((uint64_t)value << 1) ^ (uint64_t)(value >> 63);
}

/* In a bitmap, the lowest bit of each byte comes first. */
static inline bool pm_bit(const uint8_t *bits, size_t index) {
  return (bits[index >> 3] >> (index & 7)) & 1;
}

static inline void pm_bit_set(uint8_t *bits, size_t index) {
  bits[index >> 3] |= (uint8_t)(1U << (index & 7));
}

static inline void pm_bit_clear(uint8_t *bits, size_t index) {
  bits[index >> 3] &= (uint8_t) ~(1U << (index & 7));
}

/* The number of set bits among the first `count`. */
size_t pm_bits_count(const uint8_t *bits, size_t count);
void pm_bits_copy(uint8_t *to, size_t to_start, const uint8_t *from, size_t from_start,
                  size_t count);

/* The size of the longest prefix that is well-formed UTF-8. */
size_t pm_utf8_valid_prefix(pm_slice text);

/* A reader that checks its bounds. A read past the end, or of a malformed varint, yields zeros and
 * sets `failed`, which stays set. So a parser may test `failed` once after several reads. A loop
 * whose count came from the input must test it in each turn, since the count may be huge. */
typedef struct pm_input {
  const uint8_t *next;
  size_t left;
  bool failed;
} pm_input;

static inline pm_input pm_input_of(pm_slice bytes) {
  return (pm_input){bytes.data, bytes.size, false};
}

static inline void pm_input_fail(pm_input *in) {
  in->failed = true;
  in->left = 0;
}

/* The next `size` bytes, or an empty slice on failure. */
static inline pm_slice pm_input_bytes(pm_input *in, uint64_t size) {
  const pm_slice bytes = {in->next, size <= in->left ? (size_t)size : 0};
  if (size > in->left) {
    pm_input_fail(in);
  } else if (size > 0) {
    in->next += size;
    in->left -= size;
  }
  return bytes;
}

static inline uint8_t pm_input_byte(pm_input *in) {
  const pm_slice bytes = pm_input_bytes(in, 1);
  return bytes.size == 0 ? 0 : bytes.data[0];
}

#define PM_DEFINE_INPUT(order, bits)                                  \
  static inline uint##bits##_t pm_input_##order##bits(pm_input *in) { \
    const pm_slice bytes = pm_input_bytes(in, (bits) / 8);            \
    return bytes.size == 0 ? 0 : pm_load_##order##bits(bytes.data);   \
  }
PM_DEFINE_INPUT(le, 16)
PM_DEFINE_INPUT(le, 32)
PM_DEFINE_INPUT(le, 64)
PM_DEFINE_INPUT(be, 16)
PM_DEFINE_INPUT(be, 32)
PM_DEFINE_INPUT(be, 64)

/* Reads an unsigned LEB128 number. */
static inline uint64_t pm_input_varint(pm_input *in) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && in->left > 0; shift += 7) {
    const uint8_t byte = *in->next++;
    in->left--;
    value |= (uint64_t)(byte & 0x7F) << shift;
    if (byte < 0x80) {
      return value;
    }
  }
  pm_input_fail(in);
  return 0;
}

static inline int64_t pm_input_zigzag(pm_input *in) {
  return pm_zigzag_decode(pm_input_varint(in));
}

/* Parses all of `text` as a decimal integer with an optional sign. */
bool pm_parse_int64(int64_t *out, pm_slice text);
