/* Types and scalars as text. */
#include <setjmp.h>
#include <stdarg.h>

#include "engine/data/text/calendar.h"
#include "engine/data/text/java_text.h"
#include "engine/data/text/number.h"
#include "engine/data/text/text.h"

#include <cmocka.h>

#include <time.h>

#include "paimonlite/sys/rows.h"
#include "test/unit/values.h"

static uint64_t random_bits(void) {
  static uint64_t seed = 88172645463325252;
  seed ^= seed << 13;
  seed ^= seed >> 7;
  return seed ^= seed << 17;
}

static const char *spelling_of(const paimon_type *type) {
  pm_buffer text = {0};
  pm_type_print(&text, type);
  return kept(&text);
}

static paimon_status from_json(const paimon_type **out, const char *text) {
  const pm_json *json;
  const paimon_type *row;
  text = pm_arena_format(&arena, "[{\"id\":99,\"name\":\"f\",\"type\":%s}]", text);
  OK(pm_json_parse(&json, &arena, pm_slice_of(text), &err));
  PM_TRY(pm_fields_from_json(&row, &arena, json, &err));
  *out = row->fields[0].type;
  return PAIMON_OK;
}

static void types_print_as_in_java(void **state) {
  static const char *const cases[][2] = {
      {"integer not null", "INT NOT NULL"},
      {"varchar", "VARCHAR(1)"},
      {"VARCHAR(2147483647) NULL", "STRING"},
      {"varbinary (2147483647)", "BYTES"},
      {"numeric", "DECIMAL(10, 0)"},
      {"dec(38,38)", "DECIMAL(38, 38)"},
      {"double precision", "DOUBLE"},
      {"time without time zone", "TIME(0)"},
      {"timestamp", "TIMESTAMP(6)"},
      {"timestamp_ltz(3) not null", "TIMESTAMP(3) WITH LOCAL TIME ZONE NOT NULL"},
      {"timestamp with local time zone", "TIMESTAMP(6) WITH LOCAL TIME ZONE"},
      {"int not null array", "ARRAY<INT NOT NULL>"},
      {"map<string,multiset<blob>>", "MAP<STRING, MULTISET<BLOB>>"},
      {"vector<float,3> not null", "VECTOR<FLOAT, 3> NOT NULL"},
      {"row<a variant 'it''s', \"b`c\" row<>>", "ROW<`a` VARIANT COMMENT 'it''s', `b``c` ROW<>>"},
  };
  (void)state;
  for (size_t i = 0; i < PM_COUNT(cases); i++) {
    const paimon_type *type = type_of(cases[i][0]);
    assert_string_equal(spelling_of(type), cases[i][1]);
    assert_string_equal(spelling_of(type_of(cases[i][1])), cases[i][1]);
    pm_buffer json = {0};
    pm_type_to_json(&json, type);
    OK(from_json(&type, kept(&json)));
    assert_string_equal(spelling_of(type), cases[i][1]);
  }
}

static void sqlite_names_apply_on_request(void **state) {
  const paimon_type *type;
  pm_slice text = pm_slice_of("ROW<a INTEGER, b TEXT, c REAL, d BLOB> PRIMARY KEY");
  (void)state;
  OK(pm_type_parse(&type, &arena, &text, &(int32_t){0}, true, &err));
  assert_string_equal(spelling_of(type), "ROW<`a` BIGINT, `b` STRING, `c` DOUBLE, `d` BYTES>");
  assert_true(pm_slice_is(text, "PRIMARY KEY"));
}

static void nested_fields_get_their_ids_inside_out(void **state) {
  pm_buffer json = {0};
  (void)state;
  pm_type_to_json(&json, type_of("ROW<a ROW<b INT> NOT NULL, c VECTOR<INT, 2>>"));
  assert_string_equal(
      kept(&json),
      quoted("{'type':'ROW','fields':[{'id':1,'name':'a','type':{'type':'ROW NOT NULL','fields':"
             "[{'id':0,'name':'b','type':'INT'}]}},{'id':2,'name':'c','type':{'type':'VECTOR',"
             "'element':'INT','length':2}}]}"));
}

