#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "engine/io/codec/codec.h"

#include <cmocka.h>

static paimon_error err;

static uint32_t next_random(uint32_t *seed) {
  *seed = *seed * 1664525 + 1013904223;
  return *seed >> 8;
}

/* Noise, runs and repeats of earlier content. */
static pm_buffer sample(size_t size, uint32_t seed) {
  pm_buffer bytes = {0};
  while (bytes.size < size) {
    const size_t distance = next_random(&seed) % (seed & 256 ? 20000 : 8) + 1;
    const bool repeat = distance <= bytes.size && next_random(&seed) % 2 == 0;
    for (size_t n = next_random(&seed) % (seed & 512 ? 700 : 7); n > 0 && bytes.size < size; n--) {
      pm_buffer_byte(&bytes,
                     repeat ? bytes.data[bytes.size - distance] : (uint8_t)next_random(&seed));
    }
  }
  return bytes;
}

static void check_round_trip(pm_codec codec, pm_slice plain) {
  pm_codec_state state = {0};
  pm_buffer packed = {0};
  pm_buffer unpacked = {0};
  pm_buffer_byte(&packed, 42);
  assert_int_equal(pm_compress(&packed, &state, codec, 0, plain, &err), PAIMON_OK);
  assert_int_equal(packed.data[0], 42);
  const pm_slice block = {packed.data + 1, packed.size - 1};
  assert_int_equal(pm_decompress_all(&unpacked, &state, codec, block, &err), PAIMON_OK);
  assert_true(pm_slice_equal(pm_buffer_slice(&unpacked), plain));

  uint8_t *exact = plain.size > 0 ? malloc(plain.size) : NULL;
  size_t size;
  assert_int_equal(pm_decompress(exact, plain.size, &size, &state, codec, block, &err), PAIMON_OK);
  assert_true(pm_slice_equal((pm_slice){exact, size}, plain));
  if (plain.size > 0) {
    assert_int_equal(pm_decompress(exact + 1, plain.size - 1, &size, &state, codec, block, &err),
                     PAIMON_CORRUPT);
  }
  if (plain.size > 0 && codec != PM_CODEC_NONE) {
    const pm_slice cut = {block.data, block.size - 1};
    assert_int_equal(pm_decompress_all(&unpacked, &state, codec, cut, &err), PAIMON_CORRUPT);
  }
  free(exact);
  pm_buffer_release(&packed);
  pm_buffer_release(&unpacked);
  pm_codec_state_release(&state);
}

static void every_codec_round_trips(void **unused) {
  (void)unused;
  static const size_t sizes[] = {0, 1, 3, 4, 19, 300, 70000};
  pm_buffer zeros = {0};
  pm_buffer_zeros(&zeros, 1 << 20); /* Outgrows the first guess at its size. */
  for (pm_codec codec = PM_CODEC_NONE; codec <= PM_CODEC_LZO; codec++) {
    for (size_t i = 0; i < PM_COUNT(sizes); i++) {
      pm_buffer plain = sample(sizes[i], (uint32_t)i);
      check_round_trip(codec, pm_buffer_slice(&plain));
      pm_buffer_release(&plain);
    }
    check_round_trip(codec, pm_buffer_slice(&zeros));
  }
  pm_buffer_release(&zeros);
}

static void gzip_members_are_joined(void **unused) {
  (void)unused;
  pm_codec_state state = {0};
  pm_buffer packed = {0};
  pm_buffer plain = {0};
  assert_int_equal(pm_compress(&packed, &state, PM_CODEC_GZIP, 1, pm_slice_of("ab"), &err), 0);
  assert_int_equal(pm_compress(&packed, &state, PM_CODEC_GZIP, 99, pm_slice_of("cd"), &err), 0);
  assert_int_equal(pm_decompress_all(&plain, &state, PM_CODEC_GZIP, pm_buffer_slice(&packed), &err),
                   PAIMON_OK);
  assert_true(pm_slice_is(pm_buffer_slice(&plain), "abcd"));
  pm_buffer_release(&packed);
  pm_buffer_release(&plain);
}

static void lzo_reads_the_short_copies_that_we_never_write(void **unused) {
  (void)unused;
  static const uint8_t block[] = {
      20,   'a', 'b', 'c', /* Three literals. */
      0x09, 0,   'x',      /* Two bytes from 3 back, and a literal. */
      0x74, 0,             /* Four bytes from 6 back. */
      0x11, 0,   0,
  };
  uint8_t plain[16];
  size_t size;
  assert_int_equal(pm_decompress(plain, sizeof plain, &size, NULL, PM_CODEC_LZO,
                                 (pm_slice){block, sizeof block}, &err),
                   PAIMON_OK);
  assert_true(pm_slice_is((pm_slice){plain, size}, "abcabxabca"));
}

static void damaged_lzo_stays_in_bounds(void **unused) {
  (void)unused;
  pm_buffer plain = sample(2000, 7);
  pm_buffer packed = {0};
  assert_int_equal(pm_compress(&packed, NULL, PM_CODEC_LZO, 0, pm_buffer_slice(&plain), &err), 0);
  assert_true(packed.size < plain.size);
  uint8_t *to = malloc(plain.size);
  uint32_t seed = 1;
  for (size_t i = 0; i < 20000; i++) {
    uint8_t *byte = &packed.data[next_random(&seed) % packed.size];
    const uint8_t saved = *byte;
    *byte = (uint8_t)next_random(&seed);
    size_t size;
    const paimon_status status =
        pm_decompress(to, plain.size, &size, NULL, PM_CODEC_LZO, pm_buffer_slice(&packed), &err);
    assert_true(status == PAIMON_CORRUPT || (status == PAIMON_OK && size <= plain.size));
    *byte = saved;
  }
  free(to);
  pm_buffer_release(&plain);
  pm_buffer_release(&packed);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_codec_round_trips),
      cmocka_unit_test(gzip_members_are_joined),
      cmocka_unit_test(lzo_reads_the_short_copies_that_we_never_write),
      cmocka_unit_test(damaged_lzo_stays_in_bounds),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
