#include "engine/meta/schema.h"

#include <inttypes.h>

#include "engine/data/type/type_text.h"

enum { NEWEST_VERSION = 3 };

paimon_status pm_columns_find(pm_columns *out, pm_arena *arena, const paimon_type *row,
                              const pm_names *names, paimon_error *err) {
  size_t *items = PM_NEW(arena, size_t, names->count);
  PM_ALLOCATED(items);
  for (size_t i = 0; i < names->count; i++) {
    items[i] = pm_type_find_name(row, names->items[i], i == 0 ? 0 : items[i - 1]);
    if (items[i] == PM_ABSENT) {
      return pm_fail(err, PAIMON_NOT_FOUND, "there is no column '%s'", names->items[i]);
    }
  }
  *out = (pm_columns){items, names->count};
  return PAIMON_OK;
}

paimon_status pm_columns_of_option(pm_columns *out, pm_arena *arena, const paimon_type *row,
                                   paimon_option option, paimon_error *err) {
  pm_names names;
  PM_TRY(pm_names_split(&names, arena, option.value, err));
  return pm_within(pm_columns_find(out, arena, row, &names, err), err, "option '%s'", option.key);
}

size_t pm_columns_position(const pm_columns *columns, size_t column) {
  for (size_t i = 0; i < columns->count; i++) {
    if (columns->items[i] == column) {
      return i;
    }
  }
  return PM_ABSENT;
}

const paimon_type *pm_columns_type(pm_arena *arena, const paimon_type *row,
                                   const pm_columns *columns) {
  pm_field *fields = PM_NEW(arena, pm_field, columns->count);
  if (fields == NULL) {
    return NULL;
  }
  for (size_t i = 0; i < columns->count; i++) {
    fields[i] = row->fields[columns->items[i]];
  }
  return pm_type_row(arena, fields, columns->count);
}

static paimon_status parse_key(pm_columns *out, pm_schema *schema, const pm_json *root,
                               const char *member, paimon_error *err) {
  const pm_json *list = pm_json_member(root, member);
  if (!cJSON_IsArray(list)) {
    return pm_corrupt(err, "\"%s\" is not a list", member);
  }
  pm_names names = {PM_NEW(&schema->arena, const char *, (size_t)cJSON_GetArraySize(list)), 0};
  PM_ALLOCATED(names.items);
  for (const pm_json *name = list->child; name != NULL; name = name->next) {
    if (!pm_json_is_string(name)) {
      return pm_corrupt(err, "\"%s\" is not a list of names", member);
    }
    names.items[names.count++] = pm_json_text(name);
  }
  PM_TRY(pm_columns_find(out, &schema->arena, schema->row, &names, err));
  for (size_t i = 0; i < out->count; i++) {
    if (pm_type_is_nested(schema->row->fields[out->items[i]].type)) {
      return pm_unsupported(err, "the nested column '%s' in \"%s\" is not supported",
                            names.items[i], member);
    }
  }
  return PAIMON_OK;
}

static paimon_status parse_options(pm_schema *schema, const pm_json *object, int64_t version,
                                   paimon_error *err) {
  if (!cJSON_IsObject(object)) {
    return pm_corrupt(err, "\"options\" is not an object");
  }
  paimon_option *items =
      PM_NEW(&schema->arena, paimon_option, (size_t)cJSON_GetArraySize(object) + 2);
  PM_ALLOCATED(items);
  pm_options *options = &schema->options;
  options->items = items;
  for (const pm_json *member = object->child; member != NULL; member = member->next) {
    if (cJSON_IsArray(member) || cJSON_IsObject(member)) {
      return pm_corrupt(err, "option '%s' is not text", member->string);
    }
    if (!cJSON_IsNull(member)) {
      items[options->count++] = (paimon_option){member->string, pm_json_text(member)};
    }
  }
  if (version <= 1 && pm_opt_given(options, PM_OPT_BUCKET) == NULL) {
    items[options->count++] = (paimon_option){pm_opt_key(PM_OPT_BUCKET), "1"};
  }
  if (version <= 2 && pm_opt_given(options, PM_OPT_FILE_FORMAT) == NULL) {
    items[options->count++] = (paimon_option){pm_opt_key(PM_OPT_FILE_FORMAT), "orc"};
  }
  return PAIMON_OK;
}

static paimon_status derive_keys(pm_schema *schema, paimon_error *err) {
  size_t *key = PM_NEW(&schema->arena, size_t, schema->primary_key.count);
  PM_ALLOCATED(key);
  schema->key.items = key;
  for (size_t i = 0; i < schema->primary_key.count; i++) {
    if (pm_columns_position(&schema->partition, schema->primary_key.items[i]) == PM_ABSENT) {
      key[schema->key.count++] = schema->primary_key.items[i];
    }
  }
  if (schema->primary_key.count > 0 && schema->key.count == 0) {
    return pm_corrupt(err, "the primary key has only partition columns");
  }
  PM_TRY(pm_columns_of_option(&schema->bucket_key, &schema->arena, schema->row,
                              pm_opt_setting(&schema->options, PM_OPT_BUCKET_KEY), err));
  if (schema->bucket_key.count == 0) {
    schema->bucket_key = schema->key;
  }
  schema->partition_row = pm_columns_type(&schema->arena, schema->row, &schema->partition);
  schema->key_row = pm_columns_type(&schema->arena, schema->row, &schema->key);
  return schema->partition_row != NULL && schema->key_row != NULL ? PAIMON_OK : pm_no_memory(err);
}