static void bad_types_give_the_reason(void **state) {
  pm_buffer deep = {0};
  for (int i = 0; i < 200; i++) {
    pm_buffer_text(&deep, "ARRAY<");
  }
  const char *const cases[][2] = {{"TEXT", "unknown type 'TEXT'"},
                                  {"DECIMAL(39)", "from 1 to 38, not 39"},
                                  {"DECIMAL(5, 6)", "scale must be from 0 to 5"},
                                  {"CHAR(0)", "length"},
                                  {"MAP<INT>", "expected ',' at '>'"},
                                  {"ARRAY<INT", "ends where '>'"},
                                  {"ROW<a INT, a INT>", "two fields are named 'a'"},
                                  {"ROW<`a INT>", "not closed"},
                                  {"VECTOR<STRING, 2>", "VECTOR holds"},
                                  {kept(&deep), "nested more than"}};
  const paimon_type *type;
  (void)state;
  for (size_t i = 0; i < PM_COUNT(cases); i++) {
    pm_slice text = pm_slice_of(cases[i][0]);
    FAILS(pm_type_parse(&type, &arena, &text, &(int32_t){0}, false, &err), PAIMON_INVALID,
          cases[i][1]);
  }
  FAILS(from_json(&type, "\"GEOMETRY(4326)\""), PAIMON_UNSUPPORTED, "GEOMETRY");
  FAILS(from_json(&type, quoted("{'type':'MAP','key':'INT'}")), PAIMON_CORRUPT, "missing");
  FAILS(from_json(&type, quoted("{'type':'ROW','fields':[{'id':1,'name':'a','type':'INT'},"
                                "{'id':1,'name':'b','type':'INT'}]}")),
        PAIMON_CORRUPT, "the id 1");
}

static void scalars_print_as_documented(void **state) {
  const struct {
    pm_int128 value;
    const char *type;
    const char *text;
  } cases[] = {
      {-5, "DECIMAL(4, 2)", "-0.05"},
      {0, "DECIMAL(4, 0)", "0"},
      {PM_INT128_MIN, "DECIMAL(38, 38)", "-1.70141183460469231731687303715884105728"},
      {-719528, "DATE", "0000-01-01"},
      {-719529, "DATE", "-0001-12-31"},
      {INT32_MAX, "DATE", "+5881580-07-11"},
      {11045000, "TIME(3)", "03:04:05"},
      {11045250, "TIME(0)", "03:04:05.25"},
      {-1, "TIMESTAMP(3)", "1969-12-31 23:59:59.999"},
      {INT64_MIN, "TIMESTAMP(3)", "-292275055-05-16 16:47:04.192"},
      {1767323045250000, "TIMESTAMP_LTZ(6)", "2026-01-02 03:04:05.25"},
      {(pm_int128)253402300800 * 1000000000 - 1, "TIMESTAMP(9)", "9999-12-31 23:59:59.999999999"},
  };
  char text[PAIMON_SCALAR_TEXT_SIZE];
  (void)state;
  for (size_t i = 0; i < PM_COUNT(cases); i++) {
    assert_int_equal(paimon_scalar_text(text, type_of(cases[i].type), cases[i].value),
                     strlen(cases[i].text));
    assert_string_equal(text, cases[i].text);
  }
  assert_true(paimon_scalar_text(text, type_of("TIMESTAMP(9)"), PM_INT128_MIN) < sizeof text);
}

static void the_calendar_agrees_with_libc(void **state) {
  (void)state;
  for (int64_t days = -900000; days<3000000; days += days> - 800 && days < 12000 ? 1 : 97) {
    struct tm parts;
    gmtime_r(&(time_t){days * PM_SECONDS_PER_DAY}, &parts);
    const pm_date date = pm_date_of_days(days);
    assert_int_equal(date.year, parts.tm_year + 1900);
    assert_int_equal(date.month, parts.tm_mon + 1);
    assert_int_equal(date.day, parts.tm_mday);
    assert_int_equal(pm_days_of_date(date), days);
  }
}

static void assert_nearest(pm_int128 unscaled, int32_t scale) {
  pm_buffer text = {0};
  pm_decimal_print(&text, unscaled, scale);
  assert_true(paimon_decimal_to_double(unscaled, scale) == strtod(pm_buffer_string(&text), NULL));
  pm_buffer_release(&text);
}

