#include "engine/read/read_schema.h"

#include "engine/base/options/options.h"
#include "engine/data/arrow/arrow.h"
#include "engine/data/type/type_text.h"

#define SELECTED_KEYS "paimon.map.selected-keys"
#define VARIANT_PATH "paimon.variant.path"

/* The prefixes of the descriptions in a request. */
static const char keys_mark[] = "keys:";
static const char path_mark[] = "path:";
static const char lenient_path_mark[] = "try-path:";

static const char *after(const char *text, const char *mark) {
  return text != NULL && strncmp(text, mark, strlen(mark)) == 0 ? text + strlen(mark) : NULL;
}

/* ---- From Arrow ---- */

/* Gives the value of a key in a field's Arrow metadata, or NULL. The lengths in the metadata must
 * be trusted, since Arrow does not give its total size. */
static paimon_status metadata_of(char **out, pm_arena *arena, const struct ArrowSchema *field,
                                 const char *key, paimon_error *err) {
  pm_input in = {(const uint8_t *)field->metadata, field->metadata == NULL ? 0 : INT32_MAX, false};
  *out = NULL;
  for (uint32_t left = pm_input_le32(&in); left > 0 && !in.failed; left--) {
    const pm_slice name = pm_input_bytes(&in, pm_input_le32(&in));
    const pm_slice value = pm_input_bytes(&in, pm_input_le32(&in));
    if (pm_slice_is(name, key)) {
      PM_ALLOCATED(*out = pm_arena_copy(arena, value.data, value.size));
      return strlen(*out) == value.size ? PAIMON_OK : pm_invalid(err, "%s holds a NUL", key);
    }
  }
  return PAIMON_OK;
}

/* Splits Java's "<path>;<fail-on-error>;<zone>" in place, leaving the path in `text`. */
static paimon_status split_java_path(char **strict, char *text, paimon_error *err) {
  char *zone = strrchr(text, ';');
  if (zone != NULL) {
    *zone++ = 0;
  }
  *strict = strrchr(text, ';');
  if (zone == NULL || *strict == NULL) {
    return pm_invalid(err, "__VARIANT_METADATA is not followed by <path>;<fail-on-error>;<zone>");
  }
  *(*strict)++ = 0;
  return strcmp(zone, "UTC") == 0 || strcmp(zone, "Z") == 0 || strcmp(zone, "GMT") == 0
             ? PAIMON_OK
             : pm_unsupported(err, "casting variants in the zone '%s' is not supported", zone);
}

static paimon_status describe(const char **out, pm_arena *arena, const struct ArrowSchema *field,
                              paimon_error *err) {
  char *keys;
  char *path;
  char *strict;
  char *java;
  PM_TRY(metadata_of(&keys, arena, field, SELECTED_KEYS, err));
  PM_TRY(metadata_of(&path, arena, field, VARIANT_PATH, err));
  PM_TRY(metadata_of(&strict, arena, field, "paimon.variant.fail-on-error", err));
  PM_TRY(metadata_of(&java, arena, field, "paimon.description", err));
  if (path == NULL && (path = (char *)after(java, "__VARIANT_METADATA")) != NULL) {
    PM_TRY(split_java_path(&strict, path, err));
  }
  bool fails = true;
  const paimon_option flag = {"paimon.variant.fail-on-error", strict};
  PM_TRY(pm_option_flag(&fails, &(pm_options){&flag, strict != NULL}, flag.key, err));
  if (keys != NULL && path != NULL) {
    return pm_invalid(err, "it has both " SELECTED_KEYS " and a variant path");
  }
  if (keys != NULL || path != NULL) {
    const char *mark = keys != NULL ? keys_mark : fails ? path_mark : lenient_path_mark;
    PM_ALLOCATED(*out = pm_arena_format(arena, "%s%s", mark, keys != NULL ? keys : path));
  }
  return PAIMON_OK;
}

