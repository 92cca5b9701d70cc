/* Derives Paimon column types from an Avro file's own schema, for a file that is not in a table. */
#include "engine/data/text/cast.h"
#include "engine/data/text/decimal.h"
#include "engine/format/avro/schema.h"

size_t pm_avro_value_branches(const pm_avro_node *choice) {
  size_t count = 0;
  for (size_t i = 0; i < choice->member_count; i++) {
    count += choice->members[i].node->kind != PM_AVRO_NULL;
  }
  return count;
}

bool pm_avro_is_mixed(const pm_avro_node *choice) {
  bool integers = true;
  bool reals = true;
  for (size_t i = 0; i < choice->member_count; i++) {
    const pm_avro_node *branch = choice->members[i].node;
    if (branch->kind != PM_AVRO_NULL) {
      integers &= (branch->kind == PM_AVRO_INT || branch->kind == PM_AVRO_LONG) &&
                  branch->meaning == PM_AVRO_PLAIN;
      reals &= branch->kind == PM_AVRO_FLOAT || branch->kind == PM_AVRO_DOUBLE;
    }
  }
  return !integers && !reals && pm_avro_value_branches(choice) > 1;
}

static const paimon_type *scalar_type(pm_arena *arena, const pm_avro_node *node) {
  static const paimon_type *const plain[] = {
      &pm_type_null,   &pm_type_boolean, &pm_type_int,    &pm_type_bigint, &pm_type_float,
      &pm_type_double, &pm_type_bytes,   &pm_type_string, &pm_type_bytes,  &pm_type_string};
  const int32_t digits = node->unit_nanos == 1 ? 9 : node->unit_nanos == 1000 ? 6 : 3;
  switch (node->meaning) {
    case PM_AVRO_DECIMAL:
      return pm_type_scalar(arena, PAIMON_DECIMAL, (int32_t)node->precision, (int32_t)node->scale);
    case PM_AVRO_UUID:
      return &pm_type_string;
    case PM_AVRO_DATE:
      return &pm_type_date;
    case PM_AVRO_TIME:
      return digits == 3 ? pm_type_scalar(arena, PAIMON_TIME, digits, 0) : &pm_type_time_nanos;
    case PM_AVRO_TIMESTAMP:
      return pm_type_scalar(arena, PAIMON_TIMESTAMP_LTZ, digits, 0);
    case PM_AVRO_LOCAL_TIMESTAMP:
      return pm_type_scalar(arena, PAIMON_TIMESTAMP, digits, 0);
    default:
      return plain[node->kind];
  }
}

/* Gives the ROW type of a record, or of a union of unlike types, with a field for each branch. */
static paimon_status describe_row(const paimon_type **out, pm_arena *arena,
                                  const pm_avro_node *node, paimon_error *err) {
  pm_field *fields = PM_NEW(arena, pm_field, node->member_count);
  PM_ALLOCATED(fields);
  size_t count = 0;
  for (size_t i = 0; i < node->member_count; i++) {
    const pm_avro_member *member = &node->members[i];
    if (node->kind == PM_AVRO_UNION && member->node->kind == PM_AVRO_NULL) {
      continue;
    }
    pm_field *field = &fields[count];
    field->name = node->kind == PM_AVRO_UNION
                      ? pm_arena_format(arena, "member%zu", count)
                      : pm_arena_text(arena, (const char *)member->name.data);
    PM_ALLOCATED(field->name);
    field->id = (int32_t)count++;
    PM_TRY(pm_within(pm_avro_describe(&field->type, arena, member->node, err), err, "field '%s'",
                     field->name));
  }
  PM_ALLOCATED(*out = pm_type_row(arena, fields, count));
  return PAIMON_OK;
}

static paimon_status describe_list(const paimon_type **out, pm_arena *arena,
                                   const pm_avro_node *node, paimon_error *err) {
  if (node->meaning == PM_AVRO_ENTRIES) {
    node = node->members[0].node;
  }
  const paimon_type *items[2] = {0};
  for (size_t i = 0; i < node->member_count; i++) {
    PM_TRY(pm_avro_describe(&items[i], arena, node->members[i].node, err));
  }
  PM_ALLOCATED(*out = items[1] == NULL ? pm_type_array(arena, items[0])
                                       : pm_type_map(arena, items[0], items[1]));
  return PAIMON_OK;
}

/* Picks the branch whose type stands for a union of like types, such as long for [null, int, long].
 * The kinds are numbered so that the wider one is greater. */
static const pm_avro_node *widest_branch(const pm_avro_node *choice) {
  static const pm_avro_node nothing = {.kind = PM_AVRO_NULL};
  const pm_avro_node *widest = &nothing;
  for (size_t i = 0; i < choice->member_count; i++) {
    if (choice->members[i].node->kind > widest->kind) {
      widest = choice->members[i].node;
    }
  }
  return widest;
}

paimon_status pm_avro_describe(const paimon_type **out, pm_arena *arena, const pm_avro_node *node,
                               paimon_error *err) {
  switch (node->kind) {
    case PM_AVRO_UNION:
      return pm_avro_is_mixed(node) ? describe_row(out, arena, node, err)
                                    : pm_avro_describe(out, arena, widest_branch(node), err);
    case PM_AVRO_RECORD:
      return describe_row(out, arena, node, err);
    case PM_AVRO_ARRAY:
    case PM_AVRO_MAP:
      return describe_list(out, arena, node, err);
    default:
      if (node->meaning == PM_AVRO_DECIMAL && node->precision > PM_MAX_DIGITS) {
        return pm_unsupported(err, "decimals of more than 38 digits are not supported");
      }
      PM_ALLOCATED(*out = scalar_type(arena, node));
      return PAIMON_OK;
  }
}
