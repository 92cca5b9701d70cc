#include "engine/format/parquet/write/schema.h"

#include "engine/base/limits.h"
#include "engine/format/parquet/thrift_output.h"

static int32_t decimal_bytes(int32_t precision) {
  pm_int128 limit = 1;
  for (int32_t i = 0; i < precision; i++) {
    limit *= 10;
  }
  int32_t bytes = 1;
  while (bytes < 16 && (pm_int128)1 << (8 * bytes - 1) < limit) {
    bytes++;
  }
  return bytes;
}

static pq_node stored_as(pq_physical physical, int32_t width, pq_logical logical) {
  return (pq_node){.physical = physical, .width = width, .logical = logical};
}

static pq_node decimal_node(const paimon_type *type) {
  pq_node node = type->precision <= 9 ? stored_as(PQ_INT32, 4, PQ_DECIMAL)
                 : type->precision <= 18
                     ? stored_as(PQ_INT64, 8, PQ_DECIMAL)
                     : stored_as(PQ_FIXED_BYTES, decimal_bytes(type->precision), PQ_DECIMAL);
  node.precision = type->precision;
  node.scale = type->scale;
  return node;
}

static pq_node time_node(const paimon_type *type) {
  if (type->layout == PAIMON_LAYOUT_INT128) {
    return stored_as(PQ_INT96, 12, PQ_UNANNOTATED);
  }
  const pq_logical logical = type->kind == PAIMON_TIME ? PQ_TIME : PQ_TIMESTAMP;
  pq_node node = type->layout == PAIMON_LAYOUT_INT32 ? stored_as(PQ_INT32, 4, logical)
                                                     : stored_as(PQ_INT64, 8, logical);
  const int64_t nanos = pm_type_unit_nanos(type);
  node.unit = nanos == 1 ? PQ_NANOS : nanos == 1000 ? PQ_MICROS : PQ_MILLIS;
  node.is_utc = type->kind != PAIMON_TIMESTAMP;
  return node;
}

static pq_node node_of(const paimon_type *type) {
  switch (type->kind) {
    case PAIMON_BOOLEAN:
      return stored_as(PQ_BOOLEAN, 1, PQ_UNANNOTATED);
    case PAIMON_TINYINT:
    case PAIMON_SMALLINT: {
      pq_node node = stored_as(PQ_INT32, 4, PQ_INTEGER);
      node.precision = type->kind == PAIMON_TINYINT ? 8 : 16;
      return node;
    }
    case PAIMON_INT:
      return stored_as(PQ_INT32, 4, PQ_UNANNOTATED);
    case PAIMON_BIGINT:
      return stored_as(PQ_INT64, 8, PQ_UNANNOTATED);
    case PAIMON_FLOAT:
      return stored_as(PQ_FLOAT, 4, PQ_UNANNOTATED);
    case PAIMON_DOUBLE:
      return stored_as(PQ_DOUBLE, 8, PQ_UNANNOTATED);
    case PAIMON_DECIMAL:
      return decimal_node(type);
    case PAIMON_DATE:
      return stored_as(PQ_INT32, 4, PQ_DATE);
    case PAIMON_TIME:
    case PAIMON_TIMESTAMP:
    case PAIMON_TIMESTAMP_LTZ:
      return time_node(type);
    case PAIMON_ARRAY:
    case PAIMON_VECTOR:
      return stored_as(PQ_GROUP, 0, PQ_LIST);
    case PAIMON_MAP:
    case PAIMON_MULTISET:
      return stored_as(PQ_GROUP, 0, PQ_MAP);
    case PAIMON_ROW:
    case PAIMON_VARIANT:
      return stored_as(PQ_GROUP, 0, PQ_UNANNOTATED);
    default:
      return stored_as(PQ_BYTE_ARRAY, 0, pm_type_is_string(type) ? PQ_STRING : PQ_UNANNOTATED);
  }
}

