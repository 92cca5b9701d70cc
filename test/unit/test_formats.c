/* The registry of file formats, and the code that the formats share. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "engine/format/dictionary.h"
#include "engine/format/encoding.h"
#include "engine/format/sink_buffer.h"
#include "test/unit/check.h"

static void formats_are_found_by_name_and_by_extension(void **unused) {
  (void)unused;
  assert_string_equal(pm_format_named(" ORC ")->name, "orc");
  assert_ptr_equal(pm_format_of_file("data-1.zstd.avro"), pm_format_named("avro"));
  assert_null(pm_format_named("lance"));
  assert_null(pm_format_of_file("orc"));
  assert_null(pm_format_of_file("data.orc.index"));

  const pm_format *format;
  OK(pm_format_for_writing(&format, "Parquet", &err));
  FAILS(pm_format_for_writing(&format, "blob", &err), PAIMON_UNSUPPORTED, "'blob'");
  FAILS(pm_format_for_writing(&format, "lance", &err), PAIMON_UNSUPPORTED, "'lance'");
}

static void lists_follow_the_flags(void **unused) {
  (void)unused;
  assert_non_null(strstr(pm_format_titles(PM_HOLDS_ROWS).text, "Parquet, ORC, Avro"));
  assert_string_equal(pm_format_titles(PM_HOLDS_SHREDDED_MAPS).text, "Parquet or ORC");
  assert_string_equal(pm_format_titles(PM_HOLDS_SHREDDED_VARIANTS).text, "Parquet");
}

static void a_format_of_any_level_may_change_values(void **unused) {
  (void)unused;
  const paimon_type *bounded = pm_type_scalar(&arena, PAIMON_VARCHAR, 3, 0);
  const pm_options by_level = {&(paimon_option){"file.format.per.level", "0:avro,5:ORC"}, 1};
  const pm_options usual = {&(paimon_option){"file.format", "orc"}, 1};
  assert_true(pm_table_formats_may_change(&by_level, bounded));
  assert_true(pm_table_formats_may_change(&usual, bounded));
  assert_false(pm_table_formats_may_change(&usual, &pm_type_string));
  assert_false(pm_table_formats_may_change(NULL, bounded));
  assert_false(pm_format_may_change(NULL, bounded));
  pm_arena_release(&arena);
}

static void a_block_size_may_be_set_for_one_format(void **unused) {
  (void)unused;
  static const paimon_option sizes[] = {
      {"file.block-size", "1 mb"}, {"parquet.block.size", "1"}, {"orc.stripe.size", "1"}};
  for (size_t i = 0; i < PM_COUNT(sizes); i++) {
    assert_true(pm_options_set_block_size(&(pm_options){&sizes[i], 1}));
  }
  assert_false(pm_options_set_block_size(NULL));
}

/* Value `n` in the form that `width` stands for. The strings have 0 to 199 bytes. */
static void put_value(pm_buffer *out, size_t width, uint32_t n) {
  uint8_t bytes[200] = {0};
  const bool fixed = width != PM_LENGTH_LE32 && width != PM_LENGTH_VARINT;
  const uint32_t size = fixed ? (uint32_t)width : n < 4 ? n : 4 + n % 196;
  if (size >= 4) {
    pm_store_le32(bytes + size - 4, n);
  }
  if (width == PM_LENGTH_VARINT) {
    pm_buffer_varint(out, size);
  } else if (width == PM_LENGTH_LE32) {
    pm_buffer_append(out, &size, sizeof size);
  }
  pm_buffer_append(out, bytes, size);
}

