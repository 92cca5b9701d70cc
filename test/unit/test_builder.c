/* What SQL writes accept and refuse, and the JSON that reads give back. */
#include <setjmp.h>
#include <stdarg.h>

#include "engine/data/vector/vector.h"

#include <cmocka.h>

#include "paimonlite/sys/rows.h"
#include "test/unit/values.h"

/* The one row that an append left in the builder as JSON, or "!" and the reason for its failure. */
static const char *outcome(paimon_builder *builder, const paimon_type *type, paimon_status status) {
  const char *result = status == PAIMON_OK ? json_of(paimon_builder_vector(builder), 0, type)
                                           : pm_arena_format(&arena, "!%s", err.message);
  assert_true(status == PAIMON_OK || status == PAIMON_INVALID);
  assert_int_equal(paimon_builder_length(builder), status == PAIMON_OK);
  paimon_builder_free(builder);
  return result;
}

static paimon_builder *builder_of(const paimon_type *type) {
  paimon_builder *builder;
  OK(paimon_builder_new(&builder, type, &err));
  return builder;
}

static paimon_status append(paimon_builder *builder, const char *text) {
  return paimon_builder_append_text(builder, quoted(text), strlen(text), &err);
}

/* A type, the text, and its JSON or "!" and the start of the reason. */
static void assert_outcomes(const char *const (*cases)[3], size_t count) {
  for (size_t i = 0; i < count; i++) {
    const paimon_type *type = type_of(cases[i][0]);
    paimon_builder *builder = builder_of(type);
    const char *found = quoted(outcome(builder, type, append(builder, cases[i][1])));
    const char *wanted = quoted(cases[i][2]);
    if (strncmp(found, wanted, strlen(wanted) + (wanted[0] != '!')) != 0) {
      fail_msg("%s as %s gives %s", cases[i][1], cases[i][0], found);
    }
  }
}

static void numbers_from_text(void **state) {
  static const char *const cases[][3] = {
      {"BOOLEAN", " TRUE ", "true"},
      {"BOOLEAN", "0.0", "false"},
      {"BOOLEAN", "2", "!not a boolean"},
      {"INT", " +42.0 ", "42"},
      {"INT", "1.5e3", "1500"},
      {"INT", "42.5", "!not a whole number"},
      {"INT", "1e-99999999999999999999", "!not a whole number"},
      {"INT", "1,000", "!not a number"},
      {"INT", "", "null"},
      {"INT NOT NULL", " ", "!NULL where"},
      {"TINYINT", "-128", "-128"},
      {"TINYINT", "128", "!out of range for TINYINT"},
      {"BIGINT", "-9223372036854775808", "-9223372036854775808"},
      {"BIGINT", "9223372036854775808", "!out of range"},
      {"BIGINT", "1e99999999999999999999", "!out of range"},
      {"FLOAT", "0.1", "0.1"},
      {"FLOAT", "1e39", "!out of range for FLOAT"},
      {"DOUBLE", "-0", "-0.0"},
      {"DOUBLE", "-Inf", "-9e999"},
      {"DOUBLE", "9.0e+999", "9e999"},
      {"DOUBLE", "1e309", "!out of range"},
      {"DOUBLE", "NaN", "null"},
      {"DOUBLE", "1.5f", "!not a number"},
      {"DECIMAL(4, 2)", "-1.005", "-1.01"},
      {"DECIMAL(4, 2)", ".00499", "0.00"},
      {"DECIMAL(4, 2)", "99.995", "!out of range for DECIMAL(4, 2)"},
      {"DECIMAL(38, 1)", "9999999999999999999999999999999999999.94",
       "9999999999999999999999999999999999999.9"},
      {"DECIMAL(38, 1)", "9999999999999999999999999999999999999.95", "!out of range"},
  };
  (void)state;
  assert_outcomes(cases, PM_COUNT(cases));
}