/* The old-style annotation that goes with the node's logical type, or -1 if there is none. */
static int32_t converted_type(const pq_node *node) {
  switch (node->logical) {
    case PQ_STRING:
      return PQ_OLD_UTF8;
    case PQ_MAP:
      return PQ_OLD_MAP;
    case PQ_LIST:
      return PQ_OLD_LIST;
    case PQ_DECIMAL:
      return PQ_OLD_DECIMAL;
    case PQ_DATE:
      return PQ_OLD_DATE;
    case PQ_TIME:
      return node->unit == PQ_MILLIS ? PQ_OLD_TIME_MILLIS : -1;
    case PQ_TIMESTAMP:
      return node->unit == PQ_MILLIS ? PQ_OLD_TIMESTAMP_MILLIS : PQ_OLD_TIMESTAMP_MICROS;
    case PQ_INTEGER:
      return node->precision == 8 ? PQ_OLD_INT_8 : PQ_OLD_INT_16;
    default:
      return -1;
  }
}

static void put_logical(pm_thrift_output *element, const pq_node *node) {
  pm_thrift_output choice = pm_thrift_put_struct(element, 10);
  pm_thrift_output member = pm_thrift_put_struct(&choice, (int)node->logical);
  if (node->logical == PQ_DECIMAL) {
    pm_thrift_put_i32(&member, 1, node->scale);
    pm_thrift_put_i32(&member, 2, node->precision);
  } else if (node->logical == PQ_INTEGER) {
    pm_thrift_put_head(&member, 1, PM_THRIFT_BYTE);
    pm_buffer_byte(member.out, (uint8_t)node->precision);
    pm_thrift_put_flag(&member, 2, true);
  } else if (node->logical == PQ_TIME || node->logical == PQ_TIMESTAMP) {
    pm_thrift_put_flag(&member, 1, node->is_utc);
    pm_thrift_output unit = pm_thrift_put_struct(&member, 2);
    pm_thrift_put_empty(&unit, (int)node->unit);
    pm_thrift_end(&unit);
  }
  pm_thrift_end(&member);
  pm_thrift_end(&choice);
}

/* A schema node that is being written, linked to its ancestors. The root has no parent. */
typedef struct place {
  const struct place *parent;
  const char *name;
  pq_node node;
  size_t depth;
  bool has_id;
  int32_t id;
  /* The enclosing column or ROW field's id, and the nesting within it, for pm_nested_field_id. */
  int32_t field_id;
  uint32_t nesting;
} place;

static void put_element(pq_schema_plan *plan, const place *at) {
  const pq_node *node = &at->node;
  pm_thrift_output element = {&plan->elements, 0};
  if (node->physical != PQ_GROUP) {
    pm_thrift_put_i32(&element, 1, (int32_t)node->physical);
  }
  if (node->physical == PQ_FIXED_BYTES) {
    pm_thrift_put_i32(&element, 2, node->width);
  }
  if (at->parent != NULL) {
    pm_thrift_put_i32(&element, 3, (int32_t)node->repetition);
  }
  pm_thrift_put_bytes(&element, 4, pm_slice_of(at->name));
  if (node->physical == PQ_GROUP) {
    pm_thrift_put_i32(&element, 5, (int32_t)node->child_count);
  }
  if (converted_type(node) >= 0) {
    pm_thrift_put_i32(&element, 6, converted_type(node));
  }
  if (node->logical == PQ_DECIMAL) {
    pm_thrift_put_i32(&element, 7, node->scale);
    pm_thrift_put_i32(&element, 8, node->precision);
  }
  if (at->has_id) {
    pm_thrift_put_i32(&element, 9, at->id);
  }
  if (node->logical != PQ_UNANNOTATED) {
    put_logical(&element, node);
  }
  pm_thrift_end(&element);
  plan->element_count++;
}

static void put_path(pm_buffer *items, pm_buffer *dotted, const place *at) {
  if (at->depth > 1) {
    put_path(items, dotted, at->parent);
    pm_buffer_byte(dotted, '.');
  }
  pm_put_sized(items, pm_slice_of(at->name));
  pm_buffer_text(dotted, at->name);
}

