/* Converts types to and from the JSON of schema files. */
#include "engine/base/limits.h"
#include "engine/data/type/type_text.h"

static paimon_status read_type(const paimon_type **out, pm_arena *arena, const pm_json *json,
                               int depth, paimon_error *err);

paimon_status pm_row_check(const paimon_type *row, paimon_status failure, paimon_error *err) {
  pm_map names = {0};
  pm_map ids = {0};
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; i < row->field_count; i++) {
    const pm_field *field = &row->fields[i];
    PM_STEP(pm_map_put(&names, pm_slice_of(field->name), i, err));
    PM_STEP(pm_map_put(&ids, (pm_slice){(const uint8_t *)&field->id, sizeof field->id}, i, err));
    if (names.count <= i) {
      PM_STEP(pm_fail(err, failure, "two fields are named '%s'", field->name));
    }
    if (ids.count <= i) {
      PM_STEP(pm_fail(err, failure, "two fields have the id %d", field->id));
    }
  }

done:
  pm_map_release(&names);
  pm_map_release(&ids);
  return status;
}

static paimon_status read_field(pm_field *out, pm_arena *arena, const pm_json *json, int depth,
                                paimon_error *err) {
  int64_t id = 0;
  out->name = pm_json_string(json, "name");
  if (out->name == NULL) {
    return pm_corrupt(err, "a field has no name");
  }
  /* Our C strings end at a NUL, and a shortened name would match the wrong column, or none. */
  if (pm_json_holds_nul(pm_json_member(json, "name")) ||
      pm_json_holds_nul(pm_json_member(json, "defaultValue"))) {
    return pm_unsupported(err, "field '%s': a NUL in a name or a default is not supported",
                          out->name);
  }
  paimon_status status = pm_json_integer(&id, json, "id", true, err);
  if (status == PAIMON_OK && id != (int32_t)id) {
    status = pm_corrupt(err, "its id is out of range");
  }
  if (status == PAIMON_OK) {
    status = read_type(&out->type, arena, pm_json_member(json, "type"), depth, err);
  }
  out->id = (int32_t)id;
  out->description = pm_json_string(json, "description");
  out->default_value = pm_json_string(json, "defaultValue");
  return depth > 1 ? status : pm_within(status, err, "field '%s'", out->name);
}

static paimon_status read_row(const paimon_type **out, pm_arena *arena, const pm_json *json,
                              int depth, paimon_error *err) {
  if (!cJSON_IsArray(json)) {
    return pm_corrupt(err, "\"fields\" is not an array");
  }
  const size_t count = (size_t)cJSON_GetArraySize(json);
  pm_field *fields = PM_NEW(arena, pm_field, count);
  PM_ALLOCATED(fields);
  pm_field *next = fields;
  for (const pm_json *item = json->child; item != NULL; item = item->next) {
    PM_TRY(read_field(next++, arena, item, depth + 1, err));
  }
  PM_ALLOCATED(*out = pm_type_row(arena, fields, count));
  return pm_row_check(*out, PAIMON_CORRUPT, err);
}

static paimon_status read_spelling(const paimon_type **out, pm_arena *arena, pm_slice text,
                                   paimon_error *err) {
  int32_t next_id = 0;
  pm_slice rest = text;
  /* A ROW may not be spelled as SQL text here, since its fields would have no ids. */
  const paimon_status status = pm_type_parse(out, arena, &rest, &next_id, false, err);
  if (status == PAIMON_INVALID || (status == PAIMON_OK && (rest.size > 0 || next_id > 0))) {
    return pm_unsupported(err, "the type '%s' is not supported", (const char *)text.data);
  }
  return status;
}

static paimon_status read_collection(const paimon_type **out, pm_arena *arena, paimon_kind kind,
                                     const pm_json *json, int depth, paimon_error *err) {
  const paimon_type *first;
  PM_TRY(read_type(&first, arena, pm_json_member(json, kind == PAIMON_MAP ? "key" : "element"),
                   depth + 1, err));
  if (kind == PAIMON_MAP) {
    const paimon_type *value;
    PM_TRY(read_type(&value, arena, pm_json_member(json, "value"), depth + 1, err));
    *out = pm_type_map(arena, first, value);
  } else if (kind == PAIMON_VECTOR) {
    int64_t length = 0;
    PM_TRY(pm_json_integer(&length, json, "length", true, err));
    if (length < 1 || length > INT32_MAX) {
      return pm_corrupt(err, "a VECTOR has the length %lld", (long long)length);
    }
    *out = pm_type_vector(arena, first, (int32_t)length);
  } else {
    *out = (kind == PAIMON_ARRAY ? pm_type_array : pm_type_multiset)(arena, first);
  }
  return *out == NULL ? pm_no_memory(err) : PAIMON_OK;
}

