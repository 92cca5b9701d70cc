/* Vectors and ranges. The model of a vector is the text of each of its rows. */
#include <setjmp.h>
#include <stdarg.h>

#include "engine/data/vector/ascending.h"
#include "engine/data/vector/interleave.h"
#include "engine/data/vector/ranges.h"
#include "engine/data/vector/vector.h"
#include "test/unit/check.h"

#include <cmocka.h>

enum { MOST_ROWS = 300 };

typedef struct modelled {
  paimon_vector *vector;
  const char *rows[MOST_ROWS];
} modelled;

static uint32_t seed = 1;

static uint32_t below(size_t bound) {
  seed = seed * 1664525 + 1013904223;
  return (seed >> 8) % bound;
}

static const paimon_type *random_type(unsigned depth) {
  const paimon_type *scalars[] = {
      &pm_type_tinyint, &pm_type_smallint, &pm_type_int,
      &pm_type_bigint,  &pm_type_float,    &pm_type_double,
      &pm_type_string,  &pm_type_string,   pm_type_scalar(&arena, PAIMON_DECIMAL, 30, 0)};
  if (depth == 0) {
    return scalars[below(PM_COUNT(scalars))];
  }
  pm_field *fields = PM_NEW(&arena, pm_field, 2);
  fields[0] = (pm_field){.name = "a", .type = random_type(depth - 1)};
  fields[1] = (pm_field){.name = "b", .type = random_type(below(depth))};
  const paimon_type *nested[] = {pm_type_array(&arena, fields[0].type),
                                 pm_type_map(&arena, fields[1].type, fields[0].type),
                                 pm_type_row(&arena, fields, 2)};
  return nested[below(PM_COUNT(nested))];
}

static const char *text_of(const paimon_vector *vector, size_t row) {
  assert_true(row < vector->length);
  if (pm_vector_is_null(vector, row)) {
    return "null";
  }
  if (vector->layout == PAIMON_LAYOUT_BYTES) {
    const pm_slice bytes = pm_vector_bytes(vector, row);
    return pm_arena_copy(&arena, bytes.data, bytes.size);
  }
  if (pm_layout_is_fixed(vector->layout)) {
    const pm_value value = pm_vector_get(vector, row);
    return pm_arena_format(
        &arena, "%d", pm_layout_is_real(vector->layout) ? (int)value.real : (int)value.integer);
  }
  const bool list = vector->layout == PAIMON_LAYOUT_LIST;
  const size_t end = list ? pm_vector_offset(vector, row + 1) : row + 1;
  const char *text = "";
  for (size_t at = list ? pm_vector_offset(vector, row) : row; at < end; at++) {
    for (size_t i = 0; i < vector->child_count; i++) {
      text = pm_arena_format(&arena, "%s(%s)", text, text_of(vector->children[i], at));
    }
  }
  return text;
}

/* Returns the text of what it appended. */
static const char *append_random(paimon_vector *vector, bool nulls) {
  const int number = (int)below(200) - 100;
  const char *text = pm_arena_format(&arena, "%d", number);
  if (nulls && below(5) == 0) {
    OK(pm_vector_append(vector, PM_NULL_VALUE, &err));
    return "null";
  }
  if (vector->child_count == 0) {
    OK(pm_vector_append(vector,
                        pm_layout_is_integer(vector->layout) ? (pm_value){.integer = number}
                        : pm_layout_is_real(vector->layout)
                            ? (pm_value){.real = number}
                            : (pm_value){.bytes = pm_slice_of(text)},
                        &err));
    return text;
  }
  text = "";
  for (size_t count = vector->layout == PAIMON_LAYOUT_LIST ? below(3) : 1; count > 0; count--) {
    for (size_t i = 0; i < vector->child_count; i++) {
      text = pm_arena_format(&arena, "%s(%s)", text, append_random(vector->children[i], nulls));
    }
  }
  OK(pm_vector_end_row(vector, &err));
  return text;
}

static void check(const modelled *m) {
  for (size_t row = 0; row < m->vector->length; row++) {
    assert_string_equal(text_of(m->vector, row), m->rows[row]);
  }
}

/* Perhaps dictionary-encoded, and a slice of a longer vector. */
static modelled random_vector(const paimon_type *type) {
  modelled m;
  const bool encode = type->layout == PAIMON_LAYOUT_BYTES && below(2);
  const bool nulls = !encode && below(3) > 0;
  OK(pm_vector_of_type(&m.vector, type, below(3), &err));
  for (size_t row = 0; row < 40; row++) {
    m.rows[row] = append_random(m.vector, nulls);
  }
  paimon_vector *whole = m.vector;
  if (encode) {
    OK(pm_vector_with_dictionary(&whole, m.vector, 40, &err));
    for (; whole->length < 39; whole->length++) {
      PM_VALUES(whole, uint32_t)[whole->length] = whole->length;
    }
    OK(pm_vector_append_nulls(whole, 1, &err));
    m.rows[39] = "null";
    pm_release(m.vector);
  }
  const size_t start = below(12);
  OK(pm_vector_slice(&m.vector, whole, start, 40 - start - below(2), &err));
  memmove(m.rows, m.rows + start, m.vector->length * sizeof *m.rows);
  pm_release(whole);
  check(&m);
  return m;
}