static paimon_status add_leaf(pq_schema_plan *plan, const place *at, paimon_error *err) {
  pm_buffer items = {0};
  pm_buffer dotted = {0};
  put_path(&items, &dotted, at);
  const pq_leaf_plan leaf = {
      .node = at->node,
      .path = {pm_arena_copy(&plan->arena, items.data, items.size), items.size},
      .depth = at->depth,
      .dotted_path = pm_arena_copy(&plan->arena, dotted.data, dotted.size)};
  const bool failed =
      items.failed || dotted.failed || leaf.path.data == NULL || leaf.dotted_path == NULL;
  pm_buffer_release(&items);
  pm_buffer_release(&dotted);
  pm_buffer_append(&plan->leaves, &leaf, sizeof leaf);
  return failed ? pm_no_memory(err) : pm_buffer_check(&plan->leaves, err);
}

static place below(const place *parent, const char *name, pq_node node, pq_repetition repetition) {
  node.repetition = repetition;
  node.definition = (uint8_t)(parent->node.definition + (repetition != PQ_REQUIRED));
  node.repeat = (uint8_t)(parent->node.repeat + (repetition == PQ_REPEATED));
  return (place){.parent = parent,
                 .name = name,
                 .node = node,
                 .depth = parent->depth + 1,
                 .field_id = parent->field_id,
                 .nesting = parent->nesting};
}

static void assign_id(place *child, const paimon_type *parent, size_t index) {
  child->has_id = true;
  if (parent->layout == PAIMON_LAYOUT_ROW) {
    child->id = parent->kind == PAIMON_VARIANT ? (int32_t)index : parent->fields[index].id;
    child->field_id = child->id;
    child->nesting = 0;
    return;
  }
  const bool is_key = parent->field_count == 2 && index == 0;
  child->id = pm_nested_field_id(child->field_id, ++child->nesting, is_key);
}

static paimon_status add_node(pq_schema_plan *plan, place *at, const paimon_type *type,
                              paimon_error *err) {
  const bool is_list = type->layout == PAIMON_LAYOUT_LIST;
  if (at->depth > PM_MAX_DEPTH) {
    return pm_unsupported(err, "Parquet cannot hold a type nested more than %d deep", PM_MAX_DEPTH);
  }
  at->node.child_count = is_list ? 1 : (uint32_t)type->field_count;
  put_element(plan, at);
  if (!pm_type_is_nested(type)) {
    return add_leaf(plan, at, err);
  }
  if (type->field_count == 0) {
    return pm_unsupported(err, "Parquet cannot hold '%s', a ROW with no fields", at->name);
  }
  const pq_node group = {.physical = PQ_GROUP, .child_count = (uint32_t)type->field_count};
  const place repeated =
      below(at, type->field_count == 1 ? "list" : "key_value", group, PQ_REPEATED);
  if (is_list) {
    put_element(plan, &repeated);
  }
  for (size_t i = 0; i < type->field_count; i++) {
    const pm_field *field = &type->fields[i];
    place child = below(is_list ? &repeated : at, field->name, node_of(field->type),
                        pq_is_optional(type, i) ? PQ_OPTIONAL : PQ_REQUIRED);
    assign_id(&child, type, i);
    PM_TRY(add_node(plan, &child, field->type, err));
  }
  return PAIMON_OK;
}

paimon_status pm_pq_schema_plan(pq_schema_plan *out, const paimon_type *columns,
                                paimon_error *err) {
  place root = {.name = "paimon_schema", .node = node_of(columns)};
  PM_TRY(add_node(out, &root, columns, err));
  return pm_buffer_check(&out->elements, err);
}

void pm_pq_schema_plan_release(pq_schema_plan *plan) {
  pm_arena_release(&plan->arena);
  pm_buffer_release(&plan->elements);
  pm_buffer_release(&plan->leaves);
}
