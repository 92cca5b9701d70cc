/* Merging sorted streams in an order of the caller's, and the order of a key's records by age. */
#include <setjmp.h>
#include <stdarg.h>

#include "engine/merge/record_age.h"
#include "engine/read/merge/key_merge.h"
#include "test/unit/check.h"

#include <cmocka.h>

enum { INPUTS = 5, ROWS = 20000 };

/* Gives descending values, each several times, in batches of 0 to 3000 rows. A stored number is the
 * value times INPUTS, plus the index of the stream. */
typedef struct countdown {
  pm_stream stream;
  size_t index;
  size_t given;
  size_t calls;
} countdown;

static int64_t value_of(size_t input, size_t row) {
  return 100000 - 4000 * (int64_t)input - (int64_t)(row / (input + 2));
}

static paimon_status countdown_next(paimon_vector **out, pm_stream *stream, paimon_error *error) {
  countdown *s = (countdown *)stream;
  const size_t wanted = (size_t[]){0, 1, 3000, 2, 5, 2500, 6}[(s->calls++ * 3 + s->index) % 7];
  const size_t count = PM_MIN(wanted, ROWS - s->given);
  *out = NULL;
  if (s->given == ROWS) {
    return PAIMON_OK;
  }
  OK(pm_batch_new(out, count > 0, count, error));
  if (count > 0) {
    OK(pm_vector_new((*out)->children, PAIMON_LAYOUT_INT64, 0, count, error));
    paimon_vector *column = (*out)->children[0];
    while (column->length < count) {
      PM_VALUES(column, int64_t)
      [column->length++] = value_of(s->index, s->given++) * INPUTS + (int64_t)s->index;
    }
  }
  return PAIMON_OK;
}

static void countdown_free(pm_stream *stream) {
  (void)stream;
}

static int64_t value_at(const paimon_vector *batch, size_t row) {
  return PM_VALUES(batch->children[0], int64_t)[row] / INPUTS;
}

/* Four neighbouring values share a prefix, so that the comparison is needed too. */
static void coarse_prefixes(pm_keyed *out, const paimon_vector *batch, uint32_t source,
                            const void *context) {
  (void)context;
  for (uint32_t row = 0; row < batch->length; row++) {
    out[row] = (pm_keyed){0, ~((uint64_t)value_at(batch, row) / 4), {source, row}};
  }
}

static int descending(const paimon_vector *a, size_t a_row, const paimon_vector *b, size_t b_row,
                      const void *context) {
  (void)context;
  return PM_ORDER(value_at(b, b_row), value_at(a, a_row));
}

static bool waits_for_input(const paimon_vector *batch, size_t row, const void *context) {
  const size_t opened = *(const size_t *)context;
  return opened < INPUTS && value_at(batch, row) < value_of(opened, 0);
}

static void check_merge(bool opens_late) {
  countdown inputs[INPUTS];
  size_t opened = 0;
  size_t total = 0;
  int64_t last_value = INT64_MAX;
  int64_t last_source = 0;
  pm_key_merge *merge;
  const pm_merge_order order = {coarse_prefixes, descending, opens_late ? waits_for_input : NULL,
                                &opened};
  OK(pm_key_merge_in_order(&merge, order, INPUTS, &err));
  for (pm_chunk chunk = {.waits = true}; !chunk.at_end || opened < INPUTS;) {
    chunk.waits |= chunk.at_end;
    for (; opened < INPUTS && (chunk.waits || !opens_late); opened++, chunk.waits = false) {
      inputs[opened] = (countdown){{countdown_next, countdown_free}, .index = opened};
      pm_key_merge_add(merge, &inputs[opened].stream);
    }
    OK(pm_key_merge_next(&chunk, merge, &err));
    if (chunk.count == 0) {
      continue;
    }
    paimon_vector *batch;
    OK(pm_batch_new(&batch, 1, chunk.count, &err));
    OK(pm_key_merge_fill(batch, merge, chunk.places, chunk.one_source, &err));
    for (size_t i = 0; i < chunk.count; i++, total++) {
      const int64_t value = value_at(batch, i);
      const int64_t source = PM_VALUES(batch->children[0], int64_t)[i] % INPUTS;
      assert_true(value < last_value || (value == last_value && source >= last_source));
      last_value = value;
      last_source = source;
    }
    pm_release(batch);
  }
  assert_int_equal(total, INPUTS * ROWS);
  pm_key_merge_free(merge);
}

static void equal_rows_come_in_the_order_of_their_inputs(void **state) {
  (void)state;
  check_merge(false);
}

static void rows_wait_for_inputs_that_are_added_later(void **state) {
  (void)state;
  check_merge(true);
}

static void sequence_fields_outrank_numbers_and_null_is_oldest(void **state) {
  (void)state;
  paimon_vector *batch;
  OK(pm_batch_new(&batch, 1, 4, &err));
  OK(pm_vector_new(batch->children, PAIMON_LAYOUT_INT64, 0, 4, &err));
  memcpy(batch->children[0]->values, (int64_t[]){7, 5, 5}, 3 * sizeof(int64_t));
  batch->children[0]->length = 3;
  OK(pm_vector_append_nulls(batch->children[0], 1, &err));
  size_t field = 0;
  const pm_sequence_rule rising = {{&field, 1}, false};
  const pm_sequence_rule falling = {{&field, 1}, true};
  assert_true(pm_compare_row_age(&rising, batch, 0, 1) > 0);
  assert_true(pm_compare_row_age(&falling, batch, 0, 1) < 0);
  assert_true(pm_compare_row_age(&rising, batch, 1, 2) < 0);
  assert_true(pm_compare_row_age(&falling, batch, 1, 2) < 0);
  assert_true(pm_compare_row_age(&rising, batch, 3, 0) < 0);
  assert_true(pm_compare_row_age(&falling, batch, 3, 0) < 0);
  pm_release(batch);
}

static void files_decide_between_equal_numbers(void **state) {
  (void)state;
  const pm_sequence_rule none = {0};
  const pm_entry level_0 = {.file.level = 0};
  const pm_entry level_1 = {.file.level = 1};
  const pm_record_age first = {.file = &(pm_live_file){.entry = &level_0, .ordinal = 1}};
  const pm_record_age second = {.file = &(pm_live_file){.entry = &level_0, .ordinal = 2}};
  pm_record_age compacted = {.file = &(pm_live_file){.entry = &level_1, .ordinal = 3}};
  assert_true(pm_compare_age(&none, first, second) < 0);
  assert_true(pm_compare_age(&none, compacted, first) < 0);
  compacted.sequence_number = 1;
  assert_true(pm_compare_age(&none, compacted, first) > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(equal_rows_come_in_the_order_of_their_inputs),
      cmocka_unit_test(rows_wait_for_inputs_that_are_added_later),
      cmocka_unit_test(sequence_fields_outrank_numbers_and_null_is_oldest),
      cmocka_unit_test(files_decide_between_equal_numbers),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
