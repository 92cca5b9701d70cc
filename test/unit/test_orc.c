/* ORC through the interfaces of formats. The SQL tests compare it with pyarrow and with Java. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "engine/data/type/type_text.h"
#include "test/unit/check.h"
#include "test/unit/files.h"

static const char every_type[] =
    "ROW<a BIGINT NOT NULL, b BOOLEAN, c TINYINT, d SMALLINT, e INT, f FLOAT, g DOUBLE, "
    "h DECIMAL(18, 2), i DECIMAL(38, 10), j CHAR(30), k VARCHAR(30), l STRING, m BYTES, n DATE, "
    "o TIMESTAMP(3), p TIMESTAMP(6) WITH LOCAL TIME ZONE, q TIMESTAMP(9), r ARRAY<ARRAY<BOOLEAN>>, "
    "s MAP<STRING, ROW<x INT, y STRING>>, t ROW<x ROW<y DOUBLE, z ARRAY<INT>>>, u MULTISET<INT>>";

static uint64_t random_state = 1;

static uint64_t below(uint64_t limit) {
  random_state ^= random_state << 13;
  random_state ^= random_state >> 7;
  random_state ^= random_state << 17;
  return random_state % limit;
}

static const paimon_type *type_of(const char *text) {
  const paimon_type *type;
  pm_slice rest = pm_slice_of(text);
  OK(pm_type_parse(&type, &arena, &rest, &(int32_t){0}, false, &err));
  return type;
}

/* Stretches of rows that call for each form of run in turn. */
static int64_t patterned(size_t row) {
  const int64_t step = (int64_t)row;
  switch (row / 700 % 8) {
    case 0:
      return (int64_t)(below(UINT64_MAX) >> (row / 100 * 3 % 64));
    case 1:
      return step * 5 + (int64_t)below(5);
    case 2:
      return -step * 300 - (int64_t)below(300);
    case 3:
      return step / 40;
    case 4:
      return -1000000007 + (int64_t)below(13);
    case 5:
      return below(2) ? INT64_MIN : INT64_MAX;
    case 6:
      return 7 - step * 11;
    default:
      return (int64_t)below(2);
  }
}

static pm_value scalar_for(const paimon_type *type, size_t row, pm_buffer *text) {
  const int64_t number = patterned(row);
  if (type->layout == PAIMON_LAYOUT_BYTES) {
    pm_buffer_format(text, "%.*s%lld", (int)(number & 2), "é", (long long)number);
    return (pm_value){.bytes = pm_buffer_slice(text)};
  }
  if (pm_layout_is_real(type->layout)) {
    return (pm_value){.real = (double)number / 8};
  }
  if (type->kind == PAIMON_DECIMAL || pm_type_is_timestamp(type)) {
    const pm_int128 factor = type->layout == PAIMON_LAYOUT_INT128 ? 1000000001 : 1000;
    return (pm_value){.integer = number % 100000000000000 * factor};
  }
  return (pm_value){.integer = type->kind == PAIMON_BOOLEAN ? number & 1 : number};
}

static void append_value(paimon_vector *vector, const paimon_type *type) {
  /* Long stretches have no NULLs, or nothing else. */
  if (type->nullable && below(4) < vector->length / 1300 % 3 * 2) {
    OK(pm_vector_append_nulls(vector, 1, &err));
  } else if (pm_type_is_nested(type)) {
    for (size_t items = type->layout == PAIMON_LAYOUT_ROW ? 1 : below(4); items > 0; items--) {
      for (size_t i = 0; i < type->field_count; i++) {
        append_value(vector->children[i], type->fields[i].type);
      }
    }
    OK(pm_vector_end_row(vector, &err));
  } else {
    pm_buffer text = {0};
    OK(pm_vector_append(vector, scalar_for(type, vector->length, &text), &err));
    pm_buffer_release(&text);
  }
}

static paimon_vector *make_rows(const paimon_type *type, size_t count) {
  paimon_vector *rows;
  OK(pm_vector_of_type(&rows, type, count, &err));
  type = pm_type_with_nullable(&arena, type, false);
  while (rows->length < count) {
    append_value(rows, type);
  }
  return rows;
}

