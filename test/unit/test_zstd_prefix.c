/* Checks our decoder of the start of a zstd frame against the zstd library. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <zstd.h>

#include "engine/io/codec/zstd/prefix.h"

#include <cmocka.h>

/* Between them, these make the library use every kind of block, literals and table. */
typedef enum content {
  NOISE,
  CONSTANT,
  SKEWED,
  KEYS,
  PRICES,
  WORDS,
  REPEATS,
  EDITS,
  MIXED
} content;

static uint32_t next_random(uint32_t *seed) {
  *seed = *seed * 1664525 + 1013904223;
  return *seed >> 8;
}

static void append_repeat(pm_buffer *bytes, uint32_t *seed) {
  const size_t distance = next_random(seed) % (1U << next_random(seed) % 18) + 1;
  const bool repeats = distance <= bytes->size && next_random(seed) % 4 != 0;
  for (size_t n = next_random(seed) % (1U << next_random(seed) % 12) + 1; n > 0; n--) {
    pm_buffer_byte(bytes,
                   repeats ? bytes->data[bytes->size - distance] : (uint8_t)next_random(seed));
  }
}

/* Appends a few new bytes, and then repeats the last 8 bytes for a while. */
static void append_edit(pm_buffer *bytes, uint32_t *seed) {
  for (size_t n = bytes->size < 8 ? 8 : next_random(seed) % 10; n > 0; n--) {
    pm_buffer_byte(bytes, (uint8_t)next_random(seed));
  }
  for (size_t n = next_random(seed) % 80; n > 0; n--) {
    pm_buffer_byte(bytes, bytes->data[bytes->size - 8]);
  }
}

static void append_some(pm_buffer *bytes, content kind, uint32_t *seed) {
  static const char *const words[] = {"a ", "table ", "of ", "rows, ", "keys ", "and ", "pages. "};
  const uint32_t random = next_random(seed);
  if (kind == NOISE || kind == CONSTANT) {
    pm_buffer_byte(bytes, kind == NOISE ? (uint8_t)random : 7);
  } else if (kind == SKEWED) {
    pm_buffer_byte(bytes, (uint8_t)__builtin_ctz(random >> 8 | 1U << 14));
  } else if (kind == KEYS || kind == PRICES) {
    const uint64_t number = kind == KEYS ? bytes->size / 32 : random % 100000;
    pm_buffer_append(bytes, &number, sizeof number);
  } else if (kind == WORDS) {
    pm_buffer_text(bytes, words[random % PM_COUNT(words)]);
  } else if (kind == EDITS) {
    append_edit(bytes, seed);
  } else {
    append_repeat(bytes, seed);
  }
}

static pm_buffer sample(content kind, size_t size, uint32_t seed) {
  pm_buffer bytes = {0};
  while (bytes.size < size) {
    append_some(&bytes, kind == MIXED ? (content)(bytes.size / 9000 % MIXED) : kind, &seed);
  }
  assert_false(bytes.failed);
  bytes.size = size;
  return bytes;
}

/* The frame has exactly its size in memory, so that a sanitizer sees any read beyond it. A block
 * ends after each `step` bytes of `plain`. */
