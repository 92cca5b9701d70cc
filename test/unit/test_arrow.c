/* The Arrow C Data Interface, with buffers laid out as its specification says. */
#include <setjmp.h>
#include <stdarg.h>

#include "engine/data/arrow/arrow.h"

#include <cmocka.h>

#include "test/unit/values.h"

static void keep_schema(struct ArrowSchema *schema) {
  schema->release = NULL;
}

static void keep_array(struct ArrowArray *array) {
  array->release = NULL;
}

#define SCHEMA(text, ...) \
  (&(struct ArrowSchema){ \
      .format = text, .flags = ARROW_FLAG_NULLABLE, .release = keep_schema, __VA_ARGS__})
#define ARRAY(rows, ...) \
  (&(struct ArrowArray){.length = rows, .null_count = -1, .release = keep_array, __VA_ARGS__})
#define LIST_OF(type, count, items, ...)                                     \
  .count = sizeof((type[]){__VA_ARGS__}) / sizeof(type), .items = (type[]) { \
    __VA_ARGS__                                                              \
  }
#define BUFFERS(...) LIST_OF(const void *, n_buffers, buffers, __VA_ARGS__)
#define FIELDS(...) LIST_OF(struct ArrowSchema *, n_children, children, __VA_ARGS__)
#define CHILDREN(...) LIST_OF(struct ArrowArray *, n_children, children, __VA_ARGS__)
#define OF(type, ...) ((const type[]){__VA_ARGS__})

static const char *imported(const char *type, const struct ArrowSchema *schema,
                            const struct ArrowArray *array) {
  paimon_vector *vector;
  if (pm_arrow_import(&vector, array, schema, type_of(type), &err) != PAIMON_OK) {
    assert_int_equal(err.status, PAIMON_INVALID);
    return err.message;
  }
  return rows_of(vector, type_of(type));
}

static void numbers_and_times_convert(void **state) {
  const struct ArrowArray *longs =
      ARRAY(3, .offset = 1, BUFFERS(OF(uint8_t, 0x0B), OF(int64_t, 7, -1500, 999, 300)));
  (void)state;
  assert_string_equal(imported("BIGINT", SCHEMA("l"), longs), "[-1500,null,300]");
  assert_string_equal(imported("DECIMAL(20, 0)", SCHEMA("L"), longs),
                      "[18446744073709550116,null,300]");
  assert_string_equal(imported("DECIMAL(2, 0)", SCHEMA("d:9,3,64"), longs), "[-2,null,0]");
  assert_string_equal(imported("TIMESTAMP(3)", SCHEMA("tsu:"), longs),
                      quoted("['1969-12-31 23:59:59.998',null,'1970-01-01 00:00:00']"));
  assert_string_equal(imported("TIMESTAMP_LTZ(9)", SCHEMA("tss:Asia/Tokyo"), longs),
                      quoted("['1969-12-31 23:35:00',null,'1970-01-01 00:05:00']"));
  assert_string_equal(imported("TINYINT", SCHEMA("l"), longs),
                      "a value is out of range for TINYINT");
  assert_string_equal(imported("DECIMAL(3, 3)", SCHEMA("d:9,3,64"), longs),
                      "a value is out of range for DECIMAL(3, 3)");
  assert_string_equal(imported("TIME", SCHEMA("ttu"), longs),
                      "a value is out of range for TIME(0)");
  assert_string_equal(imported("BIGINT NOT NULL", SCHEMA("l"), longs),
                      "NULL where the type is NOT NULL");
  assert_string_equal(imported("TIMESTAMP", SCHEMA("tsu:UTC"), longs),
                      "TIMESTAMP(6) does not take the Arrow format 'tsu:UTC'");
  assert_string_equal(
      imported("FLOAT", SCHEMA("e"), ARRAY(3, BUFFERS(NULL, OF(uint16_t, 0xBE00, 0x7C00, 0)))),
      "[-1.5,9e999,0.0]");
  assert_string_equal(
      imported("BOOLEAN", SCHEMA("b"), ARRAY(2, .offset = 7, BUFFERS(NULL, OF(uint8_t, 0x7F, 1)))),
      "[false,true]");
  assert_string_equal(imported("ARRAY<INT>", SCHEMA("n"), ARRAY(2)), "[null,null]");
}

