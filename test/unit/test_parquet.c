/* What SQL cannot steer: the exact windows and picks of a read, and types other than the stored. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/data/type/type_text.h"
#include "test/unit/check.h"

#include <cmocka.h>

static uint32_t below(uint32_t limit) {
  static uint64_t seed = 1;
  seed = seed * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(seed >> 33) % limit;
}

static const paimon_type *type_of(const char *text) {
  const paimon_type *type;
  pm_slice rest = pm_slice_of(text);
  int32_t next_id = 0;
  OK(pm_type_parse(&type, &arena, &rest, &next_id, false, &err));
  return type;
}

/* Early rows have few distinct values, so that dictionaries start well and overflow later. */
static void append_random(paimon_vector *to, const paimon_type *type, bool nullable) {
  const int number = (int)below(to->length < 1000 ? 5 : 30000) - 2;
  char text[80];
  if (nullable && to->length / 500 % 3 > 0 && below(4) == 0) {
    OK(pm_vector_append_nulls(to, 1, &err));
  } else if (pm_type_is_nested(type)) {
    for (uint32_t items = type->layout == PAIMON_LAYOUT_ROW ? 1 : below(4); items > 0; items--) {
      for (size_t i = 0; i < type->field_count; i++) {
        const paimon_type *child = type->fields[i].type;
        append_random(to->children[i], child,
                      child->nullable && (type->kind != PAIMON_MAP || i > 0));
      }
    }
    OK(pm_vector_end_row(to, &err));
  } else if (type->layout == PAIMON_LAYOUT_BYTES) {
    snprintf(text, sizeof text, "%*d", number % 70, number);
    OK(pm_vector_append_bytes(to, pm_slice_of(text), &err));
  } else if (pm_layout_is_real(type->layout)) {
    OK(pm_vector_append(to, (pm_value){.real = number == 77 ? NAN : number / 4.0}, &err));
  } else {
    OK(pm_vector_append(
        to, (pm_value){.integer = type->kind == PAIMON_BOOLEAN ? number & 1 : number}, &err));
  }
}

static paimon_vector *random_batch(const paimon_type *columns, size_t rows) {
  paimon_vector *batch;
  OK(pm_vector_of_type(&batch, columns, rows, &err));
  while (batch->length < rows) {
    append_random(batch, columns, false);
  }
  return batch;
}

static pm_source written(const paimon_type *columns, const paimon_vector *batch) {
  static const paimon_option items[] = {{"parquet.page.row.count.limit", "300"},
                                        {"parquet.dictionary.page.size", "400"},
                                        {"parquet.block.row.count.limit", "3000"}};
  const pm_options options = {items, PM_COUNT(items)};
  memory_sink sink = {.sink = {keep_bytes}};
  const pm_target target = {&sink.sink, columns, "zstd", &options};
  pm_file_writer *writer;
  OK(pm_format_named("parquet")->writer->open(&writer, &target, &err));
  OK(pm_format_named("parquet")->writer->write(writer, batch, &err));
  OK(pm_format_named("parquet")->writer->finish(writer, &err));
  assert_int_equal(pm_format_named("parquet")->writer->size(writer), sink.bytes.size);
  pm_format_named("parquet")->writer->free(writer);

  pm_source source = {.columns = columns};
  pm_footer *footer;
  OK(pm_file_of_bytes(&source.file, "test", pm_buffer_slice(&sink.bytes), &err));
  OK(pm_footer_load(&footer, source.file, NULL, NULL, &err));
  pm_buffer_release(&sink.bytes);
  source.footer = footer;
  return source;
}

static void release(pm_source *source, paimon_vector *batch) {
  pm_release(source->file);
  pm_release(source->footer);
  pm_cache_free(source->cache);
  pm_release(batch);
  pm_arena_release(&arena);
}

static void check_window(pm_group_reader *reader, const paimon_vector *batch, size_t column,
                         pm_window window) {
  static const uint32_t sparseness[] = {1, 2, 20, 400};
  uint32_t picks[1000];
  const uint32_t one_in = sparseness[below(PM_COUNT(sparseness))];
  for (uint32_t i = 0; i < window.count; i++) {
    picks[window.pick_count] = i;
    window.pick_count += below(one_in) == 0;
  }
  if (window.pick_count == 0) {
    return;
  }
  window.picks = one_in == 1 ? NULL : picks;
  paimon_vector *found;
  OK(pm_format_named("parquet")->read_column(&found, reader, column, &window, &err));
  assert_int_equal(found->length, window.pick_count);
  for (size_t i = 0; i < found->length; i++) {
    assert_int_equal(
        pm_vector_compare(found, i, batch->children[column], (size_t)window.start + picks[i]), 0);
  }
  pm_release(found);
}