static pm_slice compress(pm_slice plain, int level, size_t step) {
  ZSTD_CCtx *encoder = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(encoder, ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(encoder, ZSTD_c_windowLog, 19);
  const size_t room = ZSTD_compressBound(plain.size) + plain.size / step * 32;
  ZSTD_outBuffer out = {malloc(room), room, 0};
  for (ZSTD_inBuffer in = {plain.data, 0, 0}; in.pos < plain.size;) {
    in.size = PM_MIN(in.size + step, plain.size);
    const ZSTD_EndDirective end = in.size == plain.size ? ZSTD_e_end : ZSTD_e_flush;
    assert_int_equal(ZSTD_compressStream2(encoder, &out, &in, end), 0);
  }
  ZSTD_freeCCtx(encoder);
  uint8_t *exact = malloc(PM_MAX(out.pos, (size_t)1));
  assert_non_null(exact);
  pm_copy(exact, out.dst, out.pos);
  free(out.dst);
  return (pm_slice){exact, out.pos};
}

static void check_prefixes(pm_slice plain, pm_slice frame, uint32_t seed) {
  uint8_t *to = malloc(plain.size + PM_PADDING);
  pm_zstd_prefix *decoder = pm_zstd_prefix_new(to, plain.size, frame);
  assert_non_null(decoder);
  size_t ready = 0;
  while (ready < plain.size) {
    const size_t step = next_random(&seed) % (plain.size / 8 + 1) + 1;
    const size_t wanted = PM_MIN(ready + step, plain.size);
    assert_true(pm_zstd_prefix_extend(decoder, wanted, &ready));
    assert_in_range(ready, wanted, plain.size);
    assert_true(pm_slice_equal((pm_slice){to, ready}, (pm_slice){plain.data, ready}));
    memset(to + ready, 0xAA, PM_PADDING); /* The caller may use what is not ready. */
  }
  assert_false(pm_zstd_prefix_extend(decoder, plain.size + 1, &ready));
  pm_zstd_prefix_free(decoder);
  free(to);
}

static void prefixes_match_the_content(void **state) {
  (void)state;
  static const size_t sizes[] = {1, 40, 300, 5000, 70000, 300000};
  static const int levels[] = {-3, 1, 3, 9, 16};
  for (content kind = NOISE; kind <= MIXED; kind++) {
    for (size_t s = 0; s < PM_COUNT(sizes); s++) {
      pm_buffer bytes = sample(kind, sizes[s], (uint32_t)s);
      const pm_slice plain = pm_buffer_slice(&bytes);
      for (size_t i = 0; i < 2 * PM_COUNT(levels); i++) {
        const pm_slice frame = compress(plain, levels[i / 2], i % 2 == 0 ? plain.size : 1500);
        check_prefixes(plain, frame, (uint32_t)i);
        free((void *)frame.data);
      }
      pm_buffer_release(&bytes);
    }
  }
}

static void it_stops_within_a_block(void **state) {
  (void)state;
  pm_buffer bytes = sample(PRICES, 160000, 0);
  const pm_slice frame = compress(pm_buffer_slice(&bytes), 1, bytes.size);
  uint8_t *to = malloc(bytes.size + PM_PADDING);
  pm_zstd_prefix *decoder = pm_zstd_prefix_new(to, bytes.size, frame);
  size_t ready;
  assert_true(pm_zstd_prefix_extend(decoder, 1000, &ready));
  assert_in_range(ready, 1000, 1100);
  pm_zstd_prefix_free(decoder);
  free(to);
  free((void *)frame.data);
  pm_buffer_release(&bytes);
}

/* Returns whether our decoder gives `size` bytes. If the library does too, they must be equal. */
static bool decode_and_compare(pm_slice frame, size_t size) {
  uint8_t *ours = malloc(size + PM_PADDING);
  uint8_t *theirs = malloc(size);
  pm_zstd_prefix *decoder = pm_zstd_prefix_new(ours, size, frame);
  size_t ready;
  const bool decoded = decoder != NULL && pm_zstd_prefix_extend(decoder, size, &ready);
  if (decoded && ZSTD_decompress(theirs, size, frame.data, frame.size) == size) {
    assert_true(pm_slice_equal((pm_slice){ours, size}, (pm_slice){theirs, size}));
  }
  pm_zstd_prefix_free(decoder);
  free(ours);
  free(theirs);
  return decoded;
}

static void damaged_frames_are_safe(void **state) {
  (void)state;
  enum { SIZE = 3000, ROUNDS = 3000 };
  uint32_t seed = 1;
  for (content kind = SKEWED; kind < MIXED; kind++) {
    pm_buffer bytes = sample(kind, SIZE, 0);
    const pm_slice frame = compress(pm_buffer_slice(&bytes), 3, SIZE / 2);
    size_t refused = 0;
    for (size_t i = 0; i < ROUNDS; i++) {
      uint8_t *byte = (uint8_t *)frame.data + next_random(&seed) % frame.size;
      const uint8_t before = *byte;
      *byte ^= (uint8_t)(i % 2 == 0 ? 1U << next_random(&seed) % 8 : next_random(&seed));
      refused += !decode_and_compare(frame, SIZE);
      *byte = before;
    }
    assert_true(refused > 0);
    for (size_t size = 0; size < frame.size; size++) {
      assert_false(decode_and_compare((pm_slice){frame.data, size}, SIZE));
    }
    assert_false(decode_and_compare(frame, SIZE + 1));
    free((void *)frame.data);
    pm_buffer_release(&bytes);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(prefixes_match_the_content),
      cmocka_unit_test(it_stops_within_a_block),
      cmocka_unit_test(damaged_frames_are_safe),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
