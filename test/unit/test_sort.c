/* Sorting in memory and through the spill file. */
#include <setjmp.h>
#include <stdarg.h>

#include "engine/io/spill_file.h"
#include "engine/merge/key_sort.h"
#include "paimonlite/sys/planner.h"

#include <cmocka.h>

#include "test/unit/reading.h"
#include "test/unit/written_rows.h"

enum { ID, NUMBER, WORD, REAL, NESTED };
enum { ROWS = 80000 };

static void spilled_rows_come_back_as_they_were(void **state) {
  (void)state;
  const paimon_type *type =
      type_of("ROW<a INT, b STRING, c ARRAY<ROW<d DECIMAL(30, 0), e MAP<STRING, DOUBLE>>>>");
  const char *text = quoted(
      "[{'a':0,'b':'first','c':[{'d':1,'e':{'x':1.5}}]},{'a':null,'b':'','c':null},null,"
      "{'a':3,'b':null,'c':[null,{'d':null,'e':{}},{'d':7,'e':{'y':null,'z':2.5}}]}]");
  paimon_vector *all = vector_of(type, text);
  pm_spill_file file = {.purpose = "a test"};
  for (size_t start = 0; start <= all->length; start++) {
    pm_spilled range;
    paimon_vector *back;
    paimon_vector *slice;
    OK(pm_spill_rows(&range, &file, all, start, all->length - start, &err));
    OK(pm_spill_take_rows(&back, &file, range, &err));
    OK(pm_vector_slice(&slice, all, start, all->length - start, &err));
    assert_string_equal(rows_of(back, type), rows_of(slice, type));
  }
  pm_spill_close(&file);
  pm_release(all);
}

static void null_keys_sort_before_the_lowest_value(void **state) {
  (void)state;
  paimon_vector *batch = vector_of(
      type_of("ROW<a INT, b INT>"),
      quoted("[{'a':-2147483648,'b':3},{'a':null,'b':5},{'a':0,'b':null},{'a':null,'b':4},"
             "{'a':0,'b':-2147483648},{'a':null,'b':5},{'a':-1,'b':1}]"));
  uint32_t order[7];
  bool starts_key[7];
  const pm_columns key = {(size_t[]){0, 1}, 2};
  OK(pm_key_sort(order, starts_key, batch, key, &(pm_sequence_rule){0}, &err));
  assert_memory_equal(order, ((uint32_t[]){3, 1, 5, 0, 6, 2, 4}), sizeof order);
  assert_memory_equal(starts_key, ((bool[]){1, 1, 0, 1, 1, 1, 1}), sizeof starts_key);
  pm_release(batch);
}

/* Writes one file of `count` rows, whose ids start at `first`. */
static void write_file(size_t first, size_t count) {
  pm_buffer text = {0};
  for (size_t id = first; id < first + count; id++) {
    const int mixed = (int)(id * 7919 % 1009);
    pm_buffer_format(&text, "%c[%zu,", id == first ? '[' : ',', id);
    pm_buffer_format(&text, id % 11 == 0 ? "null," : "%d,", mixed - 500);
    pm_buffer_format(&text, id % 7 == 0 ? "null," : "'longer than a key prefix %d',", mixed % 50);
    pm_buffer_format(&text, "%s,[%zu]]", (const char *[]){"-0.0", "0.0", "-1.5", "null"}[id % 4],
                     id);
  }
  pm_buffer_byte(&text, ']');
  OK(finish(begin_with(kept(&text))));
}

static void create_unsorted_files(void) {
  create("id BIGINT, number INT, word STRING, fraction DOUBLE, nested ARRAY<BIGINT>",
         "write-only=true");
  write_file(0, ROWS - 10000);
  write_file(ROWS - 10000, 10000);
}

/* Reads the table in an order that its files do not have. Returns a hash of the order of the ids.
 */
static uint64_t read_sorted(const char *memory, const size_t columns[2], const uint32_t flags[2]) {
  OK(paimon_context_set(context, "memory", memory, &err));
  paimon_table *table = open_suffix("");
  paimon_read_builder *builder;
  OK(paimon_read_builder_new(&builder, table, &err));
  OK(paimon_read_builder_set_order(builder, columns, flags, 2, &err));
  paimon_reader *reader = reader_of(builder);
  paimon_vector *all;
  OK(pm_vector_of_type(&all, table->type, 0, &err));
  for (paimon_vector *batch;; pm_release(batch)) {
    OK(paimon_reader_next_batch(&batch, reader, &err));
    if (batch == NULL) {
      break;
    }
    OK(pm_vector_append_range(all, batch, 0, batch->length, &err));
  }
  assert_int_equal(all->length, ROWS);
  assert_int_equal(paimon_read_builder_counter(builder, PAIMON_ROWS_READ), ROWS);

  uint64_t hash = 0;
  const int64_t *ids = all->children[ID]->values;
  for (size_t row = 0; row < ROWS; row++) {
    int order = row == 0 ? -1 : 0;
    for (size_t i = 0; order == 0 && i < 2; i++) {
      order = pm_vector_compare(all->children[columns[i]], row - 1, all->children[columns[i]], row);
      order = flags[i] & PAIMON_ORDER_DESCENDING ? -order : order;
    }
    assert_true(order < 0 || (order == 0 && ids[row - 1] < ids[row]));
    assert_int_equal(PM_VALUES(all->children[NESTED]->children[0], int64_t)[row], ids[row]);
    hash = hash * 31 + (uint64_t)ids[row];
  }
  pm_release(all);
  paimon_reader_free(reader);
  paimon_read_builder_free(builder);
  paimon_table_free(table);
  return hash;
}

