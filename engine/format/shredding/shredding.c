#include "engine/format/shredding/shredding.h"

#include "engine/format/shredding/shredded_map.h"
#include "engine/format/shredding/shredded_variant.h"

/* The plan for one type within a column. If its last three members are NULL, it is not shredded. */
struct pm_shredding {
  const paimon_type *type;
  const pm_shredded_map *map;
  const pm_shredded_variant *variant;
  pm_shredding *children; /* One for each field, if any of them holds a shredded variant. */
};

/* The type that the file has for field `index` of `type`, or NULL if the file lacks the field. */
static const paimon_type *field_in_file(const paimon_type *in_file, const paimon_type *type,
                                        size_t index) {
  const size_t position = type->kind == PAIMON_ROW
                              ? pm_type_find_name(in_file, type->fields[index].name, index)
                              : index;
  return in_file->layout == type->layout && position < in_file->field_count
             ? in_file->fields[position].type
             : NULL;
}

/* Plans the variants within a type. `*stored` starts as the wanted type, and is replaced by the
 * type to read if any of them is shredded. */
static paimon_status plan_variants(pm_shredding *out, const paimon_type **stored, pm_arena *arena,
                                   const paimon_type *in_file, const pm_selection *wanted,
                                   paimon_error *err) {
  const paimon_type *type = out->type = *stored;
  if (in_file == NULL || !pm_type_contains(type, PAIMON_VARIANT)) {
    return PAIMON_OK;
  }
  if (type->kind == PAIMON_VARIANT) {
    if (!pm_variant_is_shredded(in_file)) {
      return PAIMON_OK;
    }
    PM_ALLOCATED(*stored = pm_type_copy(arena, in_file));
    return pm_shredded_variant_plan(&out->variant, stored, arena, wanted, err);
  }
  pm_shredding *children = PM_NEW(arena, pm_shredding, type->field_count);
  pm_field *fields = pm_arena_copy(arena, type->fields, type->field_count * sizeof *fields);
  paimon_type *changed = pm_arena_copy(arena, type, sizeof *type);
  if (children == NULL || fields == NULL || changed == NULL) {
    return pm_no_memory(err);
  }
  changed->fields = fields;
  for (size_t i = 0; i < type->field_count; i++) {
    PM_TRY(plan_variants(&children[i], &fields[i].type, arena, field_in_file(in_file, type, i),
                         wanted == NULL ? NULL : wanted->parts[i], err));
    if (fields[i].type != type->fields[i].type) {
      out->children = children;
      *stored = changed;
    }
  }
  return PAIMON_OK;
}

static paimon_status plan_column_variants(pm_shredding *out, const paimon_type **stored,
                                          pm_arena *arena, const pm_footer *footer,
                                          const char *name, const pm_selection *wanted,
                                          paimon_error *err) {
  pm_arena scratch = {0};
  const paimon_type *columns;
  paimon_status status;
  PM_STEP(footer->format->describe(&columns, &scratch, footer, err));
  const size_t position = pm_type_find_name(columns, name, 0);
  if (position != PM_ABSENT) {
    PM_STEP(plan_variants(out, stored, arena, columns->fields[position].type, wanted, err));
  }

done:
  pm_arena_release(&scratch);
  return status;
}

paimon_status pm_shredding_plan(const pm_shredding **out, const paimon_type **stored,
                                pm_arena *arena, const pm_footer *footer, const pm_field *column,
                                const pm_selection *wanted, paimon_error *err) {
  const paimon_type *type = column->type;
  pm_shredding plan = {.type = type};
  *out = NULL;
  *stored = type;
  if (footer->arrow_schema.size > 0 && type->kind == PAIMON_MAP &&
      pm_type_is_string(type->fields[0].type)) {
    PM_TRY(pm_shredded_map_plan(&plan.map, stored, arena, footer, column, wanted, err));
  }
  /* A shredded map needs no search for variants, since Java allows none in it. */
  if (plan.map == NULL && pm_format_holds(footer->format, PM_HOLDS_SHREDDED_VARIANTS) &&
      pm_type_contains(type, PAIMON_VARIANT)) {
    PM_TRY(plan_column_variants(&plan, stored, arena, footer, column->name, wanted, err));
  }
  if (*stored != type) {
    PM_ALLOCATED(*out = pm_arena_copy(arena, &plan, sizeof plan));
  }
  return PAIMON_OK;
}

static paimon_status append_range(paimon_vector *out, const pm_shredding *plan,
                                  pm_variant_writer *writer, const paimon_vector *stored,
                                  size_t start, size_t end, paimon_error *err) {
  if (plan->variant == NULL && plan->children == NULL) {
    return pm_vector_append_range(out, stored, start, end - start, err);
  }
  const bool list = stored->layout == PAIMON_LAYOUT_LIST;
  for (size_t row = start; row < end; row++) {
    if (pm_vector_is_null(stored, row)) {
      PM_TRY(pm_vector_append_nulls(out, 1, err));
    } else if (plan->variant != NULL) {
      PM_TRY(pm_shredded_variant_append(out, plan->variant, writer, stored, row, err));
    } else {
      for (size_t i = 0; i < out->child_count; i++) {
        PM_TRY(append_range(out->children[i], &plan->children[i], writer, stored->children[i],
                            list ? pm_vector_offset(stored, row) : row,
                            list ? pm_vector_offset(stored, row + 1) : row + 1, err));
      }
      PM_TRY(pm_vector_end_row(out, err));
    }
  }
  return PAIMON_OK;
}

paimon_status pm_shredding_assemble(paimon_vector **out, const pm_shredding *plan,
                                    const paimon_vector *stored, paimon_error *err) {
  PM_TRY(pm_vector_of_type(out, plan->type, stored->length, err));
  pm_variant_writer writer = {0};
  const paimon_status status =
      plan->map != NULL ? pm_shredded_map_append(*out, plan->map, stored, err)
                        : append_range(*out, plan, &writer, stored, 0, stored->length, err);
  pm_variant_writer_release(&writer);
  return pm_release_if_failed(out, status);
}
