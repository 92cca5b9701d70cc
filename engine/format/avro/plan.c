#include "engine/format/avro/plan.h"

static paimon_status plan_value(pm_avro_step *step, pm_arena *arena, const pm_avro_node *node,
                                const paimon_type *type, paimon_error *err);

static paimon_status mismatch(const pm_avro_node *node, paimon_error *err) {
  return pm_unsupported(err, "the stored Avro %s cannot be read as the column's type",
                        pm_avro_kind_name(node->kind));
}

static paimon_status make_steps(pm_avro_step *step, pm_arena *arena, pm_avro_op op, size_t room,
                                paimon_error *err) {
  step->op = op;
  PM_ALLOCATED(step->steps = PM_NEW(arena, pm_avro_step, room));
  return PAIMON_OK;
}

static pm_avro_step *add_step(pm_avro_step *parent, pm_avro_op op, const pm_avro_node *node,
                              size_t child) {
  pm_avro_step *step = &parent->steps[parent->step_count++];
  *step = (pm_avro_step){.op = op, .value_branch = -1, .node = node, .child = child};
  return step;
}

/* Finds a record's field by name. It starts at `hint`, as fields are mostly wanted in order. */
static size_t find_member(const pm_avro_node *record, const char *name, size_t hint) {
  for (size_t i = 0; i < record->member_count; i++) {
    const size_t at = (hint + i) % record->member_count;
    if (strcmp((const char *)record->members[at].name.data, name) == 0) {
      return at;
    }
  }
  return PM_ABSENT;
}

static paimon_status plan_record(pm_avro_step *step, pm_arena *arena, const pm_avro_node *record,
                                 const paimon_type *row, paimon_error *err) {
  PM_TRY(make_steps(step, arena, PM_AVRO_DO_ROW, record->member_count + row->field_count, err));
  /* Lists the wanted fields that read each stored field. A link is a position plus 1, or 0. */
  size_t *first = PM_NEW(arena, size_t, record->member_count);
  size_t *next = PM_NEW(arena, size_t, row->field_count);
  PM_ALLOCATED(first);
  PM_ALLOCATED(next);
  for (size_t i = 0, hint = 0; i < row->field_count; i++) {
    const size_t member = find_member(record, row->fields[i].name, hint);
    if (member == PM_ABSENT) {
      add_step(step, PM_AVRO_DO_NULL, NULL, i);
    } else {
      next[i] = first[member];
      first[member] = i + 1;
      hint = member + 1;
    }
  }
  for (size_t i = 0; i < record->member_count; i++) {
    const pm_avro_node *node = record->members[i].node;
    if (first[i] == 0 && node->takes_bytes) {
      add_step(step, PM_AVRO_DO_SKIP, node, 0);
    }
    for (size_t link = first[i]; link != 0; link = next[link - 1]) {
      const pm_field *field = &row->fields[link - 1];
      pm_avro_step *inner = add_step(step, PM_AVRO_DO_NULL, node, link - 1);
      inner->repeats = link != first[i];
      PM_TRY(pm_within(plan_value(inner, arena, node, field->type, err), err, "field '%s'",
                       field->name));
    }
  }
  return PAIMON_OK;
}

static paimon_status plan_list(pm_avro_step *step, pm_arena *arena, const pm_avro_node *node,
                               const paimon_type *type, paimon_error *err) {
  const pm_avro_node *parts = node;
  if (node->kind == PM_AVRO_ARRAY && node->members[0].node->kind == PM_AVRO_RECORD &&
      type->field_count == 2) {
    parts = node->members[0].node;
  }
  if (type->layout != PAIMON_LAYOUT_LIST || parts->member_count != type->field_count) {
    return mismatch(node, err);
  }
  PM_TRY(make_steps(step, arena, PM_AVRO_DO_LIST, type->field_count, err));
  for (size_t i = 0; i < type->field_count; i++) {
    PM_TRY(plan_value(add_step(step, PM_AVRO_DO_NULL, NULL, i), arena, parts->members[i].node,
                      type->fields[i].type, err));
  }
  return PAIMON_OK;
}

/* Plans a branch of a mixed union (schema.h) as a record with the one field "member<number>". */
static paimon_status plan_member(pm_avro_step *step, pm_arena *arena, const pm_avro_node *branch,
                                 size_t number, const paimon_type *row, paimon_error *err) {
  const char *name = pm_arena_format(arena, "member%zu", number);
  PM_ALLOCATED(name);
  const pm_avro_member member = {pm_slice_of(name), branch};
  const pm_avro_node record = {.kind = PM_AVRO_RECORD, .members = &member, .member_count = 1};
  return plan_record(step, arena, &record, row, err);
}

