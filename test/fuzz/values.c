/* Targets whose input is one row or one value. */
#include "engine/data/text/java_text.h"
#include "engine/data/type/type_text.h"
#include "engine/data/variant/variant.h"
#include "engine/data/variant/variant_get.h"
#include "engine/meta/binary_row.h"
#include "test/fuzz/fuzz.h"

/* The type on the first line; NULL if that is none. */
static const paimon_type *take_type(pm_slice *input, pm_arena *arena) {
  pm_slice line = fuzz_take(input, "\n");
  const paimon_type *type;
  return pm_type_parse(&type, arena, &line, &(int32_t){0}, false, ERR) == PAIMON_OK ? type : NULL;
}

/* A ROW type, a line break and the row. */
void fuzz_binary_row(pm_slice input, pm_arena *arena) {
  const paimon_type *row = take_type(&input, arena);
  if (row == NULL || row->kind != PAIMON_ROW) {
    return;
  }
  pm_value *values = PM_NEW(arena, pm_value, row->field_count);
  if (pm_row_decode(values, input, row, ERR) != PAIMON_OK) {
    return;
  }
  pm_buffer bytes = {0};
  for (size_t i = 0; i < row->field_count; i++) {
    values[i].null |= pm_type_is_nested(row->fields[i].type);
    if (!values[i].null) {
      pm_java_to_string(&bytes, row->fields[i].type, &values[i]);
      pm_java_cast_string(&bytes, row->fields[i].type, &values[i]);
    }
  }
  pm_row_encode(&bytes, row, values);
  pm_buffer_release(&bytes);
}

/* A path, a line break, the metadata, "||" and the value. */
void fuzz_variant(pm_slice input, pm_arena *arena) {
  static const char *const types[] = {
      "STRING",         "BIGINT",       "DOUBLE",
      "DECIMAL(20, 3)", "TIMESTAMP(6)", "DATE",
      "BOOLEAN",        "VARIANT",      "ROW<a INT, b ARRAY<STRING>, c MAP<STRING, FLOAT>>"};
  const char *path_text = fuzz_text(arena, fuzz_take(&input, "\n"));
  const pm_slice metadata = fuzz_take(&input, "||");
  paimon_vector *variants;
  fuzz_require(pm_vector_of_type(&variants, &pm_type_variant, 1, ERR) == PAIMON_OK &&
                   pm_vector_append_bytes(variants->children[0], input, ERR) == PAIMON_OK &&
                   pm_vector_append_bytes(variants->children[1], metadata, ERR) == PAIMON_OK &&
                   pm_vector_end_row(variants, ERR) == PAIMON_OK,
               "there is memory");
  pm_buffer json = {0};
  pm_variant_json(&json, input, metadata, ERR);
  pm_buffer_release(&json);
  pm_variant_path path;
  const bool has_path = pm_variant_path_parse(&path, arena, path_text, ERR) == PAIMON_OK;
  for (size_t i = 0; has_path && i < PM_COUNT(types); i++) {
    const paimon_type *type = fuzz_type(arena, types[i]);
    paimon_vector *found;
    path.lenient = input.size % 2 == 0;
    if (pm_variant_get(&found, variants, &path, type, ERR) == PAIMON_OK) {
      fuzz_use(found, type);
      pm_release(found);
    }
  }
  pm_release(variants);
}

/* A type, a line break and a value as an INSERT may spell it. */
void fuzz_value(pm_slice input, pm_arena *arena) {
  const paimon_type *type = take_type(&input, arena);
  paimon_builder *builder;
  if (type == NULL || paimon_builder_new(&builder, type, ERR) != PAIMON_OK) {
    return;
  }
  const bool taken =
      paimon_builder_append_text(builder, (const char *)input.data, input.size, ERR) == PAIMON_OK;
  fuzz_require(paimon_builder_length(builder) == taken, "only an append that succeeds adds a row");
  paimon_vector *vector;
  if (paimon_builder_finish(&vector, builder, ERR) == PAIMON_OK) {
    fuzz_use(vector, type);
    pm_release(vector);
  }
  paimon_builder_free(builder);
}