/* Sets the descriptions in `type`, which pm_arrow_type has just made from `schema`. */
static paimon_status annotate(const paimon_type *type, pm_arena *arena,
                              const struct ArrowSchema *schema, paimon_error *err) {
  while (schema->dictionary != NULL) {
    schema = schema->dictionary;
  }
  schema = type->kind == PAIMON_MAP ? schema->children[0] : schema;
  for (size_t i = 0; i < type->field_count; i++) {
    pm_field *field = (pm_field *)&type->fields[i];
    const char *description = NULL;
    paimon_status status = describe(&description, arena, schema->children[i], err);
    if (status == PAIMON_OK && description != NULL && type->kind != PAIMON_ROW) {
      status =
          pm_unsupported(err, "selecting by metadata is supported on the fields of structs only");
    }
    field->description = description;
    if (status == PAIMON_OK) {
      status = annotate(field->type, arena, schema->children[i], err);
    }
    PM_TRY(pm_within(status, err, "field '%s'", field->name));
  }
  return PAIMON_OK;
}

paimon_status pm_request_of_arrow(const paimon_type **out, pm_arena *arena,
                                  const struct ArrowSchema *schema, paimon_error *err) {
  PM_TRY(pm_arrow_type(out, arena, schema, err));
  return (*out)->kind == PAIMON_ROW ? annotate(*out, arena, schema, err)
                                    : pm_invalid(err, "a read schema is an Arrow struct");
}

/* ---- Resolving a request against the table ---- */

/* A selection that is being built. In the functions below, `whole` is the type it selects from. */
typedef struct draft {
  pm_arena *arena;
  pm_selection *selection;
  const pm_selection **parts;
  pm_field *fields; /* The fields of the selection's type. */
} draft;

static paimon_status resolve(const pm_selection **out, pm_arena *arena, const pm_field *request,
                             const paimon_type *whole, paimon_error *err);

/* Starts a selection whose type is like `model`, but with `count` fields. */
static paimon_status begin(draft *d, pm_selection_kind kind, const paimon_type *model, size_t count,
                           const paimon_type *whole, paimon_error *err) {
  paimon_type *type = pm_arena_copy(d->arena, model, sizeof *model);
  PM_ALLOCATED(type);
  PM_ALLOCATED(d->selection = PM_NEW(d->arena, pm_selection, 1));
  PM_ALLOCATED(d->parts = PM_NEW(d->arena, const pm_selection *, whole->field_count));
  PM_ALLOCATED(d->fields = PM_NEW(d->arena, pm_field, count));
  type->nullable = whole->nullable;
  type->fields = d->fields;
  type->field_count = count;
  *d->selection = (pm_selection){.kind = kind, .type = type, .parts = d->parts, .count = count};
  return PAIMON_OK;
}

/* Makes field `to` of the result from field `from` of `whole`. */
static paimon_status take_field(draft *d, size_t to, const pm_field *request,
                                const paimon_type *whole, size_t from, paimon_error *err) {
  d->fields[to] = whole->fields[from];
  PM_TRY(pm_within(resolve(&d->parts[from], d->arena, request, whole->fields[from].type, err), err,
                   "field '%s'", request->name));
  d->fields[to].type = d->parts[from] != NULL ? d->parts[from]->type : d->fields[to].type;
  return PAIMON_OK;
}

static paimon_status select_fields(draft *d, const paimon_type *request, const paimon_type *whole,
                                   paimon_error *err) {
  size_t *fields = PM_NEW(d->arena, size_t, request->field_count);
  PM_ALLOCATED(fields);
  PM_TRY(begin(d, PM_SELECT_FIELDS, whole, request->field_count, whole, err));
  d->selection->fields = fields;
  for (size_t i = 0; i < request->field_count; i++) {
    fields[i] = pm_type_find_name(whole, request->fields[i].name, i == 0 ? 0 : fields[i - 1]);
    if (fields[i] == PM_ABSENT) {
      return pm_fail(err, PAIMON_NOT_FOUND, "there is no field '%s'", request->fields[i].name);
    }
    PM_TRY(take_field(d, i, &request->fields[i], whole, fields[i], err));
  }
  return PAIMON_OK;
}

/* Selects within the items of an array or the values of a map. Keys are always read whole. */
static paimon_status select_items(draft *d, pm_selection_kind kind, const paimon_type *request,
                                  const paimon_type *whole, paimon_error *err) {
  const size_t last = whole->field_count - 1;
  PM_TRY(begin(d, kind, whole, whole->field_count, whole, err));
  d->fields[0] = whole->fields[0];
  return take_field(d, last, &request->fields[last], whole, last, err);
}

