#include <stdio.h>
#include <stdlib.h>

#include "engine/data/type/type_text.h"
#include "test/fuzz/fuzz.h"

enum { USED_ROWS = 12, USED_BYTES = 1 << 16, READ_BATCHES = 4 };

paimon_error fuzz_error;

void fuzz_require(bool holds, const char *what) {
  if (!holds) {
    (void)fprintf(stderr, "expected that %s; the last error was: %s\n", what, fuzz_error.message);
    abort();
  }
}

pm_slice fuzz_take(pm_slice *rest, const char *separator) {
  const pm_slice all = rest->size > 0 ? *rest : pm_slice_of("");
  const uint8_t *found = memmem(all.data, all.size, separator, strlen(separator));
  const size_t size = found != NULL ? (size_t)(found - all.data) : all.size;
  const size_t taken = found != NULL ? size + strlen(separator) : size;
  *rest = (pm_slice){all.data + taken, all.size - taken};
  return (pm_slice){all.data, size};
}

const char *fuzz_text(pm_arena *arena, pm_slice bytes) {
  const char *text = pm_arena_copy(arena, bytes.data, bytes.size);
  fuzz_require(text != NULL, "there is memory");
  return text;
}

const paimon_type *fuzz_type(pm_arena *arena, const char *text) {
  const paimon_type *type;
  pm_slice rest = pm_slice_of(text);
  fuzz_require(pm_type_parse(&type, arena, &rest, &(int32_t){0}, false, ERR) == PAIMON_OK, text);
  return type;
}

void fuzz_use(const paimon_vector *vector, const paimon_type *type) {
  /* A few bytes may rightly stand for millions of values, which only slow the search down. */
  if (pm_vector_size(vector) > USED_BYTES) {
    return;
  }
  paimon_text text = {0};
  for (size_t row = 0; row < vector->length; row += 1 + vector->length / USED_ROWS) {
    paimon_vector_json(&text, vector, row, type, ERR);
  }
  paimon_text_free(&text);
  struct ArrowArray array;
  if (paimon_vector_export(&array, vector, type, ERR) == PAIMON_OK) {
    array.release(&array);
  }
}

const pm_predicate *fuzz_predicate(pm_arena *arena, const paimon_type *row, size_t column,
                                   size_t variant) {
  const paimon_type *type = row->fields[column].type;
  const bool point = variant % 3 == 0;
  if (pm_type_is_nested(type)) {
    return NULL;
  }
  pm_interval interval = {.low = {.integer = point ? 1 : -50}, .high = {.integer = point ? 1 : 99}};
  if (pm_layout_is_real(type->layout)) {
    interval = (pm_interval){.low = {.real = 1}, .high = {.real = point ? 1 : 1e9}};
  } else if (type->layout == PAIMON_LAYOUT_BYTES) {
    interval = (pm_interval){.low = {.bytes = pm_slice_of("b")},
                             .high = {.bytes = pm_slice_of(point ? "b" : "w")}};
  }
  const bool null = variant % 3 == 2;
  const pm_leaf leaf = {column, type->layout, &interval, !null, null, false, NULL};
  const pm_predicate *predicate;
  return pm_predicate_leaf(&predicate, arena, &leaf, ERR) == PAIMON_OK ? predicate : NULL;
}

paimon_context *fuzz_context(void) {
  static const paimon_option settings[] = {{"threads", "0"},
                                           {"s3.endpoint", "http://localhost"},
                                           {"s3.region", "here"},
                                           {"s3.access-key", "a"},
                                           {"s3.secret-key", "b"},
                                           {"fs.oss.endpoint", "http://localhost"},
                                           {"fs.oss.accessKeyId", "a"},
                                           {"fs.oss.accessKeySecret", "b"},
                                           {"catalog.local-files", "true"}};
  paimon_context *context;
  fuzz_require(paimon_context_new(&context, ERR) == PAIMON_OK, "there is memory");
  for (size_t i = 0; i < PM_COUNT(settings); i++) {
    fuzz_require(paimon_context_set(context, settings[i].key, settings[i].value, ERR) == PAIMON_OK,
                 "the setting is known");
  }
  return context;
}

void fuzz_read(const paimon_read_builder *builder, const paimon_scan *scan) {
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(scan, &splits);
  paimon_reader *reader;
  paimon_vector *batch;
  if (paimon_reader_open(&reader, builder, splits, count, ERR) != PAIMON_OK) {
    return;
  }
  for (int i = 0; i < READ_BATCHES; i++) {
    if (paimon_reader_next_batch(&batch, reader, ERR) == PAIMON_OK && batch != NULL) {
      fuzz_use(batch, paimon_reader_type(reader));
      paimon_vector_free(batch);
    }
  }
  paimon_reader_free(reader);
}
