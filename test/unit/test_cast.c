/* Casts between the types of two schemas. */
#include <setjmp.h>
#include <stdarg.h>

#include "engine/data/text/cast.h"
#include "engine/data/text/java_text.h"
#include "engine/data/text/text.h"

#include <cmocka.h>

#include "test/unit/values.h"

/* The value's toString, or hex for binary, after casts from STRING to `from` and on to `to`. */
static const char *outcome(const paimon_type *from, const paimon_type *to, const char *text) {
  paimon_vector *string;
  paimon_vector *stored = NULL;
  paimon_vector *result = NULL;
  pm_buffer shown = {0};
  OK(pm_vector_repeat(&string, &pm_type_string, (pm_value){.bytes = pm_slice_of(text)}, 1, &err));
  paimon_status status = pm_cast(&stored, string, &pm_type_string, from, &err);
  if (status == PAIMON_OK) {
    status = pm_cast(&result, stored, from, to, &err);
  }
  const pm_value value = status == PAIMON_OK ? pm_vector_get(result, 0) : PM_NULL_VALUE;
  if (value.null) {
    pm_buffer_text(&shown, status == PAIMON_OK        ? "NULL"
                           : status == PAIMON_INVALID ? "ERROR"
                                                      : "NO RULE");
  } else if (to->kind == PAIMON_BINARY || to->kind == PAIMON_VARBINARY) {
    pm_hex_print(&shown, value.bytes);
  } else {
    pm_java_to_string(&shown, to, &value);
  }
  pm_release(string);
  pm_release(stored);
  pm_release(result);
  return kept(&shown);
}