static paimon_status select_values(draft *d, const paimon_type *request, const paimon_type *whole,
                                   paimon_error *err) {
  PM_TRY(begin(d, PM_SELECT_VALUES, request, request->field_count, whole, err));
  for (size_t i = 0; i < request->field_count; i++) {
    PM_TRY(take_field(d, i, &request->fields[i], whole, 1, err));
    const paimon_type *type = pm_type_with_nullable(d->arena, d->fields[i].type, true);
    PM_ALLOCATED(type);
    d->fields[i] = (pm_field){.name = request->fields[i].name, .type = type, .id = (int32_t)i};
    if (d->parts[1] != NULL || !pm_type_equal(type, d->fields[0].type)) {
      return pm_unsupported(err,
                            "selecting within the values of a map that is read as a struct is "
                            "not supported; read it as a map");
    }
  }
  return PAIMON_OK;
}

/* Splits a list of map keys at its commas. A key may be empty, and spaces are not trimmed. */
static paimon_status split_keys(pm_selection *selection, pm_arena *arena, const char *list,
                                paimon_error *err) {
  pm_slice *keys = PM_NEW(arena, pm_slice, strlen(list) + 1);
  PM_ALLOCATED(selection->keys = keys);
  pm_map seen = {0};
  paimon_status status = PAIMON_OK;
  selection->count = 0;
  for (bool more = true; more && status == PAIMON_OK; list++) {
    const pm_slice key = keys[selection->count++] =
        (pm_slice){(const uint8_t *)list, strcspn(list, ",")};
    status = pm_map_get(&seen, key) == PM_ABSENT
                 ? pm_map_put(&seen, key, 0, err)
                 : pm_invalid(err, SELECTED_KEYS " has '%.*s' twice", (int)key.size, list);
    list += key.size;
    more = *list != 0;
  }
  pm_map_release(&seen);
  return status;
}

static paimon_status select_keys(draft *d, const paimon_type *request, const char *list,
                                 const paimon_type *whole, paimon_error *err) {
  if (whole->kind != PAIMON_MAP || !pm_type_is_string(whole->fields[0].type) ||
      (request->kind != PAIMON_MAP && request->kind != PAIMON_ROW)) {
    return pm_invalid(err,
                      SELECTED_KEYS
                      " is for a map or struct that reads a MAP with string keys, "
                      "not for %s",
                      pm_type_label_of(whole).text);
  }
  PM_TRY(request->kind == PAIMON_MAP ? select_items(d, PM_SELECT_ENTRIES, request, whole, err)
                                     : select_values(d, request, whole, err));
  PM_TRY(split_keys(d->selection, d->arena, list, err));
  return request->kind == PAIMON_MAP || d->selection->count == request->field_count
             ? PAIMON_OK
             : pm_invalid(err, SELECTED_KEYS " has %zu keys for %zu fields", d->selection->count,
                          request->field_count);
}

/* Whether `type` is the struct that stands for a VARIANT in Arrow. */
static bool is_variant(const paimon_type *type) {
  bool parts = type->layout == PAIMON_LAYOUT_ROW && type->field_count == 2 &&
               pm_type_find_name(type, "value", 0) != PM_ABSENT &&
               pm_type_find_name(type, "metadata", 1) != PM_ABSENT;
  for (size_t i = 0; parts && i < 2; i++) {
    parts = type->fields[i].type->kind == PAIMON_VARBINARY && type->fields[i].description == NULL;
  }
  return parts;
}

/* Gives the type to which the values at a variant path are cast. */
static paimon_status target_of(const paimon_type **out, pm_arena *arena, const paimon_type *request,
                               paimon_error *err) {
  if (is_variant(request)) {
    *out = &pm_type_variant;
    return PAIMON_OK;
  }
  if (request->kind == PAIMON_VECTOR || request->kind == PAIMON_MULTISET ||
      (request->kind == PAIMON_MAP && !pm_type_is_string(request->fields[0].type))) {
    return pm_invalid(err, "a variant cannot be cast to %s", pm_type_label_of(request).text);
  }
  paimon_type *type = pm_arena_copy(arena, request, sizeof *request);
  pm_field *fields = pm_arena_copy(arena, request->fields, request->field_count * sizeof *fields);
  PM_ALLOCATED(*out = type);
  PM_ALLOCATED(type->fields = fields);
  type->nullable = true;
  for (size_t i = 0; i < type->field_count; i++) {
    if (fields[i].description != NULL) {
      return pm_unsupported(err, "selecting within the value at a variant path is not supported");
    }
    PM_TRY(target_of(&fields[i].type, arena, fields[i].type, err));
  }
  return PAIMON_OK;
}

