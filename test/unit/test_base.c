#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "engine/base/json.h"
#include "engine/base/map.h"
#include "engine/base/options/options.h"
#include "engine/data/text/json_scanner.h"
#include "test/unit/check.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* From a copy with nothing after it, so that reading past the end shows under ASan. */
static paimon_status parse(const pm_json **out, pm_slice text) {
  uint8_t *copy = malloc(text.size);
  pm_copy(copy, text.data, text.size);
  const pm_json_value *value;
  const paimon_status scanned = pm_json_scan(&value, &arena, (pm_slice){copy, text.size}, &err);
  const paimon_status status = pm_json_parse(out, &arena, (pm_slice){copy, text.size}, &err);
  assert_int_equal(status, scanned); /* Metadata and cell values follow the same grammar. */
  free(copy);
  return status;
}

TEST(json_keeps_numbers_and_escapes) {
  const pm_slice text = pm_slice_of(
      "\xEF\xBB\xBF { \"max\": 9223372036854775807, \"min\": -9223372036854775808, \"no\": null,\n"
      "\"over\": 9223372036854775808, \"s\": \"\\u00e9\\ud83d\\ude00\\u0000\\/\\n\\\"\",\n"
      "\"list\": [1.50e+3, true, [], {}]}");
  const pm_json *json;
  OK(parse(&json, text));
  int64_t number = 5;
  OK(pm_json_integer(&number, json, "no", false, &err));
  assert_int_equal(number, 5);
  OK(pm_json_integer(&number, json, "max", true, &err));
  assert_true(number == INT64_MAX);
  OK(pm_json_integer(&number, json, "min", true, &err));
  assert_true(number == INT64_MIN);
  assert_int_equal(pm_json_integer(&number, json, "over", true, &err), PAIMON_CORRUPT);
  assert_int_equal(pm_json_integer(&number, json, "MAX", true, &err), PAIMON_CORRUPT);
  assert_null(pm_json_string(json, "max"));
  pm_buffer out = {0};
  assert_string_equal(pm_json_string(json, "s"), "é😀");
  assert_true(pm_json_holds_nul(pm_json_member(json, "s")));
  pm_json_print(&out, pm_json_member(json, "s"));
  pm_json_print(&out, pm_json_member(json, "list"));
  assert_string_equal(pm_buffer_string(&out),
                      "\"\\u00e9\\ud83d\\ude00\\u0000\\/\\n\\\"\"[1.50e+3,true,[],{}]");
  for (size_t size = 0; size < text.size; size++) {
    assert_int_equal(parse(&json, (pm_slice){text.data, size}), PAIMON_CORRUPT);
  }
  pm_buffer_release(&out);
  pm_arena_release(&arena);
}

TEST(malformed_json_is_refused) {
  static const char *const texts[] = {
      "[1,]",    "{\"a\":1,}", "{a:1}",       "01",          "1.",      "-",    "1e",
      "1 2",     "[-.5]",      "[1e5-]",      "\"\\u12zz\"", "[\v1]",   "\"\\", "nul",
      "\"\\x\"", "\"\\u12\"",  "\"\\ud83d\"", "\"\\ude00\"", "\"a\nb\""};
  const pm_json *json;
  for (size_t i = 0; i < PM_COUNT(texts); i++) {
    assert_int_equal(parse(&json, pm_slice_of(texts[i])), PAIMON_CORRUPT);
  }
  static uint8_t deep[100000];
  memset(deep, '[', sizeof deep);
  assert_int_equal(parse(&json, (pm_slice){deep, sizeof deep}), PAIMON_CORRUPT);
  assert_non_null(strstr(err.message, "nested"));
  pm_arena_release(&arena);
}

TEST(json_escapes_control_characters_as_java_does) {
  static const char text[] = "{\"\\u001B\":\"\\u001Fa\\\\u001a\\u000E\"}";
  const pm_json *json;
  OK(parse(&json, pm_slice_of(text)));
  pm_buffer out = {0};
  pm_json_print(&out, json);
  assert_string_equal(pm_buffer_string(&out), text);
  pm_buffer_release(&out);
  pm_arena_release(&arena);
}

TEST(json_key_with_nul_is_refused) {
  const pm_json *json;
  assert_int_equal(pm_json_parse(&json, &arena, pm_slice_of("{\"id\\u0000x\":1}"), &err),
                   PAIMON_UNSUPPORTED);
  pm_arena_release(&arena);
}

static int allocations_left;

static void *failing_malloc(size_t size) {
  if (allocations_left-- == 0) {
    errno = ENOMEM;
    return NULL;
  }
  return malloc(size);
}

