#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <zlib.h>

#include "engine/data/kernels/kernels.h"
#include "engine/io/codec/crc32.h"

#include <cmocka.h>

/* What the kernels may touch beyond their input and output; ASan watches the rest. */
#define SLACK 32
#define LONGEST 150

static uint8_t *noise(size_t size) {
  static uint32_t seed = 1;
  uint8_t *bytes = malloc(size + SLACK);
  assert_non_null(bytes);
  for (size_t i = 0; i < size + SLACK; i++) {
    seed = seed * 1664525 + 1013904223;
    bytes[i] = (uint8_t)(seed >> 24);
  }
  return bytes;
}

static void unpacks_every_width(void **state) {
  const pm_kernels *kernels = *state;
  for (unsigned bits = 0; bits <= 32; bits++) {
    for (size_t count = 0; count < LONGEST; count++) {
      uint8_t *packed = noise((count * bits + 7) / 8);
      uint32_t *numbers = (void *)noise(4 * count);
      kernels->unpack(numbers, packed, bits, count);
      uint32_t largest = 0;
      for (size_t i = 0; i < count; i++) {
        uint32_t expected = 0;
        for (unsigned bit = 0; bit < bits; bit++) {
          expected |= (uint32_t)pm_bit(packed, i * bits + bit) << bit;
        }
        assert_int_equal(numbers[i], expected);
        largest = expected > largest ? expected : largest;
      }
      assert_int_equal(kernels->largest(numbers, count), largest);
      free(packed);
      free(numbers);
    }
  }
}

static void gathers_every_width(void **state) {
  enum { ENTRIES = 37 };
  (void)state;
  for (size_t width = 1; width <= 16; width *= 2) {
    for (size_t count = 0; count < LONGEST; count++) {
      uint8_t *from = noise(ENTRIES * width);
      uint8_t *to = noise(count * width);
      uint32_t *indexes = (void *)noise(4 * count);
      for (size_t i = 0; i < count; i++) {
        indexes[i] %= ENTRIES;
      }
      pm_gather_values(to, from, width, indexes, count);
      for (size_t i = 0; i < count; i++) {
        assert_memory_equal(to + i * width, from + indexes[i] * width, width);
      }
      free(from);
      free(to);
      free(indexes);
    }
  }
}

static void expands_every_width(void **state) {
  static const uint8_t zeros[16];
  const pm_kernels *kernels = *state;
  for (size_t width = 1; width <= 16; width *= 2) {
    for (size_t count = 0; count < LONGEST; count++) {
      uint8_t *validity = noise(count / 8 + 1);
      validity[0] = count % 3 == 0 ? 0xFF : count % 3 == 1 ? 0 : validity[0];
      uint8_t *from = noise(pm_bits_count(validity, count) * width);
      uint8_t *to = noise(count * width);
      kernels->expand(to, from, width, validity, count);
      for (size_t i = 0, next = 0; i < count; i++) {
        const uint8_t *expected = pm_bit(validity, i) ? from + next++ * width : zeros;
        assert_memory_equal(to + i * width, expected, width);
      }
      free(validity);
      free(from);
      free(to);
    }
  }
}

static void widens_either_sign(void **state) {
  const pm_kernels *kernels = *state;
  for (size_t count = 0; count < LONGEST; count++) {
    int64_t *from = (void *)noise(count * sizeof *from);
    pm_int128 *to = (void *)noise(count * sizeof *to);
    kernels->widen(to, from, count);
    for (size_t i = 0; i < count; i++) {
      assert_true(to[i] == from[i]);
    }
    free(from);
    free(to);
  }
}

static void checksums_agree_with_zlib(void **state) {
  (void)state;
  uint8_t *bytes = noise(1000);
  for (size_t size = 0; size < 990; size++) {
    const pm_slice part = {bytes + size % 7, size};
    assert_int_equal(pm_crc32(part), crc32_z(0, part.data, size));
  }
  free(bytes);
}

int main(void) {
  void *portable = (void *)&pm_portable_kernels;
  void *best = (void *)pm_best_kernels();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_prestate(unpacks_every_width, portable),
      cmocka_unit_test_prestate(unpacks_every_width, best),
      cmocka_unit_test(gathers_every_width),
      cmocka_unit_test_prestate(expands_every_width, portable),
      cmocka_unit_test_prestate(expands_every_width, best),
      cmocka_unit_test_prestate(widens_either_sign, portable),
      cmocka_unit_test_prestate(widens_either_sign, best),
      cmocka_unit_test(checksums_agree_with_zlib),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