/* The last column is what the CastExecutors of Java Paimon 2.1.0 give in UTC. */
static void scalars_cast_as_in_java(void **state) {
  static const char *const cases[][4] = {
      {"INT", "TINYINT", "383", "127"},
      {"BIGINT", "FLOAT", "123456789012345678", "1.23456791E17"},
      {"BIGINT", "DECIMAL(4, 2)", "100", "NULL"},
      {"INT", "BOOLEAN", "-2", "true"},
      {"INT", "TIMESTAMP(0)", "-1700000000", "1916-02-18T01:46:40"},
      {"SMALLINT", "TIMESTAMP(0)", "1", "NO RULE"},
      {"INT", "CHAR(4)", "-1", "-1  "},
      {"BOOLEAN", "DECIMAL(4, 2)", "yes", "1.00"},
      {"BOOLEAN", "VARCHAR(3)", "f", "fal"},
      {"DOUBLE", "BOOLEAN", "1", "NO RULE"},
      {"DOUBLE", "TINYINT", "1e10", "-1"},
      {"DOUBLE", "INT", "-1e10", "-2147483648"},
      {"DOUBLE", "BIGINT", "Infinity", "9223372036854775807"},
      {"DOUBLE", "INT", "NaN", "0"},
      {"DOUBLE", "FLOAT", "3.5e38", "Infinity"},
      {"DOUBLE", "DECIMAL(4, 2)", "1.005", "1.01"},
      {"DOUBLE", "DECIMAL(38, 0)", "2e23", "199999999999999980000000"},
      {"DOUBLE", "DECIMAL(4, 2)", "NaN", "ERROR"},
      {"FLOAT", "DOUBLE", "0.1", "0.10000000149011612"},
      {"FLOAT", "DECIMAL(18, 12)", "0.1", "0.100000001490"},
      {"FLOAT", "STRING", "1e10", "1.0E10"},
      {"DECIMAL(9, 3)", "DECIMAL(4, 2)", "-0.005", "-0.01"},
      {"DECIMAL(9, 3)", "DECIMAL(4, 2)", "99.995", "NULL"},
      {"DECIMAL(9, 3)", "DECIMAL(38, 30)", "1.5", "1.500000000000000000000000000000"},
      {"DECIMAL(38, 1)", "INT", "-99999999999999999999999.9", "159383553"},
      {"DECIMAL(18, 4)", "DOUBLE", "12345678901234.5677", "1.2345678901234568E13"},
      {"DECIMAL(38, 10)", "FLOAT", "0.1", "0.1"},
      {"DECIMAL(38, 10)", "STRING", "1e-9", "0.0000000010"},
      {"STRING", "INT", "-.5", "0"},
      {"STRING", "INT", " 1", "ERROR"},
      {"STRING", "INT", "1e3", "ERROR"},
      {"STRING", "TINYINT", "128", "ERROR"},
      {"STRING", "DOUBLE", " 1.5D ", "1.5"},
      {"STRING", "FLOAT", "-0x1.8p1", "-3.0"},
      {"STRING", "DOUBLE", "nan", "ERROR"},
      {"STRING", "DECIMAL(4, 2)", "1e3", "NULL"},
      {"STRING", "BOOLEAN", "maybe", "ERROR"},
      {"STRING", "VARCHAR(3)", "é日本語", "é日本"},
      {"STRING", "CHAR(4)", "é日", "é日  "},
      {"STRING", "BINARY(4)", "é", "C3A90000"},
      {"BYTES", "VARBINARY(2)", "abc", "6162"},
      {"BYTES", "VARCHAR(2)", "abc", "abc"},
      {"STRING", "DATE", "2024", "2024"},
      {"STRING", "DATE", "2024-2", "19754"},
      {"STRING", "DATE", "2024-01-02 anything", "19724"},
      {"STRING", "DATE", "2024-02-30", "ERROR"},
      {"STRING", "TIME(0)", "03:04:05.1235", "11045124"},
      {"STRING", "TIME(0)", "03:04:05+02:00", "18245000"},
      {"STRING", "TIME(0)", "03:04+02:00", "ERROR"},
      {"STRING", "TIMESTAMP(2)", "2024-02-30 3:4:5.129", "2024-02-29T03:04:05.120"},
      {"STRING", "TIMESTAMP(2)", "2024-01-02 24:00:00", "2024-01-03T00:00"},
      {"STRING", "TIMESTAMP(2)", "2024-01-02T03:04:05", "2024-01-02T03:04:05"},
      {"STRING", "TIMESTAMP(6)", "-1", "1969-12-31T23:59:59.999999"},
      {"STRING", "TIMESTAMP(5)", "1", "ERROR"},
      {"STRING", "TIMESTAMP_LTZ(6)", "1", "ERROR"},
      {"DATE", "STRING", "0001-01-01", "0001-01-01"},
      {"DATE", "VARCHAR(7)", "2024-01-02", "2024-01"},
      {"DATE", "TIMESTAMP_LTZ(9)", "1969-12-31", "1969-12-31T00:00"},
      {"TIME(2)", "STRING", "03:04:05.129", "03:04:05.12"},
      {"TIME(3)", "STRING", "03:04:05", "03:04:05.0"},
      {"TIME(0)", "TIME(3)", "03:04:05", "NO RULE"},
      {"TIME(3)", "TIMESTAMP(0)", "03:04:05.25", "1970-01-01T03:04:05.250"},
      {"TIMESTAMP(6)", "STRING", "2024-01-02 03:04:05.1", "2024-01-02 03:04:05.100000"},
      {"TIMESTAMP(3)", "DATE", "1969-12-31 12:00:00", "-1"},
      {"TIMESTAMP_LTZ(3)", "DATE", "1969-12-31 12:00:00", "-1"},
      {"TIMESTAMP(9)", "TIME(0)", "1969-12-31 23:59:59.9876", "86399987"},
      {"TIMESTAMP(3)", "BIGINT", "1969-12-31 23:59:58.5", "-2"},
      {"TIMESTAMP(3)", "TIMESTAMP(0)", "1969-12-31 23:59:58.5", "1969-12-31T23:59:58"},
      {"TIMESTAMP(9)", "TIMESTAMP(5)", "1969-12-31 23:59:59.987654321",
       "1969-12-31T23:59:59.987650"},
      {"TIMESTAMP(3)", "TIMESTAMP_LTZ(9)", "9999-12-31 23:59:59.999", "9999-12-31T23:59:59.999"},
  };
  (void)state;
  for (size_t i = 0; i < PM_COUNT(cases); i++) {
    const char *found = outcome(type_of(cases[i][0]), type_of(cases[i][1]), cases[i][2]);
    if (strcmp(found, cases[i][3]) != 0) {
      fail_msg("'%s' from %s to %s gives %s", cases[i][2], cases[i][0], cases[i][1], found);
    }
  }
}