/* Fails each of cJSON's allocations in turn. The text is either whole or marked as failed. */
TEST(json_tree_prints_as_java_does_or_not_at_all) {
  cJSON_InitHooks(&(cJSON_Hooks){failing_malloc, free});
  bool failed = true;
  for (int allowed = 0; failed; allowed++) {
    allocations_left = allowed;
    const pm_json *parsed;
    const paimon_status status =
        pm_json_parse(&parsed, &arena, pm_slice_of("{\"n\":[1.50,\"\\u0000\"]}"), &err);
    if (status != PAIMON_OK) {
      assert_int_equal(status, PAIMON_NO_MEMORY);
      continue;
    }
    pm_json *root = pm_json_new_object(&arena);
    pm_json_add_integer(root, "min", INT64_MIN);
    pm_json_add_string(root, "absent", NULL);
    pm_json_add_object(root, "empty");
    pm_json *list = pm_json_add_array(root, "list");
    pm_json_add_copy(list, NULL, parsed);
    pm_json_add_array(list, NULL);
    pm_buffer out = {0};
    pm_json_print_indented(&out, root);
    failed = allocations_left < 0;
    assert_int_equal(out.failed, failed);
    if (!failed) {
      assert_string_equal(pm_buffer_string(&out),
                          "{\n  \"min\" : -9223372036854775808,\n  \"empty\" : { },\n"
                          "  \"list\" : [ {\n    \"n\" : [ 1.50, \"\\u0000\" ]\n  }, [ ] ]\n}");
    }
    pm_buffer_release(&out);
  }
  pm_arena_release(&arena);
  cJSON_InitHooks(NULL);
}

static int64_t size_of(const char *text) {
  int64_t size = 0;
  const pm_options options = {&(paimon_option){"size", text}, 1};
  return pm_option_bytes(&size, &options, "size", &err) == PAIMON_OK ? size : -1;
}

TEST(options_are_parsed_or_refused_by_name) {
  assert_int_equal(size_of("12"), 12);
  assert_int_equal(size_of(" 128 MB "), 128 << 20);
  assert_int_equal(size_of("2t"), INT64_C(2) << 40);
  static const char *const bad[] = {"", "mb", "-1", "1.5 mb", "1 lb", "9999999999 tb"};
  for (size_t i = 0; i < PM_COUNT(bad); i++) {
    assert_int_equal(size_of(bad[i]), -1);
    assert_non_null(strstr(err.message, "'size'"));
  }
  const pm_options options = {(paimon_option[]){{"on", " TRUE"}, {"n", "-3"}}, 2};
  bool flag = false;
  int64_t number = 0;
  OK(pm_option_flag(&flag, &options, "on", &err));
  OK(pm_option_flag(&flag, NULL, "on", &err));
  OK(pm_option_integer(&number, &options, "n", &err));
  assert_true(flag && number == -3);
  assert_null(pm_option(&options, "ON"));
  assert_int_equal(pm_option_flag(&flag, &options, "n", &err), PAIMON_INVALID);
  assert_int_equal(pm_option_integer(&number, &options, "on", &err), PAIMON_INVALID);
}

TEST(overrides_replace_add_and_remove) {
  const pm_options base = {(paimon_option[]){{"a", "1"}, {"b", "2"}, {"c", "3"}}, 3};
  const pm_options overrides = {(paimon_option[]){{"d", "4"}, {"b", NULL}, {"a", "5"}, {"a", "6"}},
                                4};
  pm_options merged;
  OK(pm_options_merge(&merged, &arena, &base, &overrides, &err));
  assert_int_equal(merged.count, 3);
  assert_string_equal(merged.items[0].value, "6");
  assert_string_equal(merged.items[1].key, "c");
  assert_string_equal(merged.items[2].key, "d");
  pm_names names;
  OK(pm_names_split(&names, &arena, " a b ,c,, ", &err));
  assert_int_equal(names.count, 2);
  assert_true(pm_names_contain(&names, "a b") && !pm_names_contain(&names, "a"));
  pm_arena_release(&arena);
}

TEST(a_map_grows_and_owns_its_keys) {
  pm_map map = {0};
  assert_true(pm_map_get(&map, pm_slice_of("")) == PM_ABSENT);
  OK(pm_map_put(&map, (pm_slice){0}, 9, &err));
  for (size_t i = 0; i < 6000; i++) {
    OK(pm_map_put(&map, (pm_slice){(uint8_t *)&(size_t){i % 5000}, sizeof i}, i, &err));
  }
  assert_int_equal(map.count, 5001);
  assert_int_equal(pm_map_get(&map, pm_slice_of("")), 9);
  for (size_t i = 0; i < 6000; i++) {
    const size_t wanted = i < 1000 ? i + 5000 : i < 5000 ? i : PM_ABSENT;
    assert_true(pm_map_get(&map, (pm_slice){(uint8_t *)&i, sizeof i}) == wanted);
  }
  pm_map_release(&map);
}

TEST(signed_bytes_are_shortest_and_round_trip) {
  const struct {
    pm_int128 value;
    size_t size;
  } cases[] = {{0, 1},
               {-1, 1},
               {127, 1},
               {128, 2},
               {-128, 1},
               {-129, 2},
               {PM_INT128_MAX, 16},
               {PM_INT128_MIN, 16}};
  pm_int128 value;
  for (size_t i = 0; i < PM_COUNT(cases); i++) {
    uint8_t bytes[17] = {cases[i].value < 0 ? 0xFF : 0};
    assert_int_equal(pm_store_be_signed(bytes + 1, cases[i].value), cases[i].size);
    assert_true(pm_load_be_signed(&value, (pm_slice){bytes, cases[i].size + 1}));
    assert_true(value == cases[i].value);
  }
  assert_false(pm_load_be_signed(&value, (pm_slice){(uint8_t[17]){0, 0x80}, 17}));
}

