/* The registry of file formats, and the code that the formats share. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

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
  assert_string_equal(pm_format_names(PM_HOLDS_MANIFESTS).text, "parquet orc avro");
  assert_string_equal(pm_format_titles(PM_HOLDS_MANIFESTS).text, "Parquet, ORC or Avro");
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

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(formats_are_found_by_name_and_by_extension),
      cmocka_unit_test(lists_follow_the_flags),
      cmocka_unit_test(a_format_of_any_level_may_change_values),
      cmocka_unit_test(a_block_size_may_be_set_for_one_format),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
