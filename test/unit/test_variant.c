/* The Variant encoding. Expected bytes and text are those of Java Paimon 2.0.0. */
#include <setjmp.h>
#include <stdarg.h>

#include "engine/data/text/number.h"
#include "engine/data/text/text.h"
#include "engine/data/variant/variant.h"

#include <cmocka.h>

#include "test/unit/values.h"

/* Of exactly that size, so that a sanitizer sees any read past the end. The caller frees it. */
static pm_slice bytes_of(const char *hex) {
  const size_t size = strlen(hex) / 2;
  uint8_t *bytes = malloc(size);
  for (size_t i = 0; i < size; i++) {
    bytes[i] = (uint8_t)(pm_hex_digit(hex[2 * i]) * 16 + pm_hex_digit(hex[2 * i + 1]));
  }
  return (pm_slice){bytes, size};
}

static paimon_status print(const char **out, const char *value, const char *metadata) {
  const pm_slice parts[] = {bytes_of(value), bytes_of(metadata)};
  pm_buffer json = {0};
  const paimon_status status = pm_variant_json(&json, parts[0], parts[1], &err);
  free((void *)parts[0].data);
  free((void *)parts[1].data);
  *out = kept(&json);
  return status;
}

/* JSON, its value and metadata, and the JSON of those. */
static const char *const encodings[][4] = {
    {"null", "00", "010000", "null"},
    {"[true,false,-128,128,32768,2147483648]",
     "030600010204070C1504080C801080001400800000180000008000000000", "010000",
     "[true,false,-128,128,32768,2147483648]"},
    {"[1.10,1e2,0.0000000001]", "030300060F1920026E0000001C0000000000005940240A0100000000000000",
     "010000", "[1.1,100.0,0.0000000001]"},
    {"9223372036854775808", "280000000000000000800000000000000000", "010000",
     "9223372036854775808"},
    {"100000000000000000000000000000000000000", "1CB1A1162AD3CED247", "010000", "1.0E38"},
    {"9e999", "1C000000000000F07F", "010000", "'Infinity'"},
    {"{'b':{'a':[]},'a':'\\n'}", "0202010008000A0201010003030000050A", "01020001026261",
     "{'a':'\\n','b':{'a':[]}}"},
    {"{'\\ue000':1,'\\ud83d\\ude00':2}", "020201000200040C010C02", "0102000307EE8080F09F9880",
     "{'😀':2,'\uE000':1}"},
};

static void json_becomes_the_bytes_that_java_writes(void **state) {
  (void)state;
  for (size_t i = 0; i < PM_COUNT(encodings); i++) {
    paimon_vector *vector = vector_of(type_of("VARIANT NOT NULL"),
                                      pm_arena_format(&arena, "[%s]", quoted(encodings[i][0])));
    for (size_t part = 0; part < 2; part++) {
      pm_buffer hex = {0};
      pm_hex_print(&hex, pm_vector_bytes(vector->children[part], 0));
      assert_string_equal(kept(&hex), encodings[i][1 + part]);
    }
    assert_string_equal(json_of(vector, 0, &pm_type_variant), quoted(encodings[i][3]));
    pm_release(vector);
  }
}

static void other_kinds_print_as_in_java(void **state) {
  static const char *const cases[][2] = {
      {"2C0C4D0000", "'2024-01-02'"},
      {"30FFFFFFFFFFFFFFFF", "'1969-12-31 23:59:59.999999+00:00'"},
      {"3490D0030000000000", "'1970-01-01 00:00:00.25'"},
      {"38CDCCCC3D", "0.1"},
      {"1C000000000000F87F", "'NaN'"},
      {"3C0400000000FF1020", "'AP8QIA=='"},
      {"40020000006869", "'hi'"},
      {"50EEF7C7F20FF5EE0B90C5C162EE2CFE14", "'eef7c7f2-0ff5-ee0b-90c5-c162ee2cfe14'"},
  };
  (void)state;
  for (size_t i = 0; i < PM_COUNT(cases); i++) {
    const char *json;
    OK(print(&json, cases[i][0], "010000"));
    assert_string_equal(json, quoted(cases[i][1]));
  }
}

static void large_objects_get_wide_headers(void **state) {
  pm_buffer text = {0};
  (void)state;
  for (int i = 0; i < 9000; i++) {
    pm_buffer_format(&text, "%s\"key %04d\":\"value %d\"", i > 0 ? "," : "[{", i, i);
  }
  pm_buffer_text(&text, "}]");
  const char *rows = kept(&text);
  paimon_vector *vector = vector_of(&pm_type_variant, rows);
  /* A four-byte count, two-byte ids and three-byte offsets. */
  assert_int_equal(pm_vector_bytes(vector->children[0], 0).data[0], 0x5A);
  assert_string_equal(rows_of(vector, &pm_type_variant), rows);
}

static void damage_gives_the_cause(void **state) {
  static const char *const cases[][3] = {
      {"", "010000", "cut short"},
      {"00", "01", "metadata is cut short"},
      {"40FFFFFFFF", "010000", "cut short"},
      {"13FFFFFFFF00", "010000", "cut short"},
      {"0301010100", "010000", "outside its container"},
      {"020101000100", "0101000161", "not in its metadata"},
      {"020100000100", "0101000261", "outside its metadata"},
      {"030200000100", "010000", "overlap"},
      {"202701000000", "010000", "scale"},
  };
  const char *json;
  (void)state;
  for (size_t i = 0; i < PM_COUNT(cases); i++) {
    FAILS(print(&json, cases[i][0], cases[i][1]), PAIMON_CORRUPT, cases[i][2]);
  }
  FAILS(print(&json, "FC", "010000"), PAIMON_UNSUPPORTED, "type 63");
  FAILS(print(&json, "00", "020000"), PAIMON_UNSUPPORTED, "version 2");
}

static void nesting_is_limited(void **state) {
  const char *value = "00";
  const char *json;
  (void)state;
  for (int depth = 1; depth <= PM_MAX_DEPTH + 1; depth++) {
    OK(print(&json, value, "010000"));
    const size_t size = strlen(value) / 2;
    value = pm_arena_format(&arena, "07010000%02zX%02zX%s", size & 255, size >> 8, value);
  }
  FAILS(print(&json, value, "010000"), PAIMON_UNSUPPORTED, "nested more than");
}

static void any_changed_digit_gives_json_or_an_error(void **state) {
  (void)state;
  for (size_t i = 0; i < PM_COUNT(encodings); i++) {
    for (size_t at = 0; encodings[i][1][at / 16] != 0; at++) {
      char *value = pm_arena_text(&arena, encodings[i][1]);
      const char *json;
      const pm_json_value *parsed;
      value[at / 16] = "0123456789ABCDEF"[at % 16];
      if (print(&json, value, encodings[i][2]) == PAIMON_OK) {
        OK(pm_json_scan(&parsed, &arena, pm_slice_of(json), &err));
      }
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(json_becomes_the_bytes_that_java_writes),
      cmocka_unit_test(other_kinds_print_as_in_java),
      cmocka_unit_test(large_objects_get_wide_headers),
      cmocka_unit_test(damage_gives_the_cause),
      cmocka_unit_test(nesting_is_limited),
      cmocka_unit_test(any_changed_digit_gives_json_or_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, release_arena);
}
