/* Avro and Mosaic behind the format interface: windows, pruning, Java's schemas and damage. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/data/type/type_text.h"
#include "engine/format/avro/schema.h"
#include "engine/format/mosaic/file_writer.h"

#include <cmocka.h>

#include "test/unit/check.h"
#include "test/unit/files.h"

#define COLUMNS                                                                             \
  "ROW<id BIGINT NOT NULL, b BOOLEAN, t TINYINT, f FLOAT, d DOUBLE, s STRING, few STRING, " \
  "one BYTES, none INT, wide DECIMAL(30, 2), at TIMESTAMP(6), a ARRAY<ARRAY<STRING>>, "     \
  "m MAP<STRING NOT NULL, SMALLINT>, n MAP<INT NOT NULL, ARRAY<DECIMAL(5, 1)>>, z STRING>"

typedef struct variant {
  const char *format;
  const char *compression;
  paimon_option option;
  size_t rows;
} variant;

static const variant variants[] = {
    {"avro", "none", {"", ""}, 30000},
    {"avro", "snappy", {"", ""}, 3000},
    {"avro", "zstd", {"", ""}, 3000},
    {"mosaic", "zstd", {"mosaic.num-buckets", "1"}, 6000},
    {"mosaic", "zstd", {"mosaic.num-buckets", "3"}, 40000}, /* Paged. */
    {"mosaic", "zstd", {"file.block-size", "50 kb"}, 3000},
};

static uint32_t seed = 1;

static uint32_t below(size_t bound) {
  seed = seed * 1664525 + 1013904223;
  return (uint32_t)((seed >> 8) % bound);
}

static const paimon_type *type_of(const char *text) {
  pm_slice rest = pm_slice_of(text);
  int32_t next_id = 0;
  const paimon_type *type;
  OK(pm_type_parse(&type, &arena, &rest, &next_id, false, &err));
  return type;
}

static void append_random(paimon_vector *vector, const pm_field *field) {
  const paimon_type *type = field->type;
  const size_t number = strcmp(field->name, "id") == 0    ? vector->length
                        : strcmp(field->name, "one") == 0 ? 1
                        : strcmp(field->name, "few") == 0 ? below(5)
                                                          : below(30000);
  char text[160];
  if (type->nullable && (below(5) == 0 || strcmp(field->name, "none") == 0)) {
    OK(pm_vector_append_nulls(vector, 1, &err));
  } else if (pm_type_is_nested(type)) {
    for (size_t i = 0; i < number % 3 * type->field_count; i++) {
      const size_t child = i % type->field_count;
      append_random(vector->children[child], &type->fields[child]);
    }
    OK(pm_vector_end_row(vector, &err));
  } else if (type->layout == PAIMON_LAYOUT_BYTES) {
    snprintf(text, sizeof text, "%*zu", number % 64 == 3 ? 150 : 1, number);
    OK(pm_vector_append_bytes(vector, pm_slice_of(text), &err));
  } else if (pm_layout_is_real(type->layout)) {
    OK(pm_vector_append(vector, (pm_value){.real = (double)number / 8}, &err));
  } else {
    const pm_value value = {.integer = type->kind == PAIMON_BOOLEAN ? number % 2 : number};
    OK(pm_vector_append(vector, value, &err));
  }
}

static paimon_vector *random_batch(const paimon_type *row, size_t rows) {
  paimon_vector *batch;
  OK(pm_vector_of_type(&batch, row, rows, &err));
  for (size_t i = 0; i < rows * row->field_count; i++) {
    append_random(batch->children[i / rows], &row->fields[i / rows]);
  }
  batch->length = rows;
  return batch;
}

static pm_buffer write_file(const variant *how, const paimon_type *row,
                            const paimon_vector *batch) {
  const paimon_option items[] = {how->option, {"mosaic.stats-columns", "id, none"}};
  const pm_options options = {items, PM_COUNT(items)};
  memory_sink sink = {{keep_bytes}, {0}};
  const pm_target target = {&sink.sink, row, how->compression, &options};
  pm_file_writer *writer;
  OK(pm_format_named(how->format)->writer->open(&writer, &target, &err));
  for (size_t start = 0; start < batch->length; start += 501) {
    paimon_vector *part;
    OK(pm_vector_slice(&part, batch, start, PM_MIN(batch->length - start, (size_t)501), &err));
    OK(pm_format_named(how->format)->writer->write(writer, part, &err));
    pm_release(part);
  }
  OK(pm_format_named(how->format)->writer->finish(writer, &err));
  pm_format_named(how->format)->writer->free(writer);
  return sink.bytes;
}