TEST(bits_are_copied_at_every_alignment) {
  const uint8_t from[] = {0xA5, 0x3C, 0xFF, 0x01, 0x96, 0x7E, 0x00, 0xD2, 0x4B, 0x18};
  for (size_t round = 0; round < (size_t)9 * 9 * 72; round++) {
    const size_t to_start = round % 9;
    const size_t from_start = round / 9 % 9;
    const size_t count = round / 81;
    uint8_t to[sizeof from];
    memset(to, 0x55, sizeof to);
    pm_bits_copy(to, to_start, from, from_start, count);
    size_t set = 0;
    for (size_t i = 0; i < 8 * sizeof to; i++) {
      const bool copied = i >= to_start && i < to_start + count;
      assert_int_equal(pm_bit(to, i),
                       copied ? pm_bit(from, i - to_start + from_start) : i % 2 == 0);
      set += i < count && pm_bit(to, i);
    }
    assert_int_equal(pm_bits_count(to, count), set);
  }
}

TEST(utf8_ends_at_the_first_malformed_character) {
  static const char *const tails[] = {"",
                                      "\x80",
                                      "\xC0\xAF",
                                      "\xE0\x9F\xBF",
                                      "\xED\xA0\x80",
                                      "\xF4\x90\x80\x80",
                                      "\xF0\x9F\x98",
                                      "\xE2\x82z"};
  for (size_t i = 0; i < PM_COUNT(tails); i++) {
    const char *text = pm_arena_format(&arena, "aé日😀%s", tails[i]);
    assert_int_equal(pm_utf8_valid_prefix(pm_slice_of(text)), 10);
  }
  pm_arena_release(&arena);
}

TEST(an_input_fails_for_good_at_its_end) {
  pm_buffer bytes = {0};
  pm_buffer_varint(&bytes, pm_zigzag_encode(INT64_MIN));
  pm_buffer_text(&bytes, "\1\2\3");
  pm_input in = pm_input_of(pm_buffer_slice(&bytes));
  assert_true(pm_input_zigzag(&in) == INT64_MIN);
  assert_int_equal(pm_input_be16(&in), 0x0102);
  assert_false(in.failed);
  assert_int_equal(pm_input_le16(&in), 0);
  assert_int_equal(pm_input_byte(&in), 0);
  assert_true(in.failed);
  in = pm_input_of(pm_slice_of("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01"));
  assert_true(pm_input_varint(&in) == 0 && in.failed);
  pm_buffer_release(&bytes);
}

TEST(a_buffer_remembers_a_failed_append) {
  pm_buffer bytes = {0};
  pm_buffer_text(&bytes, "abc");
  assert_null(pm_buffer_extend(&bytes, SIZE_MAX - 1));
  pm_buffer_text(&bytes, "def");
  assert_int_equal(pm_buffer_check(&bytes, &err), PAIMON_NO_MEMORY);
  assert_null(pm_buffer_string(&bytes));
  assert_null(pm_arena_array(&arena, SIZE_MAX / 2, 4));
  pm_buffer_release(&bytes);
}

TEST(a_long_message_is_cut_between_characters) {
  pm_buffer name = {0};
  for (size_t i = 0; i < 500; i++) {
    pm_buffer_text(&name, "日");
  }
  const paimon_status status = pm_corrupt(&err, "%s", pm_buffer_string(&name));
  assert_int_equal(pm_within(status, &err, "in '%s'", "x"), PAIMON_CORRUPT);
  assert_memory_equal(err.message, "in 'x': 日", 11);
  assert_int_equal(pm_utf8_valid_prefix(pm_slice_of(err.message)), strlen(err.message));
  pm_buffer_release(&name);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(json_keeps_numbers_and_escapes),
      cmocka_unit_test(malformed_json_is_refused),
      cmocka_unit_test(json_escapes_control_characters_as_java_does),
      cmocka_unit_test(json_key_with_nul_is_refused),
      cmocka_unit_test(json_tree_prints_as_java_does_or_not_at_all),
      cmocka_unit_test(options_are_parsed_or_refused_by_name),
      cmocka_unit_test(overrides_replace_add_and_remove),
      cmocka_unit_test(a_map_grows_and_owns_its_keys),
      cmocka_unit_test(signed_bytes_are_shortest_and_round_trip),
      cmocka_unit_test(bits_are_copied_at_every_alignment),
      cmocka_unit_test(utf8_ends_at_the_first_malformed_character),
      cmocka_unit_test(an_input_fails_for_good_at_its_end),
      cmocka_unit_test(a_buffer_remembers_a_failed_append),
      cmocka_unit_test(a_long_message_is_cut_between_characters),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
