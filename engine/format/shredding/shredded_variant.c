#include "engine/format/shredding/shredded_variant.h"

#include "engine/data/type/type_text.h"

/* How to read one `value`/`typed_value` group. The first three are field positions or PM_ABSENT. */
struct pm_shredded_variant {
  size_t metadata;
  size_t value;
  size_t typed;
  const paimon_type *type;       /* The type of `typed_value`. */
  pm_shredded_variant *children; /* One for each field of that type. */
  bool pruned; /* Top group only: some columns are not read, so a missing value is no error. */
};

bool pm_variant_is_shredded(const paimon_type *stored) {
  return stored->kind == PAIMON_ROW && pm_type_find_name(stored, "typed_value", 0) != PM_ABSENT;
}

static bool is_bytes(const paimon_type *group, size_t field) {
  return field == PM_ABSENT || group->fields[field].type->layout == PAIMON_LAYOUT_BYTES;
}

static bool has_variant_form(const paimon_type *type) {
  return type->kind <= PAIMON_DATE || type->kind == PAIMON_ARRAY || type->kind == PAIMON_ROW ||
         (pm_type_is_timestamp(type) && type->precision == 6);
}

static paimon_status plan_group(pm_shredded_variant *out, pm_arena *arena, const paimon_type *group,
                                bool top, paimon_error *err) {
  out->metadata = pm_type_find_name(group, "metadata", 0);
  out->value = pm_type_find_name(group, "value", 0);
  out->typed = pm_type_find_name(group, "typed_value", 0);
  const size_t known = (size_t)top + (out->value != PM_ABSENT) + (out->typed != PM_ABSENT);
  if (group->kind != PAIMON_ROW || group->field_count != known ||
      top != (out->metadata != PM_ABSENT) || !is_bytes(group, out->metadata) ||
      !is_bytes(group, out->value)) {
    return pm_corrupt(err, "%s is not how a variant is shredded", pm_type_label_of(group).text);
  }
  if (out->typed == PM_ABSENT) {
    return PAIMON_OK;
  }
  out->type = group->fields[out->typed].type;
  if (!has_variant_form(out->type)) {
    return pm_unsupported(err, "a variant shredded as %s is not supported",
                          pm_type_label_of(out->type).text);
  }
  PM_ALLOCATED(out->children = PM_NEW(arena, pm_shredded_variant, out->type->field_count));
  for (size_t i = 0; i < out->type->field_count; i++) {
    PM_TRY(plan_group(&out->children[i], arena, out->type->fields[i].type, false, err));
  }
  return PAIMON_OK;
}

/* The wanted paths into the variant that pass through one group, `depth` steps below the top. */
typedef struct route {
  const pm_variant_path *paths;
  size_t count;
  size_t depth;
} route;

/* Selects the paths that continue to the member `key`, or to any array item if `key` is NULL. */
static paimon_status route_on(route *out, pm_arena *arena, route from, const char *key,
                              paimon_error *err) {
  pm_variant_path *paths = PM_NEW(arena, pm_variant_path, from.count);
  PM_ALLOCATED(paths);
  *out = (route){paths, 0, from.depth + 1};
  for (size_t i = 0; i < from.count; i++) {
    const char *step = from.paths[i].steps[from.depth].key;
    if (step == NULL || key == NULL ? step == key : strcmp(step, key) == 0) {
      paths[out->count++] = from.paths[i];
    }
  }
  return PAIMON_OK;
}

static paimon_status prune_group(const paimon_type **group, pm_arena *arena, route to,
                                 paimon_error *err);

/* Keeps the fields of `typed_value` that some path leads to. `*served` counts those paths. */
static paimon_status prune_typed(const paimon_type **typed, size_t *served, pm_arena *arena,
                                 route to, paimon_error *err) {
  const paimon_type *whole = *typed;
  paimon_type *kept = pm_arena_copy(arena, whole, sizeof *whole);
  pm_field *fields = PM_NEW(arena, pm_field, whole->field_count);
  PM_ALLOCATED(*typed = kept);
  PM_ALLOCATED(kept->fields = fields);
  kept->field_count = *served = 0;
  for (size_t i = 0; i < whole->field_count; i++) {
    route on;
    PM_TRY(route_on(&on, arena, to, whole->kind == PAIMON_ROW ? whole->fields[i].name : NULL, err));
    if (on.count > 0) {
      fields[kept->field_count] = whole->fields[i];
      PM_TRY(prune_group(&fields[kept->field_count++].type, arena, on, err));
      *served += on.count;
    }
  }
  return PAIMON_OK;
}