static void times_from_text(void **state) {
  static const char *const cases[][3] = {
      {"DATE", " 2024-2-29 ", "'2024-02-29'"},
      {"DATE", "2024-01-02 00:00:00", "'2024-01-02'"},
      {"DATE", "-0001-12-31", "'-0001-12-31'"},
      {"DATE", "2023-02-29", "!that month has no day 29"},
      {"DATE", "2024-13-01", "!there is no month 13"},
      {"DATE", "03/04/2026", "!not a date"},
      {"DATE", "20240102", "!not a date"},
      {"DATE", "2024-01-02 03:04", "!a DATE has no time"},
      {"DATE", "+9999999-01-01", "!out of range"},
      {"TIME(3)", "3:04", "'03:04:00'"},
      {"TIME(3)", "03:04:05.1235", "'03:04:05.124'"},
      {"TIME(3)", "23:59:59.9995", "!it rounds to 24:00:00"},
      {"TIME(3)", "24:00", "!there is no time"},
      {"TIMESTAMP(0)", "2026-01-02", "'2026-01-02 00:00:00'"},
      {"TIMESTAMP(2)", "1969-12-31T23:59:59.999", "'1969-12-31 23:59:59.99'"},
      {"TIMESTAMP(9)", "9999-12-31 23:59:59.9999999999", "'9999-12-31 23:59:59.999999999'"},
      {"TIMESTAMP(6)", "2026-01-02T03:04Z", "!TIMESTAMP(6) has no time zone"},
      {"TIMESTAMP(6)", "2026-01-02 03", "!not a timestamp"},
      {"TIMESTAMP(6)", "+300000-01-01", "!out of range"},
      {"TIMESTAMP_LTZ(3)", "2026-01-02T03:04Z", "'2026-01-02 03:04:00'"},
      {"TIMESTAMP_LTZ(3)", "2026-01-02 03:04:05.25+05:30", "'2026-01-01 21:34:05.25'"},
      {"TIMESTAMP_LTZ(3)", "2026-01-02 23:04:05 -0800", "'2026-01-03 07:04:05'"},
      {"TIMESTAMP_LTZ(3)", "2026-01-02 03:04+19", "!not a timestamp"},
  };
  (void)state;
  assert_outcomes(cases, PM_COUNT(cases));
}

static void strings_from_text(void **state) {
  static const char *const cases[][3] = {
      {"VARCHAR(3)", "日本語", "'日本語'"},
      {"VARCHAR(3)", "日本語x", "!too long for VARCHAR(3): 4 characters"},
      {"CHAR(3)", " \n", "' \\n'"},
      {"STRING", "", "''"},
      {"STRING", "a\xED\xA0\x80", "!not valid UTF-8 at byte 1"},
      {"BINARY(2)", "\xFF", "'FF'"},
      {"BINARY(2)", "abc", "!too long for BINARY(2): 3 bytes"},
      {"BLOB", "abc", "'616263'"},
  };
  (void)state;
  assert_outcomes(cases, PM_COUNT(cases));
}

static void nested_values_from_json(void **state) {
  static const char *const cases[][3] = {
      {"ARRAY<INT>", "[1, '2', null]", "[1,2,null]"},
      {"ARRAY<INT>", "null", "null"},
      {"ARRAY<INT>", "[1,", "!not valid JSON"},
      {"ARRAY<INT>", "{}", "!ARRAY<INT> takes a JSON array"},
      {"ARRAY<INT NOT NULL>", "[1,null]", "!element 1: NULL where"},
      {"ARRAY<STRING>", "[[]]", "!element 0: STRING does not take"},
      {"ARRAY<STRING>", "['\xFF']", "!not valid UTF-8"},
      {"ARRAY<BYTES>", "['00ff','']", "['00FF','']"},
      {"ARRAY<BYTES>", "['0']", "!element 0: binary in JSON"},
      {"ARRAY<DOUBLE>", "[-9e999,1e10]", "[-9e999,1.0E10]"},
      {"ARRAY<DECIMAL(38, 2)>", "[123456789012345678901234567890.1]",
       "[123456789012345678901234567890.10]"},
      {"VECTOR<FLOAT, 2>", "[1,null]", "[1.0,null]"},
      {"VECTOR<INT, 2>", "[1,null]", "!element 1: NULL where"},
      {"VECTOR<INT, 2>", "[1]", "!VECTOR<INT, 2> needs 2 elements, not 1"},
      {"MAP<DATE, BOOLEAN>", "{'2024-1-2':1}", "{'2024-01-02':true}"},
      {"MAP<ARRAY<STRING>, INT>", "{'[\\'a\\']':1}", "{'[\\'a\\']':1}"},
      {"MAP<INT, INT>", "{'1':1,'2':2,'1.0':3}", "!the key '1"},
      {"MAP<INT, INT>", "{'':1}", "!key '': NULL where"},
      {"MULTISET<BOOLEAN>", "{'true':2}", "{'true':2}"},
      {"MULTISET<INT>", "{'1':-2}", "!the count of '1' is negative"},
      {"ROW<a INT, b TIME, c VARIANT>", "{'c':{'x':[1]},'a':1}", "{'a':1,'b':null,'c':{'x':[1]}}"},
      {"ROW<a INT NOT NULL>", "{}", "!the missing field 'a': NULL where"},
      {"ROW<a INT>", "{'b':1}", "!the ROW has no field 'b'"},
      {"ROW<a INT>", "{'a':1,'a':1}", "!the field 'a' is given twice"},
      {"ROW<a ARRAY<TINYINT>>", "{'a':[300]}", "!field 'a': element 0: out of range"},
      {"VARIANT", "hello", "!not valid JSON"},
      {"VARIANT", "{'a':1,'a':2}", "!an object has the key 'a' twice"},
  };
  (void)state;
  assert_outcomes(cases, PM_COUNT(cases));
}

