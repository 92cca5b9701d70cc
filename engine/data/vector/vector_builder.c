/* Implements paimon_builder, which makes a vector from the values that a caller writes. */
#include "engine/data/text/java_text.h"
#include "engine/data/text/json_scanner.h"
#include "engine/data/text/number.h"
#include "engine/data/text/parse.h"
#include "engine/data/type/type_text.h"
#include "engine/data/variant/variant.h"
#include "engine/data/vector/shortcuts.h"
#include "paimonlite/sys/rows.h"

struct paimon_builder {
  pm_arena arena;
  const paimon_type *type;
  paimon_vector *vector;
  pm_variant_writer variant;
  pm_buffer scratch;
  pm_shortcuts shortcuts;
};

/* The vector that a value is appended to: the column's own, or a child if the column is nested. */
typedef struct target {
  paimon_vector *vector;
  const paimon_type *type;
  bool required;
} target;

static target column_of(const paimon_builder *builder) {
  return (target){builder->vector, builder->type, !builder->type->nullable};
}

static target child_of(target parent, size_t index) {
  return (target){parent.vector->children[index], parent.type->fields[index].type,
                  pm_child_is_required(parent.type, index)};
}

static paimon_status append_value(target to, pm_value value, paimon_error *err) {
  return value.null && to.required ? pm_null_refused(err) : pm_vector_append(to.vector, value, err);
}

static paimon_status append_parsed(target to, pm_slice text, paimon_error *err) {
  pm_value value;
  PM_TRY(pm_value_parse(&value, to.type, text, err));
  return append_value(to, value, err);
}

static paimon_status does_not_take(const paimon_type *type, const char *what, paimon_error *err) {
  return pm_invalid(err, "%s does not take %s", pm_type_label_of(type).text, what);
}

/* ---- JSON ---- */

static paimon_status append_json(paimon_builder *builder, target to, const pm_json_value *json,
                                 paimon_error *err);

static paimon_status append_json_text(paimon_builder *builder, target to, pm_slice text,
                                      paimon_error *err) {
  pm_arena arena = {0};
  const pm_json_value *json;
  paimon_status status;
  PM_STEP(pm_bytes_check(&pm_type_string, text, err));
  PM_STEP(pm_blame_caller(pm_json_scan(&json, &arena, text, err), err));
  /* For a VARIANT, the text "null" must be stored as JSON's null and not as an SQL NULL, so we
   * forbid the latter here. A null deeper in the JSON is an SQL NULL, where the type allows one. */
  to.required |= to.type->kind == PAIMON_VARIANT;
  PM_STEP(append_json(builder, to, json, err));

done:
  pm_arena_release(&arena);
  return status;
}

static paimon_status append_hex(paimon_builder *builder, target to, pm_slice text,
                                paimon_error *err) {
  builder->scratch.size = 0;
  uint8_t *bytes = pm_buffer_extend(&builder->scratch, text.size / 2);
  PM_ALLOCATED(bytes);
  for (size_t i = 0; i < text.size; i += 2) {
    const int high = pm_hex_digit(text.data[i]);
    const int low = i + 1 < text.size ? pm_hex_digit(text.data[i + 1]) : -1;
    if (high < 0 || low < 0) {
      return pm_invalid(err, "binary in JSON must be pairs of hex digits");
    }
    bytes[i / 2] = (uint8_t)(high << 4 | low);
  }
  return append_parsed(to, pm_buffer_slice(&builder->scratch), err);
}

/* Appends a value from its text, which is a JSON string, number, boolean or key. */
static paimon_status append_spelled(paimon_builder *builder, target to, pm_slice text,
                                    paimon_error *err) {
  if (pm_type_is_nested(to.type)) {
    return append_json_text(builder, to, text, err);
  }
  const bool binary = to.type->layout == PAIMON_LAYOUT_BYTES && !pm_type_is_string(to.type);
  return binary ? append_hex(builder, to, text, err) : append_parsed(to, text, err);
}

static paimon_status append_elements(paimon_builder *builder, target to, const pm_json_value *json,
                                     paimon_error *err) {
  const target elements = child_of(to, 0);
  /* A VECTOR cannot hold NULL. We print NaN as JSON's null, so here null means NaN. */
  const bool null_is_nan =
      to.type->kind == PAIMON_VECTOR && pm_layout_is_real(elements.type->layout);
  PM_TRY(pm_item_count_check(to.type, json->count, err));
  size_t index = 0;
  for (const pm_json_value *item = json->first; item != NULL; item = item->next, index++) {
    const paimon_status status = null_is_nan && item->kind == PM_JSON_NULL
                                     ? append_value(elements, (pm_value){.real = NAN}, err)
                                     : append_json(builder, elements, item, err);
    PM_TRY(pm_within(status, err, "element %zu", index));
  }
  return PAIMON_OK;
}

