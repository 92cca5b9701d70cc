/* Parses the JSON of an Avro schema into a graph of nodes. */
#include "engine/base/json.h"
#include "engine/base/limits.h"
#include "engine/format/avro/schema.h"

/* Reused named types can make a tiny schema expand hugely. This caps its nodes per byte of JSON. */
enum { WEIGHT_PER_BYTE = 16 };

typedef struct parser {
  pm_arena *arena;
  pm_map names;    /* Maps a full name to its position in `named`. */
  pm_buffer named; /* Pointers to nodes. One whose weight is 0 is still being parsed. */
  size_t max_weight;
  paimon_error *err;
} parser;

static const char *const kind_names[] = {"null",   "boolean", "int",    "long",  "float",
                                         "double", "bytes",   "string", "fixed", "enum",
                                         "array",  "map",     "record", "union"};

#define PRIMITIVE(name) \
  { .kind = (name), .takes_bytes = (name) != PM_AVRO_NULL, .weight = 1, .height = 1 }
static const pm_avro_node primitives[] = {PRIMITIVE(PM_AVRO_NULL),  PRIMITIVE(PM_AVRO_BOOLEAN),
                                          PRIMITIVE(PM_AVRO_INT),   PRIMITIVE(PM_AVRO_LONG),
                                          PRIMITIVE(PM_AVRO_FLOAT), PRIMITIVE(PM_AVRO_DOUBLE),
                                          PRIMITIVE(PM_AVRO_BYTES), PRIMITIVE(PM_AVRO_STRING)};

static const struct {
  const char *name;
  pm_avro_kind kind;
  pm_avro_meaning meaning;
  int64_t unit_nanos;
} logical_types[] = {
    {"decimal", PM_AVRO_BYTES, PM_AVRO_DECIMAL, 0},
    {"decimal", PM_AVRO_FIXED, PM_AVRO_DECIMAL, 0},
    {"uuid", PM_AVRO_FIXED, PM_AVRO_UUID, 0},
    {"date", PM_AVRO_INT, PM_AVRO_DATE, 0},
    {"time-millis", PM_AVRO_INT, PM_AVRO_TIME, 1000000},
    {"time-micros", PM_AVRO_LONG, PM_AVRO_TIME, 1000},
    {"timestamp-millis", PM_AVRO_LONG, PM_AVRO_TIMESTAMP, 1000000},
    {"timestamp-micros", PM_AVRO_LONG, PM_AVRO_TIMESTAMP, 1000},
    {"timestamp-nanos", PM_AVRO_LONG, PM_AVRO_TIMESTAMP, 1},
    {"local-timestamp-millis", PM_AVRO_LONG, PM_AVRO_LOCAL_TIMESTAMP, 1000000},
    {"local-timestamp-micros", PM_AVRO_LONG, PM_AVRO_LOCAL_TIMESTAMP, 1000},
    {"local-timestamp-nanos", PM_AVRO_LONG, PM_AVRO_LOCAL_TIMESTAMP, 1},
    {"map", PM_AVRO_ARRAY, PM_AVRO_ENTRIES, 0},
};

const char *pm_avro_kind_name(pm_avro_kind kind) {
  return kind_names[kind];
}

static size_t find_kind(pm_slice name) {
  for (size_t kind = 0; kind < PM_AVRO_UNION; kind++) {
    if (pm_slice_is(name, kind_names[kind])) {
      return kind;
    }
  }
  return PM_ABSENT;
}

static const char *full_name(parser *p, const char *space, const char *name) {
  return *space == 0 || strchr(name, '.') != NULL ? name
                                                  : pm_arena_format(p->arena, "%s.%s", space, name);
}

static paimon_status resolve(const pm_avro_node **out, parser *p, pm_slice name,
                             const char *space) {
  paimon_error *err = p->err;
  const size_t kind = find_kind(name);
  if (kind < PM_COUNT(primitives)) {
    *out = &primitives[kind];
    return PAIMON_OK;
  }
  const char *full = full_name(p, space, (const char *)name.data);
  PM_ALLOCATED(full);
  size_t position = pm_map_get(&p->names, pm_slice_of(full));
  if (position == PM_ABSENT && (position = pm_map_get(&p->names, name)) == PM_ABSENT) {
    return pm_corrupt(err, "unknown type '%s'", full);
  }
  *out = PM_ITEMS(p->named, const pm_avro_node *)[position];
  return (*out)->weight > 0 ? PAIMON_OK : pm_unsupported(err, "the type '%s' is recursive", full);
}

