/* The AVX2 forms of the functions in kernels.h. Those that work on masks take 32 rows at a time,
 * and leave any rows that remain to their portable forms. */
#include "engine/base/os/system.h"
#include "engine/data/kernels/kernels.h"

#ifdef __x86_64__

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,popcnt")))

enum { STEP = 32 };

AVX2 static inline __m256i load(const void *from) {
  return _mm256_loadu_si256(from);
}

/* Gives a register whose byte i is all ones if bit i is set, and otherwise zero. */
AVX2 static inline __m256i spread(uint32_t bits) {
  const __m256i source =
      _mm256_setr_epi64x(0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303);
  const __m256i bit = _mm256_set1_epi64x((int64_t)0x8040201008040201);
  const __m256i bytes = _mm256_shuffle_epi8(_mm256_set1_epi32((int)bits), source);
  return _mm256_cmpeq_epi8(_mm256_and_si256(bytes, bit), bit);
}

/* Sets the mask where a byte of `outside` is zero. */
AVX2 static inline void set_inside(uint8_t *mask, __m256i outside) {
  const __m256i inside = _mm256_andnot_si256(outside, _mm256_set1_epi8(1));
  _mm256_storeu_si256((void *)mask, _mm256_or_si256(load(mask), inside));
}

/* Compares one register of values with the bounds. A lane that lies outside becomes all ones. */
#define DEFINE_OUTSIDE_INTEGER(bits, broadcast)                                                \
  AVX2 static inline __m256i outside_int##bits(const int##bits##_t *values, int##bits##_t low, \
                                               int##bits##_t high) {                           \
    const __m256i value = load(values);                                                        \
    return _mm256_or_si256(_mm256_cmpgt_epi##bits(broadcast(low), value),                      \
                           _mm256_cmpgt_epi##bits(value, broadcast(high)));                    \
  }
DEFINE_OUTSIDE_INTEGER(8, _mm256_set1_epi8)
DEFINE_OUTSIDE_INTEGER(16, _mm256_set1_epi16)
DEFINE_OUTSIDE_INTEGER(32, _mm256_set1_epi32)
DEFINE_OUTSIDE_INTEGER(64, _mm256_set1_epi64x)

/* Four 128-bit integers, split in halves. The low halves have their top bit flipped, so that a
 * signed comparison orders them as unsigned. */
typedef struct halves {
  __m256i low;
  __m256i high;
} halves;

AVX2 static inline halves broadcast_halves(pm_int128 value) {
  return (halves){_mm256_set1_epi64x((int64_t)value ^ INT64_MIN),
                  _mm256_set1_epi64x((int64_t)(value >> 64))};
}

AVX2 static inline __m256i greater(halves a, halves b) {
  return _mm256_blendv_epi8(_mm256_cmpgt_epi64(a.high, b.high), _mm256_cmpgt_epi64(a.low, b.low),
                            _mm256_cmpeq_epi64(a.high, b.high));
}

/* Takes two registers of values, and gives a lane of 64 bits for each. */
AVX2 static inline __m256i outside_int128(const pm_int128 *values, pm_int128 low, pm_int128 high) {
  const __m256i first = load(values);
  const __m256i second = load(values + 2);
  const halves value = {
      _mm256_xor_si256(_mm256_unpacklo_epi64(first, second), _mm256_set1_epi64x(INT64_MIN)),
      _mm256_unpackhi_epi64(first, second)};
  return _mm256_permute4x64_epi64(_mm256_or_si256(greater(broadcast_halves(low), value),
                                                  greater(value, broadcast_halves(high))),
                                  0xD8);
}

AVX2 static inline __m256i outside_float(const float *values, float low, float high) {
  const __m256 value = _mm256_loadu_ps(values);
  return _mm256_castps_si256(_mm256_or_ps(_mm256_cmp_ps(value, _mm256_set1_ps(low), _CMP_NGE_UQ),
                                          _mm256_cmp_ps(value, _mm256_set1_ps(high), _CMP_NLE_UQ)));
}