typedef struct key {
  const paimon_vector *vector;
  size_t row;
  const char *name;
} key;

static int compare_keys(const void *left, const void *right) {
  const key *a = left;
  const key *b = right;
  return pm_vector_compare(a->vector, a->row, b->vector, b->row);
}

/* Fails if a JSON object repeats a key. Its keys have just been appended to `vector`. */
static paimon_status check_distinct(paimon_builder *builder, const paimon_vector *vector,
                                    const pm_json_value *json, paimon_error *err) {
  builder->scratch.size = 0;
  key *keys = pm_buffer_extend(&builder->scratch, json->count * sizeof *keys);
  PM_ALLOCATED(keys);
  size_t count = 0;
  for (const pm_json_value *member = json->first; member != NULL; member = member->next, count++) {
    keys[count] =
        (key){vector, vector->length - json->count + count, (const char *)member->name.data};
  }
  qsort(keys, count, sizeof *keys, compare_keys);
  for (size_t i = 1; i < count; i++) {
    if (compare_keys(&keys[i - 1], &keys[i]) == 0) {
      return pm_invalid(err, "the key \"%.100s\" is given twice", keys[i].name);
    }
  }
  return PAIMON_OK;
}

static paimon_status append_entries(paimon_builder *builder, target to, const pm_json_value *json,
                                    paimon_error *err) {
  const paimon_vector *values = to.vector->children[1];
  for (const pm_json_value *member = json->first; member != NULL; member = member->next) {
    const char *name = (const char *)member->name.data;
    PM_TRY(pm_within(append_spelled(builder, child_of(to, 0), member->name, err), err,
                     "key \"%.100s\"", name));
    PM_TRY(pm_within(append_json(builder, child_of(to, 1), member, err), err,
                     "the value of \"%.100s\"", name));
    if (to.type->kind == PAIMON_MULTISET && pm_vector_integer(values, values->length - 1) < 0) {
      return pm_invalid(err, "the count of \"%.100s\" is negative", name);
    }
  }
  return check_distinct(builder, to.vector->children[0], json, err);
}

/* A field that is left out is NULL. */
static paimon_status append_fields(paimon_builder *builder, target to, const pm_json_value *json,
                                   paimon_error *err) {
  size_t field = 0;
  for (const pm_json_value *member = json->first; member != NULL; member = member->next, field++) {
    const char *name = (const char *)member->name.data;
    field = strlen(name) == member->name.size ? pm_type_find_name(to.type, name, field) : PM_ABSENT;
    if (field == PM_ABSENT) {
      return pm_invalid(err, "the ROW has no field '%.100s'", name);
    }
    if (to.vector->children[field]->length > to.vector->length) {
      return pm_invalid(err, "the field '%.100s' is given twice", name);
    }
    PM_TRY(pm_within(append_json(builder, child_of(to, field), member, err), err, "field '%.100s'",
                     name));
  }
  for (size_t i = 0; i < to.type->field_count; i++) {
    if (to.vector->children[i]->length == to.vector->length) {
      PM_TRY(pm_within(append_value(child_of(to, i), PM_NULL_VALUE, err), err,
                       "the missing field '%.100s'", to.type->fields[i].name));
    }
  }
  return PAIMON_OK;
}

static paimon_status append_json(paimon_builder *builder, target to, const pm_json_value *json,
                                 paimon_error *err) {
  const paimon_kind kind = to.type->kind;
  if (kind == PAIMON_VARIANT && (json->kind != PM_JSON_NULL || to.required)) {
    pm_variant_reset(&builder->variant);
    PM_TRY(pm_variant_put_json(&builder->variant, json, 0, err));
    return pm_variant_finish(&builder->variant, to.vector, err);
  }
  if (json->kind == PM_JSON_NULL) {
    return append_value(to, PM_NULL_VALUE, err);
  }
  if (!pm_type_is_nested(to.type)) {
    return json->kind >= PM_JSON_ARRAY ? does_not_take(to.type, "a JSON array or object", err)
                                       : append_spelled(builder, to, json->text, err);
  }
  const bool array = kind == PAIMON_ARRAY || kind == PAIMON_VECTOR;
  if (json->kind != (array ? PM_JSON_ARRAY : PM_JSON_OBJECT)) {
    return pm_invalid(err, "%s takes a JSON %s", pm_type_label_of(to.type).text,
                      array ? "array" : "object");
  }
  PM_TRY((array                ? append_elements
          : kind == PAIMON_ROW ? append_fields
                               : append_entries)(builder, to, json, err));
  return pm_vector_end_row(to.vector, err);
}

