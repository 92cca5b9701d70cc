/* Shredded variants and shared-shredding maps. */
#include <setjmp.h>
#include <stdarg.h>

#include "engine/format/shredding/shredding.h"

#include <cmocka.h>

#include "test/unit/files.h"
#include "test/unit/values.h"

typedef struct reading {
  const pm_shredding *plan;
  paimon_vector *rows;
} reading;

static paimon_status assemble(const paimon_vector *batch, void *context, paimon_error *error) {
  reading *r = context;
  paimon_vector *whole;
  PM_TRY(pm_shredding_assemble(&whole, r->plan, batch->children[0], error));
  const paimon_status status = pm_vector_append_range(r->rows, whole, 0, whole->length, error);
  pm_release(whole);
  return status;
}

/* The rows of a shredded column as JSON, or the reason why there are none. Releases `bytes`. */
static const char *read_column(pm_buffer bytes, const char *name, const char *spelling) {
  pm_field column = {.name = name, .type = type_of(spelling)};
  pm_field stored = column;
  pm_file *file = file_of(&bytes);
  pm_footer *footer;
  reading r;
  OK(pm_footer_load(&footer, file, NULL, NULL, &err));
  OK(pm_vector_of_type(&r.rows, column.type, 0, &err));
  paimon_status status =
      pm_shredding_plan(&r.plan, &stored.type, &arena, footer, &column, NULL, &err);
  if (status == PAIMON_OK && r.plan != NULL) {
    const pm_source source = {
        .file = file, .footer = footer, .columns = pm_type_row(&arena, &stored, 1)};
    status = pm_source_visit(&source, assemble, &r, &err);
  }
  pm_release(footer);
  pm_release(file);
  pm_buffer_release(&bytes);
  const char *rows = rows_of(r.rows, column.type);
  return status != PAIMON_OK ? err.message : r.plan == NULL ? "not shredded" : rows;
}

static void assert_holds(const char *text, const char *part) {
  if (strstr(text, quoted(part)) == NULL) {
    fail_msg("%.300s lacks %s", text, part);
  }
}

static pm_buffer data_file(const char *fixture) {
  return fixture_bytes(pm_arena_format(&arena, "test/fixtures/%s/table/bucket-0/*", fixture), 0);
}

static void maps_that_java_shredded(void **state) {
  (void)state;
  assert_holds(
      read_column(data_file("shared_shredding_map_parquet"), "metrics", "MAP<STRING, BIGINT>"),
      "null,null,{'more than sixteen code points azyxa':-9223372036854775808,' "
      "':7034506501891720939,"
      "'more than sixteen code points z':9223372036854775807},{},{'baay':null}");
  assert_holds(read_column(data_file("shared_shredding_map_orc"), "metrics", "MAP<STRING, BIGINT>"),
               "null,null,{'日本語':-4},null");
  assert_holds(read_column(data_file("shared_shredding_map_orc"), "absent", "MAP<STRING, INT>"),
               "not shredded");
  assert_holds(read_column(data_file("variant_plain"), "doc", "VARIANT"), "not shredded");
}

static void damaged_map_metadata_gives_rows_or_a_reason(void **state) {
  pm_buffer original = data_file("shared_shredding_map_parquet");
  uint8_t *schema = memmem(original.data, original.size, "ARROW:schema", 12);
  size_t refusals = 0;
  (void)state;
  assert_non_null(schema);
  for (size_t at = (size_t)(schema - original.data) + 16;
       at < (size_t)(schema - original.data) + 2400; at += 3) {
    pm_buffer changed = {0};
    pm_buffer_append(&changed, original.data, original.size);
    changed.data[at] = at % 2 == 0 ? '/' : 'B';
    refusals += read_column(changed, "metrics", "MAP<STRING, BIGINT>")[0] != '[';
  }
  assert_true(refusals > 50);
  pm_buffer_release(&original);
}