static void strings_come_in_every_layout(void **state) {
  struct ArrowArray *plain =
      ARRAY(4, .offset = 1, BUFFERS(NULL, OF(int32_t, 0, 1, 3, 3, 4, 7), "xabcdef"));
  static const char views[] =
      "\2\0\0\0ab\0\0\0\0\0\0\0\0\0\0"
      "\15\0\0\0long\0\0\0\0\1\0\0\0";
  (void)state;
  assert_string_equal(imported("STRING", SCHEMA("u"), plain), quoted("['ab','','c','def']"));
  assert_string_equal(imported("CHAR(2)", SCHEMA("u"), plain),
                      "too long for CHAR(2): 3 characters");
  assert_string_equal(
      imported("STRING", SCHEMA("U"), ARRAY(1, BUFFERS(NULL, OF(int64_t, 1, 2), "a\xFF"))),
      "not valid UTF-8 at byte 0");
  assert_string_equal(
      imported("BYTES", SCHEMA("w:2"), ARRAY(1, .offset = 1, BUFFERS(NULL, "abcd"))),
      quoted("['6364']"));
  assert_string_equal(imported("STRING", SCHEMA("vu"),
                               ARRAY(2, BUFFERS(NULL, views, "-longer than 1", OF(int64_t, 14)))),
                      quoted("['ab','longer than 1']"));
  assert_string_equal(imported("STRING", SCHEMA("vu"),
                               ARRAY(2, BUFFERS(NULL, views, "-longer than ", OF(int64_t, 13)))),
                      "the Arrow array is malformed: a view lies outside its buffers");
  const struct ArrowSchema *indexes = SCHEMA("c", .dictionary = SCHEMA("u"));
  assert_string_equal(
      imported("STRING", indexes,
               ARRAY(3, .dictionary = plain, BUFFERS(OF(uint8_t, 5), OF(int8_t, 3, 99, 0)))),
      quoted("['def',null,'ab']"));
  assert_string_equal(
      imported("STRING", indexes, ARRAY(1, .dictionary = plain, BUFFERS(NULL, OF(int8_t, 4)))),
      "the Arrow array is malformed: an offset or an index is out of range");
  assert_string_equal(
      imported("STRING", SCHEMA("u"), ARRAY(4, BUFFERS(NULL, OF(int32_t, 0, 9, 1, 1, 2), "ab"))),
      "the Arrow array is malformed: its offsets do not ascend");
}

static void nested_arrays_keep_their_offsets(void **state) {
  struct ArrowArray *ints = ARRAY(4, .offset = 1, BUFFERS(NULL, OF(int32_t, 0, 1, 2, 3, 4)));
  struct ArrowArray *holes = ARRAY(4, BUFFERS(OF(uint8_t, 0x0B), OF(int32_t, 5, 6, 7, 8)));
  struct ArrowSchema *pair =
      SCHEMA("+s", FIELDS(SCHEMA("i", .name = "b"), SCHEMA("i", .name = "a")));
  struct ArrowArray *pairs =
      ARRAY(3, .offset = 1, BUFFERS(OF(uint8_t, 0x0B)), CHILDREN(ints, holes));
  (void)state;
  assert_string_equal(imported("ROW<a INT NOT NULL, b BIGINT>", pair, pairs),
                      quoted("[{'a':6,'b':2},null,{'a':8,'b':4}]"));
  assert_string_equal(imported("ROW<a INT>", pair, pairs), "the Arrow field 'b' is not expected");
  assert_string_equal(imported("ROW<a INT, b INT, c INT>", pair, pairs),
                      "the Arrow data lacks the field 'c'");
  assert_string_equal(imported("MAP<INT, INT>", SCHEMA("+m", FIELDS(pair)),
                               ARRAY(1, BUFFERS(NULL, OF(int32_t, 1, 3)), CHILDREN(pairs))),
                      quoted("[{'3':null,'4':8}]"));
  assert_string_equal(
      imported("ARRAY<INT>", SCHEMA("+vl", FIELDS(SCHEMA("i"))),
               ARRAY(2, BUFFERS(NULL, OF(int32_t, 2, 0), OF(int32_t, 2, 3)), CHILDREN(ints))),
      "[[3,4],[1,2,3]]");
  assert_string_equal(imported("VECTOR<INT, 2>", SCHEMA("+L", FIELDS(SCHEMA("i"))),
                               ARRAY(1, BUFFERS(NULL, OF(int64_t, 0, 3)), CHILDREN(ints))),
                      "VECTOR<INT, 2> needs 2 elements, not 3");
}

static void schemas_become_types(void **state) {
  const paimon_type *type;
  pm_buffer text = {0};
  struct ArrowSchema *inner = SCHEMA("+s", .name = "b", FIELDS(SCHEMA("I", .name = "c")));
  (void)state;
  inner->flags = 0;
  OK(pm_arrow_type(&type, &arena,
                   SCHEMA("+s", FIELDS(SCHEMA("s", .name = "a", .dictionary = SCHEMA("vu")), inner,
                                       SCHEMA("+w:3", .name = "d", FIELDS(SCHEMA("f"))),
                                       SCHEMA("tsn:UTC", .name = "e"))),
                   &err));
  pm_type_print(&text, type);
  assert_string_equal(kept(&text),
                      "ROW<`a` STRING, `b` ROW<`c` BIGINT> NOT NULL, `d` VECTOR<FLOAT, 3>, "
                      "`e` TIMESTAMP(9) WITH LOCAL TIME ZONE>");
  assert_int_equal(type->fields[1].id, 1);
  assert_int_equal(type->fields[2].id, 3);
  FAILS(pm_arrow_type(&type, &arena, SCHEMA("tDs"), &err), PAIMON_UNSUPPORTED, "'tDs'");
  FAILS(pm_arrow_type(&type, &arena, SCHEMA("d:39,0,256"), &err), PAIMON_UNSUPPORTED, "d:39");
  FAILS(pm_arrow_type(&type, &arena, SCHEMA("+l"), &err), PAIMON_INVALID, "malformed");
}