static void decimals_give_the_nearest_double(void **state) {
  (void)state;
  for (int i = 0; i < 20000; i++) {
    const pm_int128 bits = (pm_int128)((pm_uint128)random_bits() << 64 | random_bits());
    assert_nearest(bits >> random_bits() % 128, (int32_t)(random_bits() % 39));
    /* Halfway between two doubles, and one unit to each side. */
    const int32_t scale = (int32_t)(random_bits() % 22);
    const pm_int128 halfway = (pm_int128)(random_bits() >> 10 | 1ULL << 53 | 1);
    assert_nearest(halfway * pm_powers_of_ten[scale] + i % 3 - 1, scale);
  }
}

static const char *real_text(double value, bool single) {
  char text[PM_REAL_TEXT_SIZE];
  return pm_arena_copy(&arena, text, pm_java_real_text(text, value, single));
}

/* The expectations are what Java 17 prints. */
static void reals_print_as_in_java(void **state) {
  static const struct {
    double value;
    const char *as_double;
    const char *as_float;
  } cases[] = {
      {0.0, "0.0", "0.0"},
      {-0.0, "-0.0", "-0.0"},
      {NAN, "NaN", "NaN"},
      {-INFINITY, "-Infinity", "-Infinity"},
      {1, "1.0", "1.0"},
      {0.1, "0.1", "0.1"},
      {0.001, "0.001", "0.001"},
      {0.00099, "9.9E-4", "9.9E-4"},
      {9999999, "9999999.0", "9999999.0"},
      {1e7, "1.0E7", "1.0E7"},
      {123456.789, "123456.789", "123456.79"},
      {2e23, "1.9999999999999998E23", "2.0E23"},
      {1e23, "9.999999999999999E22", "1.0E23"},
      {2e-3, "0.002", "0.002"},
      {0x1p62, "4.6116860184273879E18", "4.611686E18"},
      {0x1p63, "9.223372036854776E18", "9.223372E18"},
      {0x1p-44, "5.6843418860808015E-14", "5.684342E-14"},
      {2.82879384806159e17, "2.82879384806159008E17", "2.82879379E17"},
      {1.1e10, "1.1E10", "1.10000005E10"},
      {5e-324, "4.9E-324", "0.0"},
      {1.4e-45, "1.4E-45", "1.4E-45"},
      {1.7976931348623157e308, "1.7976931348623157E308", "Infinity"},
  };
  (void)state;
  for (size_t i = 0; i < PM_COUNT(cases); i++) {
    assert_string_equal(real_text(cases[i].value, false), cases[i].as_double);
    assert_string_equal(real_text((float)cases[i].value, true), cases[i].as_float);
  }
}

static void printed_reals_read_back(void **state) {
  (void)state;
  for (int i = 0; i < 5000; i++) {
    const bool single = i % 2 == 0;
    const double wide = ldexp((double)(random_bits() >> 11),
                              (int)(random_bits() % (single ? 270 : 2040)) - (single ? 200 : 1100));
    const double value = single ? (float)wide : wide;
    pm_number number;
    assert_true(pm_number_scan(&number, pm_slice_of(real_text(value, single))));
    assert_true(pm_number_real(&number, single) == value);
  }
}

static void a_distant_digit_breaks_a_tie(void **state) {
  pm_number number;
  (void)state;
  assert_true(
      pm_number_scan(&number, pm_slice_of(pm_arena_format(&arena, "9007199254740993.%02000d", 0))));
  assert_true(pm_number_real(&number, false) == 9007199254740992.0);
  assert_true(
      pm_number_scan(&number, pm_slice_of(pm_arena_format(&arena, "9007199254740993.%02000d", 1))));
  assert_true(pm_number_real(&number, false) == 9007199254740994.0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(types_print_as_in_java),
      cmocka_unit_test(sqlite_names_apply_on_request),
      cmocka_unit_test(nested_fields_get_their_ids_inside_out),
      cmocka_unit_test(bad_types_give_the_reason),
      cmocka_unit_test(scalars_print_as_documented),
      cmocka_unit_test(the_calendar_agrees_with_libc),
      cmocka_unit_test(decimals_give_the_nearest_double),
      cmocka_unit_test(reals_print_as_in_java),
      cmocka_unit_test(printed_reals_read_back),
      cmocka_unit_test(a_distant_digit_breaks_a_tie),
  };
  return cmocka_run_group_tests(tests, NULL, release_arena);
}
