#include "engine/meta/ddl/draft.h"

#include <inttypes.h>

#include "engine/base/unique.h"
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
  /* Java reads a schema's id as 32 bits, and keeps the upper half of field ids for itself. */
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

/* ---- The members that we know, without spaces ---- */

static void print_names(pm_buffer *out, const char *member, const pm_names *names) {
  pm_buffer_format(out, ",\"%s\":[", member);
  for (size_t i = 0; i < names->count; i++) {
    pm_buffer_text(out, i > 0 ? "," : "");
    pm_json_quote(out, pm_slice_of(names->items[i]));
  }
  pm_buffer_byte(out, ']');
}

static void print_known(pm_buffer *out, const pm_draft *draft) {
  pm_buffer_format(out, "{\"version\":3,\"id\":%" PRId64 ",\"fields\":", draft->id);
  pm_fields_to_json(out, draft->row);
  pm_buffer_format(out, ",\"highestFieldId\":%d", draft->next_field_id - 1);
  print_names(out, "partitionKeys", &draft->partition);
  print_names(out, "primaryKeys", &draft->primary_key);
  pm_buffer_text(out, ",\"options\":{");
  for (size_t i = 0; i < draft->options.count; i++) {
    pm_buffer_text(out, i > 0 ? "," : "");
    pm_json_quote(out, pm_slice_of(draft->options.items[i].key));
    pm_buffer_byte(out, ':');
    pm_json_quote(out, pm_slice_of(draft->options.items[i].value));
  }
  pm_buffer_byte(out, '}');
  if (draft->comment != NULL) {
    pm_buffer_text(out, ",\"comment\":");
    pm_json_quote(out, pm_slice_of(draft->comment));
  }
  pm_buffer_format(out, ",\"timeMillis\":%" PRId64 "}", pm_now_millis());
}

/* ---- The same laid out as Java does, with the previous file's other members ---- */

static bool is_known_member(pm_slice name) {
  static const char *const known[] = {
      "version", "id",      "fields",     "highestFieldId", "partitionKeys", "primaryKeys",
      "options", "comment", "timeMillis", "name",           "type",          "description",
      "element", "key",     "value",      "length",         "defaultValue"};
  for (size_t i = 0; i < PM_COUNT(known); i++) {
    if (pm_slice_is(name, known[i])) {
      return true;
    }
  }
  return false;
}

/* The item of `fields` with the id of `field`. The search starts after `last` and wraps, so that it
 * is short when both lists are in the same order. */
static const pm_json *same_field(const pm_json *fields, const pm_json *field, const pm_json *last) {
  const pm_json *id = pm_json_member(field, "id");
  for (size_t i = 0; id != NULL && fields != NULL && i < fields->count; i++) {
    last = last != NULL && last->next != NULL ? last->next : fields->first;
    const pm_json *other = pm_json_member(last, "id");
    if (other != NULL && pm_slice_equal(other->text, id->text)) {
      return last;
    }
  }
  return NULL;
}

static void start_member(pm_buffer *out, const pm_json *member, bool first, int depth) {
  pm_buffer_format(out, "%s\n%*s", first ? "" : ",", 2 * depth, "");
  pm_json_quote(out, member->name);
  pm_buffer_text(out, " : ");
}

static void lay_out(pm_buffer *out, const pm_json *json, const pm_json *old, int depth);

static void lay_out_object(pm_buffer *out, const pm_json *json, const pm_json *old, int depth) {
  pm_buffer_byte(out, '{');
  for (const pm_json *member = json->first; member != NULL; member = member->next) {
    start_member(out, member, member == json->first, depth + 1);
    const bool inherits = !pm_slice_is(member->name, "options");
    lay_out(out, member, inherits ? pm_json_member(old, (const char *)member->name.data) : NULL,
            depth + 1);
  }
  const pm_json *member = old != NULL && old->kind == PM_JSON_OBJECT ? old->first : NULL;
  for (; member != NULL; member = member->next) {
    if (!is_known_member(member->name)) {
      start_member(out, member, false, depth + 1);
      pm_json_print(out, member);
    }
  }
  pm_buffer_format(out, "%s%*s}", json->count > 0 ? "\n" : " ", json->count > 0 ? 2 * depth : 0,
                   "");
}

static void lay_out(pm_buffer *out, const pm_json *json, const pm_json *old, int depth) {
  if (json->kind == PM_JSON_OBJECT) {
    lay_out_object(out, json, old, depth);
  } else if (json->kind == PM_JSON_ARRAY) {
    const pm_json *last = NULL;
    pm_buffer_byte(out, '[');
    for (const pm_json *item = json->first; item != NULL; item = item->next) {
      last = same_field(old, item, last);
      pm_buffer_text(out, item == json->first ? " " : ", ");
      lay_out(out, item, last, depth);
    }
    pm_buffer_text(out, " ]");
  } else {
    pm_json_print(out, json);
  }
}

paimon_status pm_draft_print(pm_buffer *out, const pm_draft *draft, paimon_error *err) {
  pm_buffer known = {0};
  const pm_json *json;
  paimon_status status;
  print_known(&known, draft);
  PM_STEP(pm_buffer_check(&known, err));
  if (pm_utf8_valid_prefix(pm_buffer_slice(&known)) != known.size) {
    PM_STEP(pm_invalid(err, "a name, comment or option is not UTF-8"));
  }
  PM_STEP(pm_json_parse(&json, draft->arena, pm_buffer_slice(&known), err));
  lay_out(out, json, draft->previous, 0);
  status = pm_buffer_check(out, err);

done:
  pm_buffer_release(&known);
  return status;
}