AVX2 static inline __m256i outside_double(const double *values, double low, double high) {
  const __m256d value = _mm256_loadu_pd(values);
  return _mm256_castpd_si256(_mm256_or_pd(_mm256_cmp_pd(value, _mm256_set1_pd(low), _CMP_NGE_UQ),
                                          _mm256_cmp_pd(value, _mm256_set1_pd(high), _CMP_NLE_UQ)));
}

/* Halves the width of lanes that are all ones or all zeros, keeping their order. */
AVX2 static inline __m256i halve(__m256i first, __m256i second) {
  return _mm256_permute4x64_epi64(_mm256_packs_epi16(first, second), 0xD8);
}

/* These compare 1, 2, 4 or 8 registers of values from row `at` on, and pack the results into one
 * register of bytes. */
#define BYTES_1(outside, at, lanes) outside(items + (at), least, most)
#define BYTES_2(outside, at, lanes) \
  halve(BYTES_1(outside, at, lanes), BYTES_1(outside, (at) + (lanes), lanes))
#define BYTES_4(outside, at, lanes) \
  halve(BYTES_2(outside, at, lanes), BYTES_2(outside, (at) + 2 * (lanes), lanes))
#define BYTES_8(outside, at, lanes) \
  halve(BYTES_4(outside, at, lanes), BYTES_4(outside, (at) + 4 * (lanes), lanes))

#define DEFINE_BETWEEN(name, type, width, member, layout)                            \
  AVX2 static void between_##name(uint8_t *mask, const void *values, size_t length,  \
                                  const pm_value *low, const pm_value *high) {       \
    const type *items = values;                                                      \
    const type least = (type)low->member;                                            \
    const type most = (type)high->member;                                            \
    size_t i = 0;                                                                    \
    for (; i + STEP <= length; i += STEP) {                                          \
      set_inside(mask + i, BYTES_##width(outside_##name, i, STEP / (width)));        \
    }                                                                                \
    pm_portable_kernels.between[layout](mask + i, items + i, length - i, low, high); \
  }
DEFINE_BETWEEN(int8, int8_t, 1, integer, PAIMON_LAYOUT_INT8)
DEFINE_BETWEEN(int16, int16_t, 2, integer, PAIMON_LAYOUT_INT16)
DEFINE_BETWEEN(int32, int32_t, 4, integer, PAIMON_LAYOUT_INT32)
DEFINE_BETWEEN(int64, int64_t, 8, integer, PAIMON_LAYOUT_INT64)
DEFINE_BETWEEN(int128, pm_int128, 8, integer, PAIMON_LAYOUT_INT128)
DEFINE_BETWEEN(float, float, 4, real, PAIMON_LAYOUT_FLOAT)
DEFINE_BETWEEN(double, double, 8, real, PAIMON_LAYOUT_DOUBLE)

AVX2 static void set_nulls(uint8_t *mask, const uint8_t *validity, size_t length, bool match) {
  const __m256i of_null = _mm256_set1_epi8(match);
  size_t i = 0;
  for (; i + STEP <= length; i += STEP) {
    const __m256i valid = spread(pm_load_le32(validity + i / 8));
    _mm256_storeu_si256((void *)(mask + i), _mm256_blendv_epi8(of_null, load(mask + i), valid));
  }
  pm_portable_kernels.set_nulls(mask + i, validity + i / 8, length - i, match);
}

/* A table that gives, for each 8-bit mask, the positions of its set bits, one in each byte. */
#define PLACE(byte, bit) \
  ((uint64_t)((((byte) >> (bit)) & 1) * (bit)) << 8 * __builtin_popcount((byte) % (1 << (bit))))
#define PLACES(n) \
  (PLACE(n, 1) | PLACE(n, 2) | PLACE(n, 3) | PLACE(n, 4) | PLACE(n, 5) | PLACE(n, 6) | PLACE(n, 7))
#define PLACES_4(n) PLACES(n), PLACES((n) + 1), PLACES((n) + 2), PLACES((n) + 3)
#define PLACES_16(n) PLACES_4(n), PLACES_4((n) + 4), PLACES_4((n) + 8), PLACES_4((n) + 12)
#define PLACES_64(n) PLACES_16(n), PLACES_16((n) + 16), PLACES_16((n) + 32), PLACES_16((n) + 48)
static const uint64_t places[256] = {PLACES_64(0), PLACES_64(64), PLACES_64(128), PLACES_64(192)};

AVX2 static size_t select_rows(uint32_t *rows, const uint8_t *mask, size_t length, uint32_t first) {
  size_t count = 0;
  size_t i = 0;
  for (; i + STEP <= length; i += STEP) {
    const uint32_t bits =
        ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(load(mask + i), _mm256_setzero_si256()));
    if (bits == 0) {
      continue;
    }
    for (unsigned shift = 0; shift < STEP; shift += 8) {
      const uint8_t byte = (uint8_t)(bits >> shift);
      const __m256i base = _mm256_set1_epi32((int)(first + i + shift));
      const __m256i offsets = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)places[byte]));
      _mm256_storeu_si256((void *)(rows + count), _mm256_add_epi32(base, offsets));
      count += (size_t)__builtin_popcount(byte);
    }
  }
  return count +
         pm_portable_kernels.select(rows + count, mask + i, length - i, first + (uint32_t)i);
}