static paimon_status plan_union(pm_avro_step *step, pm_arena *arena, const pm_avro_node *node,
                                const paimon_type *type, paimon_error *err) {
  enum { MAX_MIXED_BRANCHES = 256 }; /* Limits the plan, which grows with the square of this. */
  if (node->member_count == 2 && pm_avro_value_branches(node) == 1) {
    step->value_branch = (int8_t)(node->members[0].node->kind == PM_AVRO_NULL);
    return plan_value(step, arena, node->members[step->value_branch].node, type, err);
  }
  const bool mixed = pm_avro_is_mixed(node);
  if (mixed && (type->kind != PAIMON_ROW || node->member_count > MAX_MIXED_BRANCHES)) {
    return mismatch(node, err);
  }
  PM_TRY(make_steps(step, arena, PM_AVRO_DO_UNION, node->member_count, err));
  for (size_t i = 0, number = 0; i < node->member_count; i++) {
    const pm_avro_node *branch = node->members[i].node;
    pm_avro_step *inner = add_step(step, PM_AVRO_DO_NULL, branch, 0);
    if (mixed && branch->kind != PM_AVRO_NULL) {
      PM_TRY(plan_member(inner, arena, branch, number++, type, err));
    } else {
      PM_TRY(plan_value(inner, arena, branch, type, err));
    }
  }
  return PAIMON_OK;
}

static bool plan_integer(pm_avro_step *step, const pm_avro_node *node, const paimon_type *type) {
  step->multiplier = step->divisor = 1;
  if (pm_type_is_timestamp(type) || (type->kind == PAIMON_TIME && node->unit_nanos != 0)) {
    if (node->unit_nanos == 0 || (node->meaning == PM_AVRO_TIME) != (type->kind == PAIMON_TIME)) {
      return false;
    }
    const int64_t unit = pm_type_unit_nanos(type);
    step->multiplier = PM_MAX(node->unit_nanos / unit, 1);
    step->divisor = PM_MAX(unit / node->unit_nanos, 1);
  } else if (!pm_type_is_integer(type) &&
             !((type->kind == PAIMON_DATE || type->kind == PAIMON_TIME) &&
               node->kind == PM_AVRO_INT && node->unit_nanos == 0)) {
    return false;
  }
  step->op = step->multiplier != step->divisor     ? PM_AVRO_DO_CONVERT
             : type->layout == PAIMON_LAYOUT_INT64 ? PM_AVRO_DO_INT64
             : type->layout == PAIMON_LAYOUT_INT32 ? PM_AVRO_DO_INT32
                                                   : PM_AVRO_DO_CONVERT;
  return true;
}

static bool plan_scalar(pm_avro_step *step, const pm_avro_node *node, const paimon_type *type) {
  switch (node->kind) {
    case PM_AVRO_NULL:
      step->op = PM_AVRO_DO_NULL;
      return true;
    case PM_AVRO_BOOLEAN:
      step->op = PM_AVRO_DO_BOOLEAN;
      return type->kind == PAIMON_BOOLEAN;
    case PM_AVRO_INT:
    case PM_AVRO_LONG:
      return plan_integer(step, node, type);
    case PM_AVRO_FLOAT:
    case PM_AVRO_DOUBLE:
      step->op = node->kind == PM_AVRO_FLOAT ? PM_AVRO_DO_FLOAT : PM_AVRO_DO_DOUBLE;
      return pm_layout_is_real(type->layout);
    default:
      if (type->kind == PAIMON_DECIMAL) {
        step->op = PM_AVRO_DO_DECIMAL;
        return node->meaning == PM_AVRO_DECIMAL && node->scale == type->scale;
      }
      step->op = node->kind == PM_AVRO_ENUM                                 ? PM_AVRO_DO_ENUM
                 : node->meaning == PM_AVRO_UUID && pm_type_is_string(type) ? PM_AVRO_DO_UUID
                                                                            : PM_AVRO_DO_BYTES;
      return type->layout == PAIMON_LAYOUT_BYTES;
  }
}

static paimon_status plan_value(pm_avro_step *step, pm_arena *arena, const pm_avro_node *node,
                                const paimon_type *type, paimon_error *err) {
  step->node = node;
  switch (node->kind) {
    case PM_AVRO_UNION:
      return plan_union(step, arena, node, type, err);
    case PM_AVRO_RECORD:
      return type->layout == PAIMON_LAYOUT_ROW ? plan_record(step, arena, node, type, err)
                                               : mismatch(node, err);
    case PM_AVRO_ARRAY:
    case PM_AVRO_MAP:
      return plan_list(step, arena, node, type, err);
    default:
      return plan_scalar(step, node, type) ? PAIMON_OK : mismatch(node, err);
  }
}

paimon_status pm_avro_plan(pm_avro_step *out, pm_arena *arena, const pm_avro_node *record,
                           const paimon_type *columns, paimon_error *err) {
  *out = (pm_avro_step){.value_branch = -1};
  return plan_value(out, arena, record, columns, err);
}