static paimon_status open_source(pm_source *out, const pm_buffer *bytes,
                                 const paimon_type *columns) {
  *out = (pm_source){.columns = columns};
  PM_TRY(pm_file_of_bytes(&out->file, "sample", pm_buffer_slice(bytes), &err));
  return pm_footer_load((pm_footer **)&out->footer, out->file, NULL, NULL, &err);
}

static void close_source(const pm_source *source) {
  pm_release(source->file);
  pm_release(source->footer);
}

static void check_window(const pm_source *source, pm_group_reader *reader, size_t column,
                         pm_window window, const paimon_vector *expected) {
  uint32_t picks[700];
  for (uint32_t i = below(window.count); i < window.count; i += 1 + below(9)) {
    picks[window.pick_count++] = i;
  }
  window.picks = below(2) == 0 ? picks : NULL;
  paimon_vector *vector;
  OK(source->footer->format->read_column(&vector, reader, column, &window, &err));
  assert_int_equal(vector->length, window.picks != NULL ? window.pick_count : window.count);
  for (size_t i = 0; i < vector->length; i++) {
    const size_t row = (size_t)window.start + (window.picks != NULL ? picks[i] : i);
    assert_true(expected == NULL ? pm_vector_is_null(vector, i)
                                 : pm_vector_compare(vector, i, expected, row) == 0);
  }
  pm_release(vector);
}

static void check_group(const pm_source *source, size_t group, const paimon_vector *batch) {
  const pm_footer *footer = source->footer;
  const int64_t end = footer->group_starts[group + 1];
  pm_group_reader *reader;
  OK(footer->format->open_group(&reader, source, group, &err));
  pm_window window = {.start = footer->group_starts[group] + below(2)};
  for (; window.start < end; window.start += (int64_t)window.count + below(2) * below(2000)) {
    window.count = 1 + below(700);
    window.count = PM_MIN(window.count, (size_t)(end - window.start));
    for (size_t i = source->columns->field_count; i-- > 0;) {
      const int32_t id = source->columns->fields[i].id;
      if (below(4) > 0) {
        check_window(source, reader, i, window, id < 0 ? NULL : batch->children[id]);
      }
    }
  }
  footer->format->close_group(reader);
}

static void any_columns_read_in_any_windows(void **unused) {
  (void)unused;
  const paimon_type *row = type_of(COLUMNS);
  for (const variant *how = variants; how < variants + PM_COUNT(variants); how++) {
    paimon_vector *batch = random_batch(row, how->rows);
    pm_buffer bytes = write_file(how, row, batch);
    for (size_t round = 0; round < 12; round++) {
      pm_field fields[6] = {{.name = "missing", .type = &pm_type_string, .id = -1}};
      for (size_t i = 1; i < PM_COUNT(fields); i++) {
        const size_t column = below(row->field_count); /* Some come twice. */
        fields[i] = row->fields[column];
        fields[i].id = (int32_t)column;
      }
      pm_source source;
      OK(open_source(&source, &bytes, pm_type_row(&arena, fields, 2 + below(5))));
      assert_int_equal(pm_footer_rows(source.footer), how->rows);
      for (size_t group = 0; group < source.footer->group_count; group++) {
        check_group(&source, group, batch);
      }
      close_source(&source);
    }
    pm_buffer_release(&bytes);
    pm_release(batch);
  }
}

static paimon_status keep_batch(const paimon_vector *batch, void *context, paimon_error *error) {
  return pm_vector_append_range(context, batch, 0, batch->length, error);
}

static paimon_status read_as(paimon_vector **out, const pm_buffer *bytes, const char *columns) {
  pm_source source;
  OK(open_source(&source, bytes, type_of(columns)));
  OK(pm_vector_of_type(out, source.columns, 0, &err));
  const paimon_status status = pm_source_visit(&source, keep_batch, *out, &err);
  close_source(&source);
  return status;
}

static void values_take_the_wanted_width_and_unit(void **unused) {
  (void)unused;
  const paimon_type *row = type_of("ROW<id BIGINT NOT NULL, none INT, f FLOAT, at TIMESTAMP(6)>");
  paimon_vector *batch = random_batch(row, 200);
  PM_VALUES(batch->children[3], int64_t)[7] = -1;
  for (const variant *how = variants; how < variants + PM_COUNT(variants); how++) {
    pm_buffer bytes = write_file(how, row, batch);
    paimon_vector *read;
    OK(read_as(&read, &bytes, "ROW<id SMALLINT, f DOUBLE, at TIMESTAMP(3)>"));
    for (size_t i = 0; i < batch->length; i++) {
      assert_int_equal(pm_vector_integer(read->children[0], i), i);
      assert_true(pm_vector_real(read->children[1], i) == pm_vector_real(batch->children[2], i));
      const pm_value at = pm_vector_get(batch->children[3], i);
      assert_true(at.null ? pm_vector_is_null(read->children[2], i)
                          : pm_vector_integer(read->children[2], i) ==
                                pm_floor_divide(at.integer, 1000));
    }
    pm_release(read);
    assert_int_equal(read_as(&read, &bytes, "ROW<id TINYINT>"), PAIMON_CORRUPT);
    pm_release(read);
    assert_int_equal(read_as(&read, &bytes, "ROW<f STRING>"), PAIMON_UNSUPPORTED);
    assert_non_null(strstr(err.message, "'f'"));
    pm_release(read);
    pm_buffer_release(&bytes);
  }
  pm_release(batch);
}