/* Drops the columns of a group that no wanted path needs. `value` holds only what has no typed
 * column, so it is dropped if every path leads into a typed column. */
static paimon_status prune_group(const paimon_type **group, pm_arena *arena, route to,
                                 paimon_error *err) {
  const paimon_type *whole = *group;
  const size_t typed = pm_type_find_name(whole, "typed_value", 0);
  bool keep_whole = typed == PM_ABSENT;
  for (size_t i = 0; i < to.count; i++) {
    keep_whole |= to.paths[i].step_count == to.depth;
  }
  if (keep_whole) {
    return PAIMON_OK;
  }
  pm_field *fields = pm_arena_copy(arena, whole->fields, whole->field_count * sizeof *fields);
  PM_ALLOCATED(fields);
  size_t served;
  size_t count = 0;
  PM_TRY(prune_typed(&fields[typed].type, &served, arena, to, err));
  for (size_t i = 0; i < whole->field_count; i++) {
    if (i == typed ? served > 0 : served < to.count || strcmp(fields[i].name, "value") != 0) {
      fields[count++] = fields[i];
    }
  }
  PM_ALLOCATED(*group = count == 0 ? whole : pm_type_row(arena, fields, count));
  return PAIMON_OK;
}

paimon_status pm_shredded_variant_plan(const pm_shredded_variant **out, const paimon_type **stored,
                                       pm_arena *arena, const pm_selection *wanted,
                                       paimon_error *err) {
  pm_shredded_variant *plan = PM_NEW(arena, pm_shredded_variant, 1);
  PM_ALLOCATED(*out = plan);
  PM_TRY(plan_group(plan, arena, *stored, true, err));
  if (wanted == NULL) {
    return PAIMON_OK;
  }
  PM_TRY(prune_group(stored, arena, (route){wanted->paths, wanted->count, 0}, err));
  plan->pruned = true;
  return plan_group(plan, arena, *stored, true, err);
}

/* ---- Assembling ---- */

typedef struct assembly {
  pm_variant_writer *writer;
  pm_variant_walk walk;
  bool pruned;
  paimon_error *err;
} assembly;

/* The position of one group in one row. */
typedef struct place {
  const pm_shredded_variant *plan;
  const paimon_vector *group;
  size_t row;
  int depth;
} place;

static bool has(place at, size_t field) {
  return field != PM_ABSENT && !pm_vector_is_null(at.group, at.row) &&
         !pm_vector_is_null(at.group->children[field], at.row);
}

static paimon_status open_value(pm_variant *out, assembly *a, place at) {
  const pm_slice bytes = pm_vector_bytes(at.group->children[at.plan->value], at.row);
  a->walk.bytes_left = bytes.size;
  return pm_variant_open(out, bytes, a->err);
}

static void put_scalar(pm_variant_writer *writer, const paimon_type *type, pm_value value) {
  if (type->layout == PAIMON_LAYOUT_BYTES) {
    pm_variant_put_bytes(writer, pm_type_is_string(type) ? PM_VARIANT_STRING : PM_VARIANT_BINARY,
                         value.bytes);
  } else if (type->kind == PAIMON_BOOLEAN) {
    pm_variant_put(writer, value.integer != 0 ? PM_VARIANT_TRUE : PM_VARIANT_FALSE, NULL, 0);
  } else if (type->kind == PAIMON_FLOAT) {
    pm_variant_put(writer, PM_VARIANT_FLOAT, &(float){(float)value.real}, sizeof(float));
  } else if (type->kind == PAIMON_DOUBLE) {
    pm_variant_put(writer, PM_VARIANT_DOUBLE, &value.real, sizeof(double));
  } else if (type->kind == PAIMON_DECIMAL) {
    pm_variant_put_decimal(writer, value.integer, type->scale);
  } else if (pm_type_is_integer(type)) {
    pm_variant_put_integer(writer, (int64_t)value.integer);
  } else {
    pm_variant_put(writer,
                   type->kind == PAIMON_DATE        ? PM_VARIANT_DATE
                   : type->kind == PAIMON_TIMESTAMP ? PM_VARIANT_TIMESTAMP_MICROS
                                                    : PM_VARIANT_INSTANT_MICROS,
                   &value.integer, pm_layout_width(type->layout));
  }
}

