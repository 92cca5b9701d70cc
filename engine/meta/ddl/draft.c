#include "engine/meta/ddl/draft.h"

#include "engine/base/os/system.h"
#include "engine/data/type/type_text.h"

static paimon_status names_of(pm_names *out, pm_arena *arena, const pm_schema *schema,
                              const pm_columns *columns, paimon_error *err) {
  PM_ALLOCATED(out->items = PM_NEW(arena, const char *, columns->count));
  for (out->count = 0; out->count < columns->count; out->count++) {
    out->items[out->count] = schema->row->fields[columns->items[out->count]].name;
  }
  return PAIMON_OK;
}

static int32_t highest_id(const paimon_type *type, int32_t highest) {
  for (size_t i = 0; i < type->field_count; i++) {
    highest = highest_id(type->fields[i].type, PM_MAX(highest, type->fields[i].id));
  }
  return highest;
}

paimon_status pm_draft_after(pm_draft *out, pm_arena *arena, const pm_schema *schema, pm_slice text,
                             paimon_error *err) {
  const int32_t highest = highest_id(schema->row, schema->highest_field_id);
  /* Java reads a schema's id as 32 bits, and reserves the upper half of the field ids for system
   * fields. */
  if (schema->id >= INT32_MAX || highest >= INT32_MAX / 2) {
    return pm_corrupt(err, "the schema's ids are out of range");
  }
  *out = (pm_draft){.arena = arena,
                    .id = schema->id + 1,
                    .row = schema->row,
                    .next_field_id = highest + 1,
                    .options = schema->options,
                    .comment = schema->comment};
  PM_TRY(names_of(&out->partition, arena, schema, &schema->partition, err));
  PM_TRY(names_of(&out->primary_key, arena, schema, &schema->primary_key, err));
  return pm_json_parse(&out->previous, arena, text, err);
}

static void add_names(pm_json *schema, const char *member, const pm_names *names) {
  pm_json *list = pm_json_add_array(schema, member);
  for (size_t i = 0; i < names->count; i++) {
    pm_json_add_string(list, NULL, names->items[i]);
  }
}

void pm_draft_to_json(pm_json *schema, const pm_draft *draft) {
  pm_json_add_integer(schema, "version", 3);
  pm_json_add_integer(schema, "id", draft->id);
  pm_json_add_fields(pm_json_add_array(schema, "fields"), draft->row);
  pm_json_add_integer(schema, "highestFieldId", draft->next_field_id - 1);
  add_names(schema, "partitionKeys", &draft->partition);
  add_names(schema, "primaryKeys", &draft->primary_key);
  pm_json *options = pm_json_add_object(schema, "options");
  for (size_t i = 0; i < draft->options.count; i++) {
    pm_json_add_string(options, draft->options.items[i].key, draft->options.items[i].value);
  }
  pm_json_add_string(schema, "comment", draft->comment);
  pm_json_add_integer(schema, "timeMillis", pm_now_millis());
}

static bool is_known_member(const char *name) {
  static const char *known[] = {
      "version", "id",      "fields",     "highestFieldId", "partitionKeys", "primaryKeys",
      "options", "comment", "timeMillis", "name",           "type",          "description",
      "element", "key",     "value",      "length",         "defaultValue"};
  return pm_names_contain(&(pm_names){known, PM_COUNT(known)}, name);
}

/* Finds the item of `fields` that has the id of `field`. The search starts after `last` and wraps
 * around, so that it is short when both lists are in the same order. */
static const pm_json *same_field(const pm_json *fields, const pm_json *field, const pm_json *last) {
  const pm_json *id = pm_json_member(field, "id");
  const pm_json *start = last != NULL && last->next != NULL ? last->next : fields->child;
  for (const pm_json *other = start; id != NULL && other != NULL;) {
    if (strcmp(pm_json_text(pm_json_member(other, "id")), pm_json_text(id)) == 0) {
      return other;
    }
    other = other->next != NULL ? other->next : fields->child;
    if (other == start) {
      break;
    }
  }
  return NULL;
}

/* A newer Paimon may write members that we don't know, at any level of a schema. This copies them
 * from `old`, the matching part of the previous schema file, so that our change loses none. */
static void keep_unknown_members(pm_json *json, const pm_json *old) {
  if (cJSON_IsArray(json) && cJSON_IsArray(old)) {
    const pm_json *last = NULL;
    for (pm_json *item = json->child; item != NULL; item = item->next) {
      last = same_field(old, item, last);
      keep_unknown_members(item, last);
    }
  } else if (cJSON_IsObject(json) && cJSON_IsObject(old)) {
    for (pm_json *member = json->child; member != NULL; member = member->next) {
      if (strcmp(member->string, "options") != 0) {
        keep_unknown_members(member, pm_json_member(old, member->string));
      }
    }
    for (const pm_json *member = old->child; member != NULL; member = member->next) {
      if (!is_known_member(member->string)) {
        pm_json_add_copy(json, member->string, member);
      }
    }
  }
}

paimon_status pm_draft_print(pm_buffer *out, const pm_draft *draft, paimon_error *err) {
  pm_json *schema = pm_json_new_object(draft->arena);
  pm_draft_to_json(schema, draft);
  keep_unknown_members(schema, draft->previous);
  pm_json_print_indented(out, schema);
  PM_TRY(pm_buffer_check(out, err));
  if (pm_utf8_valid_prefix(pm_buffer_slice(out)) != out->size) {
    return pm_invalid(err, "a name, comment or option is not UTF-8");
  }
  return PAIMON_OK;
}