static void exports_have_arrows_layout_and_outlive_their_source(void **state) {
  const paimon_type *type = type_of("ROW<a BOOLEAN, b DECIMAL(4, 2), c INT NOT NULL, d STRING>");
  paimon_vector *batch =
      vector_of(type, quoted("[{'a':true,'b':-1,'c':1},{'c':2},{'a':true,'c':3}]"));
  struct ArrowSchema schema;
  struct ArrowArray array;
  (void)state;
  pm_release(batch->children[3]);
  OK(pm_vector_repeat(&batch->children[3], &pm_type_string, (pm_value){.bytes = pm_slice_of("ab")},
                      3, &err));
  OK(paimon_type_export(&schema, type, &err));
  OK(paimon_vector_export(&array, batch, type, &err));
  assert_ptr_equal(array.children[2]->buffers[1], batch->children[2]->values);
  pm_release(batch);
  assert_int_equal(schema.children[2]->flags, 0);
  assert_string_equal(schema.children[3]->name, "d");
  assert_int_equal(array.children[0]->null_count, 1);
  assert_memory_equal(array.children[0]->buffers[1], OF(uint8_t, 5), 1);
  assert_memory_equal(array.children[1]->buffers[1], OF(int64_t, -100, -1), 16);
  struct ArrowArray moved = *array.children[3];
  array.children[3]->release = NULL;
  array.release(&array);
  assert_memory_equal(moved.buffers[1], OF(int32_t, 0, 2, 4, 6), 16);
  assert_memory_equal(moved.buffers[2], "ababab", 6);
  moved.release(&moved);
  schema.release(&schema);
  assert_true(array.release == NULL && schema.release == NULL);
}

static void exported_slices_come_back(void **state) {
  static const char *const cases[][4] = {
      {"DECIMAL(38, 1)", "d:38,1", "1", "-1234567890123456789012345.6,null"},
      {"TIME(0)", "ttm", "null", "'03:04:05.25'"},
      {"TIMESTAMP(0)", "tsm:", "null", "'1969-01-02 03:04:05'"},
      {"TIMESTAMP_LTZ(9)", "tsn:UTC", "null", "'1969-01-02 03:04:05.000000001'"},
      {"BLOB", "z", "'01'", "'02',null"},
      {"ARRAY<ARRAY<DATE>>", "+l", "[['2000-01-01']]", "[null,['2024-01-02']],null,[]"},
      {"VECTOR<FLOAT, 2>", "+w:2", "[1,2]", "[3.0,4.0]"},
      {"VECTOR<BOOLEAN, 2>", "+w:2", "[1,1]", "null,[false,true]"},
      {"MULTISET<STRING>", "+m", "{'a':1}", "{'b':2,'c':3},null"},
      {"VARIANT", "+s", "1", "{'a':[1.5]},null"},
  };
  (void)state;
  for (size_t i = 0; i < PM_COUNT(cases); i++) {
    const paimon_type *type = type_of(cases[i][0]);
    paimon_vector *whole =
        vector_of(type, quoted(pm_arena_format(&arena, "[%s,%s]", cases[i][2], cases[i][3])));
    paimon_vector *slice;
    struct ArrowSchema schema;
    struct ArrowArray array;
    OK(pm_vector_slice(&slice, whole, 1, whole->length - 1, &err));
    OK(paimon_type_export(&schema, type, &err));
    OK(paimon_vector_export(&array, slice, type, &err));
    pm_release(slice);
    pm_release(whole);
    assert_string_equal(schema.format, cases[i][1]);
    assert_string_equal(imported(cases[i][0], &schema, &array),
                        quoted(pm_arena_format(&arena, "[%s]", cases[i][3])));
    array.release(&array);
    schema.release(&schema);
  }
}

static void what_arrow_cannot_hold_is_refused(void **state) {
  const paimon_type *type = type_of("ROW<a STRING, t TIMESTAMP(9)>");
  paimon_vector *vector = vector_of(type, quoted("[{'t':'2263-01-01'}]"));
  struct ArrowArray array;
  (void)state;
  FAILS(paimon_vector_export(&array, vector, type, &err), PAIMON_UNSUPPORTED,
        "field 't': the timestamp 2263-01-01");
  assert_null(array.release);
  pm_release(vector);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(numbers_and_times_convert),
      cmocka_unit_test(strings_come_in_every_layout),
      cmocka_unit_test(nested_arrays_keep_their_offsets),
      cmocka_unit_test(schemas_become_types),
      cmocka_unit_test(exports_have_arrows_layout_and_outlive_their_source),
      cmocka_unit_test(exported_slices_come_back),
      cmocka_unit_test(what_arrow_cannot_hold_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, release_arena);
}