/* Whether the column has blob or vector files of its own, apart from the ordinary data file.
 * `inline_blobs` holds two lists of the BLOB columns that are only references, and so have none. */
static bool has_own_files(const pm_field *field, const pm_names *inline_blobs,
                          const pm_options *options) {
  const paimon_type *type = field->type;
  if (type->kind == PAIMON_VECTOR) {
    return pm_opt_given(options, PM_OPT_VECTOR_FILE_FORMAT) != NULL;
  }
  if (type->kind == PAIMON_ARRAY || type->kind == PAIMON_MAP) {
    type = type->fields[type->field_count - 1].type;
  }
  return type->kind == PAIMON_BLOB && !pm_names_contain(&inline_blobs[0], field->name) &&
         !pm_names_contain(&inline_blobs[1], field->name);
}

static paimon_status derive_usual_columns(pm_schema *schema, paimon_error *err) {
  const pm_options *options = &schema->options;
  if (!pm_opt_is(options, PM_OPT_DATA_EVOLUTION_ENABLED, "true") ||
      !pm_opt_is(options, PM_OPT_DATA_EVOLUTION_WRITE_COLS_OPTIMIZATION_ENABLED, "true")) {
    return PAIMON_OK;
  }
  pm_arena *arena = &schema->arena;
  pm_names inline_blobs[2];
  PM_TRY(pm_names_split(&inline_blobs[0], arena,
                        pm_opt_given(options, PM_OPT_BLOB_DESCRIPTOR_FIELD), err));
  PM_TRY(
      pm_names_split(&inline_blobs[1], arena, pm_opt_given(options, PM_OPT_BLOB_VIEW_FIELD), err));
  pm_names *usual = &schema->usual_columns;
  PM_ALLOCATED(usual->items = PM_NEW(arena, const char *, schema->row->field_count));
  for (size_t i = 0; i < schema->row->field_count; i++) {
    if (!has_own_files(&schema->row->fields[i], inline_blobs, options)) {
      usual->items[usual->count++] = schema->row->fields[i].name;
    }
  }
  return PAIMON_OK;
}

static paimon_status parse(pm_schema *schema, pm_slice text, paimon_error *err) {
  const pm_json *root;
  int64_t version = 1;
  int64_t highest = 0;
  PM_TRY(pm_json_parse(&root, &schema->arena, text, err));
  const size_t valid = pm_utf8_valid_prefix(text);
  if (valid < text.size) {
    /* Names in another encoding would match no column of a data file, and read as NULL. */
    return pm_corrupt(err, "it is not UTF-8, from byte %zu on", valid);
  }
  PM_TRY(pm_json_integer(&version, root, "version", false, err));
  if (version > NEWEST_VERSION) {
    return pm_unsupported(err, "schema version %" PRId64 " is not supported", version);
  }
  PM_TRY(pm_json_integer(&schema->id, root, "id", true, err));
  PM_TRY(pm_json_integer(&highest, root, "highestFieldId", true, err));
  PM_TRY(pm_json_integer(&schema->time_millis, root, "timeMillis", false, err));
  schema->highest_field_id = (int32_t)highest;
  schema->comment = pm_json_string(root, "comment");
  const pm_json *fields = pm_json_member(root, "fields");
  if (cJSON_GetArraySize(fields) == 0) {
    return pm_corrupt(err, "it has no \"fields\"");
  }
  PM_TRY(pm_fields_from_json(&schema->row, &schema->arena, fields, err));
  PM_TRY(parse_key(&schema->partition, schema, root, "partitionKeys", err));
  PM_TRY(parse_key(&schema->primary_key, schema, root, "primaryKeys", err));
  PM_TRY(parse_options(schema, pm_json_member(root, "options"), version, err));
  PM_TRY(derive_usual_columns(schema, err));
  return derive_keys(schema, err);
}

static void schema_clear(void *self) {
  pm_arena_release(&((pm_schema *)self)->arena);
}

paimon_status pm_schema_new(pm_schema **out, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, schema_clear));
  return PAIMON_OK;
}

paimon_status pm_schema_parse(pm_schema **out, pm_slice text, paimon_error *err) {
  PM_TRY(pm_schema_new(out, err));
  const paimon_status status = pm_release_if_failed(out, parse(*out, text, err));
  /* A key that names an unknown column means a damaged schema, not a missing file. */
  return status == PAIMON_NOT_FOUND ? err->status = PAIMON_CORRUPT : status;
}