/* ---- The interface ---- */

paimon_status paimon_builder_new(paimon_builder **out, const paimon_type *type, paimon_error *err) {
  paimon_builder *builder = *out = calloc(1, sizeof *builder);
  PM_ALLOCATED(builder);
  builder->type = pm_type_copy(&builder->arena, type);
  const paimon_status status =
      builder->type == NULL ? pm_no_memory(err) : pm_vector_of_type(&builder->vector, type, 0, err);
  if (status != PAIMON_OK) {
    paimon_builder_free(builder);
    *out = NULL;
    return status;
  }
  pm_shortcuts_init(&builder->shortcuts, builder->type);
  return PAIMON_OK;
}

void paimon_builder_free(paimon_builder *builder) {
  if (builder != NULL) {
    pm_release(builder->vector);
    pm_variant_writer_release(&builder->variant);
    pm_buffer_release(&builder->scratch);
    pm_arena_release(&builder->arena);
    free(builder);
  }
}

/* Removes the bytes or children that a failed append has left beyond the vector's length. */
static paimon_status settle(paimon_builder *builder, paimon_status status) {
  if (status != PAIMON_OK) {
    pm_vector_truncate(builder->vector, builder->vector->length);
  }
  return status;
}

paimon_status paimon_builder_append_null(paimon_builder *builder, paimon_error *err) {
  return settle(builder, append_value(column_of(builder), PM_NULL_VALUE, err));
}

/* Appends a number to a string or variant column. */
static paimon_status append_foreign_number(paimon_builder *builder, const paimon_type *type,
                                           pm_value number, paimon_error *err) {
  if (builder->type->kind == PAIMON_VARIANT) {
    pm_variant_reset(&builder->variant);
    if (type->kind == PAIMON_DOUBLE) {
      pm_variant_put(&builder->variant, PM_VARIANT_DOUBLE, &number.real, sizeof number.real);
    } else {
      pm_variant_put_integer(&builder->variant, (int64_t)number.integer);
    }
    return pm_variant_finish(&builder->variant, builder->vector, err);
  }
  builder->scratch.size = 0;
  pm_java_to_string(&builder->scratch, type, &number);
  PM_TRY(pm_buffer_check(&builder->scratch, err));
  return append_parsed(column_of(builder), pm_buffer_slice(&builder->scratch), err);
}

static bool holds_foreign_numbers(const paimon_type *type) {
  return pm_type_is_string(type) || type->kind == PAIMON_VARIANT;
}

static __attribute__((noinline)) paimon_status convert_int64(paimon_builder *builder,
                                                             int64_t number, paimon_error *err) {
  pm_value value = {.integer = number};
  if (holds_foreign_numbers(builder->type)) {
    return settle(builder, append_foreign_number(builder, &pm_type_bigint, value, err));
  }
  PM_TRY(pm_value_of_integer(&value, builder->type, number, err));
  return pm_vector_append(builder->vector, value, err);
}

paimon_status paimon_builder_append_int64(paimon_builder *builder, int64_t number,
                                          paimon_error *err) {
  return pm_store_integer(builder->vector, &builder->shortcuts, number)
             ? PAIMON_OK
             : convert_int64(builder, number, err);
}

static __attribute__((noinline)) paimon_status convert_double(paimon_builder *builder,
                                                              double number, paimon_error *err) {
  pm_value value = {.real = number};
  if (holds_foreign_numbers(builder->type)) {
    return settle(builder, append_foreign_number(builder, &pm_type_double, value, err));
  }
  PM_TRY(pm_value_of_real(&value, builder->type, number, err));
  return pm_vector_append(builder->vector, value, err);
}

paimon_status paimon_builder_append_double(paimon_builder *builder, double number,
                                           paimon_error *err) {
  return pm_store_real(builder->vector, &builder->shortcuts, number)
             ? PAIMON_OK
             : convert_double(builder, number, err);
}