AVX2 static inline void store(void *to, __m256i value) {
  _mm256_storeu_si256(to, value);
}

/* Unpacks eight numbers at a time, from `bits` bytes. Each half of a register gets the bytes of
 * four numbers, and each lane the four bytes that hold its number. That is enough for 25 bits. */
AVX2 static void unpack_avx2(uint32_t *to, const uint8_t *from, unsigned bits, size_t count) {
  if (bits > 25) {
    pm_portable_kernels.unpack(to, from, bits, count);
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
  __m256i best =
      _mm256_set1_epi32((int)pm_portable_kernels.largest(numbers + count / 8 * 8, count % 8));
  for (size_t i = 0; i + 8 <= count; i += 8) {
    best = _mm256_max_epu32(best, load(numbers + i));
  }
  uint32_t lanes[8];
  store(lanes, best);
  return pm_portable_kernels.largest(lanes, 8);
}

/* Moves the first 32-bit lanes of `dense` to the lanes whose bit is set, and zeroes the others. */
AVX2 static inline __m256i expand_lanes(__m256i dense, unsigned bits) {
  /* Turn each bit into a byte, and then make each byte the count of the set bits before it. */
  const uint64_t ones = UINT64_C(0x0101010101010101);
  const uint64_t marks =
      ((((bits * ones) & UINT64_C(0x8040201008040201)) + 0x7F * ones) >> 7) & ones;
  const uint64_t before = marks * ones << 8;
  const uint64_t masks = marks * 0xFF;
  const __m256i sources = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)before));
  const __m256i keep = _mm256_cvtepi8_epi32(_mm_cvtsi64_si128((long long)masks));
  return _mm256_and_si256(_mm256_permutevar8x32_epi32(dense, sources), keep);
}

AVX2 static void expand_avx2(void *to, const void *from, size_t width, const uint8_t *validity,
                             size_t count) {
  static const uint8_t doubled[16] = {0x00, 0x03, 0x0C, 0x0F, 0x30, 0x33, 0x3C, 0x3F,
                                      0xC0, 0xC3, 0xCC, 0xCF, 0xF0, 0xF3, 0xFC, 0xFF};
  if (width != 4 && width != 8) {
    pm_portable_kernels.expand(to, from, width, validity, count);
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
  pm_portable_kernels.widen(to + count / 4 * 4, from + count / 4 * 4, count % 4);
}

const pm_kernels *pm_avx2_kernels(void) {
  static const pm_kernels kernels = {
      .between = {between_int8, between_int16, between_int32, between_int64, between_int128,
                  between_float, between_double},
      .set_nulls = set_nulls,
      .select = select_rows,
      .unpack = unpack_avx2,
      .largest = largest_avx2,
      .expand = expand_avx2,
      .widen = widen_avx2,
  };
  return pm_cpu_has(PM_CPU_AVX2) && pm_cpu_has(PM_CPU_POPCNT) ? &kernels : NULL;
}

#else

const pm_kernels *pm_avx2_kernels(void) {
  return NULL;
}

#endif