static void a_dictionary_numbers_values_as_they_first_appear(void **unused) {
  (void)unused;
  enum { DISTINCT = 9000 };
  static const size_t widths[] = {PM_LENGTH_LE32, PM_LENGTH_VARINT, 4, 8, 12};
  static uint32_t numbers[2 * DISTINCT];
  pm_dictionary dictionary = {0};
  for (size_t w = 0; w < PM_COUNT(widths); w++) {
    pm_buffer values = {0};
    for (uint32_t i = 0; i < PM_COUNT(numbers); i++) {
      put_value(&values, widths[w], i % DISTINCT);
    }
    dictionary.max_bytes = values.size / 2;
    dictionary.max_count = DISTINCT;
    dictionary.compact = w % 2 == 0;
    assert_true(
        pm_dictionary_encode(numbers, &dictionary, values.data, widths[w], PM_COUNT(numbers)));
    for (uint32_t i = 0; i < PM_COUNT(numbers); i++) {
      assert_int_equal(numbers[i], i % DISTINCT);
    }
    assert_true(pm_slice_equal(pm_buffer_slice(&dictionary.bytes),
                               (pm_slice){values.data, values.size / 2}));

    pm_dictionary_clear(&dictionary);
    dictionary.max_bytes--;
    assert_false(pm_dictionary_encode(numbers, &dictionary, values.data, widths[w], DISTINCT));
    pm_dictionary_clear(&dictionary);
    dictionary.max_count = 10;
    assert_false(pm_dictionary_encode(numbers, &dictionary, values.data, widths[w], 11));
    assert_int_equal(dictionary.count, 10);
    assert_false(dictionary.failed);
    pm_dictionary_clear(&dictionary);
    pm_buffer_release(&values);
  }
  pm_dictionary_truncate(&dictionary, 0);
}

static void a_dictionary_takes_single_strings(void **unused) {
  (void)unused;
  static const char *const strings[] = {"", "a", "a long string", "a", "", "a long strinG"};
  static const uint32_t expected[] = {0, 1, 2, 1, 0, 3};
  pm_dictionary dictionary = {.max_bytes = SIZE_MAX, .max_count = SIZE_MAX};
  for (size_t i = 0; i < PM_COUNT(strings); i++) {
    uint32_t number;
    assert_true(pm_dictionary_encode_string(&number, &dictionary, pm_slice_of(strings[i])));
    assert_int_equal(number, expected[i]);
    assert_int_equal(pm_dictionary_entry(&dictionary, number).size, 4 + strlen(strings[i]));
  }
  pm_dictionary_truncate(&dictionary, 2);
  assert_int_equal(dictionary.bytes.size, 4 + 5);
  pm_dictionary_truncate(&dictionary, 0);
}

static void bounds_are_cut_between_characters(void **unused) {
  (void)unused;
  assert_int_equal(pm_bound_prefix(pm_slice_of("abc"), 3, true, true), 0);
  assert_int_equal(pm_bound_prefix(pm_slice_of("a\xC3\xA9z"), 2, true, false), 1);
  assert_int_equal(pm_bound_prefix(pm_slice_of("a\xC3\xA9z"), 2, false, false), 2);
  assert_int_equal(pm_bound_prefix(pm_slice_of("a\x7Fz"), 2, true, true), 1);
  assert_int_equal(pm_bound_prefix(pm_slice_of("\xFF\xFF\xFF"), 2, false, true), 0);
}

static void a_sink_gets_small_and_large_writes_in_order(void **unused) {
  (void)unused;
  static const uint8_t large[1 << 20];
  memory_sink sink = {.sink = {keep_bytes}};
  pm_sink_buffer out = {.sink = &sink.sink};
  OK(pm_sink_buffer_put(&out, pm_slice_of("a"), &err));
  assert_int_equal(sink.bytes.size, 0);
  OK(pm_sink_buffer_put(&out, (pm_slice){large, sizeof large}, &err));
  OK(pm_sink_buffer_put(&out, pm_slice_of("z"), &err));
  assert_int_equal(pm_sink_buffer_offset(&out), sizeof large + 2);
  OK(pm_sink_buffer_flush(&out, &err));
  assert_int_equal(sink.bytes.data[0], 'a');
  assert_int_equal(sink.bytes.data[sizeof large + 1], 'z');
  pm_buffer_release(&out.pending);
  pm_buffer_release(&sink.bytes);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(formats_are_found_by_name_and_by_extension),
      cmocka_unit_test(lists_follow_the_flags),
      cmocka_unit_test(a_format_of_any_level_may_change_values),
      cmocka_unit_test(a_block_size_may_be_set_for_one_format),
      cmocka_unit_test(a_dictionary_numbers_values_as_they_first_appear),
      cmocka_unit_test(a_dictionary_takes_single_strings),
      cmocka_unit_test(bounds_are_cut_between_characters),
      cmocka_unit_test(a_sink_gets_small_and_large_writes_in_order),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