static size_t matching_groups(const pm_source *source, const pm_leaf *leaf) {
  const pm_predicate *predicate;
  OK(pm_predicate_leaf(&predicate, &arena, leaf, &err));
  size_t count = 0;
  for (size_t group = 0; group < source->footer->group_count; group++) {
    pm_ranges rows = {0};
    pm_ranges_add(&rows, source->footer->group_starts[group],
                  source->footer->group_starts[group + 1]);
    OK(pm_format_named("mosaic")->prune(&rows, source, group, predicate, &err));
    count += pm_ranges_count(&rows);
    pm_ranges_release(&rows);
  }
  return count;
}

static void mosaic_statistics_rule_out_row_groups(void **unused) {
  (void)unused;
  const paimon_type *row = type_of("ROW<id BIGINT NOT NULL, none BIGINT, other BIGINT>");
  const variant how = {"mosaic", "zstd", {"file.block-size", "1 b"}, 2004};
  paimon_vector *batch = random_batch(row, how.rows);
  pm_buffer bytes = write_file(&how, row, batch);
  pm_source source;
  OK(open_source(&source, &bytes, row));
  const pm_interval seam = {{.integer = 500}, {.integer = 501}, false};
  const size_t with_value[] = {2, 0, 4};
  const size_t with_null[] = {0, 4, 4};
  for (size_t i = 0; i < row->field_count; i++) {
    assert_int_equal(
        matching_groups(&source, &(pm_leaf){i, PAIMON_LAYOUT_INT64, &seam, 1, 0, 0, NULL}),
        with_value[i]);
    assert_int_equal(matching_groups(&source, &(pm_leaf){i, PAIMON_LAYOUT_INT64, .null = true}),
                     with_null[i]);
  }
  close_source(&source);
  pm_buffer_release(&bytes);
  pm_release(batch);
}

static pm_buffer read_fixture(const char *name, const char *pattern) {
  return fixture_bytes(pm_arena_format(&arena, "test/fixtures/%s/table/%s", name, pattern), 0);
}

static void avro_schemas_are_spelled_as_java_spells_them(void **unused) {
  (void)unused;
  static const char *const tables[] = {"scalars_avro", "nested_avro", "vector_avro"};
  for (size_t i = 0; i < PM_COUNT(tables); i++) {
    pm_buffer schema = read_fixture(tables[i], "schema/schema-0");
    pm_buffer file = read_fixture(tables[i], "bucket-0/*.avro");
    const pm_json *json;
    const paimon_type *row;
    OK(pm_json_parse(&json, &arena, pm_buffer_slice(&schema), &err));
    OK(pm_fields_from_json(&row, &arena, pm_json_member(json, "fields"), &err));
    pm_buffer text = {0};
    OK(pm_avro_schema_print(&text, row, &err));
    assert_non_null(memmem(file.data, file.size, text.data, text.size));
    pm_buffer_release(&text);
    pm_buffer_release(&file);
    pm_buffer_release(&schema);
  }
}

static void writers_refuse_what_java_refuses(void **unused) {
  (void)unused;
  static const struct {
    const char *format;
    const char *compression;
    const char *columns;
    const char *named;
  } cases[] = {
      {"avro", "lz4", "ROW<a INT>", "'lz4'"},
      {"avro", "zstd", "ROW<a ARRAY<TIMESTAMP(7)>>", "TIMESTAMP(7)"},
      {"avro", "zstd", "ROW<a TIME(4)>", "TIME(4)"},
      {"avro", "zstd", "ROW<a VARIANT>", "VARIANT"},
      {"avro", "zstd", "ROW<a MULTISET<INT>>", "MULTISET"},
      {"avro", "zstd", "ROW<`a b` INT>", "'a b'"},
      {"avro", "zstd", "ROW<a ROW<b ROW<c INT>>, a_b ROW<c INT>>", "record_a_b"},
      {"mosaic", "none", "ROW<a INT>", "'none'"},
      {"mosaic", "zstd", "ROW<a ARRAY<ROW<b INT>>>", "ROW"},
      {"mosaic", "zstd", "ROW<a MULTISET<INT>>", "MULTISET"},
      {"mosaic", "zstd", "ROW<a TIMESTAMP(0)>", "TIMESTAMP(0)"},
  };
  for (size_t i = 0; i < PM_COUNT(cases); i++) {
    const pm_target target = {NULL, type_of(cases[i].columns), cases[i].compression, NULL};
    pm_file_writer *writer;
    assert_int_equal(pm_format_named(cases[i].format)->writer->open(&writer, &target, &err),
                     PAIMON_UNSUPPORTED);
    assert_non_null(strstr(err.message, cases[i].named));
  }
}

