/* The tuned loops of expressions give what the portable ones give. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "engine/data/kernels/arithmetic.h"
#include "test/unit/expressions.h"

enum { MOST = 500 };

/* Arrays that every loop can take. */
typedef struct inputs {
  size_t count;
  int64_t integers[2][MOST];
  int32_t narrow[2][MOST];
  double reals[2][MOST];
  uint8_t masks[2][MOST];
  uint32_t flags[MOST];
} inputs;

static void fill(inputs *in, bool has_edges) {
  static const int64_t integers[] = {INT64_MIN, INT64_MAX, INT64_C(1) << 51, -(INT64_C(1) << 51)};
  static const double reals[] = {-0.0, INFINITY, -INFINITY, 1e308, 5e-324};
  in->count = 1 + random_below(MOST);
  for (size_t side = 0; side < 2; side++) {
    for (size_t i = 0; i < MOST; i++) {
      const bool is_edge = has_edges && random_below(in->count) == 0;
      const int32_t small = (int32_t)random_below(9) - 4;
      in->integers[side][i] = is_edge ? RANDOM_ITEM(integers) : small;
      in->narrow[side][i] = is_edge ? INT32_MIN : small;
      in->reals[side][i] = is_edge ? RANDOM_ITEM(reals) : small / 3.0;
      in->masks[side][i] = (uint8_t)(in->flags[i] = random_below(2));
    }
  }
}

/* Runs every loop, and appends all that they give. */
static void run_all(pm_buffer *out, const pm_arithmetic *loops, const inputs *in) {
  const size_t count = in->count;
  for (pm_arithmetic_op op = 0; op < PM_ARITHMETIC_OPS; op++) {
    const void *a = op >= PM_ADD_REALS ? (const void *)in->reals[0] : in->integers[0];
    const void *b = op >= PM_ADD_REALS ? (const void *)in->reals[1] : in->integers[1];
    for (pm_operands shape = PM_TWO_COLUMNS; shape <= PM_SECOND_IS_CONSTANT; shape++) {
      void *to = PM_NEW(&arena, int64_t, count);
      pm_buffer_byte(out, loops->combine[op](to, a, b, count, shape));
      pm_buffer_append(out, to, count * sizeof(int64_t));
    }
  }
  for (pm_comparison how = PM_IS_EQUAL; how <= PM_IS_LESS_OR_EQUAL; how++) {
    loops->compare[PAIMON_LAYOUT_INT32](pm_buffer_extend(out, count), in->narrow[0], in->narrow[1],
                                        count, how);
    loops->compare[PAIMON_LAYOUT_INT64](pm_buffer_extend(out, count), in->integers[0],
                                        in->integers[1], count, how);
    loops->compare[PAIMON_LAYOUT_DOUBLE](pm_buffer_extend(out, count), in->reals[0], in->reals[1],
                                         count, how);
  }
  int64_t words[MOST];
  for (size_t width = 1; width <= 4; width *= 2) {
    loops->widen(words, in->narrow[0], width, count);
    pm_buffer_append(out, words, count * sizeof *words);
  }
  static const size_t widths[] = {1, 4, 8};
  for (size_t i = 0; i < 2 * PM_COUNT(widths); i++) {
    loops->blend(words, in->reals[0], i % 2 == 1, widths[i / 2], in->masks[0], count);
    pm_buffer_append(out, words, count * sizeof *words);
  }
  double reals[MOST];
  for (int divisor = 1; divisor <= 100; divisor *= 100) {
    const bool is_exact = loops->to_reals(reals, in->integers[0], divisor, count);
    pm_buffer_append(out, reals, is_exact ? count * sizeof *reals : 0);
  }
  pm_buffer_byte(out, loops->are_finite(in->reals[0], count));
  loops->narrow(pm_buffer_extend(out, count), in->flags, count);
  for (int flip = 0; flip < 2; flip++) {
    uint8_t *mask = pm_buffer_extend(out, count);
    loops->invert(mask, in->masks[0], count);
    pm_buffer_varint(out, loops->intersect(mask, in->masks[1], flip, count));
  }
}

static void test_tuned_loops_match_portable(void **state) {
  if (pm_avx2_arithmetic() == NULL) {
    skip();
  }
  static inputs in;
  for (size_t round = 0; round < 300; round++) {
    fill(&in, round % 2 == 0);
    pm_buffer portable = {0};
    pm_buffer tuned = {0};
    run_all(&portable, &pm_portable_arithmetic, &in);
    run_all(&tuned, pm_avx2_arithmetic(), &in);
    assert_int_equal(portable.size, tuned.size);
    assert_memory_equal(portable.data, tuned.data, tuned.size);
    pm_buffer_release(&portable);
    pm_buffer_release(&tuned);
    release_arena(state);
  }
}

static void test_prepared_divisors(void **state) {
  (void)state;
  const uint64_t most = UINT64_C(1) << 63;
  for (size_t round = 0; round < 100000; round++) {
    const uint64_t power = most >> random_below(64);
    const uint64_t divisor = round % 2 == 0 ? power : 1 + random_bits() % power;
    const pm_divisor prepared = pm_divisor_of(divisor);
    const uint64_t multiple = most / divisor * divisor;
    const uint64_t numbers[] = {0, divisor - 1, multiple - 1, multiple, most, random_bits() >> 1};
    for (size_t i = 0; i < PM_COUNT(numbers); i++) {
      assert_int_equal(pm_divide(numbers[i], prepared), numbers[i] / divisor);
      const int64_t negative = (int64_t)(0 - numbers[i]);
      if (divisor < most) {
        assert_true(pm_divide_down(negative, prepared) ==
                    pm_floor_divide(negative, (int64_t)divisor));
      }
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_tuned_loops_match_portable),
                                     cmocka_unit_test(test_prepared_divisors)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