/* Casts all but the first of `rows`, so that offsets do not start at 0. */
static void assert_casts(const paimon_type *from, const paimon_type *to, const char *rows,
                         const char *expected) {
  paimon_vector *whole = vector_of(from, quoted(rows));
  paimon_vector *slice;
  paimon_vector *result;
  OK(pm_vector_slice(&slice, whole, 1, whole->length - 1, &err));
  OK(pm_cast(&result, slice, from, to, &err));
  assert_string_equal(rows_of(result, to), quoted(expected));
  pm_release(slice);
  pm_release(whole);
}

static void collections_cast_their_items(void **state) {
  (void)state;
  assert_casts(type_of("ARRAY<STRING>"), type_of("ARRAY<INT>"),
               "[['x'],['1',null],null,[],['2.9']]", "[[1,null],null,[],[2]]");
  assert_casts(type_of("MAP<INT, INT>"), type_of("MAP<INT, BIGINT>"),
               "[{'9':9},{'1':-1,'2':null},null]", "[{'1':-1,'2':null},null]");
  assert_casts(type_of("ROW<a ARRAY<DOUBLE>, b MAP<STRING, DATE>>"), type_of("VARCHAR(2)"),
               "[null,{'a':[1e10,null],'b':{'k':'2024-01-02','l':null}},{}]",
               "['{[1.0E10, null], {k -> 2024-01-02, l -> null}}','{null, null}']");
}

static void fields_follow_their_ids(void **state) {
  const pm_field fields[] = {{.name = "a", .type = &pm_type_int, .id = 1},
                             {.name = "b", .type = &pm_type_string, .id = 7}};
  (void)state;
  assert_casts(type_of("ROW<a INT, b STRING>"), pm_type_row(&arena, fields, 2),
               "[null,{'a':1,'b':'2'},null,{'a':3}]",
               "[{'a':2,'b':null},null,{'a':null,'b':null}]");
}

static void what_lies_under_a_null_is_not_cast(void **state) {
  const paimon_type *from = type_of("ROW<a STRING>");
  const paimon_type *to = type_of("ROW<a INT>");
  paimon_vector *stored = vector_of(from, quoted("[{'a':'x'},{'a':'1'}]"));
  paimon_vector *result;
  (void)state;
  FAILS(pm_cast(&result, stored, from, to, &err), PAIMON_INVALID,
        "STRING value 'x' cannot be cast to INT");
  OK(pm_vector_need_validity(stored, &err));
  pm_bit_clear(stored->validity, 0);
  OK(pm_cast(&result, stored, from, to, &err));
  assert_string_equal(rows_of(result, to), quoted("[null,{'a':1}]"));
  pm_release(stored);
}

static void pairs_with_no_rule_are_named(void **state) {
  static const char *const cases[][3] = {
      {"ARRAY<DATE>", "ARRAY<INT>", "from DATE to INT"},
      {"MAP<INT, INT>", "MAP<BIGINT, INT>", "to MAP<BIGINT, INT>"},
      {"MULTISET<INT>", "MULTISET<BIGINT>", "from MULTISET<INT>"},
      {"ARRAY<VARIANT>", "STRING", "from ARRAY<VARIANT>"}};
  (void)state;
  for (size_t i = 0; i < PM_COUNT(cases); i++) {
    FAILS(pm_cast_check(type_of(cases[i][0]), type_of(cases[i][1]), &err), PAIMON_UNSUPPORTED,
          cases[i][2]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(scalars_cast_as_in_java),
      cmocka_unit_test(collections_cast_their_items),
      cmocka_unit_test(fields_follow_their_ids),
      cmocka_unit_test(what_lies_under_a_null_is_not_cast),
      cmocka_unit_test(pairs_with_no_rule_are_named),
  };
  return cmocka_run_group_tests(tests, NULL, release_arena);
}