/* Small stripes, pages and chunks, so that few rows cross many of each. */
static paimon_status write_rows(pm_buffer *out, const paimon_type *type, const paimon_vector *rows,
                                const char *compression) {
  const paimon_option settings[] = {{"orc.stripe.size", "300 kb"},
                                    {"orc.row.index.stride", "1001"},
                                    {"orc.compress.size", "3000"}};
  memory_sink sink = {{keep_bytes}, {0}};
  const pm_options options = {settings, PM_COUNT(settings)};
  const pm_target target = {&sink.sink, type, compression, &options};
  pm_file_writer *writer;
  paimon_status status = pm_format_named("orc")->writer->open(&writer, &target, &err);
  for (size_t at = 0; status == PAIMON_OK && at < rows->length; at += 777) {
    paimon_vector *slice;
    OK(pm_vector_slice(&slice, rows, at, PM_MIN(rows->length - at, (size_t)777), &err));
    status = pm_format_named("orc")->writer->write(writer, slice, &err);
    pm_release(slice);
  }
  if (status == PAIMON_OK) {
    status = pm_format_named("orc")->writer->finish(writer, &err);
  }
  pm_format_named("orc")->writer->free(writer);
  *out = sink.bytes;
  return status;
}

static pm_source source_of(const paimon_type *type, const paimon_vector *rows,
                           const char *compression) {
  pm_buffer bytes;
  OK(write_rows(&bytes, type, rows, compression));
  pm_footer *footer;
  pm_file *file = file_of(&bytes);
  OK(pm_footer_load(&footer, file, NULL, NULL, &err));
  pm_buffer_release(&bytes);
  return (pm_source){.file = file, .footer = footer, .columns = type};
}

static void source_release(pm_source *source) {
  pm_release(source->file);
  pm_release(source->footer);
}

static void assert_window(pm_group_reader *reader, const pm_window *window,
                          const paimon_vector *rows) {
  for (size_t column = 0; column < rows->child_count; column++) {
    paimon_vector *found;
    OK(pm_format_named("orc")->read_column(&found, reader, column, window, &err));
    assert_int_equal(found->length, window->picks != NULL ? window->pick_count : window->count);
    for (size_t i = 0; i < found->length; i++) {
      const size_t row = (size_t)window->start + (window->picks != NULL ? window->picks[i] : i);
      if (pm_vector_compare(found, i, rows->children[column], row) != 0) {
        fail_msg("column %zu differs in row %zu", column, row);
      }
    }
    pm_release(found);
  }
}

/* With a `gap` of 1, reads every row. */
static void assert_rows(const pm_source *source, const paimon_vector *rows, uint64_t gap) {
  const int64_t *starts = source->footer->group_starts;
  assert_int_equal(pm_footer_rows(source->footer), rows->length);
  for (size_t group = 0; group < source->footer->group_count; group++) {
    pm_group_reader *reader;
    OK(pm_format_named("orc")->open_group(&reader, source, group, &err));
    for (int64_t at = starts[group] + (int64_t)below(gap); at < starts[group + 1];) {
      const size_t count = PM_MIN((size_t)(starts[group + 1] - at), (size_t)600);
      const uint32_t picks[] = {(uint32_t)count / 2};
      assert_window(reader, &(pm_window){at, count, below(gap) % 2 ? picks : NULL, 1, NULL}, rows);
      at += (int64_t)(count + below(gap));
    }
    pm_format_named("orc")->close_group(reader);
  }
}

static void rows_survive_every_codec_and_any_seek(void **state) {
  (void)state;
  const char *codecs[] = {"none", "zlib", "snappy", "lzo", "lz4", "ZSTD"};
  const paimon_type *type = type_of(every_type);
  paimon_vector *rows = make_rows(type, 15000);
  for (size_t i = 0; i < PM_COUNT(codecs); i++) {
    pm_source source = source_of(type, rows, codecs[i]);
    assert_true(source.footer->group_count > 1);
    assert_rows(&source, rows, 1);
    OK(pm_cache_new(&source.cache, 64 << 20, &err));
    for (int round = 0; round < 8; round++) {
      source.keep_pages = round >= 4;
      assert_rows(&source, rows, round % 2 ? 1 : 2500);
    }
    pm_cache_free(source.cache);
    source_release(&source);
  }
  pm_release(rows);
}