static paimon_status put_group(assembly *a, place at);

static paimon_status put_array(assembly *a, place at) {
  const paimon_vector *list = at.group->children[at.plan->typed];
  const pm_variant_mark mark = pm_variant_begin(a->writer);
  for (size_t i = pm_vector_offset(list, at.row); i < pm_vector_offset(list, at.row + 1); i++) {
    pm_variant_element(a->writer);
    PM_TRY(put_group(a, (place){at.plan->children, list->children[0], i, at.depth + 1}));
  }
  return pm_variant_end(a->writer, mark, PM_VARIANT_ARRAY, a->err);
}

/* Copies the members of an object that have no column of their own, and so are in `value`. */
static paimon_status put_leftovers(assembly *a, place at) {
  pm_variant object;
  PM_TRY(open_value(&object, a, at));
  if (object.kind != PM_VARIANT_OBJECT) {
    return pm_corrupt(a->err, "malformed variant: the rest of a shredded object is no object");
  }
  for (size_t i = 0; i < object.count; i++) {
    pm_slice key;
    pm_variant member;
    PM_TRY(pm_variant_key(&key, &object, i, &a->walk.keys, a->err));
    PM_TRY(pm_variant_item(&member, &object, i, a->err));
    PM_TRY(pm_variant_member(a->writer, key, a->err));
    PM_TRY(pm_variant_put_copy(a->writer, &member, &a->walk, at.depth + 1, a->err));
  }
  return PAIMON_OK;
}

static paimon_status put_object(assembly *a, place at) {
  const paimon_vector *members = at.group->children[at.plan->typed];
  const pm_variant_mark mark = pm_variant_begin(a->writer);
  for (size_t i = 0; i < members->child_count; i++) {
    const place member = {&at.plan->children[i], members->children[i], at.row, at.depth + 1};
    if (has(member, member.plan->typed) || has(member, member.plan->value)) {
      PM_TRY(pm_variant_member(a->writer, pm_slice_of(at.plan->type->fields[i].name), a->err));
      PM_TRY(put_group(a, member));
    }
  }
  if (has(at, at.plan->value)) {
    PM_TRY(put_leftovers(a, at));
  }
  return pm_variant_end(a->writer, mark, PM_VARIANT_OBJECT, a->err);
}

static paimon_status put_group(assembly *a, place at) {
  if (has(at, at.plan->typed)) {
    const paimon_type *type = at.plan->type;
    if (pm_type_is_nested(type)) {
      return type->kind == PAIMON_ROW ? put_object(a, at) : put_array(a, at);
    }
    put_scalar(a->writer, type, pm_vector_get(at.group->children[at.plan->typed], at.row));
    return PAIMON_OK;
  }
  if (!has(at, at.plan->value) && a->pruned) {
    pm_variant_put(a->writer, PM_VARIANT_NULL, NULL, 0);
    return PAIMON_OK;
  }
  if (!has(at, at.plan->value)) {
    return pm_corrupt(a->err, "malformed variant: a shredded value is missing");
  }
  pm_variant value;
  PM_TRY(open_value(&value, a, at));
  return pm_variant_put_copy(a->writer, &value, &a->walk, at.depth, a->err);
}

paimon_status pm_shredded_variant_append(paimon_vector *variants, const pm_shredded_variant *plan,
                                         pm_variant_writer *writer, const paimon_vector *stored,
                                         size_t row, paimon_error *err) {
  assembly a = {.writer = writer, .pruned = plan->pruned, .err = err};
  paimon_status status;
  pm_variant_reset(writer);
  PM_STEP(pm_variant_keys_open(&a.walk.keys, pm_vector_bytes(stored->children[plan->metadata], row),
                               err));
  PM_STEP(put_group(&a, (place){plan, stored, row, 0}));
  PM_STEP(pm_variant_finish(writer, variants, err));

done:
  /* The writer's input came from the file, so report "invalid input" as a corrupt file. */
  return status == PAIMON_INVALID ? err->status = PAIMON_CORRUPT : status;
}
