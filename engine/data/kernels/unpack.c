#include "engine/data/kernels/unpack.h"

static void unpack(uint32_t *to, const uint8_t *from, unsigned bits, size_t count) {
  for (size_t i = 0; i < count; i++) {
    to[i] = pm_unpack_one(from, bits, i);
  }
}

static uint32_t largest(const uint32_t *numbers, size_t count) {
  uint32_t result = 0;
  for (size_t i = 0; i < count; i++) {
    result = numbers[i] > result ? numbers[i] : result;
  }
  return result;
}

#define FOR_WIDTH(LOOP)    \
  if (width == 1) {        \
    LOOP(uint8_t)          \
  } else if (width == 2) { \
    LOOP(uint16_t)         \
  } else if (width == 4) { \
    LOOP(uint32_t)         \
  } else if (width == 8) { \
    LOOP(uint64_t)         \
  } else {                 \
    LOOP(pm_uint128)       \
  }

#define GATHER(type)                                           \
  _Pragma("GCC unroll 8") for (size_t i = 0; i < count; i++) { \
    ((type *)to)[i] = ((const type *)from)[indexes[i]];        \
  }

static void gather(void *restrict to, const void *restrict from, size_t width,
                   const uint32_t *restrict indexes, size_t count) {
  FOR_WIDTH(GATHER)
}

#define EXPAND(type)                                                          \
  for (size_t i = 0, next = 0; i < count; i++) {                              \
    const bool present = pm_bit(validity, i);                                 \
    ((type *)to)[i] = ((const type *)from)[next] & (type)(0 - (type)present); \
    next += present;                                                          \
  }

static void expand(void *restrict to, const void *restrict from, size_t width,
                   const uint8_t *validity, size_t count) {
  FOR_WIDTH(EXPAND)
}

static void widen(pm_int128 *restrict to, const int64_t *restrict from, size_t count) {
  for (size_t i = 0; i < count; i++) {
    to[i] = from[i];
  }
}

const pm_unpack_kernels pm_unpack_portable = {unpack, largest, gather, expand, widen};

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,popcnt")))

AVX2 static inline __m256i load(const void *from) {
  return _mm256_loadu_si256(from);
}

AVX2 static inline void store(void *to, __m256i value) {
  _mm256_storeu_si256(to, value);
}

/* Eight numbers take `bits` bytes. Each half of a register gets the bytes of four of them, and each
 * lane the four bytes that hold its number, which is enough for up to 25 bits. */
AVX2 static void unpack_avx2(uint32_t *to, const uint8_t *from, unsigned bits, size_t count) {
  if (bits > 25) {
    unpack(to, from, bits, count);
    return;
  }
  const int step = (int)bits;
  const int odd = step % 2 * 4;
  const __m256i starts = _mm256_setr_epi32(0, step, 2 * step, 3 * step, odd, odd + step,
                                           odd + 2 * step, odd + 3 * step);
  const __m256i bytes = _mm256_add_epi32(
      _mm256_mullo_epi32(_mm256_srli_epi32(starts, 3), _mm256_set1_epi32(0x01010101)),
      _mm256_set1_epi32(0x03020100));
  const __m256i shifts = _mm256_and_si256(starts, _mm256_set1_epi32(7));
  const __m256i mask = _mm256_set1_epi32((1 << bits) - 1);
  for (size_t i = 0; i < count; i += 8, from += bits) {
    const __m256i packed = _mm256_loadu2_m128i((const void *)(from + bits / 2), (const void *)from);
    const __m256i words = _mm256_shuffle_epi8(packed, bytes);
    store(to + i, _mm256_and_si256(_mm256_srlv_epi32(words, shifts), mask));
  }
}

AVX2 static uint32_t largest_avx2(const uint32_t *numbers, size_t count) {
  __m256i best = _mm256_set1_epi32((int)largest(numbers + count / 8 * 8, count % 8));
  for (size_t i = 0; i + 8 <= count; i += 8) {
    best = _mm256_max_epu32(best, load(numbers + i));
  }
  uint32_t lanes[8];
  store(lanes, best);
  return largest(lanes, 8);
}

/* Moves the first 32-bit lanes of `dense` to the lanes whose bit is set, and zeroes the others. */
AVX2 static inline __m256i expand_lanes(__m256i dense, unsigned bits) {
  /* Turn each bit into a byte, and then make each byte the count of the set bits before it. */
  const uint64_t ones = UINT64_C(0x0101010101010101);
  const uint64_t marks =
      ((((bits * ones) & UINT64_C(0x8040201008040201)) + 0x7F * ones) >> 7) & ones;
  const uint64_t before = marks * ones << 8;
  const uint64_t masks = marks * 0xFF;
  const __m256i places = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)before));
  const __m256i keep = _mm256_cvtepi8_epi32(_mm_cvtsi64_si128((long long)masks));
  return _mm256_and_si256(_mm256_permutevar8x32_epi32(dense, places), keep);
}

AVX2 static void expand_avx2(void *to, const void *from, size_t width, const uint8_t *validity,
                             size_t count) {
  static const uint8_t doubled[16] = {0x00, 0x03, 0x0C, 0x0F, 0x30, 0x33, 0x3C, 0x3F,
                                      0xC0, 0xC3, 0xCC, 0xCF, 0xF0, 0xF3, 0xFC, 0xFF};
  if (width != 4 && width != 8) {
    expand(to, from, width, validity, count);
    return;
  }
  const uint8_t *next = from;
  for (size_t i = 0; i < count; i += width == 4 ? 8 : 4) {
    const unsigned bits = width == 4 ? validity[i / 8] : doubled[(validity[i / 8] >> (i % 8)) & 15];
    store((uint8_t *)to + i * width, expand_lanes(load(next), bits));
    next += 4 * (size_t)__builtin_popcount(bits);
  }
}

AVX2 static void widen_avx2(pm_int128 *to, const int64_t *from, size_t count) {
  for (size_t i = 0; i + 4 <= count; i += 4) {
    const __m256i values = _mm256_permute4x64_epi64(load(from + i), 0xD8);
    const __m256i signs = _mm256_cmpgt_epi64(_mm256_setzero_si256(), values);
    store(to + i, _mm256_unpacklo_epi64(values, signs));
    store(to + i + 2, _mm256_unpackhi_epi64(values, signs));
  }
  widen(to + count / 4 * 4, from + count / 4 * 4, count % 4);
}

const pm_unpack_kernels *pm_unpack_best(void) {
  /* We keep the portable gather, because AVX2's gather instructions measured slower. */
  static const pm_unpack_kernels avx2 = {unpack_avx2, largest_avx2, gather, expand_avx2,
                                         widen_avx2};
  return __builtin_cpu_supports("avx2") ? &avx2 : &pm_unpack_portable;
}

#else

const pm_unpack_kernels *pm_unpack_best(void) {
  return &pm_unpack_portable;
}

#endif

/* Works from the last row back. When `row` meets `dense`, all earlier rows are already in place. */
#define SPREAD(type)                                       \
  for (size_t row = count; row > dense;) {                 \
    const bool set = pm_bit(present, --row);               \
    dense -= set;                                          \
    ((type *)values)[row] = ((type *)values)[dense] * set; \
  }

void pm_spread_in_place(void *values, size_t width, size_t dense, const uint8_t *present,
                        size_t count) {
  if (width == 1) {
    SPREAD(uint8_t)
  } else if (width == 2) {
    SPREAD(uint16_t)
  } else if (width == 4) {
    SPREAD(uint32_t)
  } else if (width == 8) {
    SPREAD(uint64_t)
  } else {
    SPREAD(pm_uint128)
  }
}