/* Writes `rows` as a Parquet column of the type `stored`, and reads that as `wanted`. */
static const char *reread(const char *stored, const char *rows, const char *wanted) {
  const pm_field column = {.name = "v", .type = type_of(stored), .id = 99};
  memory_sink sink = {.sink = {keep_bytes}};
  const pm_target target = {&sink.sink, pm_type_row(&arena, &column, 1), "none", NULL};
  paimon_vector *values = vector_of(column.type, quoted(rows));
  paimon_vector *batch;
  pm_file_writer *writer;
  OK(pm_batch_new(&batch, 1, values->length, &err));
  batch->children[0] = values;
  OK(pm_format_named("parquet")->writer->open(&writer, &target, &err));
  OK(pm_format_named("parquet")->writer->write(writer, batch, &err));
  OK(pm_format_named("parquet")->writer->finish(writer, &err));
  pm_format_named("parquet")->writer->free(writer);
  pm_release(batch);
  return read_column(sink.bytes, "v", wanted);
}

#define GROUP(typed) "ROW<value BYTES, typed_value " typed ">"
#define TOP(typed) "ROW<metadata BYTES, value BYTES, typed_value " typed ">"
/* Metadata with the one key "a", and the object {"a":7} that goes with it. */
#define KEYS "'metadata':'0101000161'"
#define OBJECT "'value':'02010000020C07'"

static void objects_join_their_columns_and_the_rest(void **state) {
  (void)state;
  assert_string_equal(
      reread(TOP("ROW<z " GROUP("DECIMAL(4, 2)") ", b " GROUP("ARRAY<" GROUP("DATE") ">") ">"),
             "[{" KEYS "," OBJECT ",'typed_value':{'z':{'typed_value':1.5},'b':{}}},"
             "{" KEYS ",'typed_value':{'z':{'value':'00'},'b':{'typed_value':"
             "[{'typed_value':'2024-01-02'},{" OBJECT "}]}}},null,{" KEYS ",'value':'04'}]",
             "VARIANT"),
      quoted("[{'a':7,'z':1.5},{'b':['2024-01-02',{'a':7}],'z':null},null,true]"));
}

static void variants_inside_other_types(void **state) {
  (void)state;
  assert_string_equal(reread("ROW<n INT, m MAP<INT, ARRAY<" TOP("FLOAT") ">>>",
                             "[{'n':1,'m':{'2':[{" KEYS ",'typed_value':0.1},null,{" KEYS "," OBJECT
                             "}]}},null,{}]",
                             "ROW<m MAP<INT, ARRAY<VARIANT>>, n INT>"),
                      quoted("[{'m':{'2':[0.1,null,{'a':7}]},'n':1},null,{'m':null,'n':null}]"));
}

static void malformed_shredding_is_refused(void **state) {
  (void)state;
  assert_holds(reread(TOP("INT"), "[{" KEYS "}]", "VARIANT"), "a shredded value is missing");
  assert_holds(reread(TOP("INT"), "[{'typed_value':1}]", "VARIANT"), "metadata is cut short");
  assert_holds(reread(TOP("ROW<a INT>"), "[]", "VARIANT"), "INT is not how a variant is shredded");
  assert_holds(reread(TOP("MAP<INT, INT>"), "[]", "VARIANT"), "shredded as MAP<INT, INT>");
  assert_holds(reread(TOP("ROW<a " GROUP("INT") ">"), "[{" KEYS ",'value':'04','typed_value':{}}]",
                      "VARIANT"),
               "is no object");
  assert_holds(reread(TOP("ROW<a " GROUP("INT") ">"),
                      "[{" KEYS "," OBJECT ",'typed_value':{'a':{'typed_value':1}}}]", "VARIANT"),
               "the key 'a' twice");
  assert_int_equal(err.status, PAIMON_CORRUPT);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(maps_that_java_shredded),
      cmocka_unit_test(damaged_map_metadata_gives_rows_or_a_reason),
      cmocka_unit_test(objects_join_their_columns_and_the_rest),
      cmocka_unit_test(variants_inside_other_types),
      cmocka_unit_test(malformed_shredding_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, release_arena);
}
