/* Reading in order, from a table that Java wrote: ids 0 to 1999 without 600 to 609. */
#include <setjmp.h>
#include <stdarg.h>

#include "paimonlite/paimon.h"

#include <cmocka.h>

#include "paimonlite/sys/planner.h"
#include "test/unit/check.h"

enum { ID, NAME, LIVE_ROWS = 1990 };

#define KEYED "test/fixtures/pruning_keys/table"

static paimon_read_builder *ids_of(const char *location, const char *memory) {
  paimon_context *context;
  paimon_table *table;
  paimon_read_builder *builder;
  OK(paimon_context_new(&context, &err));
  OK(paimon_context_set(context, "memory", memory, &err));
  OK(paimon_table_open(&table, context, location, NULL, 0, &err));
  OK(paimon_read_builder_new(&builder, table, &err));
  OK(paimon_read_builder_set_projection(builder, (size_t[]){ID}, 1, &err));
  paimon_table_free(table);
  paimon_context_free(context);
  return builder;
}

/* Frees the builder before it reads. Returns how many ids came, each the neighbour of the last. */
static size_t count_in_order(paimon_read_builder *builder, bool descending, bool one_pass) {
  paimon_scan *scan;
  paimon_reader *reader;
  const paimon_split *const *splits;
  bool judged;
  OK(paimon_scan_plan(&scan, builder, &err));
  OK(paimon_scan_orders_in_one_pass(&judged, scan, builder, &err));
  assert_int_equal(judged, one_pass);
  const size_t split_count = paimon_scan_splits(scan, &splits);
  OK(paimon_reader_open(&reader, builder, splits, split_count, &err));
  paimon_scan_free(scan);
  paimon_read_builder_free(builder);
  for (size_t count = 0;;) {
    paimon_vector *batch;
    OK(paimon_reader_next_batch(&batch, reader, &err));
    if (batch == NULL) {
      paimon_reader_free(reader);
      return count;
    }
    const paimon_view ids = paimon_vector_view(paimon_vector_child(batch, 0));
    for (size_t i = 0; i < ids.length; i++, count++) {
      const size_t rank = descending ? LIVE_ROWS - 1 - count : count;
      assert_int_equal(((const int64_t *)ids.values)[i], rank < 600 ? rank : rank + 10);
    }
    paimon_vector_free(batch);
  }
}

/* The names order as the ids do, but the engine cannot know that. */
static void any_order_in_any_memory(void **state) {
  (void)state;
  for (unsigned choice = 0; choice < 16; choice++) {
    const uint32_t flags = choice & 1 ? PAIMON_ORDER_DESCENDING : 0;
    const size_t column = choice & 2 ? NAME : ID;
    const bool tight = choice & 4;
    paimon_read_builder *builder = ids_of(KEYED, tight ? "1" : "256 mb");
    OK(paimon_read_builder_set_order(builder, &column, &flags, 1, &err));
    paimon_read_builder_set_limit(builder, choice & 8 ? 7 : -1);
    assert_int_equal(count_in_order(builder, flags != 0, column == ID && !tight),
                     choice & 8 ? 7 : LIVE_ROWS);
  }
}

static void an_empty_range_of_locators(void **state) {
  (void)state;
  paimon_read_builder *builder = ids_of(KEYED, "256 mb");
  OK(paimon_read_builder_set_order(builder, (size_t[]){ID}, (uint32_t[]){0}, 1, &err));
  OK(paimon_read_builder_set_locators(builder, 5, INT64_MIN, &err));
  assert_int_equal(count_in_order(builder, false, true), 0);
}

static void a_count_keeps_to_the_locators(void **state) {
  (void)state;
  paimon_read_builder *builder = ids_of("test/fixtures/pruning_append/table", "256 mb");
  paimon_scan *scan;
  const paimon_split *const *splits;
  int64_t rows;
  OK(paimon_read_builder_set_locators(builder, 1, 3, &err));
  OK(paimon_scan_plan(&scan, builder, &err));
  const size_t split_count = paimon_scan_splits(scan, &splits);
  OK(paimon_count_rows(&rows, builder, splits, split_count, &err));
  assert_int_equal(rows, 2);
  paimon_scan_free(scan);
  paimon_read_builder_free(builder);
}

static void refusals(void **state) {
  (void)state;
  paimon_read_builder *builder = ids_of(KEYED, "256 mb");
  const size_t columns[] = {ID, 99};
  const uint32_t flags[] = {0, 0, PAIMON_ORDER_AS_TEXT, 64};
  paimon_bytes bytes = {0};
  assert_int_equal(paimon_read_builder_set_order(builder, columns, flags, 2, &err), PAIMON_INVALID);
  for (size_t i = 2; i < 4; i++) {
    assert_int_equal(paimon_read_builder_set_order(builder, columns, flags + i, 1, &err),
                     PAIMON_INVALID);
  }
  OK(paimon_read_builder_set_order(builder, columns, flags, 1, &err));
  assert_int_equal(paimon_read_builder_serialize(&bytes, builder, &err), PAIMON_UNSUPPORTED);
  paimon_read_builder_free(builder);

  builder = ids_of(KEYED "$snapshots", "256 mb");
  assert_int_equal(paimon_read_builder_set_order(builder, columns, flags, 1, &err),
                   PAIMON_UNSUPPORTED);
  paimon_read_builder_free(builder);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_order_in_any_memory), cmocka_unit_test(an_empty_range_of_locators),
      cmocka_unit_test(a_count_keeps_to_the_locators), cmocka_unit_test(refusals)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