static void any_windows_give_the_written_rows(void **state) {
  (void)state;
  const paimon_type *columns = type_of(
      "ROW<a BOOLEAN, b TINYINT, c INT NOT NULL, d BIGINT, e FLOAT, f DECIMAL(7, 2), g DECIMAL(30, "
      "2), "
      "h STRING, i TIMESTAMP(9), j ARRAY<STRING>, k MAP<INT, ROW<x DOUBLE, y ARRAY<INT NOT "
      "NULL>>>, "
      "l ROW<x SMALLINT NOT NULL, y ROW<z STRING>>>");
  paimon_vector *batch = random_batch(columns, 7000);
  pm_source source = written(columns, batch);
  OK(pm_cache_new(&source.cache, 1 << 20, &err));
  for (int pass = 0; pass < 12; pass++) {
    source.keep_pages = pass >= 8;
    for (size_t group = 0; group < source.footer->group_count; group++) {
      const int64_t end = source.footer->group_starts[group + 1];
      pm_group_reader *reader;
      OK(pm_format_named("parquet")->open_group(&reader, &source, group, &err));
      pm_window window = {.start = source.footer->group_starts[group]};
      for (; window.start < end; window.start += (int64_t)window.count) {
        window.count = 1 + below((uint32_t)PM_MIN(end - window.start, pass % 2 ? 1000 : 150));
        for (size_t column = 0; column < columns->field_count; column++) {
          check_window(reader, batch, column, window);
        }
      }
      pm_format_named("parquet")->close_group(reader);
    }
  }
  release(&source, batch);
}

static paimon_status read_first_column(paimon_vector **out, pm_source *source, const char *as) {
  const pm_window window = {.count = (size_t)source->footer->group_starts[1]};
  pm_group_reader *reader;
  source->columns = type_of(as);
  OK(pm_format_named("parquet")->open_group(&reader, source, 0, &err));
  const paimon_status status =
      pm_format_named("parquet")->read_column(out, reader, 0, &window, &err);
  pm_format_named("parquet")->close_group(reader);
  return status;
}

static void values_and_bounds_round_down_to_the_wanted_unit(void **state) {
  (void)state;
  const paimon_type *columns = type_of("ROW<t TIMESTAMP(6)>");
  paimon_vector *batch = random_batch(columns, 2);
  PM_VALUES(batch->children[0], int64_t)[0] = -1;
  PM_VALUES(batch->children[0], int64_t)[1] = -999;
  pm_source source = written(columns, batch);
  paimon_vector *found;
  OK(read_first_column(&found, &source, "ROW<t TIMESTAMP(9)>"));
  assert_true(pm_vector_integer(found, 1) == -999000);
  pm_release(found);
  assert_int_equal(read_first_column(&found, &source, "ROW<t STRING>"), PAIMON_CORRUPT);
  OK(read_first_column(&found, &source, "ROW<t TIMESTAMP(3)>"));
  assert_true(pm_vector_integer(found, 0) == -1 && pm_vector_integer(found, 1) == -1);
  pm_release(found);

  for (int millis = -2; millis <= 0; millis++) {
    const pm_interval point = {.low.integer = millis, .high.integer = millis};
    const pm_leaf leaf = {.layout = PAIMON_LAYOUT_INT64, .intervals = &point, .interval_count = 1};
    const pm_predicate *predicate;
    pm_ranges rows = {0};
    pm_ranges_add(&rows, 0, 2);
    OK(pm_predicate_leaf(&predicate, &arena, &leaf, &err));
    OK(pm_format_named("parquet")->prune(&rows, &source, 0, predicate, &err));
    assert_int_equal(pm_ranges_rows(&rows), millis == -1 ? 2 : 0);
    pm_ranges_release(&rows);
  }
  release(&source, batch);
}

static void a_row_keeps_its_nulls_when_no_wanted_field_is_stored(void **state) {
  (void)state;
  const paimon_type *columns = type_of("ROW<r ROW<old ARRAY<STRING>>>");
  paimon_vector *batch = random_batch(columns, 1500);
  pm_source source = written(columns, batch);
  paimon_vector *found;
  OK(read_first_column(&found, &source, "ROW<r ROW<added INT>>"));
  assert_non_null(found->validity);
  for (size_t i = 0; i < batch->length; i++) {
    assert_int_equal(pm_vector_is_null(found, i), pm_vector_is_null(batch->children[0], i));
    assert_true(pm_vector_is_null(found->children[0], i));
  }
  pm_release(found);
  release(&source, batch);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_windows_give_the_written_rows),
      cmocka_unit_test(values_and_bounds_round_down_to_the_wanted_unit),
      cmocka_unit_test(a_row_keeps_its_nulls_when_no_wanted_field_is_stored),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