/* Records the name of `node`, and sets `*space` to the namespace of what it contains. */
static paimon_status define(parser *p, const pm_avro_node *node, const pm_json *json,
                            const char **space) {
  paimon_error *err = p->err;
  const char *name = pm_json_string(json, "name");
  const char *own_space = pm_json_string(json, "namespace");
  if (name == NULL) {
    return pm_corrupt(err, "a %s has no name", kind_names[node->kind]);
  }
  PM_ALLOCATED(name = full_name(p, own_space != NULL ? own_space : *space, name));
  const char *dot = strrchr(name, '.');
  PM_ALLOCATED(*space = pm_arena_copy(p->arena, name, dot != NULL ? (size_t)(dot - name) : 0));
  const size_t position = PM_ITEM_COUNT(p->named, const pm_avro_node *);
  PM_TRY(pm_buffer_push(&p->named, &node, sizeof node, err));
  return pm_map_put(&p->names, pm_slice_of(name), position, err);
}

static paimon_status parse_node(const pm_avro_node **out, parser *p, const pm_json *json,
                                const char *space);

static paimon_status parse_member(pm_avro_member *out, parser *p, pm_avro_kind parent,
                                  const pm_json *json, const char *space) {
  if (parent == PM_AVRO_UNION) {
    PM_TRY(parse_node(&out->node, p, json, space));
    return out->node->kind != PM_AVRO_UNION ? PAIMON_OK
                                            : pm_corrupt(p->err, "a union holds a union");
  }
  const pm_json *name = parent == PM_AVRO_ENUM ? json : pm_json_member(json, "name");
  if (!cJSON_IsString(name)) {
    return pm_corrupt(p->err, "a field or symbol has no name");
  }
  out->name = pm_slice_of(pm_json_text(name));
  return parent == PM_AVRO_ENUM ? PAIMON_OK
                                : parse_node(&out->node, p, pm_json_member(json, "type"), space);
}

static paimon_status check_distinct(const pm_avro_node *record, paimon_error *err) {
  pm_map seen = {0};
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < record->member_count; i++) {
    const char *name = (const char *)record->members[i].name.data;
    status = pm_map_put(&seen, pm_slice_of(name), i, err);
    if (status == PAIMON_OK && seen.count <= i) {
      status = pm_corrupt(err, "two fields are named '%s'", name);
    }
  }
  pm_map_release(&seen);
  return status;
}

static paimon_status parse_members(pm_avro_node *node, parser *p, const pm_json *list,
                                   const char *space) {
  paimon_error *err = p->err;
  if (!cJSON_IsArray(list)) {
    return pm_corrupt(err, "a %s does not list its members", kind_names[node->kind]);
  }
  pm_avro_member *members = PM_NEW(p->arena, pm_avro_member, (size_t)cJSON_GetArraySize(list));
  PM_ALLOCATED(members);
  node->members = members;
  for (const pm_json *item = list->child; item != NULL; item = item->next) {
    PM_TRY(parse_member(&members[node->member_count++], p, node->kind, item, space));
  }
  return node->kind == PM_AVRO_RECORD ? check_distinct(node, err) : PAIMON_OK;
}

static paimon_status parse_items(pm_avro_node *node, parser *p, const pm_json *json,
                                 const char *space) {
  paimon_error *err = p->err;
  const bool map = node->kind == PM_AVRO_MAP;
  pm_avro_member *members = PM_NEW(p->arena, pm_avro_member, 2);
  PM_ALLOCATED(members);
  members[0].node = &primitives[PM_AVRO_STRING];
  node->members = members;
  node->member_count = map ? 2 : 1;
  return parse_node(&members[node->member_count - 1].node, p,
                    pm_json_member(json, map ? "values" : "items"), space);
}