static paimon_status select_paths(draft *d, const paimon_type *request, const paimon_type *whole,
                                  paimon_error *err) {
  pm_variant_path *paths = PM_NEW(d->arena, pm_variant_path, request->field_count);
  PM_ALLOCATED(paths);
  PM_TRY(begin(d, PM_SELECT_PATHS, request, request->field_count, whole, err));
  d->selection->paths = paths;
  for (size_t i = 0; i < request->field_count; i++) {
    const pm_field *field = &request->fields[i];
    const char *lenient = after(field->description, lenient_path_mark);
    const char *text = lenient != NULL ? lenient : after(field->description, path_mark);
    if (text == NULL) {
      return pm_invalid(err, "it is a VARIANT, so its field '%s' needs " VARIANT_PATH, field->name);
    }
    PM_TRY(pm_variant_path_parse(&paths[i], d->arena, text, err));
    paths[i].lenient = lenient != NULL;
    d->fields[i] = (pm_field){.name = field->name, .id = (int32_t)i};
    PM_TRY(target_of(&d->fields[i].type, d->arena, field->type, err));
  }
  return PAIMON_OK;
}

static bool is_everything(const pm_selection *selection, const paimon_type *whole) {
  bool all = selection->kind <= PM_SELECT_ITEMS && selection->count == whole->field_count;
  for (size_t i = 0; all && i < selection->count; i++) {
    all = selection->parts[i] == NULL && (selection->fields == NULL || selection->fields[i] == i);
  }
  return all;
}

/* Whether both are scalars, or both are structs, both arrays or both maps. */
static bool has_same_shape(const paimon_type *asked, const paimon_type *whole) {
  if (!pm_type_is_nested(whole)) {
    return !pm_type_is_nested(asked);
  }
  return asked->layout == whole->layout &&
         (whole->layout != PAIMON_LAYOUT_LIST || asked->field_count == whole->field_count);
}

/* `*out` is NULL if the request asks for the whole value. */
static paimon_status resolve(const pm_selection **out, pm_arena *arena, const pm_field *request,
                             const paimon_type *whole, paimon_error *err) {
  const paimon_type *asked = request->type;
  const char *keys = after(request->description, keys_mark);
  draft d = {.arena = arena};
  *out = NULL;
  if (asked->kind == PAIMON_ROW && asked->field_count == 0) {
    return pm_invalid(err, "a struct must keep at least one field");
  }
  if (keys != NULL) {
    PM_TRY(select_keys(&d, asked, keys, whole, err));
  } else if (request->description != NULL) {
    return pm_invalid(err, "it has a variant path, but is no field of a VARIANT");
  } else if (!has_same_shape(asked, whole)) {
    return pm_invalid(err, "%s cannot be read as %s", pm_type_label_of(whole).text,
                      pm_type_label_of(asked).text);
  } else if (whole->kind == PAIMON_ROW) {
    PM_TRY(select_fields(&d, asked, whole, err));
  } else if (whole->kind == PAIMON_ARRAY || whole->kind == PAIMON_MAP) {
    PM_TRY(select_items(&d, PM_SELECT_ITEMS, asked, whole, err));
  } else if (whole->kind == PAIMON_VARIANT && !is_variant(asked)) {
    PM_TRY(select_paths(&d, asked, whole, err));
  }
  *out = d.selection == NULL || is_everything(d.selection, whole) ? NULL : d.selection;
  return PAIMON_OK;
}

paimon_status pm_request_resolve(const pm_selection **out, pm_arena *arena,
                                 const paimon_type *request, const paimon_type *row,
                                 paimon_error *err) {
  draft d = {.arena = arena};
  PM_TRY(select_fields(&d, request, row, err));
  *out = d.selection;
  return PAIMON_OK;
}
