/* Indexes that Java wrote, against the data files that they describe. */
#include <setjmp.h>
#include <stdarg.h>

#include "engine/data/type/type_text.h"
#include "engine/format/format.h"
#include "engine/scan/file_index.h"

#include <cmocka.h>

#include "test/unit/check.h"
#include "test/unit/files.h"

typedef struct sample {
  pm_buffer bytes;
  pm_file *index;
  const paimon_type *columns;
  paimon_vector *batch;
} sample;

static uint32_t seed = 1;

static uint32_t below(uint32_t bound) {
  seed = seed * 1664525 + 1013904223;
  return (seed >> 8) % bound;
}

static pm_buffer table_file(const char *variant, const char *path) {
  return fixture_bytes(
      pm_arena_format(&arena, "test/fixtures/indexed_types_%s/table/%s", variant, path), 0);
}

static paimon_status keep_batch(const paimon_vector *batch, void *out, paimon_error *error) {
  (void)error;
  *(paimon_vector **)out = pm_retain(batch);
  return PAIMON_OK;
}

static sample load_sample(const char *variant) {
  sample s = {.bytes = table_file(variant, "bucket-0/*.index")};
  s.index = file_of(&s.bytes);
  pm_buffer schema = table_file(variant, "schema/schema-0");
  const pm_json *json;
  OK(pm_json_parse(&json, &arena, pm_buffer_slice(&schema), &err));
  OK(pm_fields_from_json(&s.columns, &arena, pm_json_member(json, "fields"), &err));
  pm_buffer data = table_file(variant, "bucket-0/*.parquet");
  pm_file *file = file_of(&data);
  pm_footer *footer;
  OK(pm_footer_load(&footer, file, NULL, NULL, &err));
  const pm_source source = {.file = file, .footer = footer, .columns = s.columns};
  OK(pm_source_visit(&source, keep_batch, &s.batch, &err));
  pm_release(footer);
  pm_release(file);
  pm_buffer_release(&data);
  pm_buffer_release(&schema);
  return s;
}

static void release_sample(sample *s) {
  pm_buffer_release(&s->bytes);
  pm_release(s->index);
  pm_release(s->batch);
  pm_arena_release(&arena);
}

/* A value of the column, or one next to it. */
static pm_value near_value(const paimon_vector *column) {
  pm_value value = pm_vector_get(column, below(column->length));
  const bool nudge = below(3) == 0;
  if (value.null) {
    return (pm_value){.integer = 0};
  }
  if (pm_layout_is_integer(column->layout)) {
    const int step = column->layout == PAIMON_LAYOUT_INT128 && below(2) ? 1000 : 1;
    value.integer += !nudge ? 0 : below(2) ? step : -step;
  } else if (pm_layout_is_real(column->layout)) {
    value.real = nudge ? -value.real : value.real;
  } else {
    value.bytes.size -= nudge && value.bytes.size > 0;
  }
  return value;
}

static const pm_predicate *random_leaf(const sample *s, size_t column) {
  const paimon_vector *values = s->batch->children[column];
  pm_interval intervals[5] = {0};
  pm_leaf leaf = {column, values->layout, intervals, below(6), below(6) == 0, below(6) == 0, NULL};
  const bool points = below(2);
  for (size_t i = 0; i < leaf.interval_count; i++) {
    intervals[i].low = points || below(6) > 0 ? near_value(values) : PM_NULL_VALUE;
    intervals[i].high = points ? intervals[i].low : below(6) ? near_value(values) : PM_NULL_VALUE;
  }
  const pm_predicate *predicate;
  OK(pm_predicate_leaf(&predicate, &arena, &leaf, &err));
  return predicate;
}

static paimon_status narrow(pm_ranges *rows, const sample *s, pm_file *index,
                            const pm_predicate *predicate) {
  pm_ranges_add(rows, 0, (int64_t)s->batch->length);
  return pm_file_index_narrow(rows, index, s->columns, predicate, &err);
}