static void change_randomly(modelled *target, const modelled *source) {
  const size_t length = target->vector->length;
  const size_t start = below(source->vector->length);
  const size_t count = below(source->vector->length - start + 1);
  const uint32_t change = below(6);
  uint32_t rows[40];
  for (size_t i = 0; i < count; i++) {
    rows[i] = change < 2 ? start + i : below(source->vector->length);
    target->rows[length + i] = source->rows[rows[i]];
  }
  if (change < 4) {
    OK(change < 2 ? pm_vector_append_range(target->vector, source->vector, start, count, &err)
                  : pm_vector_append_rows(target->vector, source->vector, rows, count, &err));
    assert_int_equal(target->vector->length, length + count);
    for (size_t i = 0; i < count; i++) {
      assert_int_equal(pm_vector_compare(target->vector, length + i, source->vector, rows[i]), 0);
    }
  } else if (change == 4) {
    pm_vector_truncate(target->vector, below(length + 1));
  } else {
    target->rows[length] = append_random(target->vector, true);
  }
}

static void appends_slices_and_truncation_agree_with_the_model(void **state) {
  (void)state;
  for (unsigned round = 0; round < 300; round++) {
    const paimon_type *type = random_type(round % 4 / 2 * (round % 3 + 1));
    const modelled sources[] = {random_vector(type), random_vector(type)};
    modelled target = {.rows = {sources[0].rows[3], sources[0].rows[0]}};
    OK(pm_vector_take(&target.vector, sources[0].vector, (uint32_t[]){3, 0}, 2, &err));
    for (size_t step = 0; step < 7; step++) {
      change_randomly(&target, &sources[below(3) == 0]);
    }
    pm_release(sources[0].vector);
    pm_release(sources[1].vector);
    check(&target);
    pm_release(target.vector);
    pm_arena_release(&arena);
  }
}

static void a_value_is_repeated(void **state) {
  (void)state;
  const struct {
    const paimon_type *type;
    pm_value value;
    const char *text;
  } cases[] = {{&pm_type_smallint, {.integer = -7}, "-7"},
               {&pm_type_float, {.real = 3}, "3"},
               {&pm_type_string, {.bytes = pm_slice_of("abc")}, "abc"},
               {&pm_type_variant, PM_NULL_VALUE, "null"}};
  for (size_t i = 0; i < PM_COUNT(cases) * 20; i++) {
    paimon_vector *vector;
    OK(pm_vector_repeat(&vector, cases[i / 20].type, cases[i / 20].value, i % 20, &err));
    assert_int_equal(vector->length, i % 20);
    for (size_t row = 0; row < vector->length; row++) {
      assert_string_equal(text_of(vector, row), cases[i / 20].text);
    }
    pm_release(vector);
  }
  pm_arena_release(&arena);
}

static void doubles_are_ordered_as_keys(void **state) {
  (void)state;
  const double ascending[] = {-INFINITY, -0.0, 0.0, INFINITY, NAN};
  paimon_vector *vector;
  OK(pm_vector_repeat(&vector, &pm_type_double, PM_NULL_VALUE, 1, &err));
  for (size_t i = 0; i < PM_COUNT(ascending); i++) {
    OK(pm_vector_append(vector, (pm_value){.real = ascending[i]}, &err));
  }
  for (size_t a = 0; a < vector->length; a++) {
    for (size_t b = 0; b < vector->length; b++) {
      assert_int_equal(pm_vector_compare(vector, a, vector, b), PM_ORDER(a, b));
    }
  }
  pm_release(vector);
}

static pm_ranges ranges_of(unsigned bits) {
  pm_ranges ranges = {0};
  for (int row = 0; row < 8; row++) {
    pm_ranges_add(&ranges, row, row + (bits >> row & 1));
  }
  return ranges;
}

static void ranges_agree_with_sets_of_bits(void **state) {
  (void)state;
  for (unsigned round = 0; round < 2 * 64 * 64; round++) {
    const bool unite = round % 2;
    const unsigned a = round / 2 % 64;
    const unsigned b = round / 2 / 64;
    const unsigned both = unite ? a | b : a & b;
    pm_ranges sets[] = {ranges_of(a), ranges_of(b), ranges_of(both)};
    OK((unite ? pm_ranges_unite : pm_ranges_intersect)(&sets[0], &sets[1], &err));
    assert_true(pm_slice_equal(pm_buffer_slice(&sets[0].buffer), pm_buffer_slice(&sets[2].buffer)));
    assert_int_equal(pm_ranges_rows(&sets[0]), __builtin_popcount(both));
    assert_int_equal(pm_ranges_count(&sets[0]), __builtin_popcount(both & ~(both << 1)));
    for (size_t i = 0; i < PM_COUNT(sets); i++) {
      pm_ranges_release(&sets[i]);
    }
  }
}