/* Touches every value. Damage can make a constant claim billions of rows, so one batch must do. */
static paimon_status touch_batch(const paimon_vector *batch, void *context, paimon_error *error) {
  (void)context;
  for (size_t row = 0; row < batch->length; row++) {
    assert_int_equal(pm_vector_compare(batch, row, batch, row), 0);
  }
  return batch->length < 1000 ? PAIMON_OK : pm_corrupt(error, "enough");
}

static paimon_status read_bare(const pm_buffer *bytes) {
  pm_arena types = {0};
  pm_source source;
  paimon_status status;
  PM_STEP(open_source(&source, bytes, NULL));
  PM_STEP(source.footer->format->describe(&source.columns, &types, source.footer, &err));
  const size_t count = source.columns->field_count;
  const size_t first = count > 0 && below(2) == 0 ? below(count) : 0;
  source.columns = pm_type_row(&types, source.columns->fields + first, first > 0 ? 1 : count);
  PM_STEP(pm_source_visit(&source, touch_batch, NULL, &err));

done:
  close_source(&source);
  pm_arena_release(&types);
  return status;
}

static void damage(pm_buffer *bytes, size_t rounds) {
  static const uint8_t edges[] = {0, 1, 2, 3, 0x7F, 0x80, 0xFE, 0xFF};
  pm_buffer copy = {0};
  size_t refused = 0;
  OK(read_bare(bytes));
  for (size_t round = 0; round < rounds; round++) {
    copy.size = 0;
    pm_buffer_append(&copy, bytes->data, bytes->size);
    for (size_t changes = 1 + below(3); changes > 0; changes--) {
      copy.data[below(copy.size)] = below(2) == 0 ? edges[below(8)] : (uint8_t)below(256);
    }
    const paimon_status status = read_bare(&copy);
    assert_true(status == PAIMON_OK || status == PAIMON_CORRUPT || status == PAIMON_UNSUPPORTED);
    refused += status != PAIMON_OK;
  }
  assert_true(refused > 0);
  pm_buffer_release(&copy);
  pm_buffer_release(bytes);
}

/* Set MUTATIONS for a longer run. */
static void damaged_files_fail_cleanly(void **unused) {
  (void)unused;
  const char *wanted = getenv("MUTATIONS");
  const size_t rounds = wanted != NULL ? strtoul(wanted, NULL, 10) : 1500;
  const paimon_type *row = type_of(COLUMNS);
  paimon_vector *batch = random_batch(row, 30);
  for (const variant *how = variants; how < variants + PM_COUNT(variants); how++) {
    pm_buffer bytes = write_file(how, row, batch);
    damage(&bytes, rounds);
  }
  /* A table's Mosaic files are always compressed, which would hide their insides from damage. */
  for (size_t paged = 0; paged < 2; paged++) {
    paimon_mosaic_options options = paimon_mosaic_default_options();
    options.compression = paged ? PAIMON_MOSAIC_ZSTD : PAIMON_MOSAIC_UNCOMPRESSED;
    options.zstd_level = -1000; /* Leaves most bytes as they are. */
    options.page_threshold_bytes = 1;
    options.bucket_count = 2;
    options.statistics_columns = (const char *[]){"id", "s"};
    options.statistics_column_count = 2;
    memory_sink sink = {{keep_bytes}, {0}};
    pm_mosaic_file_writer writer = {0};
    OK(pm_mosaic_file_start(&writer, &sink.sink, row, NULL, &options, &err));
    OK(pm_mosaic_file_append(&writer, batch, &err));
    OK(pm_mosaic_file_finish(&writer, &err));
    pm_mosaic_file_release(&writer);
    damage(&sink.bytes, rounds * 4);
  }
  pm_release(batch);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_columns_read_in_any_windows),
      cmocka_unit_test(values_take_the_wanted_width_and_unit),
      cmocka_unit_test(mosaic_statistics_rule_out_row_groups),
      cmocka_unit_test(avro_schemas_are_spelled_as_java_spells_them),
      cmocka_unit_test(writers_refuse_what_java_refuses),
      cmocka_unit_test(damaged_files_fail_cleanly),
  };
  const int failed = cmocka_run_group_tests(tests, NULL, NULL);
  pm_arena_release(&arena);
  return failed;
}