/* Fails if the index loses a row, and returns how many it keeps beyond the matches. */
static int64_t needless_rows(const sample *s, const pm_predicate *predicate, size_t *matches) {
  uint32_t wanted[128];
  pm_ranges rows = {0};
  OK(narrow(&rows, s, s->index, predicate));
  OK(pm_predicate_select(wanted, matches, predicate, s->batch->children, s->batch->length, &err));
  const int64_t kept = pm_ranges_rows(&rows);
  pm_ranges exact = {0};
  for (size_t i = 0; i < *matches; i++) {
    pm_ranges_add(&exact, wanted[i], wanted[i] + 1);
  }
  OK(pm_ranges_intersect(&rows, &exact, &err));
  assert_int_equal(pm_ranges_rows(&rows), *matches);
  pm_ranges_release(&rows);
  pm_ranges_release(&exact);
  return kept - (int64_t)*matches;
}

static void no_row_is_lost_and_few_are_kept(void **state) {
  const bool bloom = strcmp(*state, "bloom_filter") == 0;
  sample s = load_sample(*state);
  for (size_t column = 1; column < s.columns->field_count; column++) {
    size_t skipped_files = 0;
    for (size_t round = 0; round < 300; round++) {
      const pm_predicate *predicate = random_leaf(&s, column);
      size_t matches;
      const int64_t needless = needless_rows(&s, predicate, &matches);
      if (!bloom && !pm_type_is_timestamp(s.columns->fields[column].type)) {
        assert_int_equal(needless, 0);
      }
      skipped_files += !pm_predicate_is_false(predicate) && matches == 0 && needless == 0;
      const pm_predicate *both[] = {predicate, random_leaf(&s, below(s.columns->field_count))};
      OK(pm_predicate_join(&predicate, &arena, below(2) ? PM_AND : PM_OR, both, 2, &err));
      needless_rows(&s, predicate, &matches);
    }
    const paimon_type *type = s.columns->fields[column].type;
    assert_true(skipped_files > 0 || type->kind == PAIMON_BOOLEAN);
  }
  release_sample(&s);
}

static void damage_is_refused_or_harmless(void **state) {
  sample s = load_sample(*state);
  size_t refusals = 0;
  for (size_t round = 0; round < 600; round++) {
    pm_buffer damaged = {0};
    pm_buffer_append(&damaged, s.bytes.data, s.bytes.size - (below(20) ? 0 : below(s.bytes.size)));
    for (size_t i = 0; i < 1 + s.bytes.size / 500; i++) {
      damaged.data[below(damaged.size)] ^= below(2) ? 1 << below(8) : 0xFF;
    }
    pm_file *index = file_of(&damaged);
    for (size_t column = 1; column < s.columns->field_count; column++) {
      pm_ranges rows = {0};
      const paimon_status status = narrow(&rows, &s, index, random_leaf(&s, column));
      assert_true(status == PAIMON_OK || status == PAIMON_CORRUPT);
      assert_true(pm_ranges_rows(&rows) <= (int64_t)s.batch->length);
      refusals += status == PAIMON_CORRUPT;
      pm_ranges_release(&rows);
    }
    pm_release(index);
    pm_buffer_release(&damaged);
  }
  assert_true(refusals > 0);
  release_sample(&s);
}

static void an_unknown_kind_is_ignored(void **state) {
  (void)state;
  sample s = load_sample("bsi");
  for (uint8_t *name; (name = memmem(s.bytes.data, s.bytes.size, "\0\3bsi", 5)) != NULL;) {
    name[2] = 'x';
  }
  pm_file *index = file_of(&s.bytes);
  const pm_predicate *is_null;
  OK(pm_predicate_leaf(&is_null, &arena, &(pm_leaf){1, PAIMON_LAYOUT_INT8, .null = true}, &err));
  pm_ranges rows = {0};
  OK(narrow(&rows, &s, index, is_null));
  assert_int_equal(pm_ranges_rows(&rows), s.batch->length);
  pm_ranges_release(&rows);
  pm_release(index);
  release_sample(&s);
}

#define ON(test, variant) \
  { #test ": " variant, test, NULL, NULL, variant }
#define ON_EACH(test)                                                                   \
  ON(test, "bloom_filter"), ON(test, "bitmap"), ON(test, "bitmap_v1"), ON(test, "bsi"), \
      ON(test, "range_bitmap")

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_EACH(no_row_is_lost_and_few_are_kept),
      ON_EACH(damage_is_refused_or_harmless),
      cmocka_unit_test(an_unknown_kind_is_ignored),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
