/* Compares the extremes that manifests give with those that a read finds. */
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "engine/read/read_builder.h"
#include "test/unit/check.h"

static void assert_read_agrees(const pm_extremes *claimed, paimon_read_builder *builder,
                               const paimon_scan *scan, size_t column) {
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(scan, &splits);
  paimon_reader *reader;
  OK(paimon_read_builder_set_projection(builder, &column, 1, &err));
  OK(paimon_reader_open(&reader, builder, splits, count, &err));
  bool met_min = claimed->min.null;
  bool met_max = claimed->max.null;
  while (true) {
    paimon_vector *batch;
    OK(paimon_reader_next_batch(&batch, reader, &err));
    if (batch == NULL) {
      break;
    }
    const paimon_vector *values = batch->children[0];
    for (size_t row = 0; row < batch->length; row++) {
      if (!pm_vector_is_null(values, row)) {
        const pm_value value = pm_vector_get(values, row);
        const int from_min = pm_value_compare(values->layout, &value, &claimed->min);
        const int from_max = pm_value_compare(values->layout, &value, &claimed->max);
        assert_true(from_min >= 0 && from_max <= 0);
        met_min |= from_min == 0;
        met_max |= from_max == 0;
      }
    }
    pm_release(batch);
  }
  assert_true(met_min && met_max);
  paimon_reader_free(reader);
}

/* Returns how many of the table's columns have known extremes. */
static size_t check_columns(const paimon_table *table, const paimon_predicate *filter) {
  paimon_read_builder *builder;
  paimon_scan *scan = NULL;
  size_t known = 0;
  OK(paimon_read_builder_new(&builder, table, &err));
  paimon_read_builder_set_filter(builder, filter);
  const bool is_planned = paimon_scan_plan(&scan, builder, &err) == PAIMON_OK;
  for (size_t column = 0; is_planned && column < table->type->field_count; column++) {
    pm_extremes extremes;
    if (pm_builder_extremes(&extremes, builder, scan, column, &err) == PAIMON_OK &&
        extremes.is_known) {
      assert_read_agrees(&extremes, builder, scan, column);
      known++;
    }
  }
  paimon_scan_free(scan);
  paimon_read_builder_free(builder);
  return known;
}

static void every_fixture_agrees_with_its_manifests(void **state) {
  (void)state;
  glob_t found;
  paimon_context *context;
  assert_int_equal(glob("test/fixtures/*/table", 0, NULL, &found), 0);
  OK(paimon_context_new(&context, &err));
  size_t known = 0;
  size_t known_under_filter = 0;
  for (size_t i = 0; i < found.gl_pathc; i++) {
    paimon_table *table;
    if (paimon_table_open(&table, context, found.gl_pathv[i], NULL, 0, &err) != PAIMON_OK) {
      continue; /* Some fixtures are there to be refused. */
    }
    known += check_columns(table, NULL);
    for (size_t column = 0; column < table->type->field_count; column++) {
      paimon_predicate *filter;
      if (paimon_predicate_new(&filter, table, column, PAIMON_IS_NULL, NULL, 0, &err) ==
          PAIMON_OK) {
        known_under_filter += check_columns(table, filter);
        paimon_predicate_free(filter);
      }
    }
    paimon_table_free(table);
  }
  assert_true(known > 50 && known_under_filter > 0);
  paimon_context_free(context);
  globfree(&found);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_fixture_agrees_with_its_manifests)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