static paimon_status parse_content(pm_avro_node *node, parser *p, const pm_json *json,
                                   const char *space) {
  switch (node->kind) {
    case PM_AVRO_UNION:
      return parse_members(node, p, json, space);
    case PM_AVRO_ARRAY:
    case PM_AVRO_MAP:
      return parse_items(node, p, json, space);
    case PM_AVRO_RECORD:
    case PM_AVRO_ENUM:
      PM_TRY(define(p, node, json, &space));
      return parse_members(
          node, p, pm_json_member(json, node->kind == PM_AVRO_ENUM ? "symbols" : "fields"), space);
    case PM_AVRO_FIXED:
      PM_TRY(define(p, node, json, &space));
      PM_TRY(pm_json_integer(&node->size, json, "size", true, p->err));
      return node->size >= 0 ? PAIMON_OK : pm_corrupt(p->err, "a fixed has a negative size");
    default:
      return PAIMON_OK;
  }
}

static bool suits_meaning(pm_avro_node *node, const pm_json *json) {
  paimon_error ignored;
  switch (node->meaning) {
    case PM_AVRO_DECIMAL:
      return pm_json_integer(&node->precision, json, "precision", true, &ignored) == PAIMON_OK &&
             pm_json_integer(&node->scale, json, "scale", false, &ignored) == PAIMON_OK &&
             node->precision > 0 && node->scale >= 0 && node->scale <= node->precision;
    case PM_AVRO_UUID:
      return node->size == 16;
    case PM_AVRO_ENTRIES:
      return node->members[0].node->kind == PM_AVRO_RECORD &&
             node->members[0].node->member_count == 2;
    default:
      return true;
  }
}

static void parse_meaning(pm_avro_node *node, const pm_json *json) {
  const char *name = pm_json_string(json, "logicalType");
  for (size_t i = 0; name != NULL && i < PM_COUNT(logical_types); i++) {
    if (logical_types[i].kind == node->kind && strcmp(logical_types[i].name, name) == 0) {
      node->meaning = logical_types[i].meaning;
      node->unit_nanos = logical_types[i].unit_nanos;
    }
  }
  if (!suits_meaning(node, json)) {
    node->meaning = PM_AVRO_PLAIN;
  }
}

static paimon_status measure(pm_avro_node *node, parser *p) {
  node->weight = node->height = 1;
  node->takes_bytes = node->kind == PM_AVRO_FIXED
                          ? node->size > 0
                          : node->kind != PM_AVRO_NULL && node->kind != PM_AVRO_RECORD;
  for (size_t i = 0; node->kind != PM_AVRO_ENUM && i < node->member_count; i++) {
    const pm_avro_node *member = node->members[i].node;
    node->takes_bytes |= member->takes_bytes;
    node->weight += member->weight;
    node->height = PM_MAX(node->height, member->height + 1);
  }
  if (node->weight > p->max_weight || node->height > PM_MAX_DEPTH) {
    return pm_unsupported(p->err, "its types nest too deeply or repeat too often");
  }
  return PAIMON_OK;
}

static paimon_status parse_node(const pm_avro_node **out, parser *p, const pm_json *json,
                                const char *space) {
  paimon_error *err = p->err;
  if (json == NULL) {
    return pm_corrupt(err, "a type is missing");
  }
  if (cJSON_IsString(json)) {
    return resolve(out, p, pm_slice_of(pm_json_text(json)), space);
  }
  size_t kind = PM_AVRO_UNION;
  if (!cJSON_IsArray(json)) {
    const pm_json *type = pm_json_member(json, "type");
    if (!cJSON_IsString(type)) {
      return parse_node(out, p, type, space);
    }
    const pm_slice name = pm_slice_of(pm_json_text(type));
    kind = pm_slice_is(name, "error") ? PM_AVRO_RECORD : find_kind(name);
    if (kind == PM_ABSENT) {
      return resolve(out, p, name, space);
    }
  }
  pm_avro_node *node = PM_NEW(p->arena, pm_avro_node, 1);
  PM_ALLOCATED(*out = node);
  node->kind = (pm_avro_kind)kind;
  PM_TRY(parse_content(node, p, json, space));
  parse_meaning(node, json);
  return measure(node, p);
}

paimon_status pm_avro_schema_parse(const pm_avro_node **out, pm_arena *arena, pm_slice json,
                                   paimon_error *err) {
  parser p = {.arena = arena, .max_weight = json.size * WEIGHT_PER_BYTE, .err = err};
  const pm_json *document;
  paimon_status status = pm_json_parse(&document, arena, json, err);
  if (status == PAIMON_OK) {
    status = parse_node(out, &p, document, "");
  }
  pm_map_release(&p.names);
  pm_buffer_release(&p.named);
  return pm_within(status, err, "Avro schema");
}
