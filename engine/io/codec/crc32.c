#include "engine/io/codec/crc32.h"

#include <zlib.h>

#include "engine/base/os/system.h"

#ifdef __x86_64__
#include <immintrin.h>

#define CLMUL __attribute__((target("pclmul")))

static inline __m128i load(const uint8_t *from) {
  return _mm_loadu_si128((const void *)from);
}

/* Multiplies `sum` by `powers` without carry, to move it to the place of `next`, and XORs them. */
CLMUL static inline __m128i fold(__m128i sum, __m128i powers, __m128i next) {
  return _mm_clmulepi64_si128(sum, powers, 0x00) ^ _mm_clmulepi64_si128(sum, powers, 0x11) ^ next;
}

/* Folds 64 or more bytes into 16 that have the same CRC. zlib finishes those and the tail. */
CLMUL static uint32_t crc32_folded(const uint8_t *next, size_t left) {
  /* Powers of x modulo the polynomial, bit-reflected. */
  const __m128i by_64_bytes = _mm_set_epi64x(0x1C6E41596, 0x154442BD4);
  const __m128i by_16_bytes = _mm_set_epi64x(0x0CCAA009E, 0x1751997D0);
  __m128i a = load(next) ^ _mm_cvtsi32_si128(-1);
  __m128i b = load(next + 16);
  __m128i c = load(next + 32);
  __m128i d = load(next + 48);
  for (next += 64, left -= 64; left >= 64; next += 64, left -= 64) {
    a = fold(a, by_64_bytes, load(next));
    b = fold(b, by_64_bytes, load(next + 16));
    c = fold(c, by_64_bytes, load(next + 32));
    d = fold(d, by_64_bytes, load(next + 48));
  }
  a = fold(fold(fold(a, by_16_bytes, b), by_16_bytes, c), by_16_bytes, d);
  uint8_t folded[16];
  memcpy(folded, &a, sizeof folded);
  return (uint32_t)crc32_z(crc32_z(UINT32_MAX, folded, sizeof folded), next, left);
}
#endif

uint32_t pm_crc32(pm_slice bytes) {
#ifdef __x86_64__
  if (bytes.size >= 64 && pm_cpu_has(PM_CPU_PCLMUL)) {
    return crc32_folded(bytes.data, bytes.size);
  }
#endif
  return (uint32_t)crc32_z(0, bytes.data, bytes.size);
}