/* Makes MOST_ROWS rows, some of them NULL, with a dictionary of the numbers from `first` on. */
static paimon_vector *coded_numbers(size_t first, size_t entries) {
  paimon_vector *dictionary;
  paimon_vector *vector;
  OK(pm_vector_new(&dictionary, PAIMON_LAYOUT_BYTES, 0, entries, &err));
  for (size_t number = first; number < first + entries; number++) {
    OK(pm_vector_append_bytes(dictionary, (pm_slice){(const uint8_t *)&number, 4}, &err));
  }
  OK(pm_vector_with_dictionary(&vector, dictionary, MOST_ROWS, &err));
  pm_release(dictionary);
  while (vector->length < MOST_ROWS) {
    if (below(10) == 0) {
      OK(pm_vector_append_nulls(vector, 1, &err));
    } else {
      PM_VALUES(vector, uint32_t)[vector->length++] = below(entries);
    }
  }
  return vector;
}

static void assert_same_rows(const paimon_vector *a, const paimon_vector *b) {
  assert_int_equal(a->length, b->length);
  for (size_t row = 0; row < a->length; row++) {
    assert_int_equal(pm_vector_compare(a, row, b, row), 0);
  }
}

static void recoding_keeps_strings_as_the_sources_change_their_dictionaries(void **state) {
  (void)state;
  const paimon_vector *sources[] = {coded_numbers(0, 3), NULL, coded_numbers(1, 3)};
  paimon_vector *earlier[2] = {NULL, NULL};
  pm_recoder recoder = {0};
  size_t coded = 0;
  for (size_t round = 0; round < 300; round++) {
    pm_place places[MOST_ROWS];
    for (size_t i = 0; i < MOST_ROWS; i++) {
      places[i] = (pm_place){2 * below(2), below(MOST_ROWS)};
    }
    paimon_vector *recoded;
    paimon_vector *plain;
    OK(pm_recoder_interleave(&recoded, &recoder, sources, 3, places, MOST_ROWS, &err));
    OK(pm_vector_interleave(&plain, sources, 3, places, MOST_ROWS, &err));
    assert_same_rows(recoded, plain);
    if (round == 0) {
      assert_int_equal(recoded->dictionary->length, 4);
    } else {
      assert_same_rows(earlier[0], earlier[1]);
    }
    coded += recoded->dictionary != NULL;
    assert_true(recoded->dictionary == NULL || recoded->dictionary->length < 3000);
    pm_release(earlier[0]);
    pm_release(earlier[1]);
    earlier[0] = recoded;
    earlier[1] = plain;
    const size_t changed = 2 * (size_t)below(2);
    pm_release(sources[changed]);
    sources[changed] = coded_numbers(round * 30, round % 50 == 49 ? 3000 : 1 + below(100));
  }
  assert_in_range(coded, 250, 299);
  pm_recoder_release(&recoder);
  pm_release(earlier[0]);
  pm_release(earlier[1]);
  pm_release(sources[0]);
  pm_release(sources[2]);
}

static void ascending_rows_are_copied_like_any_others(void **state) {
  (void)state;
  for (size_t round = 0; round < 400; round++) {
    paimon_vector *from;
    if (round % 8 > PAIMON_LAYOUT_INT128) {
      from = coded_numbers(0, 50);
    } else {
      OK(pm_vector_new(&from, (paimon_layout)(round % 8), 0, MOST_ROWS, &err));
      while (from->length < MOST_ROWS) {
        OK(pm_vector_append(from, (pm_value){.integer = below(100)}, &err));
      }
    }
    if (below(4) > 0) {
      free(from->validity);
      from->validity = NULL;
    }
    uint32_t rows[MOST_ROWS] = {below(20)};
    size_t count = 1;
    for (uint32_t row = rows[0] + 1; row < MOST_ROWS; row++) {
      rows[count] = row;
      count += below(2 + round) > 0;
    }
    paimon_vector *copied;
    paimon_vector *expected;
    OK(pm_vector_take(&copied, from, rows, 1, &err));
    OK(pm_vector_append_ascending(copied, from, rows + 1, count - 1, &err));
    OK(pm_vector_take(&expected, from, rows, count, &err));
    assert_same_rows(copied, expected);
    pm_release(expected);
    pm_release(copied);
    pm_release(from);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(appends_slices_and_truncation_agree_with_the_model),
      cmocka_unit_test(a_value_is_repeated),
      cmocka_unit_test(ascending_rows_are_copied_like_any_others),
      cmocka_unit_test(recoding_keeps_strings_as_the_sources_change_their_dictionaries),
      cmocka_unit_test(doubles_are_ordered_as_keys),
      cmocka_unit_test(ranges_agree_with_sets_of_bits),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