/* With the least memory, each batch becomes a run, and the first file has more than one merge can
 * take. */
static void the_input_is_read_once_in_any_memory(void **state) {
  (void)state;
  create_unsorted_files();
  const size_t columns[][2] = {{NUMBER, WORD}, {WORD, NUMBER}, {REAL, NUMBER}};
  const uint32_t flags[][2] = {
      {0, 0}, {0, PAIMON_ORDER_DESCENDING}, {PAIMON_ORDER_DESCENDING, PAIMON_ORDER_DESCENDING}};
  for (size_t i = 0; i < PM_COUNT(columns); i++) {
    const uint64_t in_memory = read_sorted("256 mb", columns[i], flags[i]);
    assert_int_equal(read_sorted("1", columns[i], flags[i]), in_memory);
  }
  paimon_reservation all = paimon_reservation_of(paimon_context_budget(context));
  assert_int_equal(paimon_reservation_room(&all), 1);
  paimon_reservation_release(&all);
}

/* Reads the ids in descending order of NUMBER, which has many ties and NULLs, with the least
 * memory. Returns how many rows were decoded. */
static int64_t read_ids(pm_buffer *ids, int64_t limit, bool may_stop_early) {
  OK(paimon_context_set(context, "memory", "1", &err));
  paimon_table *table = open_suffix("");
  paimon_read_builder *builder;
  OK(paimon_read_builder_new(&builder, table, &err));
  OK(paimon_read_builder_set_order(builder, (size_t[]){NUMBER},
                                   (uint32_t[]){PAIMON_ORDER_DESCENDING}, 1, &err));
  paimon_read_builder_set_limit(builder, limit);
  if (may_stop_early) {
    paimon_read_builder_expect_early_stop(builder);
  }
  paimon_reader *reader = reader_of(builder);
  ids->size = 0;
  for (paimon_vector *batch;; pm_release(batch)) {
    OK(paimon_reader_next_batch(&batch, reader, &err));
    if (batch == NULL) {
      break;
    }
    pm_buffer_append(ids, batch->children[ID]->values, batch->length * sizeof(int64_t));
  }
  assert_int_equal(PM_ITEM_COUNT(*ids, int64_t), limit < 0 ? ROWS : limit);
  const int64_t decoded = paimon_read_builder_counter(builder, PAIMON_ROWS_READ);
  paimon_reader_free(reader);
  paimon_read_builder_free(builder);
  paimon_table_free(table);
  return decoded;
}

static void the_first_rows_need_one_pass_and_no_file(void **state) {
  (void)state;
  create_unsorted_files();
  pm_buffer all = {0};
  pm_buffer some = {0};
  assert_int_equal(read_ids(&all, -1, false), ROWS);
  /* Too many rows to keep are spilled at once. */
  assert_int_equal(read_ids(&some, ROWS / 2, false), ROWS);
  assert_memory_equal(some.data, all.data, some.size);
  /* A wrong expectation costs one more pass. */
  assert_int_equal(read_ids(&some, -1, true), 2 * ROWS);
  assert_memory_equal(some.data, all.data, all.size);

  assert_int_equal(setenv("TMPDIR", pm_arena_format(&arena, "%s/absent", folder), 1), 0);
  for (int64_t limit = 1; limit <= 100; limit *= 10) {
    assert_int_equal(read_ids(&some, limit, limit == 10), ROWS);
    assert_memory_equal(some.data, all.data, some.size);
  }
  assert_int_equal(unsetenv("TMPDIR"), 0);
  pm_buffer_release(&all);
  pm_buffer_release(&some);
}

static void a_missing_temporary_directory_is_named(void **state) {
  (void)state;
  pm_spill_file file = {.purpose = "a test"};
  assert_int_equal(setenv("TMPDIR", pm_arena_format(&arena, "%s/absent", folder), 1), 0);
  FAILS(pm_spill_append(&file, pm_slice_of("x"), &err), PAIMON_IO, "file for a test (see TMPDIR)");
  pm_spill_close(&file);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(spilled_rows_come_back_as_they_were),
                                     cmocka_unit_test(null_keys_sort_before_the_lowest_value),
                                     cmocka_unit_test(the_input_is_read_once_in_any_memory),
                                     cmocka_unit_test(the_first_rows_need_one_pass_and_no_file),
                                     cmocka_unit_test(a_missing_temporary_directory_is_named)};
  return cmocka_run_group_tests(tests, set_up_writing, tear_down_writing);
}