static void a_file_may_have_no_rows(void **state) {
  (void)state;
  const paimon_type *type = type_of(every_type);
  paimon_vector *rows = make_rows(type, 0);
  pm_source source = source_of(type, rows, "zstd");
  assert_int_equal(source.footer->group_count, 0);
  source_release(&source);
  pm_release(rows);
}

static bool keeps_row(const pm_source *source, size_t column, pm_value value, int64_t row) {
  const pm_interval point = {value, value, false};
  const pm_leaf leaf = {
      column, source->columns->fields[column].type->layout, &point, !value.null, value.null, false,
      NULL};
  const pm_predicate *predicate;
  OK(pm_predicate_leaf(&predicate, &arena, &leaf, &err));
  size_t group = 0;
  while (source->footer->group_starts[group + 1] <= row) {
    group++;
  }
  pm_ranges rows = {0};
  pm_ranges_add(&rows, row, row + 1);
  OK(pm_format_named("orc")->prune(&rows, source, group, predicate, &err));
  const bool kept = pm_ranges_count(&rows) > 0;
  pm_ranges_release(&rows);
  return kept;
}

static void statistics_keep_the_rows_that_match(void **state) {
  (void)state;
  const paimon_type *type = type_of(every_type);
  paimon_vector *rows = make_rows(type, 12000);
  pm_source source = source_of(type, rows, "none");
  for (size_t column = 0; !pm_type_is_nested(type->fields[column].type); column++) {
    size_t dropped = 0;
    for (size_t row = 0; row < rows->length; row += 37) {
      const pm_value value = pm_vector_get(rows->children[column], row);
      assert_true(keeps_row(&source, column, value, (int64_t)row));
      dropped += !keeps_row(&source, column, value, (int64_t)below(rows->length));
    }
    assert_true(dropped > 0);
  }
  source_release(&source);
  pm_release(rows);
}

static paimon_vector *one_value(const paimon_type *type, pm_value value) {
  paimon_vector *rows;
  OK(pm_batch_new(&rows, 1, 1, &err));
  OK(pm_vector_repeat(&rows->children[0], type->fields[0].type, value, 1, &err));
  return rows;
}

static void assert_reads_as(const char *written, pm_value value, const char *read, pm_value found) {
  paimon_vector *rows = one_value(type_of(written), value);
  paimon_vector *expected = one_value(type_of(read), found);
  pm_source source = source_of(type_of(written), rows, "none");
  source.columns = type_of(read);
  assert_rows(&source, expected, 1);
  assert_true(keeps_row(&source, 0, found, 0));
  source_release(&source);
  pm_release(rows);
  pm_release(expected);
}

#define INTEGER(value) ((pm_value){.integer = (value)})
#define TEXT(value) ((pm_value){.bytes = pm_slice_of(value)})

static void values_take_the_wanted_type(void **state) {
  (void)state;
  assert_reads_as("ROW<a TINYINT>", INTEGER(-3), "ROW<a BIGINT>", INTEGER(-3));
  assert_reads_as("ROW<a FLOAT>", (pm_value){.real = 0.1F}, "ROW<a DOUBLE>",
                  (pm_value){.real = 0.1F});
  assert_reads_as("ROW<a DECIMAL(5, 2)>", INTEGER(-125), "ROW<a DECIMAL(30, 4)>", INTEGER(-12500));
  assert_reads_as("ROW<a DECIMAL(5, 2)>", INTEGER(-125), "ROW<a DECIMAL(5, 1)>", INTEGER(-13));
  assert_reads_as("ROW<a TIMESTAMP(6)>", INTEGER(-1000001), "ROW<a TIMESTAMP(3)>", INTEGER(-1001));
  assert_reads_as("ROW<a TIMESTAMP(3)>", INTEGER(-212), "ROW<a TIMESTAMP(6)>", INTEGER(-212000));
  assert_reads_as("ROW<a CHAR(4)>", TEXT("é "), "ROW<a CHAR(4)>", TEXT("é"));
  assert_reads_as("ROW<a CHAR(4)>", TEXT("é"), "ROW<a STRING>", TEXT("é   "));
  assert_reads_as("ROW<a VARCHAR(2)>", TEXT("ééé"), "ROW<a STRING>", TEXT("éé"));
  assert_reads_as("ROW<a INT>", INTEGER(1), "ROW<b INT>", PM_NULL_VALUE);
}