/* Some writers add a member "nullable", which overrides any NOT NULL in the type's name. */
static bool is_nullable(const pm_json *json, const char *name) {
  const pm_json *said = pm_json_member(json, "nullable");
  return said != NULL ? strcmp(pm_json_text(said), "true") == 0 : strstr(name, "NOT NULL") == NULL;
}

static paimon_status read_type(const paimon_type **out, pm_arena *arena, const pm_json *json,
                               int depth, paimon_error *err) {
  if (depth > PM_MAX_DEPTH) {
    return pm_corrupt(err, "a type is nested more than %d deep", PM_MAX_DEPTH);
  }
  if (pm_json_is_string(json) && !pm_json_holds_nul(json)) {
    return read_spelling(out, arena, pm_slice_of(pm_json_text(json)), err);
  }
  const char *name = pm_json_string(json, "type");
  if (name == NULL) {
    return pm_corrupt(err, "a type is missing");
  }
  for (paimon_kind kind = PAIMON_ARRAY; kind <= PAIMON_ROW; kind++) {
    if (strncmp(name, pm_kind_name(kind), strlen(pm_kind_name(kind))) == 0) {
      PM_TRY(kind == PAIMON_ROW ? read_row(out, arena, pm_json_member(json, "fields"), depth, err)
                                : read_collection(out, arena, kind, json, depth, err));
      PM_ALLOCATED(*out = pm_type_with_nullable(arena, *out, is_nullable(json, name)));
      return PAIMON_OK;
    }
  }
  return pm_unsupported(err, "the type '%s' is not supported", name);
}

paimon_status pm_fields_from_json(const paimon_type **out, pm_arena *arena, const pm_json *fields,
                                  paimon_error *err) {
  const paimon_type *type;
  *out = NULL;
  PM_TRY(read_row(&type, arena, fields, 0, err));
  *out = type;
  return PAIMON_OK;
}

void pm_json_add_fields(pm_json *array, const paimon_type *row) {
  for (size_t i = 0; i < row->field_count; i++) {
    const pm_field *field = &row->fields[i];
    pm_json *json = pm_json_add_object(array, NULL);
    pm_json_add_integer(json, "id", field->id);
    pm_json_add_string(json, "name", field->name);
    pm_json_add_type(json, "type", field->type);
    pm_json_add_string(json, "description", field->description);
    pm_json_add_string(json, "defaultValue", field->default_value);
  }
}

void pm_json_add_type(pm_json *parent, const char *name, const paimon_type *type) {
  pm_buffer text = {0};
  if (type->kind < PAIMON_ARRAY) {
    pm_type_print(&text, type);
    pm_json_add_buffer(parent, name, &text);
    return;
  }
  pm_json *json = pm_json_add_object(parent, name);
  pm_buffer_format(&text, "%s%s", pm_kind_name(type->kind), type->nullable ? "" : " NOT NULL");
  pm_json_add_buffer(json, "type", &text);
  if (type->kind == PAIMON_ROW) {
    pm_json_add_fields(pm_json_add_array(json, "fields"), type);
  } else if (type->kind == PAIMON_MAP) {
    pm_json_add_type(json, "key", type->fields[0].type);
    pm_json_add_type(json, "value", type->fields[1].type);
  } else {
    pm_json_add_type(json, "element", type->fields[0].type);
  }
  if (type->kind == PAIMON_VECTOR) {
    pm_json_add_integer(json, "length", type->precision);
  }
}

void pm_type_to_json(pm_buffer *out, const paimon_type *type) {
  pm_arena arena = {0};
  pm_json *holder = pm_json_new_object(&arena);
  pm_json_add_type(holder, "type", type);
  pm_json_print(out, pm_json_member(holder, "type"));
  pm_arena_release(&arena);
}

void pm_fields_to_json(pm_buffer *out, const paimon_type *row) {
  pm_arena arena = {0};
  pm_json *array = pm_json_new_array(&arena);
  pm_json_add_fields(array, row);
  pm_json_print(out, array);
  pm_arena_release(&arena);
}