static void values_from_numbers(void **state) {
  static const struct {
    const char *type;
    double number;
    const char *from_double;
    const char *from_integer;
  } cases[] = {
      {"BOOLEAN", 1, "true", "true"},
      {"INT", 42.5, "!not a whole number", "42"},
      {"SMALLINT", 32768, "!out of range for SMALLINT", "!out of range for SMALLINT"},
      {"BIGINT", -0x1p63, "!out of range for BIGINT", "-9223372036854775808"},
      {"FLOAT", 16777217, "1.6777216E7", "1.6777216E7"},
      {"DECIMAL(4, 2)", 1.005, "1.01", "1.00"},
      {"DECIMAL(4, 2)", 99.995, "!out of range for DECIMAL(4, 2)", "99.00"},
      {"VARCHAR(2)", 12.5, "!too long for VARCHAR(2): 4 characters", "\"12\""},
      {"DATE", 19724, "!DATE does not take a number", "!DATE does not take a number"},
      {"VARIANT", 2.5, "2.5", "2"},
  };
  (void)state;
  for (size_t i = 0; i < PM_COUNT(cases); i++) {
    const paimon_type *type = type_of(cases[i].type);
    paimon_builder *builder = builder_of(type);
    assert_string_equal(
        outcome(builder, type, paimon_builder_append_double(builder, cases[i].number, &err)),
        cases[i].from_double);
    builder = builder_of(type);
    assert_string_equal(
        outcome(builder, type,
                paimon_builder_append_int64(builder, (int64_t)cases[i].number, &err)),
        cases[i].from_integer);
  }
}

static void failed_and_undone_rows_leave_nothing(void **state) {
  const paimon_type *type = type_of("ROW<a ARRAY<STRING>, b VARIANT, c INT>");
  paimon_builder *builder = builder_of(type);
  paimon_vector *vector;
  (void)state;
  OK(append(builder, "{'a':['first']}"));
  FAILS(append(builder, "{'a':[null,'x'],'b':{'k':1},'c':'?'}"), PAIMON_INVALID, "field 'c'");
  FAILS(paimon_builder_append_bytes(builder, "{}", 2, &err), PAIMON_INVALID, "binary");
  OK(paimon_builder_append_null(builder, &err));
  paimon_builder_truncate(builder, 1);
  OK(append(builder, "{'a':['y'],'b':{'l':2},'c':3}"));
  OK(paimon_builder_append_row(builder, paimon_builder_vector(builder), 0, &err));
  OK(paimon_builder_finish(&vector, builder, &err));
  assert_int_equal(paimon_builder_length(builder), 0);
  paimon_builder_free(builder);
  assert_string_equal(rows_of(vector, type),
                      quoted("[{'a':['first'],'b':null,'c':null},{'a':['y'],'b':{'l':2},'c':3},"
                             "{'a':['first'],'b':null,'c':null}]"));
}