static void assert_refused(const char *columns, pm_value value, const char *compression,
                           const char *words) {
  const paimon_type *type = type_of(columns);
  paimon_vector *rows = one_value(type, value);
  pm_buffer bytes;
  assert_int_equal(write_rows(&bytes, type, rows, compression), PAIMON_UNSUPPORTED);
  assert_non_null(strstr(err.message, words));
  assert_int_equal(bytes.size, 0);
  pm_release(rows);
}

static void what_cannot_be_written_is_refused(void **state) {
  (void)state;
  assert_refused("ROW<a ARRAY<VARIANT>>", PM_NULL_VALUE, "zstd", "VARIANT");
  assert_refused("ROW<a INT>", PM_NULL_VALUE, "gzip", "'gzip'");
  assert_refused("ROW<a TIMESTAMP(6)>", INTEGER(-1), "zstd", "column 'a': ORC cannot hold");
}

/* Reads the end of each stripe, which takes the row indexes too. */
static paimon_status read_damaged(const pm_buffer *bytes, const paimon_type *type) {
  pm_file *file = file_of(bytes);
  pm_footer *footer;
  paimon_status status = pm_footer_load(&footer, file, pm_format_named("orc"), NULL, &err);
  const pm_source source = {.file = file, .footer = footer, .columns = type};
  for (size_t group = 0; status == PAIMON_OK && group < footer->group_count; group++) {
    const int64_t *starts = footer->group_starts + group;
    const int64_t start = PM_MAX(starts[0], starts[1] - 100 - (int64_t)below(400));
    const pm_window window = {.start = start, .count = (size_t)(starts[1] - start)};
    pm_group_reader *reader;
    OK(pm_format_named("orc")->open_group(&reader, &source, group, &err));
    for (size_t i = 0; status == PAIMON_OK && window.count > 0 && i < type->field_count; i++) {
      paimon_vector *found;
      status = pm_format_named("orc")->read_column(&found, reader, i, &window, &err);
      assert_true(status != PAIMON_OK || found->length == window.count);
      pm_release(found);
    }
    pm_format_named("orc")->close_group(reader);
  }
  pm_release(footer);
  pm_release(file);
  return status;
}

static void damage_gives_errors(void **state) {
  (void)state;
  const paimon_type *type = type_of(every_type);
  paimon_vector *rows = make_rows(type, 1400);
  pm_buffer bytes;
  OK(write_rows(&bytes, type, rows, "none"));
  size_t refused = 0;
  for (size_t round = 0; round < 1500; round++) {
    /* The indexes come first, and the footers last. */
    const size_t places[] = {below(bytes.size), below(2000), bytes.size - 1 - below(3000)};
    uint8_t *byte = &bytes.data[places[round % 3]];
    const uint8_t original = *byte;
    *byte = (uint8_t)below(256);
    const paimon_status status = read_damaged(&bytes, type);
    assert_true(status == PAIMON_OK || status == PAIMON_CORRUPT || status == PAIMON_UNSUPPORTED);
    refused += status != PAIMON_OK;
    *byte = original;
  }
  assert_true(refused > 30);
  pm_buffer_release(&bytes);
  pm_release(rows);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(rows_survive_every_codec_and_any_seek),
      cmocka_unit_test(a_file_may_have_no_rows),
      cmocka_unit_test(statistics_keep_the_rows_that_match),
      cmocka_unit_test(values_take_the_wanted_type),
      cmocka_unit_test(what_cannot_be_written_is_refused),
      cmocka_unit_test(damage_gives_errors),
  };
  const int failures = cmocka_run_group_tests_name("orc", tests, NULL, NULL);
  pm_arena_release(&arena);
  return failures;
}