static __attribute__((noinline)) paimon_status convert_text(paimon_builder *builder,
                                                            const char *text, size_t size,
                                                            paimon_error *err) {
  const pm_slice slice = {(const uint8_t *)text, size};
  return settle(builder, pm_type_is_nested(builder->type)
                             ? append_json_text(builder, column_of(builder), slice, err)
                             : append_parsed(column_of(builder), slice, err));
}

paimon_status paimon_builder_append_text(paimon_builder *builder, const char *text, size_t size,
                                         paimon_error *err) {
  const pm_slice slice = {(const uint8_t *)text, size};
  const bool stored = builder->type->kind == PAIMON_DATE
                          ? pm_store_date(builder->vector, slice)
                          : builder->type->layout == PAIMON_LAYOUT_BYTES &&
                                pm_store_ascii(builder->vector, &builder->shortcuts, slice);
  return stored ? PAIMON_OK : convert_text(builder, text, size, err);
}

paimon_status paimon_builder_append_bytes(paimon_builder *builder, const void *bytes, size_t size,
                                          paimon_error *err) {
  if (builder->type->layout != PAIMON_LAYOUT_BYTES) {
    return does_not_take(builder->type, "binary", err);
  }
  return settle(builder, append_parsed(column_of(builder), (pm_slice){bytes, size}, err));
}

static bool same_shape(const paimon_vector *a, const paimon_vector *b) {
  bool same = a->layout == b->layout && a->child_count == b->child_count;
  for (size_t i = 0; same && i < a->child_count; i++) {
    same = same_shape(a->children[i], b->children[i]);
  }
  return same;
}

paimon_status paimon_builder_append_row(paimon_builder *builder, const paimon_vector *vector,
                                        size_t row, paimon_error *err) {
  if (row >= vector->length || !same_shape(builder->vector, vector)) {
    return pm_invalid(err, "the vector has no row %zu of the builder's type", row);
  }
  if (vector != builder->vector) {
    return settle(builder, pm_vector_append_range(builder->vector, vector, row, 1, err));
  }
  /* The row is in the builder's own vector, which may move as it grows. So we copy it out first. */
  paimon_vector *copy;
  PM_TRY(pm_vector_take(&copy, vector, &(uint32_t){(uint32_t)row}, 1, err));
  const paimon_status status = paimon_builder_append_row(builder, copy, 0, err);
  pm_release(copy);
  return status;
}

size_t paimon_builder_length(const paimon_builder *builder) {
  return builder->vector->length;
}

const paimon_vector *paimon_builder_vector(const paimon_builder *builder) {
  return builder->vector;
}

void paimon_builder_truncate(paimon_builder *builder, size_t length) {
  pm_vector_truncate(builder->vector, PM_MIN(length, builder->vector->length));
}

paimon_status paimon_builder_finish(paimon_vector **out, paimon_builder *builder,
                                    paimon_error *err) {
  paimon_vector *next;
  *out = NULL;
  PM_TRY(pm_vector_of_type(&next, builder->type, 0, err));
  *out = builder->vector;
  builder->vector = next;
  return PAIMON_OK;
}

paimon_status paimon_builder_finish_batch(paimon_vector **out, paimon_builder *const *builders,
                                          size_t count, paimon_error *err) {
  const size_t length = count == 0 ? 0 : builders[0]->vector->length;
  paimon_vector *batch;
  paimon_status status = PAIMON_OK;
  *out = NULL;
  PM_TRY(pm_batch_new(&batch, count, length, err));
  /* Allocate an empty replacement for each builder's vector first, so a failure changes none. */
  for (size_t i = 0; i < count; i++) {
    if (builders[i]->vector->length != length) {
      PM_STEP(pm_invalid(err, "the columns of a batch differ in length"));
    }
    /* Reserve as much as this batch needed, since the next is likely to be as large. */
    PM_STEP(pm_vector_of_type(&batch->children[i], builders[i]->type, length, err));
    const size_t bytes = builders[i]->vector->bytes.size;
    if (bytes > 0 && !pm_buffer_reserve(&batch->children[i]->bytes, bytes + bytes / 8)) {
      PM_STEP(pm_no_memory(err));
    }
  }
  for (size_t i = 0; i < count; i++) {
    paimon_vector *next = batch->children[i];
    batch->children[i] = builders[i]->vector;
    builders[i]->vector = next;
  }
  *out = pm_retain(batch);

done:
  pm_release(batch);
  return status;
}