static void batches_take_exact_rows(void **state) {
  const paimon_type *type = type_of("ROW<a VARCHAR(1), b DOUBLE>");
  paimon_builder *columns[] = {builder_of(type->fields[0].type), builder_of(&pm_type_double)};
  paimon_vector *strings = vector_of(&pm_type_string, quoted("['too long']"));
  paimon_vector *reals = vector_of(&pm_type_double, quoted("['NaN']"));
  paimon_vector *batch;
  (void)state;
  OK(paimon_builder_append_row(columns[0], strings, 0, &err));
  FAILS(paimon_builder_append_row(columns[1], strings, 0, &err), PAIMON_INVALID, "type");
  FAILS(paimon_builder_finish_batch(&batch, columns, 2, &err), PAIMON_INVALID, "length");
  OK(paimon_builder_append_row(columns[1], reals, 0, &err));
  OK(paimon_builder_finish_batch(&batch, columns, 2, &err));
  assert_true(isnan(pm_vector_real(batch->children[1], 0)));
  assert_string_equal(rows_of(batch, type), quoted("[{'a':'too long','b':null}]"));
  paimon_builder_free(columns[0]);
  paimon_builder_free(columns[1]);
  pm_release(strings);
  pm_release(reals);
}

/* A new builder has no room, so its first value goes the general way; a used one takes shortcuts.
 */
static void assert_same_when_used(const char *type_text, const char *text, double number) {
  const paimon_type *type = type_of(type_text);
  const char *found[2];
  for (int used = 0; used < 2; used++) {
    paimon_builder *builder = builder_of(type);
    for (int i = 0; i < 40 * used; i++) {
      OK(append(builder, type->layout == PAIMON_LAYOUT_BYTES ? "abc" : ""));
    }
    paimon_builder_truncate(builder, 0);
    found[used] = outcome(builder, type,
                          text != NULL ? append(builder, text)
                          : number == floor(number)
                              ? paimon_builder_append_int64(builder, (int64_t)number, &err)
                              : paimon_builder_append_double(builder, number, &err));
  }
  assert_string_equal(found[0], found[1]);
}

static void shortcuts_change_nothing(void **state) {
  static const char *const dates[] = {"2024-02-29", "2023-02-28", "0000-01-01",
                                      "9999-12-31", "1900-02-29", "2026-04-30"};
  static const char *const types[] = {
      "TINYINT",        "INT",           "BIGINT",        "BOOLEAN",       "FLOAT",
      "DOUBLE",         "DECIMAL(4, 2)", "DECIMAL(2, 2)", "DECIMAL(3, 0)", "DECIMAL(18, 18)",
      "DECIMAL(18, 1)", "DATE",          "STRING"};
  static const double numbers[] = {0,    1,     2,     99,     100,    127,    128,
                                   129,  999,   1000,  0x1p31, 1e17,   0x1p62, 0.5,
                                   0.99, 0.995, 99.99, 99.995, 100.01, 1e-18,  1e13 + 0.5};
  (void)state;
  for (size_t d = 0; d < PM_COUNT(dates); d++) {
    for (size_t at = 0; at < 10; at++) {
      for (const char *with = "01239/:-,. x\xB0\xFF"; *with != 0; with++) {
        char *text = pm_arena_text(&arena, dates[d]);
        text[at] = *with;
        assert_same_when_used("DATE", text, 0);
      }
    }
  }
  for (size_t t = 0; t < PM_COUNT(types); t++) {
    for (size_t n = 0; n < PM_COUNT(numbers); n++) {
      assert_same_when_used(types[t], NULL, numbers[n]);
      assert_same_when_used(types[t], NULL, -numbers[n]);
    }
  }
  for (size_t size = 0; size < 20; size++) {
    for (size_t at = 0; at <= size; at++) {
      char *text = pm_arena_copy(&arena, "abcdefghijklmnopqrstuvwxyz", size);
      text[at] = at < size ? '\xFF' : '\0';
      assert_same_when_used("VARCHAR(17)", text, 0);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(numbers_from_text),
      cmocka_unit_test(times_from_text),
      cmocka_unit_test(strings_from_text),
      cmocka_unit_test(nested_values_from_json),
      cmocka_unit_test(values_from_numbers),
      cmocka_unit_test(shortcuts_change_nothing),
      cmocka_unit_test(failed_and_undone_rows_leave_nothing),
      cmocka_unit_test(batches_take_exact_rows),
  };
  return cmocka_run_group_tests(tests, NULL, release_arena);
}
