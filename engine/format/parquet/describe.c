/* Gives Paimon types to the columns of a Parquet file that is read without a table. */
#include "engine/data/text/cast.h"
#include "engine/format/parquet/footer.h"
#include "engine/format/parquet/reader.h"

static const paimon_type *integer_type(pm_arena *arena, const pq_node *node) {
  const int32_t stored = node->physical == PQ_INT32 ? 32 : 64;
  const int32_t bits = node->logical == PQ_INTEGER ? PM_MIN(node->precision, stored) : stored;
  if (node->is_unsigned && bits > 32) {
    return pm_type_scalar(arena, PAIMON_DECIMAL, 20, 0);
  }
  const int32_t needed = node->is_unsigned ? bits + 1 : bits;
  return needed <= 8    ? &pm_type_tinyint
         : needed <= 16 ? &pm_type_smallint
         : needed <= 32 ? &pm_type_int
                        : &pm_type_bigint;
}

static const paimon_type *leaf_type(pm_arena *arena, const pq_node *node) {
  switch (node->logical) {
    case PQ_STRING:
    case PQ_ENUM:
    case PQ_JSON:
      return &pm_type_string;
    case PQ_DECIMAL:
      return pm_type_scalar(arena, PAIMON_DECIMAL, node->precision, node->scale);
    case PQ_DATE:
      return &pm_type_date;
    case PQ_TIME:
      return node->unit == PQ_MILLIS ? pm_type_scalar(arena, PAIMON_TIME, 3, 0)
                                     : &pm_type_time_nanos;
    case PQ_TIMESTAMP:
      return pm_type_scalar(arena, node->is_utc ? PAIMON_TIMESTAMP_LTZ : PAIMON_TIMESTAMP,
                            3 * (int32_t)PM_MIN(node->unit, PQ_NANOS), 0);
    case PQ_ALWAYS_NULL:
      return &pm_type_null;
    case PQ_FLOAT16:
      return &pm_type_float;
    default:
      break;
  }
  switch (node->physical) {
    case PQ_BOOLEAN:
      return &pm_type_boolean;
    case PQ_INT32:
    case PQ_INT64:
      return integer_type(arena, node);
    case PQ_INT96:
      return pm_type_scalar(arena, PAIMON_TIMESTAMP, 9, 0);
    case PQ_FLOAT:
      return &pm_type_float;
    case PQ_DOUBLE:
      return &pm_type_double;
    default:
      return &pm_type_bytes;
  }
}

static paimon_status describe(const paimon_type **out, pm_arena *arena, const pq_schema *schema,
                              const pq_node *node, bool as_element, paimon_error *err);

static paimon_status describe_row(const paimon_type **out, pm_arena *arena, const pq_schema *schema,
                                  const pq_node *group, paimon_error *err) {
  pm_field *fields = PM_NEW(arena, pm_field, group->child_count);
  PM_ALLOCATED(fields);
  const pq_node *child = group + 1;
  for (uint32_t i = 0; i < group->child_count; i++, child += child->span) {
    PM_ALLOCATED(fields[i].name = pm_arena_copy(arena, child->name.data, child->name.size));
    if (pm_pq_child(schema, group, pm_slice_of(fields[i].name)) != child) {
      return pm_unsupported(err, "the column name '%s' occurs twice or holds a NUL",
                            fields[i].name);
    }
    fields[i].id = (int32_t)i;
    PM_TRY(describe(&fields[i].type, arena, schema, child, false, err));
  }
  *out = pm_type_row(arena, fields, group->child_count);
  return PAIMON_OK;
}

static paimon_status describe(const paimon_type **out, pm_arena *arena, const pq_schema *schema,
                              const pq_node *node, bool as_element, paimon_error *err) {
  const pq_list list = pm_pq_list_of(node, as_element);
  if (list.repeated != NULL) {
    const paimon_type *items[2] = {NULL, NULL};
    for (size_t i = 0; i < 2 && list.items[i] != NULL; i++) {
      PM_TRY(
          describe(&items[i], arena, schema, list.items[i], list.items[i] == list.repeated, err));
    }
    *out =
        items[1] == NULL ? pm_type_array(arena, items[0]) : pm_type_map(arena, items[0], items[1]);
  } else if (node->logical == PQ_VARIANT && node->child_count == 2 &&
             pm_pq_child(schema, node, pm_slice_of("value")) != NULL &&
             pm_pq_child(schema, node, pm_slice_of("metadata")) != NULL) {
    *out = &pm_type_variant;
  } else if (node->physical == PQ_GROUP) {
    PM_TRY(describe_row(out, arena, schema, node, err));
  } else if (node->logical == PQ_DECIMAL && (node->precision < 1 || node->precision > 38 ||
                                             node->scale < 0 || node->scale > node->precision)) {
    return pm_unsupported(err, "column '%.*s' is DECIMAL(%d, %d); up to 38 digits are supported",
                          PQ_NAME(node), node->precision, node->scale);
  } else {
    *out = leaf_type(arena, node);
  }
  PM_ALLOCATED(*out);
  return PAIMON_OK;
}

paimon_status pm_pq_describe(const paimon_type **out, pm_arena *arena, const pm_footer *footer,
                             paimon_error *err) {
  const pq_schema *schema = &((const pq_footer *)footer)->schema;
  return describe(out, arena, schema, schema->nodes, false, err);
}
